import random

import numpy as np
import pytest

from judging import ferry, judge, judge_after, outcome
from ottermark.checks.running.compiled import CompiledCheck
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.running.source import is_check


def test_a_check_is_a_cell_that_calls_expect():
    assert is_check('"""\npoints: 2\n"""\n# HIDDEN\nfor i in x:\n    expect(i).number()')
    assert not any(map(is_check, ["# expect(x)", "'expect(x)'", "a.expect(x)", "%time expect("]))


def test_which_names_are_the_students():
    source = """
data = sorted(data)
total = sum(item for item in data)
expect(max).close_to(np.pi * max(total, scale), follows_from=[early, min], by=lambda a, b: a)
"""
    check = CompiledCheck(source, JudgeNames("import numpy as np"), hidden=True)
    assert check.student_names == {"data", "max", "scale", "early", "min"}
    names = {"data": [1], "max": 2 * np.pi, "scale": 2, "sum": 0, "sorted": 0, "np": 0}
    assert check.run(ferry(names)).outcome == "passed"


@pytest.mark.parametrize(
    "source",
    [
        "expect(x)",
        "expect(x).close_to",
        "for item in []:\n    expect(x).number()",
        "expect(3).number()",
        "expect(x).closeto(3)",
        "expect(x).close_to(3, tolerance=1)",
        "expect(x).close_to(broken())",
        "expect(x).close_to(broken(x))",
        "expect(x + broken()).close_to(3)",
        "expect(x).close_to(asserting(x))",
        "expect(x).close_to(None)",
        "expect(x).close_to(np.sin)",
        "expect(x).satisfies(broken, 'No.')",
        "expect(f).behaves_like(broken, on=[1])",
        "expect(f).behaves_like(abs, on=[])",
        "expect(f).behaves_like(lambda a, b: b, on=[(1, 2)], up_to_constant_in='a')",
        "expect(f).called_with(object()).number()",
    ],
)
def test_our_slip_is_never_the_students_zero(source):
    preamble = """
def broken(*_):
    return None + len
exec(compile("def asserting(x): assert False", "reference.py", "exec"))
"""
    verdict = judge(source, preamble, x=3, f=abs)
    assert (verdict.outcome, verdict.credit) == ("fault", 0)
    assert verdict.detail


@pytest.mark.parametrize(
    "junk", [None, "text", 3.0, [], [[1], [2, 3]], {"a": 1}, len, np.ones(2), [None] * 3]
)
def test_junk_that_the_reference_chokes_on_needs_no_staff(junk):
    preamble = "def fit(data): return (data[:3] * np.arange(3)).sum() / data.size"
    solution = {"x": 3, "data": np.array([2.0, 3.0, 3.0])}
    verdict = judge_after(solution, "expect(x).close_to(fit(data))", preamble, x=9, data=junk)
    assert verdict.outcome in ("wrong", "error")


def test_a_list_serves_where_the_reference_wants_an_array():
    assert outcome("expect(x).close_to(data.mean())", x=3, data=[2, 4]) == "passed"


def test_an_error_in_the_argument_is_the_students():
    verdict = judge("expect(theta[1]).number()", theta=2.5)
    assert verdict.outcome == "error"
    assert verdict.message == (
        "`theta[1]` failed: TypeError: 'float' object is not subscriptable. `theta` is 2.5."
    )
    for source in ["expect(theta[1]).number()", "expect(theta != 3).equals(True)"]:
        assert outcome(source) == outcome(source, theta=...) == "blank"


def test_asserts_and_the_authors_own_checks():
    assert judge("assert x > 5, 'Too small.'\nexpect(x).number()", x=1).message == "Too small."
    check = "expect(x).satisfies(lambda v: np.diff(v) > 0, 'Sort it.')"
    assert outcome(check, x=[1, 2]) == "passed"
    assert judge(check, x=[2, 1]).message == "`x` is [2, 1]. Sort it."
    assert {judge_after({"x": [1, 2]}, check, x=x).outcome for x in (None, 4)} == {"wrong"}


def test_an_authors_own_check_may_read_another_answer():
    check = "expect(x).satisfies(lambda v: v > readings.mean(), 'Too low.')"
    assert outcome(check, x=3, readings=[1, 2]) == "passed"
    assert outcome(check, x=3, readings=...) == outcome(check, x=3) == "blank"
    assert outcome(check, x=3, readings=None) == "wrong"


def test_another_accepted_value_may_rest_on_earlier_answers():
    check = "expect(p).close_to(0.8, also=[a / (a + b)])"
    assert outcome(check, p=0.25, a=0.1, b=0.3) == "passed"
    assert outcome(check, p=0.8) == outcome(check, p=0.8, a=..., b="text") == "passed"
    assert outcome(check, p=0.5, a=1, b=1) == outcome(check, p=0, a=0, b=0.3) == "wrong"


def test_a_check_runs_as_written_for_every_student():
    source = (
        "random.seed(1)\ncards = list(range(10))\nrandom.shuffle(cards)\nexpect(deck).equals(cards)"
    )
    check = CompiledCheck(source, JudgeNames("import random"), hidden=True)
    random.Random(1).shuffle(deck := list(range(10)))
    assert [check.run(ferry({"deck": deck})).credit for _ in range(4)] == [1] * 4


def test_each_turn_of_a_loop_draws_afresh():
    seen = set()
    source = "for _ in range(50):\n    expect(f(np.random.uniform())).equals(None)"
    assert outcome(source, f=lambda x: seen.add(x)) == "passed"
    assert len(seen) == 50


def test_one_students_values_never_reach_the_next():
    source = "expect(f).behaves_like(lambda x: x * k, on=[2, 3])\nexpect(y).close_to(2 * k)"
    check = CompiledCheck(source, JudgeNames(""), hidden=True)
    for k in (3, 4, 5):
        assert check.run(ferry({"k": k, "y": 2 * k, "f": k.__mul__})).outcome == "passed"


@pytest.mark.parametrize("kind", [KeyboardInterrupt, OSError])
def test_a_failure_to_ask_is_let_through(kind):
    honest = ferry({"f": abs})

    def ask(request):
        if request["ask"] == "calls":
            raise kind
        return honest(request)

    with pytest.raises(kind):
        CompiledCheck("expect(lambda x: f(x)).behaves_like(abs, on=[1])", JudgeNames(""), True).run(
            ask
        )


def test_requests_carry_no_expected_value():
    honest, requests = ferry({"x": 1, "f": abs}), []

    def ask(request):
        requests.append(request)
        return honest(request)

    source = "expect(f).behaves_like(lambda x: 98765 * x, on=[1])"
    assert CompiledCheck(source, JudgeNames(""), True).run(ask).outcome == "wrong"
    assert len(requests) == 2 and "98765" not in str(requests)
