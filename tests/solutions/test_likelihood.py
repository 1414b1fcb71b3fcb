import numpy as np
import pytest
from scipy import integrate, stats

from solutions import likelihood


@pytest.mark.parametrize(
    ("n", "expected"), [(15, 2.033227e-18), (100, 7.769123e-114), (200, 5.154241e-218), (300, 0)]
)
def test_the_likelihood_shrinks_until_it_underflows(n, expected):
    found = likelihood.at_truth(likelihood.likelihood, n)
    assert found == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("n", "whole", "without_constant"),
    [
        (100, -260.444543, -58.689461),
        (200, -500.323730, -96.813566),
        (300, -753.884744, -148.619497),
    ],
)
def test_the_log_likelihood_stays_finite(n, whole, without_constant):
    found = [likelihood.at_truth(f, n) for f in (likelihood.lnl, likelihood.lnl_without_constant)]
    assert found == pytest.approx([whole, without_constant], abs=5e-7)


@pytest.mark.parametrize("seed", range(3))
def test_unequal_error_bars_agree_with_scipy(seed):
    theta, y, sigma, x = inputs = likelihood.fit_inputs(np.random.default_rng(seed))
    expected = stats.norm.logpdf(y, np.polyval(theta[::-1], x), sigma).sum()

    assert likelihood.lnl(*inputs) == pytest.approx(expected)
    assert likelihood.nll(*inputs) == pytest.approx(-expected)
    assert np.log(likelihood.likelihood(*inputs)) == pytest.approx(expected)


def test_the_density_agrees_with_scipy():
    inputs = likelihood.prob_inputs(np.random.default_rng(0))
    assert likelihood.prob(*inputs) == pytest.approx(stats.norm.pdf(*inputs))


def test_the_best_line():
    best = likelihood.best_fit(*likelihood.observed())
    assert best == pytest.approx([6.366090, 2.966177], abs=5e-7)


def test_weighted_least_squares_agrees_with_an_optimiser():
    _, *data = likelihood.fit_inputs(np.random.default_rng(0))
    searched = likelihood.minimise(likelihood.nll, *data)
    assert likelihood.best_fit(*data) == pytest.approx(searched, abs=1e-4)


def test_the_goodness_of_fit_agrees_with_quadrature():
    statistic, freedom = likelihood.least_chi_squared(), likelihood.degrees_of_freedom()
    tail = likelihood.tail_probability(statistic, freedom)

    assert (statistic, freedom, tail) == pytest.approx((18.446321, 13, 0.141296), abs=5e-7)
    assert tail == pytest.approx(integrate.quad(stats.chi2(13).pdf, statistic, np.inf)[0])
