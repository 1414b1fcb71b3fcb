"""Two works laid side by side, with what they share marked."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ottermark.similarity.index import traces_of
from ottermark.similarity.traces import Trace
from ottermark.similarity.works import Passage, Work

_CONTEXT_LINES = 3
_PASSAGE_CHARACTERS = 4_000
_PAIR_CHARACTERS = 24_000
# By how many of the two passages are not yet shown. A rare word makes 60, and a statement 560.
_LEAST_TO_SHOW = {1: 1_000, 2: 100}
_GAP = "⋯\n"


class Excerpt(NamedTuple):
    """A passage in pieces, each with how strongly it is marked: 0 for not at all."""

    label: str
    is_code: bool
    pieces: list[tuple[int, str]]


class SideBySide(NamedTuple):
    rows: list[tuple[Excerpt, Excerpt]]
    left_out: int


def side_by_side(a: Work, b: Work, strengths: Mapping[int, int]) -> SideBySide:
    """Each passage beside the one that it shares most with, the closest first.

    ``strengths`` says how strongly to mark each trace that counted and that both have.
    """
    left, right = _places(a, strengths), _places(b, strengths)
    shared: Counter[tuple[int, int]] = Counter()
    for key in left:
        for ours, size in left[key][:5]:
            for theirs, _ in right.get(key, [])[:5]:
                shared[ours, theirs] += size * strengths[key] ** 2
    rows, room, left_out = [], _PAIR_CHARACTERS, 0
    shown: tuple[set[int], set[int]] = set(), set()
    for (ours, theirs), size in shared.most_common():
        fresh = (ours not in shown[0]) + (theirs not in shown[1])
        # A cell that was split or joined is shown again, but not for a stray word.
        if not fresh or (rows and size < _LEAST_TO_SHOW[fresh]):
            continue
        shown[0].add(ours)
        shown[1].add(theirs)
        if room <= 0:
            left_out += 1
            continue
        row = _excerpts(a.passages[ours], b.passages[theirs], strengths)
        room -= sum(len(text) + 20 for excerpt in row for _, text in excerpt.pieces)
        rows.append(row)
    return SideBySide(rows, left_out)


@lru_cache(maxsize=1_000)
def _traces(passage: Passage) -> list[Trace]:
    return list(traces_of(passage))


def _places(work: Work, strengths: Mapping[int, int]) -> dict[int, list[tuple[int, int]]]:
    """The passages that have each trace, with its size in hundredths."""
    places: dict[int, list[tuple[int, int]]] = {}
    for number, passage in enumerate(work.passages):
        for key, size in {trace.key: trace.size for trace in _traces(passage)}.items():
            if key in strengths:
                places.setdefault(key, []).append((number, round(100 * size)))
    return places


def _excerpts(a: Passage, b: Passage, strengths: Mapping[int, int]) -> tuple[Excerpt, Excerpt]:
    both = {t.key for t in _traces(a)} & {t.key for t in _traces(b)}
    marked = {key: strengths[key] for key in both if key in strengths}
    return _excerpt(a, marked), _excerpt(b, marked)


def _excerpt(passage: Passage, strengths: Mapping[int, int]) -> Excerpt:
    marks = bytearray(len(passage.text))
    found = [trace for trace in _traces(passage) if trace.key in strengths]
    for trace in sorted(found, key=lambda trace: strengths[trace.key]):
        marks[trace.start : trace.end] = bytes([strengths[trace.key]]) * (trace.end - trace.start)
    characters = _near_marks(passage.text, marks)
    runs = groupby(characters, key=lambda each: each[0])
    pieces = [(strength, "".join(text for _, text in run)) for strength, run in runs]
    return Excerpt(passage.label, passage.is_code, pieces)


def _near_marks(text: str, marks: bytearray) -> Iterator[tuple[int, str]]:
    """The characters with their marks, less long stretches that have none."""
    lines, start = [], 0
    for line in text.rstrip().splitlines(keepends=True):
        # A paragraph is one line, and may be long.
        stop = start + len(line)
        lines += [range(at, min(at + 200, stop)) for at in range(start, stop, 200)]
        start = stop
    is_marked = [any(marks[line.start : line.stop]) for line in lines]
    room, skipping = _PASSAGE_CHARACTERS, False
    for number, span in enumerate(lines):
        near = is_marked[max(number - _CONTEXT_LINES, 0) : number + _CONTEXT_LINES + 1]
        if room > 0 and any(near):
            room, skipping = room - len(span), False
            yield from ((marks[at], text[at]) for at in span)
        elif not skipping:
            skipping = True
            yield 0, _GAP
