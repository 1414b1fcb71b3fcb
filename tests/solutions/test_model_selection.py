import numpy as np
import pytest
from scipy import integrate, optimize, stats

from solutions import model_selection as selection

LAWS = {
    "beta": (lambda a, b: stats.beta(a, b), [1, 1]),
    "exponential": (lambda rate: stats.expon(scale=1 / rate), [1]),
    "gamma": (lambda shape, rate: stats.gamma(shape, scale=1 / rate), [1, 1]),
    "normal": (lambda mu, sigma: stats.norm(mu, sigma), [0, 1]),
    "uniform": (lambda low, high: stats.uniform(low, high - low), [-1, 1]),
}


def test_bic_picks_the_family_that_made_each_sample():
    table = selection.bic_table()
    assert {name: selection.best_family(name, table) for name in table.index} == {
        "A": "beta",
        "B": "normal",
        "C": "exponential",
        "D": "uniform",
        "E": "gamma",
    }


def test_each_winner_leads_by_at_least_positive_evidence():
    for row in np.sort(selection.bic_table().to_numpy()):
        assert selection.bayes_factor(row[1], row[0]) > 3


@pytest.mark.parametrize("family", LAWS)
def test_max_log_likelihood_agrees_with_a_search(family):
    law, start = LAWS[family]
    data = selection.sample("A")
    found = optimize.minimize(
        lambda theta: np.nan_to_num(-law(*theta).logpdf(data).sum(), nan=1e9, posinf=1e9),
        start,
        method="Nelder-Mead",
        options={"xatol": 1e-7, "fatol": 1e-7},
    )
    assert selection.max_log_likelihood(family, data) == pytest.approx(-found.fun, abs=1e-4)


@pytest.mark.parametrize(
    ("family", "data"),
    [("beta", [0.5, 1.5]), ("beta", [-0.5, 0.5]), ("gamma", [-1, 2]), ("exponential", [-1, 2])],
)
def test_data_outside_the_support_are_impossible(family, data):
    assert selection.max_log_likelihood(family, data) == -np.inf


def test_a_sample_with_negative_values_rules_out_three_families():
    assert selection.impossible_families("D") == {"beta", "exponential", "gamma"}
    assert selection.impossible_families("A") == set()


def test_an_unknown_family_is_named():
    with pytest.raises(ValueError, match="'cauchy'"):
        selection.max_log_likelihood("cauchy", [1, 2])


def test_negative_log_likelihoods_match_scipy():
    data = selection.sample("A")
    assert selection.nll_beta([2, 3], data) == pytest.approx(-stats.beta.logpdf(data, 2, 3).sum())
    assert selection.nll_t([1, 2], data) == pytest.approx(-stats.t.logpdf(data, 199, 1, 2).sum())
    assert selection.nll_t([1, 2], data, 4) == pytest.approx(-stats.t.logpdf(data, 4, 1, 2).sum())


def test_impossible_parameters_have_an_infinite_cost():
    assert selection.nll_beta([-1, 2], [0.5]) == np.inf
    assert selection.nll_beta([2, 0], [0.5]) == np.inf
    assert selection.nll_normal([0, 0], [0.5]) == np.inf
    assert selection.nll_t([0, -1], [0.5, 1]) == np.inf


def test_the_worked_bayes_factor():
    factor = selection.example_factor()
    assert factor == pytest.approx(0.239309, abs=1e-6)
    assert 1 / factor == pytest.approx(4.178699, abs=1e-6)
    assert selection.favoured(factor) == 0
    assert selection.strength(factor) == "positive"


@pytest.mark.parametrize(
    ("factor", "word"), [(2, "weak"), (19, "positive"), (21, "strong"), (1 / 151, "very strong")]
)
def test_the_scale_of_evidence(factor, word):
    assert selection.strength(factor) == word


def test_the_p_value_is_the_area_in_both_tails():
    statistic, p_value = selection.t_test(selection.CHANGES)
    assert p_value == pytest.approx(0.020588, abs=1e-6)
    assert statistic == pytest.approx(stats.ttest_1samp(selection.CHANGES, 0).statistic)
    assert p_value == pytest.approx(2 * integrate.quad(stats.t.pdf, statistic, np.inf, (9,))[0])


def test_the_t_test_as_a_model_comparison():
    found = selection.compare_means()
    assert found.theta_full == pytest.approx([0.376994, 0.350195], abs=1e-6)
    assert found.bic_full == pytest.approx(13.987449, abs=1e-6)
    assert found.scale_null == pytest.approx(0.499483, abs=1e-6)
    assert found.bic_null == pytest.approx(18.347846, abs=1e-6)
    assert selection.mean_factor(selection.CHANGES) == pytest.approx(8.848061, abs=1e-6)


def test_the_full_fit_is_the_fixed_point_of_reweighting():
    x = np.array(selection.CHANGES)
    mu, scale = 0, 1
    for _ in range(200):
        weights = 10 / (9 + ((x - mu) / scale) ** 2)
        mu = np.average(x, weights=weights)
        scale = np.sqrt(np.mean(weights * (x - mu) ** 2))
    assert selection.compare_means().theta_full == pytest.approx([mu, scale], rel=1e-6)
