"""Labelled data from any library, and values that are the same in another spelling."""

import pytest

from judging import judge, judge_after

DATA = """
import collections, sqlite3
import numpy as np
import pandas as pd
import polars as pl
import xarray as xr
from scipy import sparse
T = pd.DataFrame({"a": [1.0, 2, 4], "b": [3.0, 5, 9], "k": ["x", "y", "x"]})
P = pl.DataFrame(T.to_dict("list"))
X = xr.DataArray([[1.0, 2], [3, 4]], {"lat": [10, 20], "lon": [10, 20]}, name="heat")
YEARS = pd.Series([5.0, 7], pd.Index([2020, 2021], name="year"))
MONTHS = pd.Series([5.0, 7], pd.to_datetime(["2026-01-01", "2026-02-01"]))
Point = collections.namedtuple("Point", "x y")
Turned = collections.namedtuple("Turned", "y x")
def binned(edges): return T.groupby(pd.cut(T.a, edges), observed=False).b.sum()
def rows(query):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute(query).fetchall()
"""
# Each check, with answers that must pass and answers that must not.
WAYS = {
    "table(['a', 'b', 'k']).close_to(T)": (
        ["P", "P.select('k', 'b', 'a')", "P.cast({'k': pl.Categorical, 'a': pl.Int8})"],
        ["P.rename({'a': 'b', 'b': 'a'})", "P.reverse()", "P.lazy()"],
    ),
    "close_to(P.select('a', 'b'))": (
        ["T[['b', 'a']]", "P.select('b', 'a')", "T[['a', 'b']].values"],
        ["P.select(b='a', a='b')", "T[['b', 'a']].values"],
    ),
    "close_to(T.groupby('k').a.sum())": (
        ["P.group_by('k').agg(pl.col('a').sum()).sort('k', descending=True)"],
        ["P.group_by('k').agg(pl.col('b').sum()).sort('k')"],
    ),
    "array(3).close_to([1, 2, 4])": (["P['a']", "xr.DataArray(T.a)"], ["P['b']"]),
    "equals(pl.Series([1, None]))": (["[1, None]", "pd.Series([1, np.nan])"], ["[1, 0]"]),
    "close_to(X)": (
        ["X.T", "X[::-1]", "X.values", "X.to_pandas()", "X.to_series()"],
        ["X.assign_coords(lat=[20, 10])", "X.rename(lat='lon', lon='lat')", "X.values.T"],
    ),
    "close_to(X.to_pandas())": (["X", "X.T"], ["X.assign_coords(lon=[20, 10])"]),
    "close_to(X.to_dataset())": (["X.T.to_dataset()"], ["X.to_dataset(name='cold')"]),
    "number().close_to(2.5)": (["X.mean()"], ["X.max()"]),
    "close_to(pd.Series({'x': 5, 'y': 2}))": (
        ["[5, 2]", "pl.Series([5, 2])", "pd.Series({'y': 2, 'x': 5})"],
        ["T.groupby('k').a.sum().reset_index(drop=True)", "pd.DataFrame({'a': [5, 2]})"],
    ),
    "close_to(YEARS)": (
        ["pd.Series({2021: 7, 2020: 5})", "YEARS.reset_index(drop=True)", "xr.DataArray(YEARS)"],
        ["pd.Series({2018: 5, 2019: 7})", "pd.Series({2021: 5, 2020: 7})"],
    ),
    "close_to(T.groupby(['k', 'a']).b.sum())": (
        ["T.groupby(['a', 'k']).b.sum()", "T.groupby(['a', 'k']).b.sum().reset_index()"],
        ["T.groupby(['b', 'k']).a.sum()"],
    ),
    "close_to(T.groupby('k').sum())": (
        ["T.groupby('k').agg(['sum'])", "T.groupby('k').agg(['sum']).reset_index()"],
        ["T.groupby('k').agg(['max'])", "T.groupby('k').agg(['sum', 'max'])"],
    ),
    "close_to(T.groupby('k').agg(['sum']))": (["T.groupby('k').sum()"], ["T.groupby('k').max()"]),
    "close_to(MONTHS)": (["MONTHS.to_period('M')"], ["MONTHS.to_period('M').shift(1, 'M')"]),
    "close_to(MONTHS.to_period('M'))": (
        ["MONTHS[::-1]", "{'2026-02': 7, '2026-01': 5}"],
        ["{'2026-02': 5, '2026-01': 7}"],
    ),
    "equals(pd.Period('2026-01'))": (["MONTHS.index[0]", "'2026-01'"], ["MONTHS.index[1]"]),
    "close_to(binned([0, 3, 6]))": (
        ["binned([0.0, 3.0, 6.0])", "binned([0, 3, 6]).rename(str)"],
        ["binned([0, 2, 6])"],
    ),
    "equals([(1, 'a')])": (["rows('select 1, \"a\"')"], ["rows('select \"a\", 1')"]),
    "equals(Point(1, 2))": (["Turned(y=2, x=1)", "(1, 2)"], ["Turned(1, 2)"]),
    "close_to([Point(1, 2)])": (
        ["[Turned(y=2, x=1)]", "pd.DataFrame({'y': [2], 'x': [1]}).to_records(index=False)"],
        ["[Turned(1, 2)]", "pd.DataFrame({'y': [1], 'x': [2]}).to_records(index=False)"],
    ),
    "close_to(sparse.eye(2000))": (
        ["sparse.identity(2000, format='csc')", "sparse.diags_array(np.ones(2000))"],
        ["sparse.eye(2000, k=1)", "2 * sparse.eye(2000)", "sparse.eye(2001)", "1"],
    ),
    "close_to(1234.5678, abs=0.01)": (["1234.56"], ["1230", "1234.6", "1234.556"]),
    "close_to(1234.5678, rel=1e-5, abs=0.01)": (["1230"], ["1234.7"]),
    "close_to(23023)": (["23023.0", "23022.9999"], ["23000", "23000.0", "23020"]),
    "close_to([1000001, 1 / 3])": (["[1000001.0, 0.333]"], ["[1000000, 0.333]", "[1e6, 1 / 3]"]),
    "close_to(1 + 0j)": (["1"], ["complex(1, np.nan)"]),
    "behaves_like(lambda t: t * t, on=[1.0, 2.0], up_to_constant_in='t', abs=0.01)": (
        ["lambda t: 1.001 * t * t + 5"],
        ["lambda t: 1.01 * t * t"],
    ),
}
NAMES = {}
exec(DATA, NAMES)


def verdict_on(answer, method):
    return judge(f"expect(answer).{method}", DATA, answer=eval(answer, NAMES))


@pytest.mark.parametrize("method", WAYS)
def test_any_spelling_passes_and_other_data_do_not(method):
    right, wrong = WAYS[method]
    outcomes = {answer: verdict_on(answer, method).outcome for answer in right + wrong}
    assert outcomes == dict.fromkeys(right, "passed") | dict.fromkeys(wrong, "wrong")


def test_a_librarys_own_methods_work_on_both_sides():
    check = "expect(f).called_with(P).equals(t.filter(pl.col('a') > 1).height)"
    assert judge(check, DATA, t=NAMES["P"], f=lambda t: t.height - 1).outcome == "passed"


@pytest.mark.parametrize("method", ["close_to([[1, 2]])", "array()", "table()"])
def test_labelled_data_that_no_kind_knows_is_refused_by_name(method):
    class Ledger:
        columns = ("b", "a")

        def __array__(self, *_, **__):
            return NAMES["np"].array([[1, 2]])

    verdict = judge(f"expect(x).{method}", x=Ledger())
    assert verdict.outcome == "wrong"
    assert "Ledger. Convert it to pandas" in verdict.message


def test_a_rehearsal_points_out_an_expected_value_that_may_be_round_off():
    means = "expect(x).close_to([3e-17, -1e-17]{})"
    details = [
        judge(means.format(more), "", True, x=[3e-17, -1e-17]).detail for more in ("", ", abs=0")
    ]
    assert "add abs=1e-9" in details[0] and not details[1]
    assert judge(means.format(", abs=1e-9"), x=[0, 0]).outcome == "passed"


@pytest.mark.parametrize(
    ("solution", "answer", "condition"),
    [
        ("np.array([1, 2, 3])", "[1, 2, 3]", "v.sum() == 6"),
        ("np.array([1, 2, 3])", "(1, 2, 3)", "(2 * v)[0] == 2"),
        ("[1, 2, 3]", "np.array([1, 2, 3])", "v + [4] == [1, 2, 3, 4]"),
        ("T", "P", "v.groupby('k').a.sum().max() == 5"),
        ("2.0", "np.array([2.0])", "v.is_integer()"),
    ],
)
def test_the_authors_code_gets_a_value_in_the_solutions_form(solution, answer, condition):
    check = f"expect(x).satisfies(lambda v: {condition}, 'No.')"
    verdict = judge_after({"x": eval(solution, NAMES)}, check, x=eval(answer, NAMES))
    assert verdict.outcome == "passed", verdict


def test_a_check_that_asks_for_a_type_sees_the_students_own():
    check = "expect(x).satisfies(lambda v: isinstance(v, list), 'Give a list.')"
    assert judge_after({"x": [1]}, check, x=(1,)).outcome == "wrong"


def test_an_error_in_the_reference_is_a_fault_unless_the_value_has_another_form():
    def outcome(n):
        return judge_after({"x": 5, "n": 2}, "expect(x).equals([3, 4, 5][n])", x=5, n=n).outcome

    assert [outcome(n) for n in (7, "7", None, ...)] == ["fault", "wrong", "wrong", "blank"]
