"""Turns each test cell into the tests of one question, which share its points as one."""

import ast
import math
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ottermark.importing.converted import Cell, new_cell
from ottermark.importing.nbgrader.autotests import Autotests
from ottermark.importing.nbgrader.cells import Part, Source, SourceCell
from ottermark.importing.nbgrader.functions import Code, as_function
from ottermark.importing.nbgrader.rehearsal import Rehearsed

SOLUTIONS = '''"""Reference code for the checks. Students never get it."""


def points_earned(points, possible):
    """A check that gives the points which the test before it has worked out."""
    share = points / possible if 0 <= points <= possible else 0
    return share, f"The test gave {points:g} of {possible:g} points."
'''
_UNCHECKED = '''""" # BEGIN TEST CONFIG
success_message: Your answer is checked only by hidden tests.
""" # END TEST CONFIG
'''


class _Piece(NamedTuple):
    hidden: bool
    code: Code


@dataclass
class Tests:
    """``shown`` is the code that nbgrader's students could read."""

    settings: dict[str, Any]
    shown: str
    cells: list[Cell] = field(default_factory=list)
    gives_part: bool = False


def convert_tests(source: Source, rehearsed: Rehearsed) -> dict[str, Tests]:
    """The tests of each test cell, by the cell's name."""
    autotests = Autotests(source)
    converted: dict[str, Tests] = {}
    notebook: list[tuple[SourceCell, _Piece]] = []
    for cell in source.cells:
        if cell.role == "test":
            cause = next(iter(rehearsed.failures.values()), "")
            parts = autotests.written_out(cell, rehearsed.autotests, cause)
            shown = "\n".join(line for part in parts if not part.secret for line in part.lines)
            tests = converted[cell.name] = Tests({"name": cell.name}, shown.strip("\n").rstrip())
            pieces = _pieces(cell, parts, source.notes)
            tests.gives_part = _gives_part(cell, rehearsed, source.notes)
            pieces = _keeping_points(cell, pieces) if tests.gives_part else pieces
            notebook += [(cell, piece) for piece in pieces]
        elif cell.kind == "code":
            notebook.append((cell, _Piece(False, Code(cell.text))))

    codes = [piece.code for _, piece in notebook]
    declared = set().union(*(code.declares for code in codes))
    hidden_at: dict[str, list[bool]] = {name: [] for name in converted}
    for index, (cell, piece) in enumerate(notebook):
        if cell.role != "test":
            continue
        called = (code.calls_on for code in codes[:index])
        later = (code.needs.keys() | code.needs_later for code in codes[index + 1 :])
        shared = {_points_of(cell)}.union(*called, *later)
        own = (each.code.sets for owner, each in notebook[:index] if owner is cell)
        known = rehearsed.names.get(cell.name, set()).union(*own)
        kinds = hidden_at[cell.name]
        kinds.append(piece.hidden)
        name = f"test_{_identifier(cell)}" + (f"_{len(kinds)}" if len(kinds) > 1 else "")
        header = "# HIDDEN\n" if piece.hidden else "" if piece.code.statements else _UNCHECKED
        function = as_function(name, piece.code, shared, declared, known)
        converted[cell.name].cells.append(new_cell("code", header + function))
    for cell in source.cells:
        if cell.role == "test":
            _give_points(cell, converted[cell.name], hidden_at[cell.name])
    return converted


def _pieces(cell: SourceCell, parts: list[Part], notes: list[str]) -> list[_Piece]:
    """The visible and hidden stretches in their order. The first is visible, even if it is empty.

    It makes the handout's ``grader.check`` cell, which fixes where the hidden ones run.
    """

    def joined(chosen: list[Part]) -> Code:
        return Code("\n".join(line for part in chosen for line in part.lines))

    def has_code(code: Code) -> bool:
        match code.statements:
            case [ast.Expr(ast.Constant(str()))] | [ast.Pass()] | []:
                return code.tree is None
        return True

    pieces = [_Piece(part.secret, joined([part])) for part in parts]
    whole = joined(parts)
    if not any(part.secret for part in parts):
        return [_Piece(False, whole)]
    if any(
        piece.code.tree is None or _is_indented(part)
        for piece, part in zip(pieces, parts, strict=True)
    ):
        visible = joined([part for part in parts if not part.secret])
        notes.append(
            f"The hidden lines of {cell.name} are inside a statement, so its hidden test is the "
            "whole cell, and repeats the visible lines."
        )
        return [_Piece(False, visible if visible.tree else Code("")), _Piece(True, whole)]
    pieces = [piece for piece in pieces if has_code(piece.code)]
    return pieces if pieces and not pieces[0].hidden else [_Piece(False, Code("")), *pieces]


def _is_indented(part: Part) -> bool:
    code = (line for line in part.lines if line.strip() and not line.lstrip().startswith("#"))
    return next(code, "x")[0].isspace()


def _gives_part(cell: SourceCell, rehearsed: Rehearsed, notes: list[str]) -> bool:
    """nbgrader takes a last value that is a number for the cell's points."""
    number = rehearsed.numbers.get(cell.name)
    if number is None or not cell.points:
        return False
    if not math.isclose(number, cell.points):
        notes.append(
            f"{cell.name} ends in a number, which nbgrader takes for its points. The solution's is "
            f"{number:g} and not {cell.points:g}, so here the test only passes or fails."
        )
    return math.isclose(number, cell.points)


def _keeping_points(cell: SourceCell, pieces: list[_Piece]) -> list[_Piece]:
    """The pieces, of which the last keeps its value as the points if all have run to their ends."""
    points, done = _points_of(cell), f"done_{_identifier(cell)}"
    kept = []
    for number, (hidden, code) in enumerate(pieces, 1):
        start = f"assert {done} == {number - 1}" if number > 1 else f"{points} = {done} = 0"
        text, end = code.text, f"{done} = {number}"
        if number == len(pieces) and code.statements:
            last = code.statements[-1]
            lines = text.split("\n")
            before = lines[last.lineno - 1].encode()[: last.col_offset].decode()
            text = "\n".join([*lines[: last.lineno - 1], before]).rstrip("; \n")
            end = f"{points} = {ast.unparse(last)}"
        kept.append(_Piece(hidden, Code("\n".join(filter(None, [start, text, end])))))
    return kept


def _give_points(cell: SourceCell, tests: Tests, hidden: list[bool]) -> None:
    if tests.gives_part:
        check = f"# HIDDEN\nsolutions.points_earned({_points_of(cell)}, {cell.points})"
        tests.cells.append(new_cell("code", check))
        tests.settings["points"] = [*(0 for _ in hidden), cell.points]
    elif len(hidden) > 1:
        last = max(index for index, is_hidden in enumerate(hidden) if is_hidden)
        points = [cell.points if index == last else 0 for index in range(len(hidden))]
        tests.settings |= {"points": points, "all_or_nothing": True}
    else:
        tests.settings["points"] = cell.points


def _identifier(cell: SourceCell) -> str:
    return re.sub(r"\W", "_", cell.name)


def _points_of(cell: SourceCell) -> str:
    return f"points_{_identifier(cell)}"
