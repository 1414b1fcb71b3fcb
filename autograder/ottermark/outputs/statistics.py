"""The class's scores in figures. A submission with no score is never counted as a zero."""

import math
import statistics
from collections.abc import Sequence

from msgspec import Struct

# A correlation over fewer students than this is mostly chance.
FEWEST_FOR_DISCRIMINATION = 10
MOST_BARS = 21


class Bar(Struct, frozen=True):
    """How many scores lie from ``low`` up to ``high``. Only the last bar includes its ``high``."""

    low: float
    high: float
    count: int


class Distribution(Struct, frozen=True):
    """``deviation`` is the sample standard deviation, which a class of one does not have."""

    count: int
    mean: float
    median: float
    deviation: float | None
    lowest: float
    highest: float
    bars: tuple[Bar, ...]


def distribution(scores: Sequence[float], possible: float) -> Distribution | None:
    if not scores:
        return None
    return Distribution(
        count=len(scores),
        mean=statistics.fmean(scores),
        median=statistics.median(scores),
        deviation=statistics.stdev(scores) if len(scores) > 1 else None,
        lowest=min(scores),
        highest=max(scores),
        bars=_bars(scores, max(possible, *scores) or 1),
    )


def difficulty(scores: Sequence[float], possible: float) -> float | None:
    """The mean share of a question's points that was earned, so a hard question's is low."""
    return statistics.fmean(scores) / possible if scores and possible else None


def discrimination(scores: Sequence[float], rests: Sequence[float]) -> float | None:
    """The correlation of a question's score with the points earned on the other questions."""
    # Rounding keeps the residue of a subtraction from passing for a spread.
    rest = [round(points, 6) for points in rests]
    if len(scores) < FEWEST_FOR_DISCRIMINATION or len(set(scores)) == 1 or len(set(rest)) == 1:
        return None
    return statistics.correlation(scores, rest)


def _bars(scores: Sequence[float], top: float) -> tuple[Bar, ...]:
    if top < MOST_BARS and all(float(score).is_integer() for score in (*scores, top)):
        return tuple(Bar(point, point, scores.count(point)) for point in range(int(top) + 1))
    scale = 10 ** math.floor(math.log10(top / MOST_BARS))
    width = next(step * scale for step in (1, 2, 5, 10) if top / (step * scale) < MOST_BARS)
    counts = [0] * math.ceil(round(top / width, 6))
    for score in scores:
        counts[min(max(int(round(score / width, 6)), 0), len(counts) - 1)] += 1
    return tuple(
        Bar(round(index * width, 6), min(round((index + 1) * width, 6), top), count)
        for index, count in enumerate(counts)
    )
