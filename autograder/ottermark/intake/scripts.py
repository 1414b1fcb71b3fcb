"""Cutting a script into cells: at an exporter's markers, or else at each statement."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from ottermark.errors import Unreadable
from ottermark.intake.diagnosis import merge_conflict
from ottermark.intake.document import (
    Document,
    SentCell,
    checks_called,
    normalised,
    require_cell_count,
    require_line_count,
)
from ottermark.intake.statements import statement_starts
from ottermark.records.manifest import CellKind

_JUPYTER_MARKER = re.compile(r"# In ?\[[ \d*]*\]:?\s*$")
_PERCENT_MARKER = re.compile(r"# ?%%(?:\s|$)")
_PROSE_MARKER = re.compile(r"\[(?:markdown|md|raw)\]")
_LIGHT_MARKER = re.compile(r"# (?:-|\+(?: \[markdown\])?(?: \w+=.*)?)")
_COLAB_NOTICE = "# Commented out IPython magic to ensure Python compatibility."
_COMMENTED_TIME = re.compile(r"# ( *)%time +(.*)")
_QUOTED_PROSE = re.compile(r'r?"""((?:(?!""").)*+)"""+\s*', re.DOTALL)


class _Piece(NamedTuple):
    """Lines of the script, and the index of the first."""

    kind: CellKind
    start: int
    lines: list[str]


def parse_script(name: str, text: str) -> Document:
    text = normalised(text)
    require_line_count(name, [text])
    if conflict := merge_conflict(name, text):
        raise Unreadable(conflict)
    cells: list[SentCell] = []
    for run in _runs(text.split("\n")):
        continues = False
        for cell in filter(None, map(_cell, run)):
            cells.append(replace(cell, continues=continues))
            require_cell_count(name, len(cells))
            if cell.kind == "code":
                continues = not cell.checks
    return Document(name=name, cells=tuple(cells), is_script=True)


def _cell(piece: _Piece) -> SentCell | None:
    source = "\n".join(piece.lines).rstrip()
    if not source:
        return None
    blank_lines = source.count("\n", 0, len(source) - len(source.lstrip()))
    return SentCell(
        kind=piece.kind,
        source=source.split("\n", blank_lines)[-1],
        first_line=piece.start + blank_lines + 1,
        checks=checks_called(source) if piece.kind == "code" else (),
    )


def _runs(lines: list[str]) -> Iterator[Iterable[_Piece]]:
    """The pieces, in runs that may each have been one cell of a notebook."""
    markers = [
        index
        for index, line in enumerate(lines)
        if _JUPYTER_MARKER.match(line) or _PERCENT_MARKER.match(line)
    ]
    ends = [*markers, len(lines)]
    yield from _statements(_restore_colab_magics(lines[: ends[0]]))
    for marker, end in pairwise(ends):
        body = lines[marker + 1 : end]
        if _PROSE_MARKER.search(lines[marker]):
            quoted = _QUOTED_PROSE.fullmatch("\n".join(body).strip())
            prose = quoted[1].split("\n") if quoted else _uncomment(body)
            yield [_Piece("markdown", marker + 1, prose)]
        elif _JUPYTER_MARKER.match(lines[marker]):
            yield _code_then_prose(body, marker + 1)
        else:
            yield [_Piece("code", marker + 1, body)]


def _statements(lines: list[str]) -> Iterator[list[_Piece]]:
    """The pieces of a script without markers. A string that stands alone starts a new run."""
    text = "\n".join(lines)
    index = 0
    run: list[_Piece] = []
    for start, end in pairwise([0, *statement_starts(text), len(text)]):
        part = text[start:end]
        if quoted := _QUOTED_PROSE.match(part):
            yield run
            # Colab joins neighbouring Markdown cells in one string, so a paragraph stands for each.
            run = list(_paragraphs(quoted[1].split("\n"), index))
            index += quoted[0].count("\n")
            part = part[quoted.end() :]
        run += _code_then_prose(part.split("\n"), index)
        index += part.count("\n")
    yield run


def _code_then_prose(lines: list[str], index: int) -> Iterator[_Piece]:
    """Split off the comments that follow the code after a gap: an exporter's Markdown cells."""
    cut = len(lines)
    for position in reversed(range(len(lines))):
        if not lines[position].strip():
            cut = position
        elif not lines[position].startswith("#"):
            break
    else:
        cut = 0
    yield _Piece("code", index, lines[:cut])
    comments = ["" if _LIGHT_MARKER.fullmatch(line) else line for line in lines[cut:]]
    for kind, start, paragraph in _paragraphs(comments, index + cut):
        yield _Piece(kind, start, _uncomment(paragraph))


def _paragraphs(lines: list[str], index: int) -> Iterator[_Piece]:
    for filled, group in groupby(lines, key=lambda line: bool(line.strip())):
        paragraph = list(group)
        if filled:
            yield _Piece("markdown", index, paragraph)
        index += len(paragraph)


def _uncomment(lines: list[str]) -> list[str]:
    return [line[1:].removeprefix(" ") if line.startswith("#") else line for line in lines]


def _restore_colab_magics(lines: list[str]) -> list[str]:
    """Colab comments out every timed line and cell, and with them the answers that they bind."""
    if _COLAB_NOTICE not in lines:
        return lines
    restored = []
    in_timed_cell = False
    for previous, line in pairwise(["", *lines]):
        if previous == _COLAB_NOTICE and line.split()[:2] in (["#", "%%time"], ["#", "%%capture"]):
            in_timed_cell = True
        elif in_timed_cell and line.startswith("#"):
            line = line[2:]
        else:
            in_timed_cell = False
            if timed := _COMMENTED_TIME.fullmatch(line):
                line = timed[1] + timed[2]
        restored.append(line)
    return restored
