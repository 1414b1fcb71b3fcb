"""The ``solutions`` package of the benchmark's light assignment."""

from typing import Any

import numpy as np
from scipy import stats

SAMPLE = np.random.default_rng(7).normal(10, 2, 200)


def spread() -> float:
    return float(np.std(SAMPLE, ddof=1))


def tail() -> float:
    return float(stats.norm.sf(2))


def binomial() -> float:
    return float(stats.binom.pmf(4, 10, 0.5))


def interval() -> Any:
    return stats.beta.ppf([0.025, 0.975], 5, 7)


def p_value() -> float:
    return float(stats.ttest_1samp(SAMPLE, 10).pvalue)


def nll(theta: Any, data: Any) -> float:
    return float(-stats.norm.logpdf(data, theta[0], theta[1]).sum())


def nll_inputs() -> list[tuple[Any, Any]]:
    return [(np.array([9.0, 1.5]), SAMPLE[:20]), (np.array([11.0, 3.0]), SAMPLE[20:50])]


def best_fit() -> Any:
    return np.array([SAMPLE.mean(), SAMPLE.std()])


def area() -> float:
    return float(stats.gamma.cdf(2, 3))
