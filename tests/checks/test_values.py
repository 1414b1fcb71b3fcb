from collections import namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from judging import judge, outcome
from ottermark.checks import expect


@pytest.mark.parametrize(
    "answer",
    [
        Fraction(1, 6),
        Decimal(1) / 6,
        sympy.Rational(1, 6),
        sympy.sqrt(2) ** 2 / 12 + sympy.sin(sympy.pi / 7) / 10**9,
        np.float32(1 / 6),
        np.float32(0.167),
        np.longdouble(1) / 6,
        np.array(1 / 6),
        np.array([1 / 6]),
        pd.Series([1 / 6]),
        [Fraction(1, 6)],
        1 / 6 + 0j,
    ],
    ids=repr,
)
def test_any_numeric_type_passes(answer):
    assert outcome("expect(p).probability().close_to(1 / 6)", p=answer) == "passed"


@pytest.mark.parametrize(
    "kind", [list, tuple, pd.Series, pd.Index, lambda a: a[:, None], np.ma.array]
)
@pytest.mark.parametrize("size", [3, 100])
def test_any_container_passes_for_an_array(kind, size):
    check = f"expect(a).array({size}).close_to(np.arange({size}) / 7)"
    assert outcome(check, a=kind(np.arange(size) / 7)) == "passed"


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("1 / 6", [0.167, 0.1667, 0.16667, 0.1666], [0.166, 0.17, 0.1668, 0.1665, 0.16671, 0.2]),
        ("1 / 36", [0.028, 0.0278, 0.02777], [0.03, 0.027, 0.0277, 0.0279]),
        ("0.000505051", [0.000505], [0.001, 0.0005, 0.00051]),
        ("2.033227e-18", [2.03e-18], [0, 2e-18, 1e-12]),
        ("1e-22", [1e-22], [0, 0.0, 1e-30]),
        ("-753.884744", [-754, -753.9], [-753, -750]),
        ("0.0625", [0.062, 0.063], [0.06]),
        ("0.5", [0.5], [0.4999, 0.5001]),
        ("0", [0, 1e-16, -0.0], [1e-6, False]),
        ("1", [1, 1.0, np.int8(1)], [True, np.True_, "1", [True]]),
        ("0.5", [0.5], [float("nan"), float("inf"), None, [0.5, 0.5], 10**400, sympy.Symbol("x")]),
        ("np.inf", [np.inf], [-np.inf, 1e308, np.nan]),
        ("[1 / 3, 20 / 3]", [[0.333, 6.67], [1 / 3, 6.667]], [[0.333, 6.7], [0.333], 0.333]),
        ("[1e-114, 5e-218, 0.0]", [[1e-114, 5e-218, 0]], [[0, 0, 0], [1e-114, 5e-218, 1e-200]]),
        ("{'a': 1 / 3}", [{"a": 0.333}, pd.Series({"a": 1 / 3})], [{"b": 1 / 3}, {}, 1 / 3]),
    ],
)
def test_what_counts_as_close(expected, right, wrong):
    check = f"expect(x).close_to({expected})"
    assert [outcome(check, x=x) for x in right] == ["passed"] * len(right)
    assert [outcome(check, x=x) for x in wrong] == ["wrong"] * len(wrong)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.floats(1, 9.99), st.integers(-250, 250), st.integers(3, 9), st.sampled_from([1, -1]))
def test_every_correct_rounding_passes_and_its_neighbour_fails(digits, power, figures, sign):
    expected = sign * digits * 10.0**power
    expect(float(f"{expected:.{figures}g}")).close_to(expected)
    with pytest.raises(AssertionError):
        expect(float(f"{expected:.3g}") + 1.9 * 10.0 ** (power - 2)).close_to(expected)


def test_tolerances_can_be_set():
    assert outcome("expect(x).close_to(10, rel=0.1)", x=10.9) == "passed"
    assert outcome("expect(x).close_to(np.sin(np.pi), abs=1e-9)", x=0) == "passed"
    assert outcome("expect(x).close_to(1 / 6, rel=1e-9)", x=0.167) == "wrong"
    assert outcome("expect(x).close_to([1, -2], up_to_sign=True)", x=[-1, 2]) == "passed"
    assert outcome("expect(x).close_to([1, -2], up_to_sign=True)", x=[1, 2]) == "wrong"
    assert outcome("expect(x).close_to(2, also=[3])", x=3) == "passed"


class Agreeable:
    def __eq__(self, other):
        return True

    def __sub__(self, other):
        return 0


class AgreeableFloat(Agreeable, float):
    pass


class AgreeableText(Agreeable, str):
    pass


@pytest.mark.parametrize(
    "answer", [Agreeable(), AgreeableFloat(7), AgreeableText("z"), [Agreeable()]]
)
@pytest.mark.parametrize("method", ["close_to(0.5)", "equals('a')", "equals([3])", "chooses('a')"])
def test_an_answer_that_equals_everything_earns_nothing(answer, method):
    assert outcome(f"expect(x).{method}", x=answer) == "wrong"
    with pytest.raises(AssertionError):
        eval(f"expect(answer).{method}")


@pytest.mark.parametrize(
    ("expected", "answer", "words"),
    [
        ("1.7", -1.7, "sign"),
        ("0.3", 30, "percentage"),
        ("0.3", 0.7, "complement"),
        ("4.178699", 0.239, "reciprocal"),
        ("[6.366, 2.966]", [2.966, 6.366], "opposite order"),
        ("3.0", 9, "variance"),
        ("9.0", 3, "square root"),
        ("0.3", None, "`return`"),
    ],
)
def test_common_slips_are_named(expected, answer, words):
    verdict = judge(f"expect(x).close_to({expected})", x=answer)
    assert (verdict.outcome, verdict.credit) == ("wrong", 0)
    assert words in verdict.mistake
    assert verdict.mistake in verdict.message


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (50, "`p` is 50. A probability is from 0 to 1. That looks like a percentage."),
        ("50%", "`p` is '50%'. Give a number, without quotes or a % sign: 25% is written 0.25."),
        (True, "`p` is True. That is a truth value. Give a number."),
        ([0.1, 0.2], "`p` is [0.1, 0.2]. Give a single number, not 2 values."),
        (len, "`p` is a function. Call it, with brackets, to get a number."),
        (..., "`p` is not answered yet: replace the `...`."),
    ],
)
def test_the_public_check_says_what_form_is_wanted(answer, message):
    assert judge("expect(p).probability()", p=answer).message.startswith(message)


def test_a_failing_check_shows_the_students_value_and_keeps_the_expected_one_for_staff():
    verdict = judge("expect(p).close_to(0.123456, mistakes={'Turn it round.': 0.05})", p=0.05)
    assert verdict.message == "`p` is 0.05. Turn it round."
    assert (verdict.mistake, verdict.answer) == ("Turn it round.", "0.05")
    assert "0.123456" in verdict.detail


def test_partial_credit_is_lost_when_a_later_statement_fails():
    check = "expect(a).close_to(2, mistakes={'n - 1': expect.partly(3, 0.5)})\nexpect(b).equals(7)"
    assert [judge(check, a=a, b=b).credit for a, b in [(2, 7), (3, 7), (3, 8), (5, 7)]] == [
        1,
        0.5,
        0,
        0,
    ]
    assert judge(check, a=2, b=7).credits == (0.5,)


def test_avoids_names_a_mistake_and_passes_the_rest():
    assert judge("expect(x).avoids({'Off by one.': 0.25})", x=0.25).mistake == "Off by one."
    assert outcome("expect(x).avoids({'Off by one.': 0.25})", x=0.3) == "passed"


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("11", [11.0, np.int64(11), sympy.Integer(11)], [11.001, "11", 12]),
        ("True", [np.True_], [1, "True", False]),
        ("'abc'", [np.str_("abc")], ["ABC", "abc ", 3]),
        ("{1, 2}", [{2, 1}, [2, 1]], [{1}, {1, 3}, [1, 2, 2]]),
        ("['a', 2]", [("a", 2)], [[2, "a"], "a"]),
        ("10**30", [10**30], [10**30 + 1]),
        ("[True, False]", [np.array([True, False])], [[1, 0]]),
    ],
)
def test_equals_is_exact(expected, right, wrong):
    check = f"expect(x).equals({expected})"
    assert [outcome(check, x=x) for x in right] == ["passed"] * len(right)
    assert [outcome(check, x=x) for x in wrong] == ["wrong"] * len(wrong)


def test_choices_forgive_how_they_are_typed():
    for answer in ["b", " B ", "(b)", "b.", ["b"]]:
        assert outcome("expect(x).one_of('abc').chooses('b')", x=answer) == "passed"
    for answer in [{"a", "c"}, ("C", "a"), "a, c", "a and c", "ac"]:
        check = "expect(x).one_of('abc', several=True).chooses({'a', 'c'})"
        assert outcome(check, x=answer) == "passed"
    for answer in [["a"], ["a", "b", "c"], [], "abc"]:
        assert outcome("expect(x).chooses({'a', 'c'})", x=answer) == "wrong"
    assert outcome("expect(x).chooses('b')", x=["a", "b"]) == "wrong"
    assert outcome("expect(x).chooses(1)", x=True) == "wrong"
    assert judge("expect(x).chooses('b', {'a': 'Not so.'})", x="A").message == "`x` is 'A'. Not so."
    assert "one of 'a', 'b'" in judge("expect(x).one_of('ab')", x="z").message


def test_tables_are_compared_by_columns_then_shape_then_values():
    right = "T = pd.DataFrame({'n': [1, 2], 'p': [1 / 3, np.inf], 'w': ['a', 'b']})"
    table = pd.DataFrame({"w": ["a", "b"], "p": [0.333, np.inf], "n": [1, 2]}, index=[4, 9])

    def message(answer):
        return judge("expect(t).close_to(T)", right, t=answer).message

    assert message(table) == "`t` is right."
    assert "lacks the column 'p'" in message(table.drop(columns="p"))
    assert "should have 2 rows" in message(table[:1])
    assert "column 'n'" in message(table.assign(n=[1, 3]))
    assert "DataFrame" in message(table.to_dict())
    assert outcome("expect(t).table(['n', 'p', 'w'], rows=2)", t=table) == "passed"


def test_labelled_rows_are_matched_by_label():
    check = "expect(s).close_to(pd.Series({'a': 1, 'b': 2}))"
    assert outcome(check, s=pd.Series({"b": 2, "a": 1})) == "passed"
    assert outcome(check, s=pd.Series({"b": 1, "a": 2})) == "wrong"


def test_attributes_and_methods_of_any_object_can_be_checked():
    fit = optimize.minimize_scalar(lambda x: (x - 2) ** 2)
    test = stats.ttest_1samp([1, 2, 4], 0)
    check = """
expect(fit.x).close_to(2)
expect(pair.b).equals(2)
expect(test.df).equals(2)
expect(test[0]).close_to(7**0.5)
expect(law.pdf(0)).close_to(0.39894228)
expect(frame["a"].sum()).equals(3)
"""
    pair, frame = namedtuple("Pair", "a b")(1, 2), pd.DataFrame({"a": [1, 2]})
    verdict = judge(check, fit=fit, pair=pair, test=test, law=stats.norm(), frame=frame)
    assert verdict.outcome == "passed", verdict


def test_unlike_wrong_answers_are_not_grouped_as_one():
    tables = [pd.DataFrame({"a": [1, last]}) for last in (2, 3)]
    assert len({judge("expect(t).table(rows=5)", t=table).answer for table in tables}) == 2
    assert judge("expect(t).number()", t=len).answer == ""


@pytest.mark.parametrize(
    ("options", "is_told"),
    [("abs=0.03", True), ("abs=0.5", False), ("abs=0.03, rel=0", False), ("abs=0", False)],
)
def test_the_author_is_told_when_abs_alone_fails_three_figures(options, is_told):
    verdict = judge(f"expect(bic).close_to(123.456, {options})", "", True, bic=123.456)
    assert (verdict.outcome, "rounded to 123." in verdict.detail) == ("passed", is_told)
