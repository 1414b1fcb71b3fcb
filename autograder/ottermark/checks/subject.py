"""What every method of ``expect`` shares: the value under test, and how a verdict is reached."""

import functools
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from .blame import unanswered
from .carrying import Carried, is_degenerate
from .link import plain
from .marking import Marking, current_marking
from .mistakes import Mistake, read_mistakes
from .slips import MISSING_RETURN
from .values import Absent, is_blank
from .verdicts import CheckFailed, CheckFault, Choked
from .wording import show

Method = TypeVar("Method", bound=Callable[..., Any])

CARRIED = "follows rightly from your earlier answer, so it earns its marks."


def comparison(method: Method) -> Method:
    """Marks a method that compares. An error inside it is never taken for the student's."""

    @functools.wraps(method)
    def compare(self: "Subject", *args: Any, **kwargs: Any) -> Any:
        self._marking.subject = self._value
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                method(self, *args, **kwargs)
                if self._marking.rehearsal:
                    self._rehearse_mistakes(lambda other: method(other, *args, **kwargs))
                return self
        except (CheckFailed, CheckFault):
            raise
        except Exception as error:
            raise Choked(f"{method.__name__} could not compare the values.") from error

    return cast(Method, compare)


class Subject:
    """A student's value in plain form, and the name that messages call it by."""

    def __init__(self, value: Any, label: str) -> None:
        if isinstance(value, Absent):
            raise value.failure(label)
        if is_blank(value):
            raise unanswered(label)
        marking = current_marking.get()
        self._alone = marking is None
        self._marking = marking or Marking(rehearsal=True)
        self._value = value
        self._label = label
        self._named: list[Mistake] = []
        self._steps: list[Callable[[Subject], object]] = []

    def _ipython_display_(self) -> None:
        """A check that passes shows nothing in a notebook."""

    def _confirm(self, finding: str) -> None:
        self._marking.confirmed.append(f"`{self._label}` {finding}")

    def _said(self) -> str:
        return f"`{self._label}` is {show(self._value)}."

    def _failure(self, advice: str, detail: str = "", mistake: str = "") -> CheckFailed:
        if self._value is None:
            advice = mistake = MISSING_RETURN
        return CheckFailed(f"{self._said()} {advice}", detail=detail, mistake=mistake)

    def _expected(self, value: Any) -> Any:
        """One of the author's values in plain form. It may be built from the student's."""
        expected = plain(value)
        if isinstance(expected, Absent):
            if expected is not value:
                raise CheckFault(f"The expected value {expected.reason}")
            raise CheckFailed(f"An earlier answer {expected.reason}", expected.outcome)
        if is_blank(expected):
            raise CheckFailed("An earlier answer is still `...`.", "blank")
        return expected

    def _require_substance(self, expected: Any) -> None:
        """Agreeing with what follows from an earlier answer of 0, 1 or NaN shows no work."""
        for name, value in self._marking.inputs.items():
            if is_degenerate(expected) and is_degenerate(value):
                raise CheckFailed(
                    f"`{self._label}` builds on `{name}`, which is {show(value)}. Do that first."
                )

    def _mistakes(self, named: Mapping[str, Any] | None) -> list[Mistake]:
        mistakes = self._named = read_mistakes(named)
        self._marking.credits.update(mistake.credit for mistake in mistakes if mistake.credit)
        return mistakes

    def _rehearse_mistakes(self, step: "Callable[[Subject], object]") -> None:
        """Put each mistake named in this step through the chain so far, as a student's answer."""
        self._steps.append(step)
        named, self._named = self._named, []
        for mistake in named:
            other = type(self)(plain(mistake.wrong), self._label)
            other._marking, other._alone = Marking(), True
            try:
                for each in self._steps:
                    each(other)
            except CheckFailed as failure:
                if failure.mistake != mistake.message:
                    raise CheckFault(
                        f"The mistake {mistake.message!r} gets another message: {failure.message}"
                    ) from None
            else:
                raise CheckFault(f"The mistake {mistake.message!r} passes as a right answer.")

    def _rehearse_carrying(self, carried: Carried, matches: Callable[[Any], bool]) -> None:
        """A right answer never needs the rule, so a fault in it would otherwise go unseen."""
        if self._marking.rehearsal and carried and not carried.leads_to(matches, strictly=True):
            raise CheckFault(f"From the right earlier answers, `by` does not give {self._label}.")

    def _reject(
        self,
        otherwise: CheckFailed,
        mistakes: list[Mistake],
        made: Callable[[Any], bool],
        slips: Iterable[str] = (),
        said: str = "",
    ) -> None:
        """Fail with the first mistake ``made``, else the first of ``slips``, else ``otherwise``."""
        mistake = next((mistake for mistake in mistakes if made(mistake.wrong)), None)
        message = mistake.message if mistake else next(iter(slips), None)
        if message is None:
            raise otherwise
        failure = CheckFailed(
            f"{said or self._said()} {message}", detail=otherwise.detail, mistake=message
        )
        if mistake is None or not mistake.credit or self._alone:
            raise failure
        self._marking.partial.append((mistake.credit, failure))
