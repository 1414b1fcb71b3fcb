"""Finding a script's top-level statements, even where some of them are not valid Python."""

import ast
import re
import warnings
from itertools import accumulate, pairwise

_CONTINUATION = re.compile(r"(else|elif|except|finally)\b|[)\]}#]")
# Parsing takes time and memory, so what lies beyond these limits is left as one piece.
_LONGEST_VALID = 1_000_000
_MOST_READ_BY_PARSO = 250_000
_MOST_REPAIRS = 50


def statement_starts(text: str) -> list[int]:
    """The offsets at which top-level statements start."""
    lines = text.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    starts = _in_valid_code(lines) if len(text) <= _LONGEST_VALID else [0]
    if starts is None:
        starts = _in_broken_code(lines, _MOST_READ_BY_PARSO)
    return [offsets[index] for index in starts]


def _in_valid_code(lines: list[str]) -> list[int] | None:
    """The index of each statement's first line, or None if Python cannot read the code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse("\n".join(lines)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    tops = ((node, *getattr(node, "decorator_list", ())) for node in body if not node.col_offset)
    return [min(node.lineno for node in nodes) - 1 for nodes in tops]


def _in_broken_code(lines: list[str], allowed: int) -> list[int]:
    """Python's parser stops at the first slip, where parso goes on."""
    import parso

    text = "\n".join(lines)
    allowed -= max(len(text), _MOST_READ_BY_PARSO // _MOST_REPAIRS)
    if allowed < 0:
        return [0]
    places = (node.start_pos for node in parso.parse(text).children[:-1])
    guesses = [line - 1 for line, column in places if not column and _can_start(lines, line - 1)]
    starts: list[int] = []
    for start, end in pairwise([*guesses, len(lines)]):
        if (inside := _in_valid_code(lines[start:end])) is not None:
            starts += [start + index for index in inside]
            continue
        starts.append(start)
        # A bracket or a string that is never closed swallows the statements below it.
        if cut := next((n for n in range(start + 1, end) if _can_start(lines, n)), None):
            below = _in_valid_code(lines[cut:]) or _in_broken_code(lines[cut:], allowed)
            return starts + [cut + index for index in below]
    return starts


def _can_start(lines: list[str], index: int) -> bool:
    """Whether a line is unindented, and does not just carry on from the one above."""
    line = lines[index]
    is_decorated = index > 0 and lines[index - 1].startswith("@")
    return bool(line[:1].strip()) and not is_decorated and not _CONTINUATION.match(line)
