"""How much of one work's rare material each of its closest neighbours has."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ottermark.similarity.index import MANY, Index, Numbers, key_of
from ottermark.similarity.traces import Kind
from ottermark.similarity.works import Work

# A neighbour who has this share of a work's rare material is in its circle.
_CIRCLE_SHARE = 0.5
_NEIGHBOURS = MANY + 5

Floats = NDArray[np.float64]


class Neighbours(NamedTuple):
    """For each voice, the evidence of each kind and the share of the work that it has too.

    ``outsiders`` has, for each of the work's traces, how many voices have it outside the circle.
    """

    voices: Numbers
    evidence: Floats
    shares: Floats
    in_circle: NDArray[np.bool_]
    outsiders: Numbers


class Scales:
    """Weighs a trace by the logarithm of how rare it is outside the work's own circle.

    Ten students who share one source would otherwise make it look common to each other.
    """

    def __init__(self, works: Sequence[Work], index: Index) -> None:
        self._works, self._index = works, index
        self._erring = Counter(
            answer[:2] for first, *_ in index.members for answer in works[first].wrong
        )

    def neighbours(self, work: int) -> Neighbours:
        index = self._index
        rows, own, holders = index.rows[work], index.voice_of[work], index.holders(work)
        others = np.bincount(holders.rows[holders.voices != own], minlength=len(rows))
        crowd = self._crowd(work)
        weights = rows["size"] * _rarity(others - 1, crowd - 1)

        voices, places = np.unique(holders.voices, return_inverse=True)
        totals = np.bincount(places, weights[holders.rows], minlength=len(voices))
        closest = np.argsort(-totals, kind="stable")[:_NEIGHBOURS]
        column = np.full(len(voices), len(closest))
        column[closest] = np.arange(len(closest))
        has = np.zeros((len(rows), len(closest) + 1), bool)
        has[holders.rows, column[places]] = True
        voices, has = voices[closest], has[:, :-1]

        # Disguise changes names and comments first, so either code or prose makes a circle.
        in_circle = voices == own
        main = max((Kind.CODE, Kind.TEXT), key=lambda kind: weights[rows["kind"] == kind].sum())
        if (body := weights * (rows["kind"] == main)).any():
            in_circle |= body @ has >= _CIRCLE_SHARE * body.sum()
        circle = in_circle & (voices != own)
        outsiders = others - has[:, circle].sum(axis=1)
        # Whoever is being compared is no outsider either.
        apart = (~in_circle).astype(int)
        rarity = _rarity(outsiders[:, None] - apart * has, (crowd - circle.sum())[:, None] - apart)
        weighed = rows["size"][:, None] * rarity
        matched = weighed * has
        shares = matched.sum(axis=0) / np.maximum(weighed.sum(axis=0), 1e-9)
        evidence = np.zeros((len(voices), len(Kind)))
        if len(rows):
            starts = np.flatnonzero(np.diff(rows["part"], prepend=-1))
            kinds = rows["kind"][starts]
            found, whole = np.add.reduceat(matched, starts), np.add.reduceat(weighed, starts)
            # Scattered coincidences count for little, and the wrong answers of one slip once.
            by_part = found * found / np.maximum(whole, 1e-9)
            by_part[kinds == Kind.WRONG] = np.maximum.reduceat(matched, starts)[kinds == Kind.WRONG]
            evidence = by_part.T @ np.eye(len(Kind))[kinds]
        return Neighbours(voices, evidence, shares, in_circle, outsiders)

    def _crowd(self, work: int) -> Numbers:
        """How many other voices could have had each trace: for a wrong value, those who erred."""
        rows = self._index.rows[work]
        crowd = np.full(len(rows), len(self._index.members) - 1)
        erring = {key_of(each): self._erring[each[:2]] - 1 for each in self._works[work].wrong}
        for row in np.flatnonzero(rows["kind"] == Kind.WRONG):
            crowd[row] = erring[rows["key"][row]]
        return crowd


def _rarity(holders: Numbers, crowd: Numbers) -> Floats:
    holders = np.maximum(holders, 0)
    rarity: Floats = np.log((np.maximum(crowd, holders) + 2) / (holders + 1))
    return rarity
