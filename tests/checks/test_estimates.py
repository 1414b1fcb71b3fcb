import numpy as np
import pytest
from scipy import stats

from judging import outcome
from ottermark.checks.verbs.estimates import margin


def proportion_margin(p, n):
    return float(margin(p, (p * (1 - p) / n) ** 0.5))


@pytest.mark.parametrize("p", [1e-5, 1e-3, 0.02, 1 / 11, 0.5, 0.97])
@pytest.mark.parametrize("successes", [1.01, 3, 10, 100, 10_000])
def test_the_exact_binomial_failure_rate_is_below_one_in_a_million(p, successes):
    n = int(np.ceil(successes / (p * (1 - p))))
    allowed, law = proportion_margin(p, n), stats.binom(n, p)
    assert law.sf(n * (p + allowed)) + law.cdf(n * (p - allowed)) < 1e-6


def test_the_documented_thresholds_and_rates():
    thresholds = [proportion_margin(0.5, 4 * m) * (16 * m) ** 0.5 for m in (1, 10, 100, 1000)]
    assert np.round(thresholds, 1).tolist() == [12.1, 7.1, 6, 6]
    assert float(margin(5.0, 1.0)) == 6
    assert f"{2 * stats.norm.sf(6):.0e}" == "2e-09"
    assert f"{stats.gamma(100).sf(160):.1e}" == "1.4e-07"


def test_simulated_estimates_fail_less_often_than_under_the_normal_rule():
    p, n, runs = 0.002, 2_000, 10_000_000
    gaps = np.abs(np.random.default_rng(4).binomial(n, p, runs) / n - p)
    assert np.count_nonzero(gaps > proportion_margin(p, n)) < runs * 1e-6
    assert np.count_nonzero(gaps > 4.9 * (p * (1 - p) / n) ** 0.5) > runs * 1e-5


def test_an_estimate_is_judged_by_its_standard_error():
    check = "expect(p).estimates(1 / 11, standard_error=0.00086)"
    assert [outcome(check, p=p) for p in (0.0951, 0.087, 0.097, 0.0527, 0)] == [
        *["passed"] * 2,
        *["wrong"] * 3,
    ]
    assert outcome("expect(p).estimates(0.5, standard_error=0)", p=0.5) == "fault"
