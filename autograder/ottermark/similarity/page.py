"""similarity.html: the closest pairs side by side, beside what is usual in the class."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ottermark.outputs.templating import environment_of
from ottermark.records.manifest import Manifest
from ottermark.similarity.evidence import Scales
from ottermark.similarity.index import MANY, Index, key_of
from ottermark.similarity.matches import SideBySide, side_by_side
from ottermark.similarity.pairs import Pair, Ranking, in_order
from ottermark.similarity.works import Work, WrongAnswer

_SHOWN = 60
# Where few pairs are unusual, the next closest fill the page to this many, for comparison.
_AT_LEAST = 10
# What at most this many others have is marked strongly.
_FEW = 1


class _Shown(NamedTuple):
    pair: Pair
    works: list[Work]
    matches: SideBySide
    wrong: list[tuple[WrongAnswer, int]]


def write_page(
    path: Path,
    manifest: Manifest,
    works: Sequence[Work],
    index: Index,
    scales: Scales,
    ranking: Ranking,
    finding: str,
    notes: Sequence[str],
) -> None:
    unusual = [pair for pair in ranking.pairs if ranking.is_unusual(pair)]
    links, groups = _linked(unusual)
    chosen = links + ranking.pairs[len(unusual) :][: max(_AT_LEAST - len(links), 0)]
    givers = Counter(key_of(answer) for work in works for answer in work.wrong)
    template = environment_of("ottermark.similarity").get_template("similarity.html")
    pieces = template.generate(
        assignment=manifest.name,
        titles=manifest.titles,
        finding=finding,
        notes=notes,
        ranking=ranking,
        many=MANY,
        groups=[[works[number] for number in group] for group in groups if len(group) > 2],
        shown=[_show(pair, works, index, scales, givers) for pair in chosen],
        not_shown=len(unusual) - len(links),
    )
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pieces)


def _linked(pairs: Sequence[Pair]) -> tuple[list[Pair], list[list[int]]]:
    """The fewest pairs that link those who are alike, and the sets that they make.

    Each set's closest pair comes before any set's second, so that one large set hides no other.
    """
    sets: dict[int, list[int]] = {}
    links = []
    for pair in pairs:
        small, large = sorted((sets.setdefault(n, [n]) for n in in_order(pair)), key=len)
        if small is not large:
            links.append(pair)
            large += small
            sets |= dict.fromkeys(small, large)
    turns: dict[int, list[Pair]] = {}
    for pair in links:
        turns.setdefault(sets[pair.source][0], []).append(pair)
    turn = {pair: number for own in turns.values() for number, pair in enumerate(own)}
    first = set(sorted(links, key=turn.__getitem__)[:_SHOWN])
    return [pair for pair in links if pair in first], [sorted(sets[number]) for number in turns]


def _show(
    pair: Pair, works: Sequence[Work], index: Index, scales: Scales, givers: Counter[int]
) -> _Shown:
    near, keys = scales.neighbours(pair.source), index.rows[pair.source]["key"]
    is_inside = near.in_circle[near.voices == index.voice_of[pair.other]].all()
    shared = np.isin(keys, index.rows[pair.other]["key"])
    counts = near.outsiders[shared] - (not is_inside)
    others = dict(zip(keys[shared].tolist(), counts.tolist(), strict=True))
    a, b = (works[number] for number in in_order(pair))
    strengths = {key: 2 if count <= _FEW else 1 for key, count in others.items()}
    wrong = [(each, givers[key_of(each)] - 2) for each in a.wrong if key_of(each) in others]
    return _Shown(pair, [a, b], side_by_side(a, b, strengths), wrong)
