"""The answers to the assignment ``averages``, and the mistakes that it expects."""

import statistics
from collections.abc import Callable, Sequence

# The judge has its own copy of the data, since a student can change the notebook's.
WAITS = [4, 7, 3, 6, 5, 8, 4, 6, 31]
SAMPLES = [([1, 3],), ([2, 2, 9],), ([-1.5, 0.25, 4, 10],), (WAITS,)]


def mean_wait() -> float:
    return statistics.mean(WAITS)


def median_wait() -> float:
    return statistics.median(WAITS)


def spread(values: Sequence[float]) -> float:
    return statistics.stdev(values)


def spread_over_n(values: Sequence[float]) -> float:
    return statistics.pstdev(values)


def z_longest(
    mean: float = mean_wait(), spread: Callable[[Sequence[float]], float] = spread
) -> float:
    """Given a student's own mean and function, this is the answer that follows from them."""
    return (max(WAITS) - mean) / spread(WAITS)
