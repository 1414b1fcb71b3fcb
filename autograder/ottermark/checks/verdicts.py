"""How a check ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["passed", "wrong", "blank", "error", "fault"]
CARRIED = "follows rightly from your earlier answer, so it earns its marks."
NOTHING_DRAWN = "has nothing drawn on it yet."
FAULT_MESSAGE = "This check could not be run. That is not your fault, and staff will look at it."


@dataclass(frozen=True)
class Verdict:
    """One run of one check. ``detail`` is for staff, and the student may read the rest.

    ``credits`` are the partial credits that the check offered on this run. ``forms`` is filled
    only in a rehearsal, with the form of each of the solution's values that the author's code got.
    ``variant`` is the id whose given values the check read, if it read any.
    """

    outcome: Outcome
    credit: float
    message: str
    detail: str = ""
    answer: str = ""
    mistake: str = ""
    credits: tuple[float, ...] = ()
    forms: tuple[tuple[str, str], ...] = ()
    variant: str | None = None
    # The answer is wrong for that id, and right for the standard numbers.
    fits_standard: bool = False


class CheckFailed(AssertionError):
    """The student's answer does not earn the check's full marks."""

    def __init__(
        self, message: str, outcome: Outcome = "wrong", *, detail: str = "", mistake: str = ""
    ) -> None:
        super().__init__(message)
        self.message = message
        self.outcome: Outcome = outcome
        self.detail = detail
        self.mistake = mistake

    def _render_traceback_(self) -> list[str]:
        """What IPython shows an author in place of a traceback through this package."""
        return [line for line in (f"Check failed: {self.message}", self.detail) if line]


class StudentsError(CheckFailed):
    """An exception from the student's code, raised again in the check.

    Each instance is also of the nearest built-in class, so that a check can catch it as that.
    ``lineage`` names the original's class and its bases.
    """

    lineage: Sequence[str] = ()
    text = ""

    def __str__(self) -> str:
        return self.text


class CheckFault(Exception):
    """The check or its reference is wrong, so nothing is known about the student's answer."""

    def _render_traceback_(self) -> list[str]:
        return [f"This check is broken: {self}"]


class AuthorsCodeFailed(CheckFault):
    """The author's code raised the ``__cause__``, perhaps on a student's value of another form."""
