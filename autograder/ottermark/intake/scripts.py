"""Cutting a script into cells: at an exporter's markers, or else at each statement."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from ottermark.archives import MB
from ottermark.errors import Unreadable
from ottermark.intake import limits
from ottermark.intake.diagnosis import conflict_line
from ottermark.intake.document import (
    Document,
    SentCell,
    checks_called,
    require_cell_count,
    require_line_count,
    tidy,
)
from ottermark.intake.statements import statement_starts
from ottermark.records.manifest import CellKind

# A cell's kind, the index of its first line, and its lines.
_Piece = tuple[CellKind, int, list[str]]

_JUPYTER_MARKER = re.compile(r"# In ?\[[ \d*]*\]:?\s*$")
_PERCENT_MARKER = re.compile(r"# ?%%(?:\s|$)")
_PROSE_MARKER = re.compile(r"\[(?:markdown|md|raw)\]")
_COLAB_NOTICE = "# Commented out IPython magic to ensure Python compatibility."
_COMMENTED_TIME = re.compile(r"# ( *)%time +(.*)")
_QUOTED_PROSE = re.compile(r'r?"""((?:(?!""").)*+)"""+\s*', re.DOTALL)


def parse_script(name: str, text: str) -> Document:
    if len(text) > limits.SCRIPT_BYTES:
        raise Unreadable(
            f"{name} is larger than the limit of {limits.SCRIPT_BYTES // MB} MB for a script."
        )
    text = tidy(text)
    require_line_count(name, [text])
    if line := conflict_line(text):
        raise Unreadable(f"{name} holds Git's merge-conflict markers, from line {line}.")
    cells = []
    for kind, index, lines in _pieces(text.split("\n")):
        source = "\n".join(lines).rstrip()
        blank_lines = source.count("\n", 0, len(source) - len(source.lstrip()))
        if source := source.split("\n", blank_lines)[-1]:
            checks = checks_called(source) if kind == "code" else ()
            first_line = index + blank_lines + 1
            cells.append(SentCell(kind=kind, source=source, first_line=first_line, checks=checks))
            require_cell_count(name, len(cells))
    return Document(name=name, cells=tuple(cells), is_script=True)


def _pieces(lines: list[str]) -> Iterator[_Piece]:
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
            yield "markdown", marker + 1, quoted[1].split("\n") if quoted else _uncomment(body)
        elif _JUPYTER_MARKER.match(lines[marker]):
            yield from _code_then_prose(body, marker + 1)
        else:
            yield "code", marker + 1, body


def _statements(lines: list[str]) -> Iterator[_Piece]:
    text = "\n".join(lines)
    index = 0
    for start, end in pairwise([0, *statement_starts(text), len(text)]):
        part = text[start:end]
        if quoted := _QUOTED_PROSE.match(part):
            # Colab joins neighbouring Markdown cells in one string, so a paragraph stands for each.
            yield from _paragraphs(quoted[1].split("\n"), index)
            rest = part[quoted.end() :]
            yield from _code_then_prose(rest.split("\n"), index + quoted[0].count("\n"))
        else:
            yield from _code_then_prose(part.split("\n"), index)
        index += part.count("\n")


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
    yield "code", index, lines[:cut]
    for kind, start, paragraph in _paragraphs(lines[cut:], index + cut):
        yield kind, start, _uncomment(paragraph)


def _paragraphs(lines: list[str], index: int) -> Iterator[_Piece]:
    for filled, group in groupby(lines, key=lambda line: bool(line.strip())):
        paragraph = list(group)
        if filled:
            yield "markdown", index, paragraph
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
