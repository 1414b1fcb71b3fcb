"""Scores one submission against those that share the most with it.

A *work* is one submission, and its *traces* are the small pieces of it that are looked for in
others. Works that are copies of one another are one *voice*. A work's *neighbours* are the voices
that share the most traces with it, and its *circle* is those of them that seem to have its source.

The tables here have a row for each of the work's traces and a column for each neighbour. ``has``
says who has which. docs/similarity.md gives the score in words.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ottermark.similarity.index import MANY, Index, Numbers, Rows, key_of
from ottermark.similarity.traces import Kind
from ottermark.similarity.works import Work

_NEIGHBOURS = MANY + 5
# A neighbour who has this share of a work's uncommon code, or of its prose, is in its circle. If
# the work is mostly code, its prose counts only from this size on, and the other way round. The
# size is about ten statements or twenty-five words.
_CIRCLE_SHARE = 2 / 3
_CIRCLE_SIZE = 10
# Several neighbours are in it too if they all have a stretch of this size that few others have.
_RING_SIZE = 10
# A part counts by this power of the share of it that matches.
_POWER = 3
# A rare name counts as if at least this share of the code around it matched.
_NAMES_SHARE = 0.6
_TINY = 1e-9

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Neighbours(NamedTuple):
    """For each voice, the evidence of each kind and the share of the work that it has too.

    ``outsiders`` has, for each of the work's traces, how many voices have it outside the circle.
    """

    voices: Numbers
    evidence: Floats
    shares: Floats
    in_circle: Flags
    outsiders: Numbers


class Scales:
    """Weighs a trace by how rare it is outside the work's own circle.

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
        # This first weight only finds the neighbours. It falls slowly with the number of others who
        # have the trace, so that a source which ten students share still stands out.
        weights = rows["size"] * np.log((crowd + 1) / np.clip(others, 1, crowd + 1))

        voices, places = np.unique(holders.voices, return_inverse=True)
        totals = np.bincount(places, weights[holders.rows], minlength=len(voices))
        closest = np.argsort(-totals, kind="stable")[:_NEIGHBOURS]
        column = np.full(len(voices), len(closest))
        column[closest] = np.arange(len(closest))
        has = np.zeros((len(rows), len(closest) + 1), bool)
        has[holders.rows, column[places]] = True
        voices, has = voices[closest], has[:, :-1]

        is_other = voices != own
        circle = _are_close(rows, weights, has) & is_other
        circle[is_other] |= _ring(rows, has[:, is_other], others)
        in_circle = circle | ~is_other
        outsiders = others - has[:, circle].sum(axis=1)
        crowd = crowd - circle.sum()
        # The neighbour who is being compared is no outsider either.
        weighed = np.where(
            has & ~in_circle,
            _weights(rows, outsiders - 1, crowd)[:, None],
            _weights(rows, outsiders, crowd)[:, None],
        )
        matched = weighed * has
        shares = matched.sum(axis=0) / np.maximum(weighed.sum(axis=0), _TINY)
        return Neighbours(voices, _evidence(rows, matched, weighed), shares, in_circle, outsiders)

    def _crowd(self, work: int) -> Numbers:
        """How many other voices could have had each trace: for a wrong value, those who erred."""
        rows = self._index.rows[work]
        crowd = np.full(len(rows), max(len(self._index.answering) - 1, 1))
        erring = {key_of(each): self._erring[each[:2]] - 1 for each in self._works[work].wrong}
        for row in np.flatnonzero(rows["kind"] == Kind.WRONG):
            crowd[row] = max(erring[rows["key"][row]], 0)
        return crowd


def _are_close(rows: Rows, weights: Floats, has: Flags) -> Flags:
    """Which neighbours have most of the work's uncommon code, or most of its uncommon prose."""
    inside = np.zeros(has.shape[1], bool)
    sizes = np.bincount(rows["kind"], rows["size"], minlength=len(Kind))
    for kind, other in ((Kind.CODE, Kind.TEXT), (Kind.TEXT, Kind.CODE)):
        body = weights * (rows["kind"] == kind)
        if body.any() and sizes[kind] >= min(sizes[other], _CIRCLE_SIZE):
            inside |= body @ has >= _CIRCLE_SHARE * body.sum()
    return inside


def _ring(rows: Rows, has: Flags, others: Numbers) -> Flags:
    """The closest neighbours, if a long stretch is in nearly all of them and hardly elsewhere.

    This holds however each of them has disguised it, and if they share only a part of the work.
    """
    # We try the first neighbour, the first two and so on. A trace is at the core of such a group
    # if three quarters of the group have it, and at most a quarter as many outsiders do.
    sizes = np.arange(1, has.shape[1] + 1)
    inside = np.cumsum(has, axis=1)
    is_core = (4 * inside >= 3 * sizes) & (4 * (others[:, None] - inside) <= sizes)
    cores = rows["size"] @ is_core
    support = rows["size"] @ (is_core * (2 * inside - sizes)) * (cores >= _RING_SIZE) * (sizes > 1)
    return sizes <= (support.argmax() + 1 if support.any() else 0)


def _weights(rows: Rows, holders: Numbers, crowd: Numbers) -> Floats:
    """Each trace's weight. It is highest if nobody else has the trace, and falls as more do.

    Names and phrases go round a class, from a lecture or a template, so their weight falls faster.
    """
    holders = np.maximum(holders, 0) + 1
    most = np.log(np.maximum(crowd + 1, holders) + 1)
    weights: Floats = rows["size"] * most * (1 - np.log(holders) / most) ** 1.5
    return np.where(np.isin(rows["kind"], (Kind.NAMES, Kind.TEXT)), weights / holders**2, weights)


def _evidence(rows: Rows, matched: Floats, weighed: Floats) -> Floats:
    """For each neighbour, the sum over the work's parts, by kind.

    A part counts by the share of it that matches, so scattered coincidences count for little. One
    matching part has many innocent causes, so only the logarithm of its weight is added.
    """
    if not len(rows):
        return np.zeros((matched.shape[1], len(Kind)))
    starts = np.flatnonzero(np.diff(rows["part"] * len(Kind) + rows["kind"], prepend=-1))
    kinds = rows["kind"][starts]
    _, firsts, parts = np.unique(rows["part"][starts], return_index=True, return_inverse=True)
    found = np.add.reduceat(matched, starts)
    shares = found / np.maximum(np.add.reduceat(weighed, starts), _TINY)
    shares[kinds == Kind.NAMES] = _NAMES_SHARE
    # A part's first row is its code. Its names and comments count at least by that code's share.
    of_code = (shares * (kinds == Kind.CODE)[:, None])[firsts[parts]]
    counted = found * np.maximum(shares, of_code) ** _POWER
    if (is_wrong := kinds == Kind.WRONG).any():
        counted[is_wrong] = np.maximum.reduceat(matched, starts)[is_wrong]
    # The logarithm is taken apart for a part's comments, so that they add to its matching code.
    _, firsts, findings = np.unique(
        2 * parts + (kinds == Kind.TEXT), return_index=True, return_inverse=True
    )
    totals = np.maximum(np.add.reduceat(counted, firsts), _TINY)
    counted *= (np.log1p(totals) / totals)[findings]
    evidence: Floats = counted.T @ np.eye(len(Kind))[kinds]
    return evidence
