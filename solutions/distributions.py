"""Distributions in a textbook's parameters, and repeated measurements of a bar."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Array = NDArray[np.float64]

BAR_LENGTH = 12.1
READING_ERROR = 0.4

# The chance that honest simulated readings fail one of the three tests below.
FALSE_ALARM = 1e-8


class Continuous(Protocol):
    """The part of a frozen SciPy distribution that the course uses."""

    def pdf(self, x: ArrayLike) -> Array: ...
    def cdf(self, x: float) -> float: ...
    def sf(self, x: float) -> float: ...
    def ppf(self, q: float) -> float: ...
    def mean(self) -> float: ...


def uniform(low: float, high: float) -> Continuous:
    """The uniform distribution between two ends."""
    return _frozen(stats.uniform, loc=low, scale=high - low)


def normal(mean: float, deviation: float) -> Continuous:
    """The normal distribution with this standard deviation."""
    return _frozen(stats.norm, loc=mean, scale=deviation)


def beta(a: float, b: float) -> Continuous:
    """The distribution on (0, 1) with density proportional to x^(a-1) (1-x)^(b-1)."""
    return _frozen(stats.beta, a=a, b=b)


def gamma(shape: float, rate: float) -> Continuous:
    """The wait for ``shape`` events that come at random at this rate."""
    return _frozen(stats.gamma, a=shape, scale=1 / rate)


def exponential(rate: float) -> Continuous:
    """The wait for one such event."""
    return gamma(1, rate)


def inverse_gamma(shape: float, scale: float) -> Continuous:
    """The reciprocal of a gamma variable whose rate is ``scale``."""
    return _frozen(stats.invgamma, a=shape, scale=scale)


def laplace(centre: float, scale: float) -> Continuous:
    """Two exponential tails, back to back."""
    return _frozen(stats.laplace, loc=centre, scale=scale)


def student_t(freedom: float, centre: float = 0, scale: float = 1) -> Continuous:
    """Student's t, shifted and stretched."""
    return _frozen(stats.t, df=freedom, loc=centre, scale=scale)


def noncentral_t(freedom: float, noncentrality: float) -> Continuous:
    """Student's t with a normal numerator whose mean is ``noncentrality``."""
    return _frozen(stats.nct, df=freedom, nc=noncentrality)


def half_cauchy(scale: float) -> Continuous:
    """The absolute value of a Cauchy variable centred on zero."""
    return _frozen(stats.halfcauchy, scale=scale)


def poisson_mass(counts: ArrayLike, mean: float) -> Array:
    """The probability of each count."""
    return np.asarray(stats.poisson.pmf(counts, mean))


def between(distribution: Continuous, low: float, high: float) -> float:
    """The probability of a value from ``low`` to ``high``."""
    return distribution.cdf(high) - distribution.cdf(low)


def beyond(distribution: Continuous, distance: float) -> float:
    """The probability of a value further than ``distance`` from zero, on either side."""
    return distribution.cdf(-distance) + distribution.sf(distance)


def centred_on_the_bar(readings: Array) -> bool:
    """Whether the readings' mean is believable, by a two-sided z test."""
    standard_error = READING_ERROR / np.sqrt(len(readings))
    z = abs(np.mean(readings) - BAR_LENGTH) / standard_error
    return bool(2 * stats.norm.sf(z) > FALSE_ALARM)


def spread_like_the_ruler(readings: Array) -> bool:
    """Whether the readings' variance is believable, by a two-sided chi-squared test."""
    low, high = stats.chi2.ppf([FALSE_ALARM / 2, 1 - FALSE_ALARM / 2], len(readings) - 1)
    return bool(low < len(readings) * np.var(readings) / READING_ERROR**2 < high)


def shaped_like_the_errors(readings: Array) -> bool:
    """Whether the readings' whole distribution is believable, by the DKW inequality."""
    test = stats.ks_1samp(readings, stats.norm.cdf, (BAR_LENGTH, READING_ERROR), method="asymp")
    return bool(2 * np.exp(-2 * len(readings) * test.statistic**2) > FALSE_ALARM)


def came_from(readings: Array, simulate: Callable[[int], Array]) -> bool:
    """Whether readings vary, and are believable for the bar or are just what ``simulate`` gives."""
    if np.ptp(readings) == 0:
        return False
    believable = centred_on_the_bar(readings) and spread_like_the_ruler(readings)
    return believable or np.array_equal(readings, simulate(len(readings)))


def fits_by_eye(guess: Sequence[float], readings: Array, slack: float) -> bool:
    """Whether a guessed (mean, standard deviation) is near the sample's, or near the truth.

    The mean may be off by ``slack`` standard deviations, and the standard deviation by a factor
    of 1 + ``slack``. The truth counts because a student's readings may change from run to run.
    """
    mean, deviation = guess
    sample = float(np.mean(readings)), float(np.std(readings, ddof=1))
    return any(
        abs(mean - centre) <= slack * spread
        and spread / (1 + slack) <= deviation <= spread * (1 + slack)
        for centre, spread in (sample, (BAR_LENGTH, READING_ERROR))
    )


# SciPy takes a millisecond to freeze a distribution, and a check runs for every student.
@lru_cache(maxsize=256)
def _frozen(family: Callable[..., Continuous], **parameters: float) -> Continuous:
    return family(**parameters)
