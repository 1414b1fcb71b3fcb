"""Two works laid side by side, with what they share marked."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ottermark.similarity.index import traces_of
from ottermark.similarity.traces import Trace
from ottermark.similarity.works import Passage, Work

_CONTEXT_LINES = 3
_SECTION_CHARACTERS = 4_000
_PAIR_CHARACTERS = 24_000
# By how many of the two sections are not yet shown. A rare word makes 0.6, and a statement 5.6.
_LEAST_TO_SHOW = {1: 10, 2: 1}
# What is written again and again is looked for in only so many places.
_PLACES = 5
_GAP = "⋯\n"


class Excerpt(NamedTuple):
    """Text in pieces, each with how strongly it is marked: 0 for not at all."""

    label: str
    is_code: bool
    pieces: list[tuple[int, str]]


class SideBySide(NamedTuple):
    rows: list[tuple[Excerpt, Excerpt]]
    left_out: int


class _Section(NamedTuple):
    """A cell, or one part of long code. The places in its traces count from the cell's start."""

    passage: Passage
    start: int
    end: int
    traces: list[Trace]


def side_by_side(a: Work, b: Work, strengths: Mapping[int, int]) -> SideBySide:
    """Each section beside the one that it shares most with, the closest first.

    ``strengths`` says how strongly to mark each trace that counted and that both have.
    """
    left, right = ([s for each in work.passages for s in _sections(each)] for work in (a, b))
    shared: Counter[tuple[int, int]] = Counter()
    places = _places(right, strengths)
    for key, own in _places(left, strengths).items():
        for ours, size in own[:_PLACES]:
            for theirs, _ in places.get(key, [])[:_PLACES]:
                shared[ours, theirs] += round(100 * size) * strengths[key] ** 2
    rows: list[tuple[Excerpt, Excerpt]] = []
    room, left_out = _PAIR_CHARACTERS, 0
    shown: tuple[set[int], set[int]] = set(), set()
    for (ours, theirs), hundredths in shared.most_common():
        fresh = (ours not in shown[0]) + (theirs not in shown[1])
        # A cell that was split or joined is shown again, but not for a stray word.
        if not fresh or (rows and hundredths < 100 * _LEAST_TO_SHOW[fresh]):
            continue
        shown[0].add(ours)
        shown[1].add(theirs)
        if room <= 0:
            left_out += 1
            continue
        both = {t.key for t in left[ours].traces} & {t.key for t in right[theirs].traces}
        marked = {key: strengths[key] for key in both if key in strengths}
        rows.append((_excerpt(left[ours], marked), _excerpt(right[theirs], marked)))
        room -= sum(len(text) + 20 for excerpt in rows[-1] for _, text in excerpt.pieces)
    return SideBySide(rows, left_out)


@lru_cache(maxsize=200)
def _sections(passage: Passage) -> list[_Section]:
    runs = groupby(traces_of(passage), key=lambda trace: trace.part * passage.is_code)
    parts = [list(traces) for _, traces in runs]
    starts = [passage.text.rfind("\n", 0, min(t.start for t in part)) + 1 for part in parts[1:]]
    spans = pairwise([0, *starts, len(passage.text)])
    return [_Section(passage, *span, part) for span, part in zip(spans, parts, strict=False)]


def _places(
    sections: list[_Section], strengths: Mapping[int, int]
) -> dict[int, list[tuple[int, float]]]:
    """The sections that have each trace, with its size."""
    places: dict[int, list[tuple[int, float]]] = {}
    for number, section in enumerate(sections):
        for key, size in {t.key: t.size for t in section.traces if t.key in strengths}.items():
            places.setdefault(key, []).append((number, size))
    return places


def _excerpt(section: _Section, strengths: Mapping[int, int]) -> Excerpt:
    passage, start, end, traces = section
    marks = bytearray(len(passage.text))
    for trace in sorted((t for t in traces if t.key in strengths), key=lambda t: strengths[t.key]):
        marks[trace.start : trace.end] = bytes([strengths[trace.key]]) * (trace.end - trace.start)
    characters = _near_marks(passage.text[start:end], marks[start:end])
    runs = groupby(characters, key=lambda each: each[0])
    pieces = [(strength, "".join(text for _, text in run)) for strength, run in runs]
    label = f"{passage.label}, further down" if start else passage.label
    return Excerpt(label, passage.is_code, pieces)


def _near_marks(text: str, marks: bytearray) -> Iterator[tuple[int, str]]:
    """The characters with their marks, less long stretches that have none."""
    lines, start = [], 0
    for line in text.rstrip().splitlines(keepends=True):
        # A paragraph is one line, and may be long.
        stop = start + len(line)
        lines += [range(at, min(at + 200, stop)) for at in range(start, stop, 200)]
        start = stop
    is_marked = [any(marks[line.start : line.stop]) for line in lines]
    room, skipping = _SECTION_CHARACTERS, False
    for number, span in enumerate(lines):
        near = is_marked[max(number - _CONTEXT_LINES, 0) : number + _CONTEXT_LINES + 1]
        if room > 0 and any(near):
            room, skipping = room - len(span), False
            yield from ((marks[at], text[at]) for at in span)
        elif not skipping:
            skipping = True
            yield 0, _GAP
