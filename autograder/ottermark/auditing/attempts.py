"""The answers that the audit tries in place of the solution's."""

import difflib
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from ottermark.auditing.exercises import Exercise
from ottermark.auditing.mutants import Site, mutants
from ottermark.records.submission import Cell

MOST_MUTANTS = 60
_FILLERS = {"0": "0.0", "1": "1.0", "NaN": "float('nan')", "text": "'not an answer'"}

Purpose = Literal[
    "solution",
    "reseeded",
    "rehearsal",
    "blank",
    "trivial",
    "also right",
    "mutant",
    "variant",
    "copied",
]


@dataclass(frozen=True, eq=False)
class Attempt:
    """``cells`` stand in for the exercise's own or, with ``afterwards``, follow them."""

    exercise: Exercise
    purpose: Purpose
    cells: tuple[Cell, ...]
    description: str = ""
    afterwards: bool = False
    site: Site = ""
    spoilt: tuple[str, ...] = ()


def other_attempts(exercise: Exercise) -> Iterator[Attempt]:
    yield Attempt(exercise, "rehearsal", (), afterwards=True)
    for number, source in enumerate(exercise.alternatives, 1):
        yield Attempt(exercise, "also right", _standing_in(exercise, source), f"number {number}")
    if exercise.question.possible and exercise.written_lines:
        yield Attempt(exercise, "blank", exercise.blank_cells)
        yield from _trivial(exercise)
        yield from _mutated(exercise)


def with_other_draws(exercise: Exercise, seed: int) -> Attempt:
    return Attempt(exercise, "reseeded", (_meddling("reseed", str(seed)), *exercise.cells))


def handed_in_as(exercise: Exercise, chosen: str) -> Attempt:
    """The answers as they stand, from a student who has another id."""
    cell = _meddling("take_id", repr(chosen))
    return Attempt(exercise, "copied", (cell,), afterwards=True)


def _meddling(function: str, arguments: str) -> Cell:
    """A cell that hands the notebook's names to one of the worker's own functions."""
    source = "from ottermark.auditing.probes import readings as _audit\n"
    source += f"_audit.{function}(globals(), {arguments})"
    return Cell(label="the audit", kind="code", source=source)


def _standing_in(exercise: Exercise, source: str) -> tuple[Cell, ...]:
    last = max(exercise.written_lines, default=0)
    kept = (
        cell for offset, cell in enumerate(exercise.cells) if offset not in exercise.written_lines
    )
    before = last - len(exercise.written_lines) + 1
    cells = list(kept)
    cells.insert(before, Cell(label="the other answer", kind="code", source=source))
    return tuple(cells)


def _trivial(exercise: Exercise) -> Iterator[Attempt]:
    groups = dict.fromkeys([*((name,) for name in exercise.graded), exercise.graded])
    for names in filter(None, groups):
        for description, filler in _FILLERS.items():
            cell = _meddling("spoil", f"{list(names)}, {filler}")
            yield Attempt(exercise, "trivial", (cell,), description, afterwards=True, spoilt=names)


def _mutated(exercise: Exercise) -> list[Attempt]:
    attempts = []
    for offset, lines in exercise.written_lines.items():
        cell = exercise.cells[offset]
        for mutant in mutants(cell.source, lines):
            cells = list(exercise.cells)
            cells[offset] = replace(cell, source=mutant.source)
            diff = _diff(cell.source, mutant.source)
            attempts.append(Attempt(exercise, "mutant", tuple(cells), diff, site=mutant.site))
    chosen = random.Random(0).sample(range(len(attempts)), min(len(attempts), MOST_MUTANTS))
    return [attempts[index] for index in sorted(chosen)]


def _diff(old: str, new: str) -> str:
    changes = difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm="")
    lines = [line for line in list(changes)[2:] if not line.startswith("@@")]
    return "\n".join(f"{line[0]} {line[1:].split('# SOLUTION')[0].strip()}" for line in lines)
