"""Answers from data cleaning: dates, missing values, groups and rows in another order."""

import pandas as pd
import pytest

from judging import judge

DATA = """
import datetime
T = pd.DataFrame({
    "id": [100001, 100002, 100003, 100004],
    "day": pd.to_datetime(["2026-01-05", None, "2025-03-01", "2026-01-06"]),
    "kind": ["b", "a", "b", "c"],
    "who": ["x", None, "y", "x"],
    "year": [2026, 2026, 2025, 2024],
    "paid": [1 / 3, 2.5, np.nan, 7.0],
})
S = T.groupby("kind").paid.sum()
G = T.groupby("kind").agg(n=("id", "count"), paid=("paid", "sum"))
Y = T.groupby("year").paid.sum()
M = T.groupby(["kind", "year"]).paid.sum()
D = T.groupby("day").id.count()
ROLLS = pd.Series([2, 0, 2, 1, 2, 0])
RAIN = pd.Series({2019: 5.0, 2020: 9.0, 2021: 7.0})
STAMPS = pd.Series(pd.to_datetime(["2026-01-05 10:30:00", "2026-01-06 11:00:00"]))
"""
NAMES = {"pd": pd}
exec("import numpy as np\n" + DATA, NAMES)

# Each check, with answers that must pass and answers that must not.
WAYS = {
    "close_to(T)": (
        [
            "T.convert_dtypes()",
            "T.astype({'kind': 'category', 'who': 'string', 'day': 'datetime64[s]'})",
            "T.astype(object).where(T.notna(), None)",
            "T.assign(day=T.day.dt.date)",
            "T.set_index('id')",
            "T.set_index(['kind', 'id'])",
            "T.round({'paid': 3}).astype({'id': float})",
        ],
        [
            "T.assign(day=T.day.astype(str))",
            "T.assign(id=T.id + 1)",
            "T.replace({'year': {2026: 2030}})",
            "T.fillna({'paid': 0})",
            "T.fillna({'who': 'nan'})",
            "T.assign(paid=None)",
            "T.sort_values('kind')",
            "T.reset_index()",
        ],
    ),
    "equals(ROLLS.value_counts())": (
        ["ROLLS.value_counts().sort_index()", "ROLLS.groupby(ROLLS).size()", "[3, 2, 1]"],
        [
            "(ROLLS // 2).value_counts()",
            "ROLLS.value_counts().sort_index()[::-1].set_axis([0, 1, 2])",
        ],
    ),
    "close_to(RAIN)": (
        ["RAIN[::-1]", "RAIN.sort_values().rename_axis('year')", "RAIN.reset_index(drop=True)"],
        ["RAIN.set_axis([2021, 2019, 2020])"],
    ),
    "close_to(T.sort_values('kind').id)": (["T.id[[1, 0, 2, 3]].reset_index(drop=True)"], ["T.id"]),
    "close_to(T, any_order=True)": (
        ["T.sort_values('kind').round({'paid': 3})", "T[::-1].set_index('id')"],
        ["T.assign(paid=T.paid.values[::-1])", "T.iloc[[0, 0, 2, 3]]", "T[1:]", "3"],
    ),
    "equals(['a', 'b', 'b', None], any_order=True)": (
        ["[np.nan, 'b', 'a', 'b']"],
        ["['a', 'a', 'b', None]"],
    ),
    "close_to(S)": (
        ["S.reset_index()", "S.to_frame()", "S[::-1].reset_index(name='sum')", "S.to_dict()"],
        ["S.reset_index().assign(kind=['c', 'b', 'a'])", "S.rename(str.upper)", "G"],
    ),
    "close_to(S.reset_index())": (["S", "S.to_frame()"], ["S * 2"]),
    "close_to(G)": (["G[::-1].reset_index()"], ["G.reset_index(drop=True)"]),
    "table(['kind', 'n', 'paid']).close_to(G.reset_index())": (["G"], ["G.rename(str.upper)"]),
    "close_to(Y)": (
        ["Y[::-1]", "Y.to_dict()", "Y[::-1].reset_index()", "list(Y)"],
        ["Y.rename(lambda year: year + 1)"],
    ),
    "close_to(M)": (["M[::-1]", "M.reset_index()", "M.to_dict()"], ["M.rename({'a': 'z'})"]),
    "equals(D)": (["T.groupby(T.day.dt.date).id.count()[::-1]"], ["D.shift(1, freq='D')"]),
    "equals(STAMPS)": (["list(STAMPS)", "STAMPS.to_numpy()"], ["STAMPS.astype(str)"]),
    "equals(STAMPS.dt.tz_localize('UTC'))": (
        ["STAMPS.dt.tz_localize('UTC').dt.tz_convert('Asia/Tokyo')"],
        ["STAMPS", "STAMPS.dt.tz_localize('Asia/Tokyo')"],
    ),
    "equals(T.day.min())": (
        ["datetime.date(2025, 3, 1)", "np.datetime64('2025-03-01')"],
        ["'2025-03-01 00:00:00'", "datetime.datetime(2025, 3, 1, 1)", "pd.NaT"],
    ),
    "equals(STAMPS.diff())": (["[None, pd.Timedelta('24.5h')]"], ["[None, pd.Timedelta('1D')]"]),
    "equals(T.who)": (["['x', None, 'y', 'x']", "T[['who']]"], ["T.who.fillna('')"]),
    "behaves_like(lambda t: t.day.dt.month, on=[(T,)])": (
        ["lambda t: t['day'].dt.month.astype('Int64')"],
        ["lambda t: t['day'].dt.day"],
    ),
    "behaves_like(float, on=['1.5', 'nan'])": (
        ["lambda text: None if text == 'nan' else float(text)"],
        ["lambda text: 0 if text == 'nan' else float(text)", "lambda text: text"],
    ),
}


def verdict_on(answer, method):
    return judge(f"expect(answer).{method}", DATA, answer=eval(answer, NAMES))


@pytest.mark.parametrize("method", WAYS)
def test_any_style_passes_and_other_data_do_not(method):
    right, wrong = WAYS[method]
    outcomes = {answer: verdict_on(answer, method).outcome for answer in right + wrong}
    assert outcomes == dict.fromkeys(right, "passed") | dict.fromkeys(wrong, "wrong")


@pytest.mark.parametrize(
    ("answer", "method", "said"),
    [
        ("T[::-1]", "close_to(T)", "the right rows, in another order"),
        ("STAMPS.astype(str)", "equals(STAMPS)", "A date is wanted, not text"),
        ("[None, None]", "equals(T.day[:2])", "A date is wanted"),
        ("T.day.fillna(T.day.min())", "equals(T.day)", "has 2025-03-01. That is not the expected"),
        ("S * 3", "close_to(S)", "is {'a': 7.5, 'b': 1, 'c': 21}"),
        ("G", "close_to(S)", "Give a Series"),
    ],
)
def test_the_message_speaks_of_the_data(answer, method, said):
    assert said in verdict_on(answer, method).message


def test_a_slip_in_cleaning_is_charged_once():
    check = "expect(sums).close_to(S, follows_from=[t], by=lambda t: t.groupby('kind').paid.sum())"
    theirs = NAMES["T"].fillna({"paid": 1})
    verdict = judge(check, DATA, t=theirs, sums=theirs.groupby("kind").paid.sum().reset_index())
    assert (verdict.outcome, "follows rightly" in verdict.message) == ("passed", True)


@pytest.mark.parametrize(
    ("method", "is_told"),
    [
        ("close_to(S.sort_values())", True),
        ("close_to(S.sort_values(), any_order=True)", False),
        ("close_to(S.sort_values()).is_sorted()", False),
        ("close_to(S)", False),
    ],
)
def test_the_author_is_told_when_a_sorted_answer_would_pass_unsorted(method, is_told):
    verdict = judge(f"expect(s).{method}", DATA, True, s=NAMES["S"].sort_values())
    assert (verdict.outcome, "unsorted answer passes" in verdict.detail) == ("passed", is_told)
