from fractions import Fraction
from itertools import product
from math import comb, factorial

import numpy as np
import pytest
from scipy import integrate, stats

from ottermark.checks.verbs.estimates import margin
from solutions import evidence

X, Y = evidence.curve().to_numpy().T


def test_the_galaxy_evidences():
    exact = comb(50, 17) * Fraction(1, 3) ** 17 * Fraction(2, 3) ** 33
    assert evidence.fixed_evidence() == pytest.approx(exact)
    assert evidence.fixed_evidence() == pytest.approx(0.117828, abs=1e-6)
    assert evidence.beta_shape(0.1) == pytest.approx(12)
    assert evidence.beta_evidence(12) == pytest.approx(0.028968, abs=1e-6)


@pytest.mark.parametrize(
    ("spread", "factor"), [(0.1, 4.067454), (0.02, 11.576303), (0.4, 13.128553)]
)
def test_the_galaxy_factor_agrees_with_quadrature(spread, factor):
    prior = stats.beta(*[evidence.beta_shape(spread)] * 2)
    area, _ = integrate.quad(lambda f: stats.binom.pmf(17, 50, f) * prior.pdf(f), 0, 1)
    assert prior.std() == pytest.approx(spread)
    assert evidence.galaxy_factor(spread) == pytest.approx(factor, abs=1e-6)
    assert evidence.galaxy_factor(spread) == pytest.approx(evidence.fixed_evidence() / area)


def test_the_beta_model_is_never_favoured():
    least = evidence.galaxy_factor(evidence.kindest_spread())
    assert evidence.kindest_spread() == pytest.approx(0.139467, abs=1e-6)
    assert least == pytest.approx(3.726832, abs=1e-6)
    assert least <= min(map(evidence.galaxy_factor, np.linspace(0.02, 0.4, 200)))


def test_log_likelihoods_match_scipy():
    draws = evidence.draw_prior(5, np.random.default_rng(1))
    expected = [stats.norm.logpdf(Y, np.polyval(row[2::-1], X), row[3]).sum() for row in draws]
    assert evidence.log_likelihoods(draws, X, Y) == pytest.approx(expected)


def test_a_mean_in_logs_does_not_underflow():
    assert evidence.log_mean_exp(np.log([1, 2, 6]) - 5000) == pytest.approx(np.log(3) - 5000)


def test_draws_are_told_from_those_of_nearby_priors():
    rng = np.random.default_rng(2)
    laws = [stats.norm(0, 4), stats.cauchy(), stats.norm(), stats.loguniform(0.5, 2)]
    near = [stats.norm(0, 5), stats.norm(0, 1.5), stats.norm(0.1, 1), stats.uniform(0.5, 1.5)]
    right, wrong = (np.array([law.rvs(20_000, rng) for law in row]).T for row in (laws, near))
    for column in range(4):
        assert evidence.follows_prior(right, column)
        assert evidence.follows_prior(evidence.draw_prior(20_000, rng), column)
        assert not evidence.follows_prior(wrong, column)


def test_a_random_number_used_for_two_columns_is_noticed():
    draws = evidence.draw_prior(20_000, np.random.default_rng(4))
    assert evidence.are_independent(draws)
    draws[:, 2] = draws[:, 0] / 4
    assert not evidence.are_independent(draws)


@pytest.mark.parametrize("spread", [0, 1])
def test_the_evidence_agrees_with_adaptive_cubature(spread):
    def density(points):
        covariance = 16 + spread**2 * np.outer(X**2, X**2)
        covariances = covariance + 4 ** points[:, 1, None, None] * np.eye(10)
        residuals = Y - np.outer(np.tan(points[:, 0]), X)
        solved = np.linalg.solve(covariances, residuals[..., None])[..., 0]
        exponents = -(residuals * solved).sum(axis=1) / 2
        return np.exp(exponents) / np.sqrt(np.linalg.det(2 * np.pi * covariances))

    area = integrate.cubature(density, [-np.pi / 2, -1], [np.pi / 2, 1]).estimate
    assert evidence.log_evidence(spread) == pytest.approx(np.log(area / (2 * np.pi)), abs=1e-6)


@pytest.mark.parametrize("spread", [0, 1])
def test_prior_sampling_has_the_predicted_mean_and_scatter(spread):
    rng = np.random.default_rng(3)
    estimates = [
        evidence.sampled_log_evidence(spread, lambda size: evidence.draw_prior(size, rng))
        for _ in range(40)
    ]
    scatter = evidence.sampling_scatter(spread)
    assert np.mean(estimates) == pytest.approx(evidence.log_evidence(spread), abs=scatter / 2)
    assert np.std(estimates, ddof=1) == pytest.approx(scatter, rel=0.3)


@pytest.mark.parametrize("spread", [0, 1])
def test_an_honest_sampled_evidence_fails_under_once_in_ten_million(spread):
    """Bound both tails of a mean of N weights L/Z, which have mean 1 and lie in [0, ceiling]."""
    log_evidence, draws = evidence.log_evidence(spread), evidence.PRIOR_DRAWS
    allowed = margin(log_evidence, evidence.sampling_error(spread))
    variance = draws * evidence.sampling_scatter(spread) ** 2

    residuals = Y - np.polyval(np.polyfit(X, Y, 1 + spread), X)
    best = stats.norm.logpdf(residuals, scale=np.clip(residuals.std(), 0.5, 2)).sum()
    ceiling = np.exp(best - log_evidence)

    # Maurer's inequality for non-negative terms below the mean, and Bennett's above it.
    below = np.exp(-draws * np.expm1(-allowed) ** 2 / (2 * (1 + variance)))
    u = ceiling * np.expm1(allowed) / variance
    above = np.exp(-draws * variance / ceiling**2 * ((1 + u) * np.log1p(u) - u))
    assert below + above < 1e-7


def test_a_wide_prior_on_the_curvature_undoes_the_parabolas_lead():
    assert 3 < evidence.curve_factor() < 20
    assert 0.9 < evidence.curve_factor(10) < 1.3


def test_the_plug_in_answer():
    assert evidence.alice_share() == 5 / 8
    assert evidence.bob_wins_given(5 / 8) == pytest.approx(0.052734, abs=1e-6)


def test_the_game_agrees_with_enumerating_every_run_of_pucks():
    pucks = evidence.most_pucks()
    assert pucks == 11
    reached = bob_won = Fraction(0)
    for run in product((0, 1), repeat=pucks):
        alice = sum(run)
        chance = Fraction(factorial(alice) * factorial(pucks - alice), factorial(pucks + 1))
        if sum(run[:8]) == 5:
            reached += chance
            bob_won += chance * (alice < 6)
    assert (reached, bob_won / reached) == (Fraction(1, 9), Fraction(1, 11))
    assert evidence.reaches_score() == pytest.approx(reached)
    assert evidence.bob_wins() == pytest.approx(bob_won / reached)


def test_the_simulations_standard_errors():
    assert evidence.bob_error() == pytest.approx(0.00086, abs=5e-6)
    assert evidence.kept_error() == pytest.approx(stats.binom.std(10**6, 1 / 9))


def test_an_honest_simulation_of_the_game_fails_under_once_in_ten_million():
    kept = stats.binom(evidence.GAMES, 1 / 9)
    reach = margin(kept.mean(), evidence.kept_error())
    miscounted = kept.cdf(kept.mean() - reach) + kept.sf(kept.mean() + reach)

    sizes = np.arange(np.ceil(kept.mean() - reach), kept.mean() + reach)
    allowed = margin(1 / 11, evidence.bob_error())
    wins = stats.binom(sizes, 1 / 11)
    astray = wins.cdf(sizes * (1 / 11 - allowed)) + wins.sf(sizes * (1 / 11 + allowed))
    assert miscounted + kept.pmf(sizes) @ astray < 1e-7
