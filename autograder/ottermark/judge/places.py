"""Settles, before a notebook runs, the one place at which each question's hidden checks run.

As in Otter, that is the notebook's last call of ``grader.check`` for the question.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ottermark.intake.document import checks_called
from ottermark.judge.causes import bound_in, names_in
from ottermark.records.manifest import Manifest, Question
from ottermark.records.submission import Cell, Submission

_ANY_CALL = re.compile(r"^[^#\n]*?(?:grader|\(\))\.check\(", re.MULTILINE)
_PLAIN_CALL = re.compile(r"""^grader\.check\((["'])[^"'\n]+\1\)[ ;]*(#.*)?$""", re.MULTILINE)
_NOT_A_BINDING = re.compile(r"^[ \t].*|^.*= *\.\.\.\s*(#.*)?$", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)


class Spot(NamedTuple):
    """The cell, counted from 1, and which of its calls for the question. Call 0 is its end."""

    position: int
    call: int = 0


def last_calls_are_evident(cells: Sequence[Cell]) -> bool:
    """Whether the text shows each question's last call. Otherwise only running it can."""
    seen: Counter[str] = Counter()
    for source in (cell.source for cell in cells if cell.kind == "code"):
        if ".check(" in source:
            if len(_ANY_CALL.findall(source)) != len(_PLAIN_CALL.findall(source)):
                return False
            seen.update(names := checks_called(source))
            # Other code may fail before a repeated call, and an earlier call is then the last.
            is_alone = _PLAIN_CALL.fullmatch(source.strip())
            if not is_alone and any(seen[name] > 1 for name in names):
                return False
    return True


class Places:
    """``calls`` are the last calls that a run without the hidden checks made, if there was one."""

    def __init__(
        self, manifest: Manifest, submission: Submission, calls: Mapping[str, Spot] | None
    ) -> None:
        self._handout, self._cells, self._sent = manifest.handout, submission.cells, submission
        self.spots = {
            question.name: self._spot(question, calls)
            for question in manifest.questions
            if question.has_hidden
        }

    def _spot(self, question: Question, calls: Mapping[str, Spot] | None) -> Spot:
        name, end = question.name, len(self._cells)
        place = self._sent.places[name]
        after = min(place.after, end)
        if calls and name in calls:
            return calls[name]
        if not place.inferred:
            return Spot(after, 0 if self.is_listed(name) else 1)
        # The check cell is gone. Its place still holds, unless the answer comes further down.
        below = self._bound(after, end) - self._bound(0, after)
        return Spot(end if below & self._needed_by(question) else after)

    def is_listed(self, name: str) -> bool:
        """Whether its check is one in a cell's metadata, which Otter runs after that cell."""
        place = self._sent.places[name]
        code = "".join(cell.source for cell in self._cells[place.after - 1 : place.after])
        return not place.inferred and name not in checks_called(code)

    def set_twice(self, question: Question, position: int) -> set[str]:
        """Names that may hold another answer than the one that was checked at ``position``."""
        place, end = self._sent.places[question.name], len(self._cells)
        if place.after >= end or (position == place.after and not place.inferred):
            return set()
        names = _read_by(question) & self._bound(0, place.after) & self._bound(place.after, end)
        if position == end:
            return names if self._is_unreached(question.name) else set()
        reused = bound_in("\n".join(cell.source for cell in self._handout[question.place :]))
        return names - reused if place.inferred and position == place.after else set()

    def _is_unreached(self, name: str) -> bool:
        return self._sent.places[name].inferred or self.spots[name].position < len(self._cells)

    def _needed_by(self, question: Question) -> set[str]:
        """The names that its checks read, and those that the functions among them use."""
        needed = _read_by(question)
        for cell in reversed(self._cells):
            if cell.kind == "code" and needed.intersection(_DEFINITION.findall(cell.source)):
                needed |= names_in(cell.source)
        return needed

    def _bound(self, start: int, stop: int) -> set[str]:
        return set().union(*self._bindings[start:stop])

    @cached_property
    def _bindings(self) -> list[set[str]]:
        """The names to which each cell gives a value. A placeholder is no value."""
        templates = {cell.source.strip() for cell in self._handout if cell.answer}
        return [
            bound_in(_NOT_A_BINDING.sub("", cell.source))
            if cell.kind == "code" and cell.source.strip() not in templates
            else set()
            for cell in self._cells
        ]


def _read_by(question: Question) -> set[str]:
    return names_in("\n".join(case.source for case in question.cases))
