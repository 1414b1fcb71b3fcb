"""The pairs that are most alike, and the bar above which one is unusual in this class."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ottermark.similarity.evidence import Scales
from ottermark.similarity.index import Index
from ottermark.similarity.works import Work

# With fewer different submissions than this, a class cannot show what is usual.
FEWEST = 8
# Honest students with one rare habit, such as the same short helper, score up to about this.
_LEAST_BAR = 5
# Beside those in a work's circle, this many of its neighbours are listed.
_LISTED = 3
# Of more works than this that are all the same, each is paired only with the first.
_ALL_PAIRS = 12


class Pair(NamedTuple):
    """Two works by their numbers. ``share`` is the most of either's rare material that both have.

    The source is whichever of them gave the higher score. That says nothing of who wrote first.
    """

    score: float
    source: int
    other: int
    evidence: tuple[float, ...]
    share: float


class Ranking(NamedTuple):
    """``usual`` is the typical score with one's closest classmate. With no ``bar``, none is set."""

    pairs: list[Pair]
    possible: int
    usual: float
    bar: float | None

    def is_unusual(self, pair: Pair) -> bool:
        return self.bar is not None and pair.score >= self.bar


def rank(works: Sequence[Work], index: Index, scales: Scales, *, knows_handout: bool) -> Ranking:
    pairs: dict[frozenset[int], Pair] = {}
    closest: dict[int, float] = {}
    for number, work in enumerate(works):
        near = scales.neighbours(number)
        scores, listed, outside = near.evidence.sum(axis=1), 0, 0.0
        for place in np.argsort(-scores, kind="stable").tolist():
            if listed >= _LISTED and not near.in_circle[place]:
                continue
            score, evidence = float(scores[place]), tuple(near.evidence[place].tolist())
            partners = list(_partners(works, number, index.members[near.voices[place]]))
            if partners and not near.in_circle[place]:
                listed, outside = listed + 1, max(outside, score)
            for other in partners:
                if score and not (work.term and works[other].term):
                    pair = Pair(score, number, other, evidence, float(near.shares[place]))
                    known = pairs.get(both := frozenset((number, other)), pair)
                    pairs[both] = max(pair, known)._replace(share=max(pair.share, known.share))
        if index.voice_of[number] in index.answering:
            closest.setdefault(index.voice_of[number], outside)
    now = [number for number, work in enumerate(works) if not work.term]
    possible = math.comb(len(works), 2) - math.comb(len(works) - len(now), 2)
    lower, usual, upper = map(float, np.quantile(list(closest.values()) or [0], [0.25, 0.5, 0.75]))
    # Only this term's own submissions can show what its handout was.
    voices = len(closest if knows_handout else closest.keys() & {index.voice_of[n] for n in now})
    bar = _bar(usual, upper - lower, possible) if voices >= FEWEST and possible else None
    ranked = sorted(pairs.values(), key=lambda p: (-round(p.score, 6), in_order(p)))
    return Ranking(ranked, possible, usual, bar)


def in_order(pair: Pair) -> list[int]:
    """This term first, and then by key, so that the order hints at nothing."""
    return sorted((pair.source, pair.other))


def _partners(works: Sequence[Work], number: int, members: list[int]) -> Iterator[int]:
    """This term's works come first, so an earlier work is paired with one of them if it can be."""
    work = works[number]
    allowed = (m for m in members if m != number and not work.shares_an_author(works[m]))
    return islice(allowed, None if len(members) <= _ALL_PAIRS else 1)


def _bar(median: float, spread: float, pairs: int) -> float:
    """The best of many chance scores grows as the logarithm of their number.

    Where nearly all work is alike, the spread is nothing, and the second term holds the bar up.
    """
    digits = math.log10(pairs)
    return max(median + spread * digits, _LEAST_BAR + digits / 4)
