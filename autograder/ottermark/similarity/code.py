"""The traces of code, which need not parse.

A statement's shape is its tokens without the writer's names, values and punctuation. It is traced
alone, in pieces, under the line that opens its block, after the line before it, and with where its
variables came from. Only the fourth is broken by a line that is put in between.
"""

import builtins
import keyword
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct
from parso.python.token import PythonTokenTypes as Types
from parso.python.tokenize import tokenize_lines
from parso.utils import parse_version_string

from ottermark.similarity.prose import prose_traces
from ottermark.similarity.traces import Kind, Trace

_VERSION = parse_version_string("3.13")
_KEYWORDS = frozenset(keyword.kwlist)
_BUILTINS = frozenset(dir(builtins))
_HEADERS = frozenset({"if", "elif", "else", "for", "while", "try", "except", "finally"})
_HEADERS |= {"with", "def", "class", "async"}
_JOINING = frozenset({"and", "or", "not", "in", "is", "if", "else", "for", "async", "as"})
# Formatters add and remove these.
_PUNCTUATION = frozenset("(),")
_COMMENT = re.compile(r"#.*")
# A part ends at the first top-level statement after this many, or anywhere after twice as many.
_PART_STATEMENTS = 15
_PIECE_TOKENS = 5
_SHAPE_SIZE = 0.2
_PIECE_SIZE = 0.03
_CONTEXT_SIZE = 0.4
_NAME_SIZE = 0.5
_VALUE_SIZE = 0.25
# Stand-ins that no token equals.
_NAME, _NUMBER, _STRING = "<name>", "<number>", "<string>"
_EMPTY = frozenset({_STRING, "pass", "raise", "NotImplementedError"})
# `a > b` is `b < a`, `a += b` is `a = a + b`, and `not` comes and goes as branches are swapped.
_SYNONYMS = {">": ["<"], ">=": ["<="], "not": []}
# A closing bracket says nothing more, and may be missing.
_SYNONYMS |= {"]": [], "}": []}
_SYNONYMS |= {f"{sign}=": [_NAME, "=", sign] for sign in ("+", "-", "*", "/", "//", "%")}


class _Token(Struct, gc=False):
    """``shape`` is the token itself, or a stand-in for what the writer was free to choose."""

    shape: str
    text: str
    start: int


class _Statement(NamedTuple):
    indent: int
    tokens: list[_Token]
    comments: list[tuple[int, str]]


def code_traces(source: str) -> Iterator[Trace]:
    part = held = 0
    headers: list[tuple[int, int]] = []
    origins: dict[str, int] = {}
    previous = 0
    for indent, tokens, comments in _statements(source):
        while headers and headers[-1][0] >= indent:
            headers.pop()
        if tokens and not headers:
            # Nothing links two statements at the top, since cells can be cut and moved there.
            origins = {}
        if tokens and held >= _PART_STATEMENTS * (2 if headers else 1):
            part, held = part + 1, 0
        held += bool(tokens)
        for start, comment in comments:
            yield from prose_traces(comment, part, start)
        shapes = tuple([token.shape for token in tokens if token.shape not in _PUNCTUATION])
        if "..." in shapes and "[" not in shapes:
            continue  # It is a blank that is still to be filled in.
        yield from _choices(tokens, part)
        if _EMPTY.issuperset(shapes):
            continue
        start, end = tokens[0].start, tokens[-1].start + len(tokens[-1].text)
        tokens = [token for token in tokens if token.shape not in _PUNCTUATION]
        names = dict.fromkeys([token.text for token in tokens if token.shape == _NAME])
        shape, pieces = _keys(shapes)
        yield Trace(shape, _SHAPE_SIZE, Kind.CODE, part, start, end)
        for first, key in enumerate(pieces):
            last = tokens[first + _PIECE_TOKENS - 1]
            span = tokens[first].start, last.start + len(last.text)
            yield Trace(key, _PIECE_SIZE, Kind.CODE, part, *span)
        if headers:
            sources = frozenset([origins.get(name, 0) for name in names])
            for context in enumerate((headers[-1][1], previous, sources)):
                yield Trace(hash((shape, context)), _CONTEXT_SIZE, Kind.CODE, part, start, end)
        for number, name in enumerate(names):
            origins.setdefault(name, hash((shape, number)))
        if tokens[0].text in _HEADERS:
            headers.append((indent, shape))
        previous = shape


@lru_cache(maxsize=20_000)
def _keys(shapes: tuple[str, ...]) -> tuple[int, list[int]]:
    """The key of a statement, in whatever order it is put, and those of its pieces."""
    plain = sorted(each for shape in shapes for each in _SYNONYMS.get(shape, [shape]))
    firsts = range(len(shapes) - _PIECE_TOKENS + 1)
    pieces = [hash((Kind.CODE, shapes[first : first + _PIECE_TOKENS])) for first in firsts]
    return hash((Kind.CODE, *plain)), pieces


def _choices(tokens: list[_Token], part: int) -> Iterator[Trace]:
    """The names, numbers and strings that the shape leaves out."""
    for token in tokens:
        shape, text, start = token.shape, token.text, token.start
        if shape == _STRING:
            quote = len(text) - len(text.lstrip("rRbBuU")) if text[-1] in "'\"" else 0
            yield from prose_traces(text[quote:], part, start + quote)
        elif shape in (_NAME, _NUMBER):
            size = _NAME_SIZE if shape == _NAME else _VALUE_SIZE
            yield Trace(hash((shape, text)), size, Kind.NAMES, part, start, start + len(text))


def _statements(source: str) -> Iterator[_Statement]:
    lines = [f"{line}\n" for line in source.split("\n")]
    offsets = [0, 0, *accumulate(map(len, lines))]
    tokens: list[_Token] = []
    comments: list[tuple[int, str]] = []
    indent = depth = last_line = 0
    # Looking these up for every token is slow.
    newline, end_marker, f_string_end = Types.NEWLINE, Types.ENDMARKER, Types.FSTRING_END
    operator, name = Types.OP, Types.NAME
    for kind, text, (line, column), prefix in tokenize_lines(lines, version_info=_VERSION):
        start = offsets[line] + column
        if "#" in prefix:
            comments += [(start - len(prefix) + c.start(), c[0]) for c in _COMMENT.finditer(prefix)]
        ends = (
            kind is newline
            or kind is end_marker
            or (
                kind is operator
                and not depth
                and (text == ";" or (text == ":" and bool(tokens) and tokens[0].text in _HEADERS))
            )
        )
        is_new_line = tokens and line > last_line and "\\\n" not in prefix
        if ends or (is_new_line and (not depth or _is_unclosed(tokens[-1], text, column > indent))):
            yield _Statement(indent if tokens else len(source), tokens, comments)
            tokens, comments, depth = [], [], 0
        if ends or not text.strip() or kind is f_string_end:
            last_line += text.count("\n")
            continue
        if not tokens:
            indent = column
        shape, last_line = text, line + text.count("\n")
        if kind is name:
            is_attribute = len(tokens) > 1 and tokens[-1].text == "." and tokens[-2].text != "self"
            is_builtin = text in _BUILTINS and source.startswith(("(", " ("), start + len(text))
            shape = text if text in _KEYWORDS or is_attribute or is_builtin else _NAME
        elif kind is operator:
            depth = max(depth + (text in "([{") - (text in ")]}"), 0)
        else:
            shape = _NUMBER if kind is Types.NUMBER else _STRING
        tokens.append(_Token(shape, text, start))


def _is_unclosed(last: _Token, text: str, is_indented: bool) -> bool:
    """Whether a line within brackets rather starts a statement, by a word that follows a value."""
    is_value = last.shape in (_NAME, _NUMBER, _STRING, ")", "]", "}")
    return is_value and text.isidentifier() and not (is_indented and text in _JOINING)
