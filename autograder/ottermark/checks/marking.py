"""The tally of one run of a check."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .mistakes import Partly
from .verdicts import CheckFailed

T = TypeVar("T")


class Memory:
    """What a check has worked out from the reference alone, kept from one student to the next."""

    def __init__(self) -> None:
        self.constants: dict[int, Any] = {}
        self._lasting: set[int] = set()
        self._results: dict[tuple[Any, ...], Any] = {}

    def keep(self, place: int, value: Any) -> None:
        self.constants[place] = value
        self._lasting.add(id(value))
        for item in value.values() if isinstance(value, dict) else [value]:
            self._lasting.add(id(item.wrong if isinstance(item, Partly) else item))

    def is_constant(self, value: Any) -> bool:
        return id(value) in self._lasting

    def recall(self, purpose: Any, sources: tuple[Any, ...], compute: Callable[[], T]) -> T:
        """Compute once, if the sources are the very objects that every run of the check uses."""
        identities = tuple(map(id, sources))
        if not self._lasting.issuperset(identities):
            return compute()
        key = (purpose, *identities)
        if key not in self._results:
            self._results[key] = compute()
        result: T = self._results[key]
        return result


@dataclass
class Marking:
    """In a ``rehearsal`` the answers are the solution's, and a check also tests its own parts."""

    memory: Memory = field(default_factory=Memory)
    rehearsal: bool = False
    # The student's values that the author's side of the check computes with.
    inputs: dict[str, Any] = field(default_factory=dict)
    confirmed: list[str] = field(default_factory=list)
    credits: set[float] = field(default_factory=set)
    # The named mistakes that earned part of the marks. The check goes on after each.
    partial: list[tuple[float, CheckFailed]] = field(default_factory=list)
    subject: Any = ...


# Unset in an author's notebook, where each ``expect`` stands by itself.
current_marking: ContextVar[Marking | None] = ContextVar("current_marking", default=None)
