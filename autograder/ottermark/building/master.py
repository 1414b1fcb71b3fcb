"""Reads a master: its cells, and the question and block in which each one stands."""

import ast
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

from ottermark import otter_adapter
from ottermark.checks.running.source import bound_names, is_check, names_from_solutions
from ottermark.errors import OttermarkError
from ottermark.libraries.imports import packages_in, parse_cell

_LIKE_A_MARKER = re.compile(
    r"^[ \t]*#+[ \t]*"
    r"(?:(?:begin|end)[ \t]*(question|solution|prompt|test)s?|assignment config)[ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)
_FENCE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class MasterCell:
    """``number`` counts every cell from the top. ``block`` is "" outside any question."""

    number: int
    node: NotebookNode
    marker: str = ""
    ignored: bool = False
    question: str = ""
    block: str = ""

    @property
    def source(self) -> str:
        return str(self.node.source)

    @property
    def kind(self) -> str:
        return str(self.node.cell_type)

    def error(self, problem: str) -> OttermarkError:
        return OttermarkError(self.note(problem))

    def note(self, problem: str) -> str:
        first = next((line.strip() for line in self.source.splitlines() if line.strip()), "")
        start = first if len(first) <= 40 else first[:39] + "…"
        question = f"question {self.question}, " if self.question else ""
        return f'cell {self.number} ({question}starting "{start}"): {problem}'

    def settings(self, text: str | None = None) -> dict[str, Any]:
        """The YAML in this cell, or in a part of it."""
        try:
            settings = yaml.safe_load(self.source if text is None else text) or {}
        except yaml.YAMLError as error:
            reason = getattr(error, "problem", None) or error
            raise self.error(f"its settings are not valid YAML ({reason}).") from error
        if not isinstance(settings, dict):
            raise self.error("its settings must be lines such as 'name: q1', with the space.")
        return settings


@dataclass(frozen=True)
class Master:
    path: Path
    notebook: NotebookNode
    cells: list[MasterCell]

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def expect_is_ours(self) -> bool:
        """A master that was written for Otter alone may have a function of that name."""
        return not any(
            "expect" in bound_names(parse_cell(cell.source))
            for cell in self.kept("", "question", "prompt", "solution")
            if cell.kind == "code" and "expect" in cell.source
        ) or any(cell.ignored and "ottermark" in packages_in(cell.source) for cell in self.cells)

    def is_check(self, source: str) -> bool:
        """Whether a test is one that the judge runs, and not a plain Otter test."""
        return self.expect_is_ours and is_check(source, self._helpers)

    @cached_property
    def _helpers(self) -> set[str]:
        setup = (cell for cell in self.cells if cell.ignored and cell.kind == "code")
        return names_from_solutions("\n".join(ast.unparse(parse_cell(c.source)) for c in setup))

    def kept(self, *blocks: str) -> list[MasterCell]:
        """The cells in the given blocks, or in any, that are neither markers nor ignored."""
        cells = (cell for cell in self.cells if not cell.marker and not cell.ignored)
        return [cell for cell in cells if not blocks or cell.block in blocks]

    def marked(self, marker: str) -> list[MasterCell]:
        return [cell for cell in self.cells if cell.marker == marker]


def read_master(path: Path, notebook: dict[str, Any]) -> Master:
    node = nbformat.v4.to_notebook_json(notebook)
    return Master(path, node, _with_own_names(list(_walk(node))))


def _with_own_names(cells: list[MasterCell]) -> list[MasterCell]:
    """The cells, with a number added to the name of each untested question that repeats one.

    Two written questions with one name are then marked separately.
    """
    starts = [n for n, cell in enumerate(cells) if cell.marker == "begin question"]
    ends = [n + 1 for n, cell in enumerate(cells) if cell.marker == "end question"]
    spans = [slice(*pair) for pair in zip(starts, ends, strict=True)]
    untested = [span for span in spans if not any(map(_is_test, cells[span]))]
    names = {cells[start].question.casefold() for start in starts}
    taken = {cells[span.start].question.casefold() for span in spans if span not in untested}
    for span in untested:
        name = cells[span.start].question
        if name and name.casefold() in taken:
            numbered = (f"{name}_{number}" for number in itertools.count(2))
            name = next(each for each in numbered if each.casefold() not in names | taken)
            cells[span] = [replace(cell, question=name) for cell in cells[span]]
        taken.add(name.casefold())
    return cells


def _is_test(cell: MasterCell) -> bool:
    return cell.block == "tests" and not cell.marker and not cell.ignored


def _pieces(notebook: NotebookNode) -> Iterator[MasterCell]:
    """The notebook's cells, with each ```otter fence split off as a cell of its own."""
    for number, whole in enumerate(notebook.cells, 1):
        whole.source = whole.source.replace("\r\n", "\n")
        try:
            nodes = otter_adapter.split_fences(whole)
        except Exception as error:
            raise MasterCell(number, whole).error("an ```otter fence is never closed.") from error
        for node in nodes:
            if node is not whole:
                node.pop("id", None)  # It is random, and a build must come out the same each time.
            yield MasterCell(number, node)


def _walk(notebook: NotebookNode) -> Iterator[MasterCell]:
    """Each cell, with the question and the block that it stands in."""
    opened: list[MasterCell] = []
    for piece in _pieces(notebook):
        ignored = otter_adapter.is_ignore_cell(piece.node)
        marker = otter_adapter.marker_of(piece.node)
        side, _, block = marker.partition(" ")
        inside = opened[-1] if opened else piece
        if not marker and not ignored and not _is_withheld(piece, inside.block):
            _require_no_stray_marker(piece)
        question = inside.question
        if marker == "begin question" and not opened:
            question = "" if (name := piece.settings().get("name")) is None else str(name)
        cell = MasterCell(
            piece.number,
            piece.node,
            marker,
            ignored,
            question,
            block if side == "begin" else inside.block,
        )
        if side in ("begin", "end"):
            _require_nesting(cell, opened)
            opened = [*opened, cell] if side == "begin" else opened[:-1]
        yield cell
    if opened:
        raise opened[-1].error(_unclosed(opened[-1]))


def _is_withheld(cell: MasterCell, block: str) -> bool:
    """Whether this is a model answer, which Otter removes whatever it says."""
    included = "otter_include" in cell.node.metadata.get("tags", ())
    return block == "solution" and cell.kind == "markdown" and not included


def _require_no_stray_marker(cell: MasterCell) -> None:
    """Refuse a marker that Otter would not see.

    Otter would take it for text, and hand out the solution or the tests that it encloses.
    """
    # BEGIN SOLUTION and BEGIN PROMPT have a meaning inside code, and a fence may quote anything.
    text = _FENCE.sub("", cell.source) if cell.kind == "markdown" else cell.source
    for match in _LIKE_A_MARKER.finditer(text):
        if cell.kind == "raw":
            raise cell.error(
                f"Otter does not see the marker '{match[0].strip()}'. It must be the cell's first "
                "line, spelt as in '# BEGIN QUESTION', '# END SOLUTION' or '# BEGIN TESTS'."
            )
        if cell.kind == "markdown" or (match[1] or "").lower() not in ("solution", "prompt"):
            kind = "Markdown" if cell.kind == "markdown" else "code"
            raise cell.error(
                f"the marker '{match[0].strip()}' is in a {kind} cell, where Otter does not see "
                "it. Give it a raw cell of its own."
            )


def _require_nesting(cell: MasterCell, opened: list[MasterCell]) -> None:
    side, _, block = cell.marker.partition(" ")
    if side == "end" and block not in (each.block for each in opened):
        raise cell.error(f"no raw cell '# BEGIN {block.upper()}' opens this block.")
    if side == "begin" and block != "question" and not opened:
        raise cell.error("this block stands outside any question.")
    fits = opened[-1].block == block if side == "end" else len(opened) == int(block != "question")
    if not fits:
        raise opened[-1].error(_unclosed(opened[-1]))


def _unclosed(cell: MasterCell) -> str:
    return f"no raw cell '# END {cell.block.upper()}' closes this block."
