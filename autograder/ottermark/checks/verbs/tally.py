"""What one run of a check has found so far."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..verdicts import CheckFailed
from ..wire.link import Link
from .solution_forms import SolutionForms


@dataclass
class Tally:
    """In a ``rehearsal`` the answers are the solution's, and a check also tests its own parts."""

    rehearsal: bool = False
    # Whether the student's values have arrived with their own types and dtypes.
    sees_types: bool = False
    forms: SolutionForms = field(default_factory=SolutionForms)
    # Whether the check looks at the order of a table's rows in some statement.
    asks_order: bool = False
    # The student's values that the author's side of the check computes with, by name.
    inputs: Mapping[str, Any] = field(default_factory=dict)
    # The student's values that are needed only to carry an error forward or to name a mistake.
    earlier: Mapping[str, Any] = field(default_factory=dict)
    # The values that the check has worked out without any name of the student's.
    fixed: list[Any] = field(default_factory=list)
    confirmed: list[str] = field(default_factory=list)
    credits: set[float] = field(default_factory=set)
    # The failures that earned part of the marks. The check goes on after each.
    partial: list[tuple[float, CheckFailed]] = field(default_factory=list)
    # What the author should hear about a check that passes in a rehearsal.
    notes: list[str] = field(default_factory=list)
    # The answer that was judged last, and what messages call the one that a helper is given.
    subject: Any = ...
    label: str = "answer"
    # How many figures of a wrong answer it takes to tell it from the right one.
    figures: int = 4
    # The way to the student's code, and the names of theirs that the last `expect` was given.
    link: Link | None = None
    names: tuple[str, ...] = ()
    # What to tell the author if the check ends without having compared anything.
    unheard: str = "Add a method such as close_to."


# Unset outside a check, where each ``expect`` stands by itself.
current_tally: ContextVar[Tally | None] = ContextVar("current_tally", default=None)
