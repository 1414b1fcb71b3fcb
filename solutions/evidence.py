"""Bayesian evidence: active galaxies, a line against a parabola, and Alice and Bob's game."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special, stats

Array = NDArray[np.float64]

GALAXIES = 50
ACTIVE = 17

INTERCEPT_SPREAD = 4
PRIOR_DRAWS = 100_000

TARGET = 6
ALICE = 5
BOB = 3
GAMES = 1_000_000


def fixed_evidence(fraction: float = 1 / 3) -> float:
    """The probability of the galaxy count when the active fraction is known."""
    return float(stats.binom.pmf(ACTIVE, GALAXIES, fraction))


def beta_shape(spread: float) -> float:
    """The a for which Beta(a, a) has this standard deviation."""
    return (1 / (4 * spread**2) - 1) / 2


def beta_evidence(shape: float) -> float:
    """The probability of the galaxy count when the active fraction is Beta(shape, shape)."""
    log_ratio = special.betaln(ACTIVE + shape, GALAXIES - ACTIVE + shape)
    log_ratio -= special.betaln(shape, shape)
    return float(special.comb(GALAXIES, ACTIVE) * np.exp(log_ratio))


def galaxy_factor(spread: float = 0.1) -> float:
    """The Bayes factor for a fraction of 1/3 over a beta prior of this spread about 1/2."""
    return fixed_evidence() / beta_evidence(beta_shape(spread))


def kindest_spread(
    shape: Callable[[float], float] = beta_shape,
    evidence: Callable[[float], float] = beta_evidence,
) -> float:
    """The spread, from 0.02 to 0.4, at which the beta model has the greatest evidence."""
    found = optimize.minimize_scalar(
        lambda spread: -evidence(shape(spread)), bounds=(0.02, 0.4), options={"xatol": 1e-8}
    )
    return float(found.x)


@cache
def curve() -> pd.DataFrame:
    """Ten synthetic points: y = 1 + 0.8 x + 0.45 x², with standard normal noise."""
    x = np.linspace(-2, 2.5, 10)
    y = np.random.default_rng(2023).normal(1 + 0.8 * x + 0.45 * x**2, 1)
    return pd.DataFrame({"x": x, "y": y}).round(2)


def draw_prior(size: int, rng: np.random.Generator) -> Array:
    """Rows of (a0, a1, a2, sigma) from the parabola's prior."""
    return np.column_stack(
        [
            rng.normal(0, INTERCEPT_SPREAD, size),
            np.tan(rng.uniform(-np.pi / 2, np.pi / 2, size)),
            rng.normal(0, 1, size),
            2 ** rng.uniform(-1, 1, size),
        ]
    )


def prior_quantiles(draws: ArrayLike) -> Array:
    """Each draw's place in its prior: independent uniform columns, if the draws are right."""
    a0, a1, a2, sigma = np.asarray(draws, dtype=float).T
    places = [
        special.ndtr(a0 / INTERCEPT_SPREAD),
        np.arctan(a1) / np.pi + 0.5,
        special.ndtr(a2),
        (np.log2(np.clip(sigma, 0.5, 2)) + 1) / 2,
    ]
    return np.column_stack(places)


def follows_prior(draws: ArrayLike, column: int) -> bool:
    """Whether one column of the draws has its prior. Right draws fail under once in 10⁸.

    The allowance is the Dvoretzky-Kiefer-Wolfowitz bound on the empirical distribution function.
    """
    places = np.sort(prior_quantiles(draws)[:, column])
    steps = np.arange(places.size + 1) / places.size
    distance = np.maximum(steps[1:] - places, places - steps[:-1]).max()
    return bool(distance <= np.sqrt(np.log(2e8) / (2 * places.size)))


def are_independent(draws: ArrayLike) -> bool:
    """Whether no two columns are correlated beyond ten standard errors."""
    places = prior_quantiles(draws)
    correlations = np.corrcoef(places, rowvar=False) - np.eye(4)
    return bool(np.abs(correlations).max() <= 10 / np.sqrt(len(places)))


def log_likelihoods(draws: ArrayLike, x: ArrayLike, y: ArrayLike) -> Array:
    """The log likelihood of the points under each row (a0, a1, a2, sigma) of the draws."""
    rows = np.asarray(draws, dtype=float)
    sigma = rows[:, 3]
    residuals = np.asarray(y) - rows[:, :3] @ np.vander(np.asarray(x), 3, increasing=True).T
    log_normaliser = residuals.shape[1] * np.log(sigma * np.sqrt(2 * np.pi))
    return np.asarray(-(residuals**2).sum(axis=1) / (2 * sigma**2) - log_normaliser)


def log_mean_exp(logs: ArrayLike) -> float:
    """The log of the mean of the numbers whose logs are given."""
    return float(special.logsumexp(logs) - np.log(np.size(logs)))


@cache
def log_evidence(curvature_spread: float, power: int = 1) -> float:
    """ln of the prior mean of the likelihood to a power. A curvature spread of 0 is the line.

    The normal priors on a0 and a2 integrate exactly, and leave y normal with a wider covariance.
    Gauss-Legendre quadrature then covers the slope's angle and log sigma, which are uniform.
    """
    x, y = curve().to_numpy().T
    angles, angle_weights = special.roots_legendre(200)
    exponents, exponent_weights = special.roots_legendre(24)
    slopes, variances = np.tan(angles * np.pi / 2), 4.0**exponents

    covariance = INTERCEPT_SPREAD**2 + curvature_spread**2 * np.outer(x**2, x**2)
    prior_variances, axes = np.linalg.eigh(covariance)
    residuals = (y - np.outer(slopes, x)) @ axes
    # Raising a normal density to a power divides its variance by that power.
    noise = variances[:, None] / power
    total = prior_variances + noise
    logs = (
        -(residuals**2) @ (1 / total).T / 2
        - np.log(total / noise).sum(axis=1) / 2
        - power * x.size / 2 * np.log(2 * np.pi * variances)
    )
    return float(special.logsumexp(logs, b=np.outer(angle_weights, exponent_weights) / 4))


def sampled_log_evidence(
    curvature_spread: float,
    draw: Callable[[int], ArrayLike],
    likelihoods: Callable[[Array, Array, Array], ArrayLike] = log_likelihoods,
    mean: Callable[[Array], float] = log_mean_exp,
) -> float:
    """The Monte Carlo estimate of ``log_evidence``, built from these three steps."""
    draws = np.asarray(draw(PRIOR_DRAWS), dtype=float) * [1, 1, curvature_spread, 1]
    x, y = curve().to_numpy().T
    return mean(np.asarray(likelihoods(draws, x, y)))


def curve_factor(curvature_spread: float = 1) -> float:
    """The Bayes factor for the parabola over the line."""
    return float(np.exp(log_evidence(curvature_spread) - log_evidence(0)))


def sampling_scatter(curvature_spread: float, draws: int = PRIOR_DRAWS) -> float:
    """The standard deviation of a log evidence that is estimated from this many prior draws."""
    log_ratio = log_evidence(curvature_spread, power=2) - 2 * log_evidence(curvature_spread)
    return float(np.sqrt(np.expm1(log_ratio) / draws))


def sampling_error(curvature_spread: float) -> float:
    """A standard error to judge a sampled log evidence by.

    The log of a mean has a heavier lower tail than a normal law, so the scatter is widened until
    a bound that assumes no normality also keeps an honest estimate safe.
    """
    return 1.2 * sampling_scatter(curvature_spread)


def alice_share() -> float:
    """The most probable share of the table for Alice, under a flat prior."""
    return ALICE / (ALICE + BOB)


def bob_wins_given(share: float) -> float:
    """Bob's chance when Alice's share is known: she needs one point, so he must take them all."""
    return (1 - share) ** (TARGET - BOB)


def bob_wins(run: int = TARGET - BOB) -> float:
    """The chance that Bob takes a run of points, averaged over the posterior for Alice's share."""
    return float(special.beta(ALICE + 1, BOB + run + 1) / special.beta(ALICE + 1, BOB + 1))


def most_pucks() -> int:
    """The length of the longest game."""
    return 2 * TARGET - 1


def reaches_score() -> float:
    """The share of games that pass through 5 to 3. Each split of eight pucks is equally likely."""
    return 1 / (ALICE + BOB + 1)


def kept_error(games: int = GAMES) -> float:
    """The standard error of the number of simulated games that reach 5 to 3."""
    return float(np.sqrt(games * reaches_score() * (1 - reaches_score())))


def bob_error(games: int = GAMES) -> float:
    """The standard error of Bob's chance, estimated from those of the games that reach 5 to 3."""
    return float(np.sqrt(bob_wins() * (1 - bob_wins()) / (games * reaches_score())))


DATASETS: dict[str, Callable[[], pd.DataFrame]] = {"evidence/curve.csv": curve}
