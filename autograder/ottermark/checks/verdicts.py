"""How a check ends."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["passed", "wrong", "blank", "error", "fault"]


@dataclass(frozen=True)
class Verdict:
    """One run of one check. ``detail`` is for staff, and the student may read the rest.

    ``credits`` are the partial credits that the check offered on this run.
    """

    outcome: Outcome
    credit: float
    message: str
    detail: str = ""
    answer: str = ""
    mistake: str = ""
    credits: tuple[float, ...] = ()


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


class CheckFault(Exception):
    """The check or its reference is wrong, so nothing is known about the student's answer."""


class Choked(CheckFault):
    """The author's code raised its ``__cause__``, perhaps because of a student's value."""
