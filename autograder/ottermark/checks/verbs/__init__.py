"""``expect`` and its verbs, which are the methods that an author calls on an answer."""

from typing import Any

from ..wire.codec import Decoder
from .algebra import AlgebraVerbs
from .charts import ChartVerbs
from .exactness import ExactnessVerbs
from .forms import FormVerbs
from .functions import FunctionVerbs
from .mistakes import Partly
from .models import ModelVerbs
from .optima import OptimumVerbs
from .own import OwnVerbs
from .plots import PlotVerbs
from .rules import RuleVerbs
from .sql import SqlVerbs
from .tally import current_tally
from .values import ValueVerbs


class Expectation(
    FormVerbs,
    ValueVerbs,
    FunctionVerbs,
    OptimumVerbs,
    ChartVerbs,
    PlotVerbs,
    ExactnessVerbs,
    OwnVerbs,
    ModelVerbs,
    SqlVerbs,
    AlgebraVerbs,
    RuleVerbs,
):
    """One answer under test. Each verb raises if the answer fails it, and they chain."""


class _Expect:
    """Starts a check: ``expect(p_five).close_to(solutions.die.five())``."""

    def __call__(self, answer: Any, /) -> Expectation:
        tally = current_tally.get()
        return Expectation.of(answer, tally.label if tally else "answer")

    @staticmethod
    def partly(wrong: Any, credit: float) -> Partly:
        """A named mistake that earns this share of the check's points."""
        return Partly(wrong, credit)

    @staticmethod
    def _decoded(data: Any) -> Any:
        """A value that the build has written into a public check."""
        return Decoder(lambda _: None).decode(data)


expect = _Expect()
