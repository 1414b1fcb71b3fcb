"""The traces of prose, in any script: each word, and each phrase of about three words."""

import re
import unicodedata
from collections.abc import Iterator

from ottermark.similarity.traces import Kind, Trace

# These scripts put no spaces between words, so each character stands for a part of one.
_HAN_AND_KANA = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_SOUTH_EAST_ASIAN = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"
# Python does not count accents and vowel signs as parts of a word, nor unseen joining marks.
_SIGNS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\xad\u200b-\u200d"
_PIECE = re.compile(
    f"([{_HAN_AND_KANA}][\u3099\u309a]?)|([{_SOUTH_EAST_ASIAN}])"
    f"|(?:[^\\W_{_HAN_AND_KANA}{_SOUTH_EAST_ASIAN}]|[{_SIGNS}])+"
)
_UNSEEN = dict.fromkeys(map(ord, "\xad\u200b\u200c\u200d"))
# How much of a word a piece is, by the group of the pattern that matched it.
_WORDS = {None: 1.0, 1: 0.5, 2: 0.25}
_PHRASE_WORDS = 3
# A part of a written answer has about twenty words.
_PART_SIZE = 8
_PHRASE_SIZE = 0.25
_WORD_SIZE = 0.15
# A pasted picture is one long line of no words.
_LINE = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]*|((?:(?!data:\w+/).)+)")


def markdown_traces(text: str) -> Iterator[Trace]:
    size = 0.0
    for trace in prose_traces(text, 0, 0):
        trace.part = int(size // _PART_SIZE)
        size += trace.size
        yield trace


def prose_traces(text: str, part: int, offset: int) -> Iterator[Trace]:
    """No phrase crosses the end of a line, so it is the same in a cell and in a script."""
    for line in _LINE.finditer(text):
        if line[1]:
            yield from _line_traces(line[1], part, offset + line.start())


def _line_traces(line: str, part: int, offset: int) -> Iterator[Trace]:
    pieces = list(_PIECE.finditer(line))
    words = [_plain(piece[0]) for piece in pieces]
    lengths = [_WORDS[piece.lastindex] for piece in pieces]
    first, held = 0, 0.0
    for last, piece in enumerate(pieces):
        length, end = lengths[last], offset + piece.end()
        if length == 1:
            yield Trace(hash(words[last]), _WORD_SIZE, Kind.TEXT, part, offset + piece.start(), end)
        held += length
        while held - lengths[first] >= _PHRASE_WORDS:
            held -= lengths[first]
            first += 1
        if held >= _PHRASE_WORDS:
            key, start = hash(tuple(words[first : last + 1])), offset + pieces[first].start()
            yield Trace(key, _PHRASE_SIZE * length, Kind.TEXT, part, start, end)


def _plain(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word.translate(_UNSEEN)).casefold()
