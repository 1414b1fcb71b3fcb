"""Any bytes give a submission or a refusal, under a cap on memory and processor time."""

import copy
import resource
import signal

import msgspec
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ottermark.errors import Unreadable
from sent_work import CELLS, MANIFEST, STOCK, as_bytes, cell, read, worked, zipped

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
NAMES = st.sampled_from(["a.ipynb", "a.py", "a.zip", "a", "a.txt"])


@pytest.fixture(autouse=True)
def capped():
    """The caps are far above honest use: they catch a bomb or a quadratic loop, not slowness."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    if psutil.LINUX:  # macOS has no limit on memory.
        cap = psutil.Process().memory_info().vms + 2**29
        resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("The time cap was reached."))
    signal.setitimer(signal.ITIMER_PROF, 30)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, handler)
    resource.setrlimit(resource.RLIMIT_AS, before)


def holds(content, name):
    for manifest in (MANIFEST, STOCK):
        try:
            submission = read(content, name, manifest)
        except Unreadable as error:
            assert str(error).encode().endswith(b".")
            continue
        msgspec.json.encode(submission)
        assert submission.places.keys() == {"q1", "q2"}
        assert all(0 <= p.after <= len(submission.cells) for p in submission.places.values())
        assert all(
            i < len(submission.cells) for cells in submission.written.values() for i in cells
        )
        for path in submission.files:
            assert {"", ".", ".."}.isdisjoint(path.split("/"))


@seeded
@given(st.binary(max_size=200), NAMES)
def test_any_bytes(data, name):
    holds(data, name)


ORIGINALS = {
    "a.ipynb": as_bytes(worked()),
    "a.zip": zipped({"hw/a.ipynb": worked(), "hw/b.csv": "1", "c.zip": zipped({"d.py": "x = 1"})}),
}


@seeded
@given(
    st.sampled_from(sorted(ORIGINALS)),
    st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 4), st.binary(max_size=4)), max_size=4),
)
def test_any_damage_to_a_good_file(name, edits):
    data = bytearray(ORIGINALS[name])
    for from_end, length, replacement in edits:
        start = -from_end % len(data)
        data[start : start + length] = replacement
    holds(bytes(data), name)


KEYS = st.sampled_from(
    [
        "cells",
        "metadata",
        "source",
        "input",
        "id",
        "cell_type",
        "outputs",
        "attachments",
        "data",
        "text",
        "image/png",
        "svg",
        "ename",
        "otter",
        "ottermark",
        "tests",
        "tags",
        "name",
        "edition",
        "worksheets",
    ]
)
JSON = st.recursive(
    st.sampled_from([None, True, 1.5, "", "code", "markdown", "\ud800", "<\udfff", "q1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(st.sampled_from([None, 4, 10]), KEYS, JSON)
def test_any_json_in_a_notebook(index, key, value):
    document = copy.deepcopy(worked())
    (document if index is None else document["cells"][index])[key] = value
    holds(document, "a.ipynb")


@seeded
@given(st.lists(st.sampled_from([*worked()["cells"], cell("period = 1"), cell("New.", "raw")])))
def test_any_order_of_cells(cells):
    holds(worked() | {"cells": cells}, "a.ipynb")


PIECES = ["\n", "\n\n", '"""', "'", "(", ")", "\\", "# %%", "# In[1]:", " [markdown]", "@", "  "]


@seeded
@given(st.lists(st.sampled_from(PIECES + [source for _, _, source, _ in CELLS])))
def test_any_script(pieces):
    holds("".join(pieces), "a.py")


@seeded
@given(st.lists(st.text("ab./\\: é", min_size=1, max_size=6), max_size=4))
def test_any_names_in_a_zip(names):
    holds(zipped({"a.ipynb": worked()} | dict.fromkeys(names, "")), "a.zip")


@pytest.mark.parametrize(
    "piece", ["(", "x = (\n", '"""', "\\", " ", "a, ", "![", "![](", "<img ", ".check(", "#\n\n"]
)
def test_long_repetitive_text_takes_no_quadratic_time(piece):
    text = "period = 1\n" + piece * 40_000
    holds(text, "a.py")
    assert read(worked(answer1=text, answer3=text)).written["q3"]


def test_the_largest_number_of_cells_takes_no_quadratic_time():
    cells = [cell("period = 1"), cell("<!-- END QUESTION -->", "markdown")] * 4900
    assert len(read(worked(ids=False, check1=[], answer3=cells)).written["q3"]) == 4900
