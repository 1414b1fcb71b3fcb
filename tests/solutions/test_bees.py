import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from solutions import bees
from solutions.model_selection import bic


@pytest.mark.parametrize("day", [1, 15])
def test_positions_lie_along_the_top_eigenvector_of_the_covariance(day):
    table = bees.expression(day).to_numpy()
    assert table.shape == (16, 91)
    direction = np.linalg.eigh(np.cov(table.T))[1][:, -1]
    projected = (table - table.mean(axis=0)) @ direction
    positions = bees.positions(day)
    assert positions * np.sign(positions @ projected) == pytest.approx(projected)


@pytest.mark.parametrize(
    ("c", "d", "normaliser"),
    [(-1, 1, 3.905137), (1, 1, 1.935248), (1, 0, 2.506628), (-2, 0.5, 20.850656)],
)
def test_known_normalisers(c, d, normaliser):
    assert bees.landau_normaliser(c, d) == pytest.approx(normaliser, abs=1e-6)


@pytest.mark.parametrize("c", [-300, -13, -12, -1, -0.01, 0.01, 1, 300])
@pytest.mark.parametrize("d", [1e-4, 1, 50])
def test_the_normaliser_matches_its_bessel_form(c, d):
    z = c**2 / (8 * d)
    if c > 0:
        exact = np.log(np.sqrt(c / (2 * d)) * special.kve(0.25, z))
    else:
        bessels = special.ive(-0.25, z) + special.ive(0.25, z)
        exact = 2 * z + np.log(np.pi / 2 * np.sqrt(-c / d) * bessels)
    assert bees.landau_log_normaliser(c, d) == pytest.approx(exact, rel=1e-12, abs=1e-9)


@pytest.mark.parametrize(("c", "d"), [(1, -1e-9), (0, 0), (-1, 0)])
def test_a_density_that_cannot_be_normalised_has_an_infinite_cost(c, d):
    assert bees.nll_landau([0, c, d], [1, 2]) == np.inf


def test_the_gaussian_log_likelihood_matches_scipy():
    x = bees.positions(15)
    for ddof in (0, 1):
        expected = stats.norm.logpdf(x, x.mean(), x.std(ddof=ddof)).sum()
        assert bees.gaussian_log_likelihood(x, ddof) == pytest.approx(expected)


def test_the_day_15_fit_reproduces_the_second_and_fourth_moments():
    x = bees.positions(15)
    theta = bees.fit_landau(x).theta
    density = bees.landau_curve(bees.landau_normaliser, theta)
    for power in (0, 2, 4):
        moment, _ = integrate.quad(lambda t, p: (t - theta[0]) ** p * density(t), -30, 30, (power,))
        assert moment == pytest.approx(np.mean((x - theta[0]) ** power), rel=1e-4)


@pytest.mark.parametrize(
    "x", [bees.positions(1), bees.positions(15), np.r_[np.linspace(-8, -6, 13), 6, 7, 8]]
)
def test_a_global_search_finds_nothing_better(x):
    box = [(-5, 5), (-2, 1), (1e-9, 0.05)]
    found = optimize.differential_evolution(bees.nll_landau, box, (x,), seed=1, tol=1e-5)
    assert bees.fit_landau(x).log_likelihood == pytest.approx(-found.fun, abs=2e-3)


def test_day_1_is_best_fitted_with_no_quartic_term():
    x = bees.positions(1)
    assert bees.fit_landau(x).theta == pytest.approx([0, 1 / x.var(), 0], abs=1e-9)
    assert bees.gap_for(x) == pytest.approx(-np.log(16) / 2)


def test_the_sign_of_the_component_does_not_matter():
    x = bees.positions(15)
    flipped = bees.fit_landau(-x)
    assert flipped.log_likelihood == pytest.approx(bees.fit_landau(x).log_likelihood)
    assert flipped.theta * [-1, 1, 1] == pytest.approx(bees.fit_landau(x).theta, rel=1e-3)


def test_only_finite_values_that_vary_can_be_fitted():
    assert bees.can_be_fitted(bees.positions(1))
    assert not any(map(bees.can_be_fitted, [[2, 2], [0, np.nan], [0, 1e300]]))


def test_day_15_has_two_groups_and_day_1_has_one():
    old, young = bees.gap_for(bees.positions(15)), bees.gap_for(bees.positions(1))
    assert 4 < old < 18
    assert -1.4 < young < -0.3
    assert (bees.preferred(old), bees.strength(old)) == ("landau", "very strong")
    assert (bees.preferred(young), bees.strength(young)) == ("gaussian", "not strong")
    assert bees.strength(-4) == "strong"


def test_the_score_is_minus_half_the_bic():
    assert bees.score(-40, 3, 16) == pytest.approx(-bic(-40, 3, 16) / 2)
