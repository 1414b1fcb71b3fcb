import datetime
import json
import re
from collections import deque, namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import sparse

from judging import IMPORTS, ferry, judge
from ottermark.checks import limits
from ottermark.checks.kinds import KINDS
from ottermark.checks.running.compiled import CompiledCheck
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.wire.answering import Answerer
from ottermark.checks.wire.link import Link


def sent(value):
    return Link(ferry({"x": value})).names(["x"])[0]


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 3, -(10**500), 0.1, float("-inf"), 1 + 2j, "θ\n", ...],
        {(1, 2): {3, frozenset({4})}, "a": ()},
        list(range(100)),
        [0.5] * 100 + [2**60 + 1],
        [2**63, 1] * 50,
    ],
)
def test_plain_values_arrive_as_they_are(value):
    assert sent(value) == value


def test_arrays_and_tables_arrive_as_they_are():
    for array in (np.eye(2, dtype=bool), np.arange(6).reshape(2, 3).T, np.array(["a", "b"])):
        assert sent(array).tolist() == array.tolist()
    table = pd.DataFrame({"a": [1, 2], "b": [0.5, np.nan], "c": ["x", "y"]}, index=["p", "q"])
    assert sent(table).equals(table)
    assert sent(pd.Series(pd.to_datetime(["2027-01-02"]))).tolist() == [
        datetime.datetime(2027, 1, 2)
    ]


def endless():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "make",
    [
        endless,
        lambda: np.broadcast_to(0.0, (10**6, 10**6)),
        lambda: "x" * 20_000_000,
        lambda: range(10**15),
        lambda: 1 << 10**6,
    ],
)
def test_too_large_a_value_gets_a_clear_message(make):
    verdict = judge("expect(x).number()", x=make())
    assert verdict.outcome == "error"
    assert verdict.message.startswith("`x` is too large to check: it has ")


def test_the_largest_reply_stays_under_32_megabytes():
    namespace = {"a": np.zeros(limits.NUMBERS), "b": "\U0001f600" * 10**6}
    reply = Answerer(namespace).answer({"ask": "names", "names": ["a", "b", "a"]})
    assert [entry[0] for entry in reply["values"]] == ["array", "absent", "absent"]
    assert len(json.dumps(reply)) < 32_000_000


def test_running_out_of_memory_is_left_to_the_worker():
    def greedy():
        raise MemoryError

    with pytest.raises(MemoryError):
        judge("expect(f()).number()", f=greedy)


def honest_replies():
    figure = Figure()
    figure.subplots().errorbar([1, 2, 3], [2, 4, 5], 1, fmt="o-")
    figure.axes[0].hist([1, 2, 3])
    figure.axes[0].imshow(np.eye(4))
    table = pd.DataFrame({"a": [1.0, 2.0]}, index=["p", "q"])
    values = [figure, table, table["a"], np.eye(2), {"a": [1, 2]}, {1, "b"}, abs, 10**30, 1j, ...]
    values += [re.compile("a+"), pd.Period("2026-01"), pd.Interval(1, 2), deque([1]), int]
    values += [pl.DataFrame({"a": [1.0, None]}), xr.DataArray(table), sparse.eye(1500)]
    values += [namedtuple("Pair", "a b")(1, 2)]
    request = {"ask": "names", "names": ["x"]}
    return [Answerer({"x": value}).answer(request)["values"][0] for value in values]


HONEST = honest_replies()
WORDS = [*(tag for kind in KINDS for tag in kind.tags), "absent"]
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from([*WORDS, "fault", "<f8", "AAAAAAAAAAA=", 10**9, *HONEST]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=6,
)
NAMES = JudgeNames(IMPORTS)
CHECKS = [
    CompiledCheck(f"expect(x).{method}", NAMES, hidden=True)
    for method in [
        "probability()",
        "array(2)",
        "avoids({'m': 3})",
        "close_to([1.5, 2.5], follows_from=[x], by=lambda x: np.sqrt(x))",
        "close_to(pd.DataFrame({'a': [1.0, 3.0]}, index=['p', 'q']))",
        "close_to(pd.Series({'p': 1, 'q': 5}))",
        "equals({'a': {1, 2}})",
        "equals({1, 'c'})",
        "chooses({'a', 'b'})",
        "behaves_like(lambda t: t * t, on=[1.0, 2.0], up_to_constant_in='t')",
        "minimises(lambda t: t @ t, best=[0, 0])",
        "shows_points([1, 2, 3], [2, 4, 5], 2)",
        "shows_curve(np.exp, over=(1, 3))",
        "shows_histogram([1, 2, 2])",
        "shows_surface(np.add)",
    ]
]


def spliced(entry, path, part):
    if not path or not isinstance(entry, list) or not entry:
        return part
    place = path[0] % len(entry)
    return [*entry[:place], spliced(entry[place], path[1:], part), *entry[place + 1 :]]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(HONEST), st.lists(st.integers(0, 6), max_size=8), JSON, st.booleans())
def test_any_reply_is_the_students_own_affair(entry, path, part, wrapped):
    entry = spliced(entry, path, part)
    reply = {"values": [entry] * 4} if wrapped else entry
    for check in CHECKS:
        verdict = check.run(lambda _: reply)
        assert verdict.outcome != "fault", verdict.detail
        assert len(verdict.message.encode()) < 5000


@pytest.mark.parametrize(
    "entry",
    [
        ["array", "<f8", [10**9, 0], ""],
        ["array", "O", [1], "AAAAAAAAAAA="],
        ["set", [["int", hex(n * (2**61 - 1))] for n in range(1000)]],
        ["list", [["series", [["array", "<f8", [0], ""], None], ["array", "<f8", [0], ""]]] * 9999],
        ["absent", "passed", "Well done."],
    ],
    ids=lambda entry: entry[0],
)
def test_a_reply_that_would_be_costly_or_is_forged_is_refused(entry):
    assert CHECKS[0].run(lambda _: {"values": [entry]}).outcome == "error"
