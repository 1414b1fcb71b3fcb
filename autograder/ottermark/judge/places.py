"""Settles, before a notebook runs, the one place at which each question's hidden checks run.

As in Otter, that is the notebook's last call of ``grader.check`` for the question.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ottermark.checks.wire.reading.history import locals_of, read_by
from ottermark.intake.document import checks_called
from ottermark.intake.text import defined_names
from ottermark.judge.causes import bound_in, names_in
from ottermark.libraries.imports import parse_cell
from ottermark.records.manifest import Manifest, Question
from ottermark.records.submission import Cell, Submission

_ANY_CALL = re.compile(r"^[^#\n]*?(?:grader|\(\))\.check\(", re.MULTILINE)
_PLAIN_CALL = re.compile(r"""^grader\.check\((["'])[^"'\n]+\1\)[ ;]*(#.*)?$""", re.MULTILINE)
_PLACEHOLDER = re.compile(r"^([ \t]*+)[^#\n]*= *\.\.\.[ \t]*(#.*)?$", re.MULTILINE)
# A longer cell is pasted data, which would take the judge too much time and memory to parse.
_LONGEST_PARSED = 200_000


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
    """The spot of each question that has hidden checks.

    ``calls`` are the last calls that a run without the hidden checks made, if there was one.
    """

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
        below = self._bound(after, end) - self._bound(0, after) if after < end else set()
        return Spot(end if below and below & self._needed_by(question) else after)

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
        names = _named_by(question) & self._bound(0, place.after) & self._bound(place.after, end)
        if position == end:
            return names if self._is_unreached(question.name) else set()
        # A name that a later question asks for again is no second answer to this one.
        later = (cell.source for cell in self._handout[question.place :] if cell.kind == "code")
        reused = bound_in("\n".join(later))
        return names - reused if place.inferred and position == place.after else set()

    def _is_unreached(self, name: str) -> bool:
        """Whether its check cell was deleted, or the notebook was meant to check it earlier."""
        return self._sent.places[name].inferred or self.spots[name].position < len(self._cells)

    def _needed_by(self, question: Question) -> set[str]:
        """The names that its checks read, and those that the functions among them use."""
        reads: defaultdict[str, set[str]] = defaultdict(set)
        for name, read in (pair for cell in self._names for pair in cell.reads):
            reads[name] |= read
        needed: set[str] = set()
        found = _named_by(question)
        while found:
            needed |= found
            found = {each for name in found for each in reads[name]} - needed
        return needed

    def _bound(self, start: int, stop: int) -> set[str]:
        return set().union(*(cell.bound for cell in self._names[start:stop]))

    @cached_property
    def _names(self) -> list["_Names"]:
        """One entry for each cell. A template that is still as it was handed out binds nothing."""
        templates = {cell.source.strip() for cell in self._handout if cell.answer}
        return [
            _names_of(cell.source)
            if cell.kind == "code" and cell.source.strip() not in templates
            else _Names(set(), [])
            for cell in self._cells
        ]


class _Names(NamedTuple):
    """The notebook's names that a cell gives a value, and what each function or class reads."""

    bound: set[str]
    reads: list[tuple[str, frozenset[str]]]


def _names_of(source: str) -> _Names:
    source = _PLACEHOLDER.sub(r"\1pass", source) if "..." in source else source
    # The text shows what the parser cannot, such as `total = %time sum(values)`.
    names = _Names(defined_names(source), [])
    if len(source) <= _LONGEST_PARSED:
        with suppress(RecursionError, MemoryError):
            tree = parse_cell(source)
            names.bound.update(locals_of(tree))
            names.reads.extend(
                (each.name, read_by(each))
                for each in tree.body
                if isinstance(each, ast.FunctionDef | ast.ClassDef)
            )
    return names


def _named_by(question: Question) -> set[str]:
    return names_in("\n".join(case.source for case in question.cases))
