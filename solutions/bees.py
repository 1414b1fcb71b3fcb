"""One group of bees or two: a principal component, and a Gaussian against a Landau density."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize

Array = NDArray[np.float64]

BEES = 16
GENES = 91
SEED = 2021

# The Landau integrand is dropped where it is below exp(-TAIL_DEPTH) of its peak.
TAIL_DEPTH = 40


@cache
def expression(day: int, seed: int = SEED) -> pd.DataFrame:
    """Synthetic log expression on day 1 or day 15: a row for each bee, a column for each gene.

    A gene's level is its baseline, plus its loading times the bee's hidden state, plus normal
    noise of spread 0.3. The loadings form a unit vector. On day 1 the states are one normal group
    of spread 3. On day 15 they are two equal groups at ±7, each of spread 1.8.
    """
    genes = np.random.default_rng(seed)
    baseline = genes.normal(8, 1.5, GENES)
    loading = genes.normal(size=GENES)
    loading /= np.linalg.norm(loading)

    rng = np.random.default_rng([seed, day])
    if day == 1:
        state = rng.normal(0, 3, BEES)
    else:
        state = rng.normal(rng.permutation(np.repeat([-7, 7], BEES // 2)), 1.8)
    levels = baseline + np.outer(state, loading) + rng.normal(0, 0.3, (BEES, GENES))
    return pd.DataFrame(levels.round(3), columns=[f"gene_{g + 1:02}" for g in range(GENES)])


def first_component(levels: ArrayLike, *, centre: bool = True, standardise: bool = False) -> Array:
    """Each row's position along the direction of greatest variance. The sign is arbitrary."""
    table = np.asarray(levels, dtype=float)
    if centre:
        table = table - table.mean(axis=0)
    if standardise:
        table = table / table.std(axis=0)
    left, singular, _ = np.linalg.svd(table, full_matrices=False)
    return np.asarray(left[:, 0] * singular[0])


@cache
def positions(day: int) -> Array:
    """The bees of one age along their first principal component."""
    return first_component(expression(day))


def gaussian_log_likelihood(x: ArrayLike, ddof: int = 0) -> float:
    """The log likelihood at the sample's mean and spread. It is greatest for ``ddof=0``."""
    values = np.asarray(x, dtype=float)
    n = values.size
    return float(-n / 2 * np.log(2 * np.pi * values.var(ddof=ddof)) - (n - ddof) / 2)


def landau_log_normaliser(c: float, d: float) -> float:
    """ln ∫ exp(-c u²/2 - d u⁴/4) du, which is infinite unless d > 0, or d = 0 and c > 0."""
    if d < 0 or (d == 0 and c <= 0):
        return np.inf
    # A grid over just the range of u² that holds the mass cannot miss a narrow, distant peak. The
    # trapezoid rule converges geometrically there, as the integrand is flat at both ends.
    if c >= 0:
        peak, inner = 0.0, 0.0
        outer = 4 * TAIL_DEPTH / (c + np.sqrt(c**2 + 4 * d * TAIL_DEPTH))
    else:
        peak, reach = c**2 / (4 * d), 2 * np.sqrt(TAIL_DEPTH / d)
        inner, outer = max(-c / d - reach, 0), -c / d + reach
    u = np.linspace(np.sqrt(inner), np.sqrt(outer), 101)
    return float(peak + np.log(2 * np.trapezoid(np.exp(-c * u**2 / 2 - d * u**4 / 4 - peak), u)))


def landau_normaliser(c: float, d: float) -> float:
    """∫ exp(-c u²/2 - d u⁴/4) du."""
    return float(np.exp(landau_log_normaliser(c, d)))


def landau_energy(theta: ArrayLike, x: ArrayLike) -> Array:
    """c (x - mu)²/2 + d (x - mu)⁴/4 at each x, for theta = (mu, c, d)."""
    mu, c, d = np.ravel(theta)
    u = np.asarray(x, dtype=float) - mu
    return np.asarray(c * u**2 / 2 + d * u**4 / 4)


def landau_curve(
    normaliser: Callable[[float, float], float], theta: ArrayLike
) -> Callable[[ArrayLike], Array]:
    """The density as a function of x, with its area found by ``normaliser``."""
    area = normaliser(*np.ravel(theta)[1:])
    return lambda x: np.exp(-landau_energy(theta, x)) / area


def nll_landau(theta: ArrayLike, x: ArrayLike) -> float:
    """The negative log likelihood, infinite where the density cannot be normalised."""
    return float(np.sum(landau_energy(theta, x) + landau_log_normaliser(*np.ravel(theta)[1:])))


def can_be_fitted(x: ArrayLike) -> bool:
    """Whether the values are finite and have a spread that the fit can resolve."""
    values = np.asarray(x, dtype=float)
    return bool(np.abs(values).max() < 1e6 and values.std() > 1e-4)


class LandauFit(NamedTuple):
    """The most likely (mu, c, d), and the log likelihood there."""

    theta: Array
    log_likelihood: float


def fit_landau(x: ArrayLike) -> LandauFit:
    """The best Landau density, which is the best Gaussian (d = 0) when no d > 0 beats that."""
    # Rounding lets positions that were found by different routes share one cached fit.
    return _fit_landau(tuple(np.asarray(x, dtype=float).ravel().round(9)))


@lru_cache(maxsize=64)
def _fit_landau(values: tuple[float, ...]) -> LandauFit:
    x = np.array(values)
    # In standard units all three parameters are of order 1, whatever the data's scale.
    mean, spread = x.mean(), x.std()
    z = (x - mean) / spread
    # With groups of unequal size, the best centre lies nearer the midrange than the mean.
    starts = [(0, 1, 0.1), (0, -2, 2), ((z.min() + z.max()) / 2, -2, 2)]
    options = {"xatol": 1e-5, "fatol": 1e-8, "maxfev": 2000}
    candidates = [np.array([0.0, 1.0, 0.0])]
    for start in starts:
        fit = optimize.minimize(nll_landau, start, (z,), method="Nelder-Mead", options=options)
        candidates.append(fit.x)
    mu, c, d = min(candidates, key=lambda theta: round(nll_landau(theta, z), 9))
    theta = np.array([mean + mu * spread, c / spread**2, d / spread**4])
    return LandauFit(theta, -nll_landau(theta, x))


def score(log_likelihood: float, k: int, n: int) -> float:
    """ln L - (k/2) ln n: -1/2 times the BIC, so larger is better."""
    return float(log_likelihood - k / 2 * np.log(n))


def score_gap(
    lnl_landau: float, lnl_gaussian: float, scorer: Callable[[float, int, int], float] = score
) -> float:
    """The Landau model's score less the Gaussian's, for one age's bees."""
    return scorer(lnl_landau, 3, BEES) - scorer(lnl_gaussian, 2, BEES)


def gap_for(x: ArrayLike) -> float:
    """Fit both models to one age's positions and compare their scores."""
    return score_gap(fit_landau(x).log_likelihood, gaussian_log_likelihood(x))


def preferred(gap: float) -> str:
    """The model with the higher score."""
    return "landau" if gap > 0 else "gaussian"


def strength(gap: float) -> str:
    """The word for a difference of scores, whichever model it supports."""
    if abs(gap) > 5:
        return "very strong"
    return "strong" if abs(gap) > 3 else "not strong"


DATASETS: dict[str, Callable[[], pd.DataFrame]] = {
    f"bees/day_{day}.csv": partial(expression, day) for day in (1, 15)
}
