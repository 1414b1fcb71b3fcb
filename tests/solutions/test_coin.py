import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import integrate, stats

from solutions import coin


def test_the_likelihood_of_a_fair_coin_agrees_with_enumeration():
    four_heads = sum(sum(tosses) == 4 for tosses in product([0, 1], repeat=10))

    assert coin.likelihood(0.5, 4, 6) == pytest.approx(four_heads / 2**10)
    assert coin.likelihood(0.5, 4, 6) == pytest.approx(0.205078, abs=5e-7)
    assert coin.sequence_likelihood(0.5, 4, 6) == pytest.approx(1 / 2**10)


@pytest.mark.parametrize(("heads", "tails"), [(4, 6), (0, 3), (3, 0), (4000, 6000)])
def test_the_likelihood_agrees_with_scipy_and_peaks_at_the_estimate(heads, tails):
    grid = np.linspace(0, 1, 101)
    profile = coin.likelihood(grid, heads, tails)

    assert profile == pytest.approx(stats.binom.pmf(heads, heads + tails, grid))
    assert coin.estimate([heads, tails])[0] == pytest.approx(grid[profile.argmax()])


@pytest.mark.parametrize(
    ("heads", "tails", "ends"),
    [
        (4, 6, (0.145642, 0.700022)),
        (20, 30, (0.271734, 0.538276)),
        (400, 600, (0.369921, 0.430591)),
    ],
)
def test_the_ratio_interval_ends_where_the_log_likelihood_has_dropped(heads, tails, ends):
    interval = coin.ratio_interval(heads, tails)
    peak, *at_ends = stats.binom.logpmf(heads, heads + tails, [0.4, *interval])

    assert interval == pytest.approx(ends, abs=5e-7)
    assert at_ends == pytest.approx([peak - stats.norm.ppf(0.975) ** 2 / 2] * 2)


def test_searching_a_grid_agrees_with_the_exact_answers():
    searched = coin.searched_interval(coin.likelihood, 9, 3)

    assert searched == pytest.approx(coin.ratio_interval(9, 3), abs=0.001)
    assert coin.searched_peak(coin.likelihood, 9, 3) == pytest.approx(9 / 12)


def test_a_coarse_grid_falls_just_inside_the_ratio_interval():
    grid = np.linspace(0, 1, 101)
    low, high = coin.ratio_interval(4, 6, drop=1.92)
    assert grid[(low <= grid) & (grid <= high)][[0, -1]] == pytest.approx([0.15, 0.69])


def test_the_ratio_interval_reaches_the_boundary_when_a_side_never_came_up():
    assert coin.ratio_interval(0, 10, drop=1.92) == pytest.approx((0, 1 - math.exp(-0.192)))
    assert coin.ratio_interval(10, 0, drop=1.92) == pytest.approx((math.exp(-0.192), 1))


def test_only_a_thousand_tosses_rule_out_a_fair_coin():
    intervals = {str(10 * n): coin.ratio_interval(4 * n, 6 * n) for n in (1, 5, 100)}
    assert coin.ruling_out_fair(intervals) == {"1000"}


def test_the_posterior_under_a_flat_prior():
    posterior = coin.update(1, 1, 4, 6)
    points = (coin.median(*posterior), *coin.credible_interval(*posterior))
    areas = [integrate.quad(coin.density, 0, point, args=posterior)[0] for point in points]

    assert points == pytest.approx((0.411890, 0.167488, 0.692095), abs=5e-7)
    assert areas == pytest.approx([0.5, 0.025, 0.975])


def test_the_beta_update_is_bayes_rule():
    def joint(p):
        return stats.beta.pdf(p, 12, 4) * stats.binom.pmf(4, 10, p)

    grid = np.linspace(0, 1, 11)
    expected = joint(grid) / integrate.quad(joint, 0, 1)[0]
    assert coin.density(grid, *coin.update(12, 4, 4, 6)) == pytest.approx(expected)


@pytest.mark.parametrize("p", [(0.45, 0.45, 0.1), (0.4, 0.6, 0)])
def test_the_multinomial_likelihood_agrees_with_scipy(p):
    expected = stats.multinomial.pmf([4, 6, 0], 10, p)
    assert coin.multinomial_likelihood(p, [4, 6, 0]) == pytest.approx(expected)


def test_the_coin_with_an_edge():
    counts = [4, 6, 0]
    bound = coin.edge_bound(coin.dirichlet_update(counts))

    assert coin.estimate(counts) == pytest.approx([0.4, 0.6, 0])
    assert coin.dirichlet_means(counts).tolist() == [float(Fraction(k, 13)) for k in (5, 7, 1)]
    assert bound == pytest.approx(0.220922, abs=5e-7)
    assert bound == pytest.approx(1 - 0.05 ** (1 / 12))
