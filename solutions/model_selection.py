"""Fitting families of distributions, choosing between them by BIC, and the t-test recast."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special, stats

Array = NDArray[np.float64]

SAMPLE_SIZE = 200
PARAMETER_COUNTS = {"beta": 2, "exponential": 1, "gamma": 2, "normal": 2, "uniform": 2}
CHANGES = (0.61, -0.12, 0.48, 0.95, 0.27, 0.33, -0.41, 0.72, 0.18, 0.56)


@cache
def mystery() -> pd.DataFrame:
    """Five synthetic samples, one from each family, under names that do not say which."""
    rng = np.random.default_rng(2022)
    samples = {
        "A": rng.beta(2, 5, SAMPLE_SIZE),
        "B": rng.normal(5, 1.4, SAMPLE_SIZE),
        "C": rng.exponential(2, SAMPLE_SIZE),
        "D": rng.uniform(-1, 3, SAMPLE_SIZE),
        "E": rng.gamma(3, 1 / 1.5, SAMPLE_SIZE),
    }
    return pd.DataFrame(samples).round(4)


@cache
def sample(name: str) -> Array:
    """One column of the mystery table."""
    return np.array(mystery()[name])


def nll_normal(theta: ArrayLike, data: ArrayLike) -> float:
    """The negative log likelihood of (mean, standard deviation)."""
    mu, sigma = np.asarray(theta, dtype=float)
    return float(-stats.norm.logpdf(data, mu, sigma).sum()) if sigma > 0 else np.inf


def fit_normal(data: ArrayLike) -> Array:
    """The most likely (mean, standard deviation). The divisor is n."""
    values = np.asarray(data, dtype=float)
    return np.array([values.mean(), values.std()])


def nll_beta(theta: ArrayLike, data: ArrayLike) -> float:
    """The negative log likelihood of (a, b): infinite unless a, b > 0 and 0 < data < 1."""
    a, b = np.asarray(theta, dtype=float)
    x = np.asarray(data, dtype=float)
    if min(a, b) <= 0 or x.min() <= 0 or x.max() >= 1:
        return np.inf
    kernel = (a - 1) * np.log(x).sum() + (b - 1) * np.log1p(-x).sum()
    return float(x.size * special.betaln(a, b) - kernel)


def fit_beta(data: ArrayLike) -> Array:
    """The most likely (a, b)."""
    return np.array(stats.beta.fit(data, floc=0, fscale=1)[:2])


def max_log_likelihood(family: str, data: ArrayLike) -> float:
    """The log likelihood of a family's best member: -inf if the data leave its support."""
    x = np.asarray(data, dtype=float)
    match family:
        case "normal":
            return -nll_normal(fit_normal(x), x)
        case "uniform":
            return float(-x.size * np.log(np.ptp(x)))
        case "beta":
            return -nll_beta(fit_beta(x), x) if x.min() > 0 and x.max() < 1 else -np.inf
        case "exponential" | "gamma" if x.min() <= 0:
            return -np.inf
        case "exponential":
            return float(-x.size * (np.log(x.mean()) + 1))
        case "gamma":
            return float(stats.gamma.logpdf(x, *stats.gamma.fit(x, floc=0)).sum())
    raise ValueError(f"There is no family called {family!r}.")


def impossible_families(name: str) -> set[str]:
    """The families that no choice of parameters can fit to a mystery sample."""
    return {each for each in PARAMETER_COUNTS if max_log_likelihood(each, sample(name)) == -np.inf}


def trials(family: str) -> list[tuple[str, Array]]:
    """Arguments for ``max_log_likelihood``: small samples inside and outside each support."""
    samples = [
        [0.12, 0.2, 0.31, 0.45, 0.5, 0.83],
        [0.05, 0.08, 0.1, 0.17, 0.4],
        [0.4, 0.9, 1.1, 1.6],
        [1.3, 2.2, 2.9, 4.1, 7.5],
        [-0.3, 0.1, 0.4, 0.8],
    ]
    return [(family, np.array(values)) for values in samples]


def bic(log_likelihood: float, k: int, n: int) -> float:
    """k ln n - 2 ln L. Smaller is better."""
    return float(k * np.log(n) - 2 * log_likelihood)


def bayes_factor(bic_0: float, bic_1: float) -> float:
    """The approximate Bayes factor for model 1 over model 0."""
    return float(np.exp((bic_0 - bic_1) / 2))


def example_factor() -> float:
    """The Bayes factor for the two BICs that the assignment quotes."""
    return bayes_factor(-33.93, -31.07)


def favoured(factor_10: float) -> int:
    """The model, 0 or 1, that a Bayes factor for 1 over 0 supports."""
    return int(factor_10 > 1)


def strength(factor: float) -> str:
    """The word for a Bayes factor, whichever of the two models it supports."""
    size = max(factor, 1 / factor)
    bands = {"weak": 3, "positive": 20, "strong": 150}
    return next((word for word, top in bands.items() if size <= top), "very strong")


@lru_cache(maxsize=8)
def bic_table(
    maximise: Callable[[str, Array], float] = max_log_likelihood,
    criterion: Callable[[float, int, int], float] = bic,
) -> pd.DataFrame:
    """The BIC of each family (columns) on each mystery sample (rows)."""
    rows = {
        name: {
            family: criterion(maximise(family, sample(name)), k, SAMPLE_SIZE)
            for family, k in PARAMETER_COUNTS.items()
        }
        for name in mystery()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def best_family(name: str, table: pd.DataFrame) -> str:
    """The family with the least BIC in one sample's row."""
    return str(table.loc[name].idxmin())


class TTest(NamedTuple):
    """A two-sided, one-sample test of a zero mean."""

    statistic: float
    p_value: float


def t_test(data: ArrayLike = CHANGES, ddof: int = 1) -> TTest:
    """Student's test, with the divisor n - ddof in the standard deviation."""
    x = np.asarray(data, dtype=float)
    statistic = float(x.mean() / x.std(ddof=ddof) * np.sqrt(x.size))
    return TTest(statistic, t_tails(statistic, x.size - 1))


def t_tails(statistic: float, degrees: int) -> float:
    """The probability that Student's t lies further from zero than the statistic."""
    return float(2 * special.stdtr(degrees, -abs(statistic)))


def nll_t(theta: ArrayLike, data: ArrayLike, degrees: float | None = None) -> float:
    """The negative log likelihood of (location, scale). The degrees of freedom default to n - 1."""
    mu, scale = np.asarray(theta, dtype=float)
    if scale <= 0:
        return np.inf
    x = np.asarray(data, dtype=float)
    nu = x.size - 1 if degrees is None else degrees
    log_normaliser = np.log(scale * np.sqrt(nu)) + special.betaln(0.5, nu / 2)
    kernel = (nu + 1) / 2 * np.log1p(((x - mu) / scale) ** 2 / nu).sum()
    return float(x.size * log_normaliser + kernel)


class MeanComparison(NamedTuple):
    """Student's t with its mean at zero (the null model) against its mean free (the full one)."""

    scale_null: float
    theta_full: Array
    bic_null: float
    bic_full: float

    @property
    def factor(self) -> float:
        """The Bayes factor for the full model."""
        return bayes_factor(self.bic_null, self.bic_full)


@cache
def compare_means(data: tuple[float, ...] = CHANGES) -> MeanComparison:
    """Fit both models."""
    x = np.array(data)
    options = {"xatol": 1e-8, "fatol": 1e-10}
    null = optimize.minimize(
        lambda scale: nll_t([0, *scale], x), [x.std()], method="Nelder-Mead", options=options
    )
    full = optimize.minimize(nll_t, fit_normal(x), (x,), method="Nelder-Mead", options=options)
    return MeanComparison(
        float(null.x[0]), full.x, bic(-null.fun, 1, x.size), bic(-full.fun, 2, x.size)
    )


def mean_factor(
    data: ArrayLike,
    nll: Callable[[Array, Array], float] = nll_t,
    criterion: Callable[[float, int, int], float] = bic,
) -> float:
    """The Bayes factor for a free mean, by this likelihood and criterion at the two best fits."""
    x = np.asarray(data, dtype=float)
    fits = compare_means(tuple(x))
    null = criterion(-nll(np.array([0, fits.scale_null]), x), 1, x.size)
    return bayes_factor(null, criterion(-nll(fits.theta_full, x), 2, x.size))


DATASETS: dict[str, Callable[[], pd.DataFrame]] = {"model_selection/mystery.csv": mystery}
