import numpy as np
import pytest
from scipy import optimize

from judging import judge, outcome

FACTOR = "expect(k).close_to(0.117828 / 0.028968, follows_from=[a, b], by=lambda a, b: a / b)"


def test_an_early_slip_is_charged_once():
    verdict = judge(FACTOR, a=0.2, b=0.028968, k=0.2 / 0.028968)
    assert (verdict.outcome, verdict.credit) == ("passed", 1)
    assert "follows rightly from your earlier answer" in verdict.message
    assert outcome(FACTOR, a=0.2, b=0.028968, k=0.028968 / 0.2) == "wrong"


def test_earlier_answers_may_be_rounded_before_or_after_use():
    assert outcome(FACTOR, a=0.118, b=0.029, k=0.118 / 0.029) == "passed"
    assert outcome(FACTOR, a=0.235, b=0.029, k=0.23456 / 0.028968) == "passed"
    assert outcome(FACTOR, a=0.235, b=0.029, k=0.25 / 0.029) == "wrong"


@pytest.mark.parametrize(
    ("a", "b", "k"),
    [
        (0, 0.3, 0),
        (1, 0.3, 1 / 0.3),
        (0.3, 0.3, 1),
        (np.nan, 2, np.nan),
        (..., 2, 3),
        ("a", 2, 3),
        (2, 0, 3),
    ],
)
def test_a_degenerate_earlier_answer_carries_nothing(a, b, k):
    assert outcome(FACTOR, a=a, b=b, k=k) == "wrong"


def test_a_rounded_earlier_answer_carries_into_a_labelled_series():
    check = "expect(s).close_to(rule(1), follows_from=[k], by=rule)"
    rule = "def rule(k): return pd.Series({'a': k, 'b': 2.0 * k})"
    outcomes = [outcome(check, rule, k=3.33, s={"b": 2 * k, "a": k}) for k in (10 / 3, 3.4)]
    assert outcomes == ["passed", "wrong"]


def test_a_right_answer_needs_no_earlier_one():
    assert outcome(FACTOR, k=4.0675) == "passed"
    assert outcome("expect(k).close_to(4, mistakes={'Upside down.': 1 / a})", k=4) == "passed"
    assert judge("expect(k).close_to(4, mistakes={'Half.': a / 2})", k=5, a=10).mistake == "Half."


def test_part_of_an_earlier_answer_may_be_missing():
    check = "expect(k).close_to(4, follows_from=[fit.x[0]], by=lambda x: x)"
    assert outcome(check, k=4) == outcome(check, k=4, fit=2) == "passed"
    assert outcome(check, k=3, fit=...) == "wrong"


def test_no_partial_credit_comes_from_a_degenerate_earlier_answer():
    check = "expect(k).close_to(4, mistakes={'Half.': expect.partly(a / 2, 0.5)})"
    assert (judge(check, a=6, k=3).credit, judge(check, a=0, k=0).credit) == (0.5, 0)


def test_functions_carry_forward_unless_constant():
    check = (
        "expect(g).behaves_like(lambda x: -x * x, on=[2.0, 3.0], follows_from=[f], "
        "by=lambda f: lambda x: -f(x))"
    )
    assert outcome(check, f=lambda x: x**3, g=lambda x: -(x**3)) == "passed"
    assert outcome(check, f=lambda x: 7, g=lambda x: -7) == "wrong"
    assert outcome(check, f=lambda x: 1 / 0, g=lambda x: x) == "wrong"
    value = "expect(v).close_to(4, follows_from=[f], by=lambda f: f(2.0))"
    assert outcome(value, f=lambda x: x**3, v=8) == "passed"
    assert outcome(value, f=lambda x: 8, v=8) == "wrong"


def test_a_function_on_a_coarse_grid_or_of_a_ratio_is_not_taken_for_a_constant():
    check = "expect(v).close_to(0.4, follows_from=[f], by=lambda f: f(400, 600))"
    assert outcome(check, f=lambda a, b: round(a / b, 1), v=0.7) == "passed"
    check = "expect(v).close_to(0.4, follows_from=[f], by=lambda f: f(np.array([1.0, 3.0])))"
    assert outcome(check, f=lambda x: x[0] / x.sum(), v=0.25) == "passed"


def test_an_optimum_on_the_edge_of_its_domain_carries_forward():
    def cost(t):
        return np.inf if t[1] < 0 else (t[0] - 3) ** 2 + t[1]

    check = "expect(t).minimises(lambda t: t @ t, best=[0, 0], follows_from=[f], by=lambda f: f)"
    assert outcome(check, f=cost, t=[3, 1e-9]) == "passed"
    assert outcome(check, f=cost, t=[2, 0]) == outcome(check, f=cost, t=[3, 1]) == "wrong"


def test_a_blank_that_only_the_rule_reads_is_no_fault():
    check = "expect(k).close_to(4, follows_from=[a], by=lambda a: a * b)"
    assert outcome(check, a=3, b=..., k=6) == "wrong"


def test_choices_estimates_and_optima_carry_forward():
    choice = "expect(c).chooses('a', follows_from=[k], by=lambda k: 'a' if k > 3 else 'b')"
    assert (outcome(choice, c="b", k=2), outcome(choice, c="b", k=0)) == ("passed", "wrong")
    estimate = "expect(e).estimates(5, 0.01, follows_from=[k], by=lambda k: k)"
    assert (outcome(estimate, e=7.02, k=7), outcome(estimate, e=7.2, k=7)) == ("passed", "wrong")

    def cost(t):
        return (t[0] - 3) ** 2 + 50 * (t[0] - t[1]) ** 2

    fit = "expect(t).minimises(lambda t: t @ t, best=[0, 0], follows_from=[f], by=lambda f: f)"
    assert outcome(fit, f=cost, t=optimize.minimize(cost, [1, 2], method="Nelder-Mead")) == "passed"
    assert outcome(fit, f=cost, t=[2.5, 2.49]) == "wrong"
    assert outcome(fit, f=lambda t: 5, t=[2, 3]) == "wrong"


def test_a_broken_rule_is_a_fault_and_a_rehearsal_finds_it():
    broken = "expect(k).close_to(4, follows_from=[a], by=lambda a, b: a)"
    assert outcome(broken, a=3, k=3) == "fault"
    assert judge(broken, "", True, a=4, k=4).outcome == "fault"
    astray = "expect(k).close_to(4, follows_from=[a], by=lambda a: 2 * a)"
    assert "`by` does not give k" in judge(astray, "", True, a=4, k=4).detail


def test_a_rehearsal_finds_mistakes_that_cannot_get_their_message():
    passes = judge("expect(k).close_to(4, rel=0.1, mistakes={'Near.': 4.1})", "", True, k=4)
    assert "'Near.' passes as a right answer" in passes.detail
    shadowed = judge("expect(k).close_to(4, mistakes={'A': 2, 'B': 2})", "", True, k=4)
    assert "'B' gets another message: `k` is 2. A" in shadowed.detail
    early = judge("expect(k).between(3, 5).close_to(4, mistakes={'A': 2})", "", True, k=4)
    assert "'A' gets another message" in early.detail
    sound = "expect(f).behaves_like(abs, on=[-2, 3], mistakes={'A': expect.partly(float, 0.5)})"
    assert judge(sound, "", True, f=abs).outcome == "passed"


def test_the_students_own_data_may_set_the_expected_value():
    check = "expect(m).close_to(np.mean(data))"
    assert outcome(check, m=3, data=[2, 4]) == "passed"
    assert outcome(check, m=0, data=np.zeros(5)) == "wrong"
    assert outcome(check, m=np.nan, data=[np.nan]) == "wrong"
    assert outcome(check, m=3, data=...) == outcome(check, m=3) == "blank"
