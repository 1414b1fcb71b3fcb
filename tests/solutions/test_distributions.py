import math

import numpy as np
import pytest
from scipy import integrate, stats

from solutions import distributions as d

TESTS = (d.centred_on_the_bar, d.spread_like_the_ruler, d.shaped_like_the_errors)


@pytest.mark.parametrize(
    ("distribution", "formula"),
    [
        (d.uniform(0.25, 2), lambda x: 1 / 1.75),
        (d.normal(1, 2), lambda x: math.exp(-((x - 1) ** 2) / 8) / math.sqrt(8 * math.pi)),
        (d.beta(2, 5), lambda x: 30 * x * (1 - x) ** 4),
        (d.gamma(3, rate=2), lambda x: 4 * x**2 * math.exp(-2 * x)),
        (d.exponential(rate=4), lambda x: 4 * math.exp(-4 * x)),
        (d.inverse_gamma(3, scale=2), lambda x: 4 * x**-4 * math.exp(-2 / x)),
        (d.laplace(0.5, 2), lambda x: math.exp(-abs(x - 0.5) / 2) / 4),
        (d.student_t(2, 1, 0.5), lambda x: 2 * (2 + (2 * x - 2) ** 2) ** -1.5),
        (d.half_cauchy(3), lambda x: 6 / (math.pi * (9 + x**2))),
    ],
)
def test_each_density_is_the_textbook_formula(distribution, formula):
    points = [0.3, 0.6, 0.9]
    assert distribution.pdf(points) == pytest.approx([formula(x) for x in points])
    assert d.between(distribution, 0.3, 0.9) == pytest.approx(integrate.quad(formula, 0.3, 0.9)[0])


def test_the_noncentral_t_is_negative_when_its_numerator_is():
    assert d.noncentral_t(5, 1.5).cdf(0) == pytest.approx(math.erfc(1.5 / math.sqrt(2)) / 2)


def test_poisson_masses():
    expected = [3.5**k * math.exp(-3.5) / math.factorial(k) for k in range(6)]
    assert d.poisson_mass(range(6), 3.5) == pytest.approx(expected)


def test_both_tails_count():
    assert d.beyond(d.laplace(0, 1), 4) == pytest.approx(math.exp(-4))


@pytest.mark.parametrize("n", [10, 2000])
def test_honest_readings_pass_with_any_seed(n):
    for readings in np.random.default_rng(0).normal(12.1, 0.4, (50, n)):
        assert all(test(readings) for test in TESTS)


@pytest.mark.parametrize(
    ("test", "law"),
    [
        (d.centred_on_the_bar, stats.norm(12.2, 0.4)),
        (d.spread_like_the_ruler, stats.norm(12.1, 0.16)),
        (d.spread_like_the_ruler, stats.norm(12.1, 0.5)),
        (d.shaped_like_the_errors, stats.uniform(12.1 - 0.4 * 3**0.5, 0.8 * 3**0.5)),
    ],
)
def test_each_test_refuses_the_fault_that_it_looks_for(test, law):
    assert not test(law.rvs(10_000, random_state=0))


def test_readings_may_be_right_or_follow_from_a_wrong_simulation():
    honest = np.random.default_rng(0).normal(12.1, 0.4, 10)

    assert d.came_from(honest, np.arange)
    assert d.came_from(np.arange(10), np.arange)
    assert not d.came_from(honest + 5, np.arange)
    assert not d.came_from(np.ones(10), np.ones)


@pytest.mark.parametrize(
    ("guess", "fits"),
    [
        ((20, 2), True),
        ((20.4, 2.4), True),
        ((12.1, 0.4), True),
        ((20.6, 2), False),
        ((20, 2.6), False),
        ((20, 1.5), False),
        ((20, -2), False),
    ],
)
def test_a_fit_by_eye_may_follow_the_sample_or_the_truth(guess, fits):
    assert d.fits_by_eye(guess, np.array([18.0, 20.0, 22.0]), slack=0.25) is fits
