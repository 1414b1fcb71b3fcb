"""The bias of a coin: its likelihood, its beta posterior, and a third side."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

Array = NDArray[np.float64]
Likelihood = Callable[[Array, int, int], Array]

# Half the 95% point of chi-squared with one degree of freedom: about 1.92.
DROP = float(special.chdtri(1, 0.05)) / 2
FAIR = 0.5
# How far from an interval's end a search can stop on a grid of 100 points from 0 to 1.
GRID_ERROR = 1 / 99
_GRID = np.linspace(0, 1, 1001)


def sequence_likelihood(p: ArrayLike, heads: float, tails: float) -> Array:
    """The probability of one particular order of these heads and tails."""
    return np.exp(_log_kernel(p, heads, tails))


def likelihood(p: ArrayLike, heads: int, tails: int) -> Array:
    """The binomial probability of these counts, in any order."""
    return np.exp(math.log(math.comb(heads + tails, heads)) + _log_kernel(p, heads, tails))


def estimate(counts: Sequence[float] | Array) -> Array:
    """The maximum-likelihood probability of each side: its share of the tosses."""
    return np.asarray(counts, dtype=np.float64) / sum(counts)


def ratio_interval(heads: int, tails: int, drop: float = DROP) -> tuple[float, float]:
    """The ends of the range of p whose log likelihood is within ``drop`` of the greatest."""
    best = heads / (heads + tails)
    peak = _log_kernel(best, heads, tails)

    def excess(p: float) -> float:
        return float(np.exp(_log_kernel(p, heads, tails) - peak)) - math.exp(-drop)

    low = optimize.brentq(excess, 0, best) if heads else 0.0
    high = optimize.brentq(excess, best, 1) if tails else 1.0
    return low, high


def searched_peak(function: Likelihood, heads: int, tails: int) -> float:
    """Where on a fine grid any likelihood is greatest."""
    return float(_GRID[np.argmax(function(_GRID, heads, tails))])


def searched_interval(function: Likelihood, heads: int, tails: int) -> tuple[float, float]:
    """The likelihood-ratio interval of any likelihood, on a fine grid."""
    profile = function(_GRID, heads, tails)
    inside = _GRID[profile >= profile.max() * math.exp(-DROP)]
    return float(inside.min()), float(inside.max())


def ruling_out_fair(intervals: Mapping[str, Sequence[float]]) -> set[str]:
    """The labels of the intervals that leave out a fair coin."""
    return {label for label, (low, high) in intervals.items() if not low <= FAIR <= high}


def update(a: float, b: float, heads: int, tails: int) -> tuple[float, float]:
    """The parameters of the beta posterior that follows from a Beta(a, b) prior."""
    return a + heads, b + tails


def density(p: ArrayLike, a: float, b: float) -> Array:
    """The density of Beta(a, b)."""
    return np.asarray(np.exp(_log_kernel(p, a - 1, b - 1) - special.betaln(a, b)))


def quantile(share: float, a: float, b: float) -> float:
    """The value that has this share of Beta(a, b) below it."""
    return float(special.betaincinv(a, b, share))


def median(a: float, b: float) -> float:
    """The median of Beta(a, b)."""
    return quantile(0.5, a, b)


def credible_interval(a: float, b: float, level: float = 0.95) -> tuple[float, float]:
    """The interval of Beta(a, b) that leaves out equal tails."""
    return quantile((1 - level) / 2, a, b), quantile((1 + level) / 2, a, b)


def multinomial_likelihood(p: Sequence[float], counts: Sequence[int]) -> float:
    """The probability of these counts, in any order, when the sides have probabilities ``p``."""
    orders = math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
    return orders * math.prod(side**count for side, count in zip(p, counts, strict=True))


def dirichlet_update(counts: Sequence[int], prior: float = 1) -> Array:
    """The posterior's parameters, under a Dirichlet prior whose own all equal ``prior``."""
    return np.asarray(counts, dtype=np.float64) + prior


def dirichlet_means(counts: Sequence[int], prior: float = 1) -> Array:
    """Each side's posterior mean under that prior."""
    return estimate(dirichlet_update(counts, prior))


def edge_bound(alphas: Sequence[float] | Array, level: float = 0.95) -> float:
    """The one-sided upper bound on the last side's probability, under Dirichlet(``alphas``)."""
    *others, edge = alphas
    return quantile(level, edge, sum(others))


def _log_kernel(p: ArrayLike, heads: float, tails: float) -> Array:
    # xlogy takes 0 ln 0 as 0, which keeps p = 0 and p = 1 right when a count is zero.
    return np.asarray(special.xlogy(heads, p) + special.xlog1py(tails, np.negative(p)))
