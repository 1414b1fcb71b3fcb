"""``expect`` itself."""

from typing import Any

from .expect_forms import FormChecks
from .expect_functions import FunctionChecks
from .expect_optima import OptimumChecks
from .expect_plots import PlotChecks
from .expect_values import ValueChecks
from .link import plain
from .mistakes import Partly


class Expectation(FormChecks, ValueChecks, FunctionChecks, OptimumChecks, PlotChecks):
    """One answer under test. Each method raises if the answer fails it, and they chain."""


class _Expect:
    """Starts a check: ``expect(p_five).close_to(solutions.die.five())``."""

    def __call__(self, answer: Any, /) -> Expectation:
        return Expectation(plain(answer, "answer"), "answer")

    @staticmethod
    def partly(wrong: Any, credit: float) -> Partly:
        """A named mistake that earns this share of the check's points."""
        return Partly(wrong, credit)


expect = _Expect()
