"""A straight line with normal errors: its likelihood, its best fit and the goodness of that fit.

``theta`` is (intercept, slope), and ``sigma`` holds each point's standard deviation.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

Array = NDArray[np.float64]
Theta = Sequence[float] | Array
Score = Callable[[Theta, Array, Array, Array], float]

SEED = 2009
THETA_TRUE = (6.626, 3.14)
VARIANCE = 9.0
POINTS = 15
# theta, y, sigma and x for two points, few enough to work by hand.
SMALL_CASE = tuple(np.array([[1.0, 2.0], [2.0, 4.0], [1.0, 2.0], [0.0, 1.0]]))


@cache
def make_data(n: int = POINTS, spread: float = VARIANCE**0.5) -> tuple[Array, Array, Array]:
    """Synthetic ``x``, ``y`` and ``sigma``, from a freshly seeded generator."""
    rng = np.random.default_rng(SEED)
    x = rng.uniform(0, 10, n)
    return x, rng.normal(model(THETA_TRUE, x), spread), np.full(n, spread)


def observed(n: int = POINTS) -> tuple[Array, Array, Array]:
    """The same data in the order that the functions below take them: ``y``, ``sigma``, ``x``."""
    x, y, sigma = make_data(n)
    return y, sigma, x


def model(theta: Theta, x: Array) -> Array:
    """The height of the line at each ``x``."""
    intercept, slope = theta
    return float(intercept) + float(slope) * np.asarray(x, dtype=np.float64)


def prob(x: Array, mu: Array, sigma: Array) -> Array:
    """The normal density."""
    return np.asarray(np.exp(-0.5 * ((x - mu) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi)))


def likelihood(theta: Theta, y: Array, sigma: Array, x: Array) -> float:
    """The product of the points' densities. It underflows at a few hundred points."""
    return float(np.prod(prob(y, model(theta, x), sigma)))


def chi_squared(theta: Theta, y: Array, sigma: Array, x: Array) -> float:
    """The sum of the squared residuals, each in units of its own standard deviation."""
    return float(np.sum(((y - model(theta, x)) / sigma) ** 2))


def lnl_without_constant(theta: Theta, y: Array, sigma: Array, x: Array) -> float:
    """The part of the log likelihood that depends on ``theta``."""
    return -chi_squared(theta, y, sigma, x) / 2


def lnl(theta: Theta, y: Array, sigma: Array, x: Array) -> float:
    """The natural logarithm of the likelihood."""
    constant = -len(y) / 2 * np.log(2 * np.pi) - np.sum(np.log(sigma))
    return float(constant) + lnl_without_constant(theta, y, sigma, x)


def nll(theta: Theta, y: Array, sigma: Array, x: Array) -> float:
    """The negative log likelihood."""
    return -lnl(theta, y, sigma, x)


def at_truth(
    function: Score,
    n: int = POINTS,
    data: Callable[[int], Sequence[Array]] = make_data,
) -> float:
    """A likelihood or its logarithm at the true parameters, for the ``n`` points of ``data``."""
    x, y, sigma = data(n)
    return function(THETA_TRUE, y, sigma, x)


def best_fit(y: Array, sigma: Array, x: Array) -> Array:
    """The maximum-likelihood line, which weighted least squares gives exactly."""
    return np.asarray(np.polynomial.polynomial.polyfit(x, y, deg=1, w=1 / np.asarray(sigma)))


def minimise(function: Score, y: Array, sigma: Array, x: Array) -> Array:
    """The line at which any negative log likelihood is least, found numerically."""
    return np.asarray(optimize.minimize(function, THETA_TRUE, args=(y, sigma, x)).x)


def least_chi_squared() -> float:
    """Chi-squared for the best line through the course's points."""
    return chi_squared(best_fit(*observed()), *observed())


def degrees_of_freedom(n: int = POINTS) -> int:
    """What is left of ``n`` points once a line has been fitted to them."""
    return n - len(THETA_TRUE)


def tail_probability(statistic: float, freedom: float) -> float:
    """The probability of a chi-squared at least this large, if the model is right."""
    return float(special.chdtrc(freedom, statistic))


def model_inputs(rng: np.random.Generator) -> tuple[Array, Array]:
    """Short, readable arguments for ``model``."""
    return rng.uniform(-4, 4, 2).round(1), rng.uniform(0, 10, 3).round(1)


def prob_inputs(rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Short, readable arguments for ``prob``."""
    x, mu = rng.uniform(-2, 2, (2, 3)).round(1)
    return x, mu, rng.uniform(1.2, 3, 3).round(1)


def fit_inputs(rng: np.random.Generator) -> tuple[Array, Array, Array, Array]:
    """Arguments for ``likelihood``, ``lnl`` and ``nll``, with unequal error bars."""
    theta, x = model_inputs(rng)
    sigma = rng.uniform(1.2, 3, len(x)).round(1)
    return theta, rng.normal(model(theta, x), sigma).round(1), sigma, x
