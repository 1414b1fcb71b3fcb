"""The tally of one run of a check."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .verdicts import CheckFailed


@dataclass
class Marking:
    """In a ``rehearsal`` the answers are the solution's, and a check also tests its own parts."""

    rehearsal: bool = False
    # The student's values that the author's side of the check computes with.
    inputs: dict[str, Any] = field(default_factory=dict)
    # The values that the check has worked out without any name of the student's.
    fixed: list[Any] = field(default_factory=list)
    confirmed: list[str] = field(default_factory=list)
    credits: set[float] = field(default_factory=set)
    # The named mistakes that earned part of the marks. The check goes on after each.
    partial: list[tuple[float, CheckFailed]] = field(default_factory=list)
    subject: Any = ...


# Unset in an author's notebook, where each ``expect`` stands by itself.
current_marking: ContextVar[Marking | None] = ContextVar("current_marking", default=None)
