import math
import random

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import optimize

from judging import judge, judge_here, outcome

REFERENCE = """
def model(theta, x):
    return theta[0] + theta[1] * x
def lnl(theta, y, sigma, x):
    return -0.5 * np.sum(((y - model(theta, x)) / sigma) ** 2)
def inputs(rng):
    n = rng.integers(2, 6)
    return rng.normal(size=2), rng.normal(size=n), rng.uniform(1, 2, n), rng.normal(size=n)
rng = np.random.default_rng(2009)
X = rng.uniform(0, 10, 15)
Y = rng.normal(6.626 + 3.14 * X, 3)
def nll(theta):
    return -lnl(theta, Y, 3, X)
BEST = np.polyfit(X, Y, 1)[::-1]
"""
LNL = "expect(f).behaves_like(lnl, on=inputs, up_to_constant_in='theta')"
COURSE = {"np": np}
exec(REFERENCE, COURSE)
lnl, nll = COURSE["lnl"], COURSE["nll"]


def with_constants(theta, y, sigma, x):
    return lnl(theta, y, sigma, x) - np.sum(np.log(2 * np.pi * sigma**2)) / 2


@pytest.mark.parametrize("function", [lnl, with_constants, lambda *a: np.array([lnl(*a)])])
def test_a_log_likelihood_may_keep_its_constants(function):
    assert outcome(LNL, REFERENCE, f=function) == "passed"


@pytest.mark.parametrize(
    "function",
    [
        lambda *_: 0,
        lambda *_: 1e300,
        lambda *_: np.nan,
        lambda *_: -np.inf,
        lambda *_: "text",
        lambda *a: 2 * lnl(*a),
        lambda *a: 1.001 * lnl(*a),
        lambda theta, y, sigma, x: np.sum(y),
        lambda theta, y, sigma, x: y - theta[0],
        lambda theta, y, sigma, x: lnl(theta, y, 1, x),
        7,
    ],
)
def test_up_to_a_constant_rejects_everything_else(function):
    assert outcome(LNL, REFERENCE, f=function) == "wrong"


def test_slips_and_named_mistakes_in_functions():
    assert "sign" in judge(LNL, REFERENCE, f=lambda *a: -with_constants(*a)).mistake
    assert outcome(LNL[:-1] + ", up_to_sign=True)", REFERENCE, f=lambda *a: -lnl(*a)) == "passed"
    check = LNL[:-1] + ", mistakes={'Half.': expect.partly(lambda *a: 2 * lnl(*a), 0.5)})"
    verdict = judge(check, REFERENCE, f=lambda *a: 2 * with_constants(*a))
    assert (verdict.mistake, verdict.credit) == ("Half.", 0.5)


def test_feedback_shows_the_smallest_input_that_differs():
    check = "expect(f).behaves_like(np.sum, on=[([1, 2, 3],), ([4],), ([5, 6],)])"
    verdict = judge(check, f=max)
    assert verdict.message == "`f([5, 6])` gives 6. That is not the expected value."
    assert verdict.detail == "Expected 11."


def test_unwritten_unreturned_and_failing_functions_are_told_apart():
    def unwritten(x): ...

    def half_written(x):
        y = ...
        return y * x

    def printing(x):
        print(2 * x)

    check = "expect(f).behaves_like(lambda x: 2 * x, on=[1, 2])"
    assert outcome(check, f=unwritten) == outcome(check, f=half_written) == "blank"
    assert "`return`" in judge(check, f=printing).mistake
    assert judge(check, f=lambda x: x / 0).message == (
        "`f(1)` failed: ZeroDivisionError: division by zero"
    )
    assert outcome(check, f=exit) == "error"


def test_a_function_gets_scalars_or_arrays_as_the_inputs_say():
    assert outcome("expect(f).behaves_like(np.exp, on=[0.5, 2.0])", f=math.exp) == "passed"
    arrays = "expect(f).behaves_like(np.exp, on=[np.ones(2)])"
    assert outcome(arrays, f=lambda x: np.exp(x[:])) == "passed"
    assert outcome(arrays, f=math.exp) == "error"


def test_infinite_results_and_tuples_of_arrays():
    def cost(x):
        return np.inf if x < 0 else x * x

    reference = "def cost(x): return np.inf if x < 0 else x * x + 1"
    check = "expect(f).behaves_like(cost, on=[-1.0, 1.0, 2.0], up_to_constant_in='x')"
    assert outcome(check, reference, f=cost) == "passed"
    assert outcome(check, reference, f=lambda x: x * x) == "wrong"
    check = "expect(f).behaves_like(lambda n: (np.ones(n), np.zeros(n + 1)), on=[2, 3])"
    assert outcome(check, f=lambda n: [[1] * n, [0] * (n + 1)]) == "passed"


def test_inputs_are_fresh_copies():
    def destructive(x):
        x *= 2
        return x

    check = "expect(f).behaves_like(lambda x: 2 * x, on=[A, A])\nexpect(f(A)).close_to(2 * A)"
    assert outcome(check, "A = np.arange(3.0)", f=destructive) == "passed"


def test_calls_leave_random_state_and_figures_alone(capsys):
    def noisy():
        plt.plot([1, 2])
        plt.figure()
        plt.show()
        print("hello")
        return np.random.rand() + random.random()

    figure = plt.figure()
    np.random.seed(1)
    random.seed(1)
    rng = np.random.default_rng(1)
    assert judge_here("expect(f() != f()).equals(True)", f=noisy).outcome == "passed"
    assert judge_here("expect(f() != f()).equals(True)", f=rng.random, rng=rng).outcome == "passed"
    assert rng.random() == np.random.default_rng(1).random()
    assert np.random.rand() == np.random.RandomState(1).rand()
    assert random.random() == random.Random(1).random()
    assert plt.gcf() is figure and plt.get_fignums() == [figure.number] and not figure.axes
    assert capsys.readouterr().out == ""
    plt.close()


MLE = "expect(theta).minimises(nll, best=BEST)"


@pytest.mark.parametrize(
    "method", ["Nelder-Mead", "Powell", "CG", "BFGS", "L-BFGS-B", "TNC", "COBYLA", "SLSQP"]
)
def test_any_converged_method_passes(method):
    result = optimize.minimize(nll, [1, 1], method=method)
    assert outcome(MLE, REFERENCE, theta=result) == "passed"
    assert outcome(MLE, REFERENCE, theta=list(result.x)) == "passed"


def test_only_the_optimum_passes():
    assert outcome(MLE, REFERENCE, theta=(6.37, 2.97)) == "passed"
    for theta in [(1, 1), (6.626, 3.14), (6.4, 3.0), (np.nan, 3), (6.37,), "best", (18, 0)]:
        assert outcome(MLE, REFERENCE, theta=theta) == "wrong"
    assert "opposite order" in judge(MLE, REFERENCE, theta=(2.96618, 6.36609)).mistake


def test_a_tiny_objective_is_judged_on_its_own_scale():
    check = "expect(p).maximises(lambda p: p**400 * (1 - p) ** 600, best=0.4)"
    assert outcome(check, p=0.40001) == "passed"
    assert outcome(check, p=0.41) == outcome(check, p=0) == "wrong"
