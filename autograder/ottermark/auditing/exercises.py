"""Finds, for each autograded question, what the student must write and which names it sets."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ottermark.auditing.syntax import touched_names
from ottermark.checks.running.source import bound_names
from ottermark.libraries.imports import parse_cell
from ottermark.records.manifest import HandoutCell, Question
from ottermark.records.submission import Cell

if TYPE_CHECKING:
    from ottermark.building.draft import Draft

_ALSO_RIGHT = re.compile(r"\A.*\n\s*#\s*ALSO RIGHT\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False, kw_only=True)
class Exercise:
    """A question's ``cells`` run from its first solution cell, at ``start``, to its check.

    ``written_lines`` gives each solution cell's lines that the handout lacks. ``answers`` are the
    names that the handout asks for, whatever the checks read. ``graded`` are those that they read.
    """

    question: Question
    start: int
    cells: tuple[Cell, ...]
    blank_cells: tuple[Cell, ...]
    written_lines: dict[int, frozenset[int]]
    answers: tuple[str, ...]
    graded: tuple[str, ...]
    alternatives: tuple[str, ...]

    @property
    def stop(self) -> int:
        return self.start + len(self.cells)


def find_exercises(draft: "Draft") -> list[Exercise]:
    return [_exercise(draft, question) for question in draft.manifest.questions]


def _exercise(draft: "Draft", question: Question) -> Exercise:
    twins = zip(draft.views.handout_origins, draft.manifest.handout, strict=True)
    handout = {id(origin): cell for origin, cell in twins}
    stop = draft.solution.places[question.name].after
    handed_out: list[HandoutCell] = []
    blanks: dict[int, str] = {}
    for index, cell in enumerate(draft.solution.cells[:stop]):
        origin = draft.views.origins[draft.views.index_of(cell.label)]
        if origin and origin.question == question.name:
            twin = handout.get(id(origin))
            handed_out += filter(None, [twin])
            if origin.block == "solution" and cell.kind == "code":
                blanks[index] = twin.source if twin else ""
    start = min(blanks, default=stop)
    cells = draft.solution.cells[start:stop]
    written = {i - start: _lacking(cells[i - start].source, blank) for i, blank in blanks.items()}

    imported = set(_imported(draft.solution.cells))
    touched = [
        (name, not lines.isdisjoint(span))
        for offset, lines in written.items()
        for name, span in touched_names(parse_cell(cells[offset].source))
        if name not in imported
    ]
    names = list(dict.fromkeys(name for name, _ in touched))
    shown = "\n".join(map(_code_in, handed_out))
    tests = "\n".join(case.source for case in question.cases if case.points)
    tested = _mentioned(names, tests)
    return Exercise(
        question=question,
        start=start,
        cells=cells,
        blank_cells=tuple(
            replace(cell, source=blanks.get(index, cell.source))
            for index, cell in enumerate(cells, start)
        ),
        written_lines=written,
        answers=_mentioned(names, shown) or tuple(names),
        graded=tuple(name for name in tested if (name, True) in touched) or tested,
        alternatives=tuple(
            cell.source
            for cell in draft.master.cells
            if cell.question == question.name and cell.ignored and _ALSO_RIGHT.match(cell.source)
        ),
    )


def _lacking(source: str, blank: str) -> frozenset[int]:
    """The numbers of the lines of a solution cell that its blank in the handout lacks."""
    given = {line.rstrip() for line in blank.splitlines()}
    # Otter's `seed` setting stands in for such a line when it grades.
    given |= set(re.findall(r"(?im)^.*#\s*SEED(?=\s*$)", source))
    lines = enumerate(source.splitlines(), 1)
    return frozenset(number for number, line in lines if line.rstrip() not in given)


def _imported(cells: tuple[Cell, ...]) -> Iterator[str]:
    for cell in cells:
        if cell.kind == "code" and "import" in cell.source:
            for node in ast.walk(parse_cell(cell.source)):
                if isinstance(node, ast.alias):
                    yield from bound_names(node)


def _code_in(cell: HandoutCell) -> str:
    """The code in a handout's cell or, in prose, the names between backticks.

    Folded hints are left out, since they name steps on the way and not answers.
    """
    if cell.kind == "code":
        return cell.source
    prose = re.sub(r"<details.*</details>", "", cell.source, flags=re.DOTALL)
    return " ".join(re.findall(r"`(\w+)[`(]", prose))


def _mentioned(names: list[str], text: str) -> tuple[str, ...]:
    return tuple(name for name in names if re.search(rf"(?<![\w.]){name}\b", text))
