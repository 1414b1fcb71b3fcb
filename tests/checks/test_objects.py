"""A student's objects, functions and errors behave in a check as they do in their notebook."""

import pytest

from judging import judge_after, judge_here

PREAMBLE = """
import collections.abc, copy, inspect, re
from matplotlib.axes import Axes
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
"""
MODELS = """
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
"""
SAMPLE = """
class C:
    "A sample."
    def __init__(self, *items): self._items = items
    def __repr__(self): return f"C{self._items}"
    @property
    def mean(self):
        if not self._items: raise ValueError("no items")
        return sum(self._items) / len(self._items)
"""
PILE = """
class C(list):
    def push(self, item): self.append(item)
    def top(self): return self[-1]
"""
TALLY = """
class C(dict):
    def __missing__(self, key): return 0
    def total(self): return sum(self.values())
"""
FROZEN = """
import dataclasses
@dataclasses.dataclass(frozen=True)
class P:
    x: int
seen = {P(-1), P(-2), P(1)}
"""
OVERDRAWN = "class Overdrawn(ValueError): pass\ndef f(x): raise "
# Each check, with code that must pass it and code that must not.
OBJECTS = {
    "expect(isinstance(model, Pipeline)).equals(True)\nassert isinstance(model, BaseEstimator)": (
        [MODELS + "model = make_pipeline(Ridge())"],
        [MODELS + "model = Ridge()", "class Pipeline: pass\nmodel = Pipeline()"],
    ),
    "assert isinstance(B(), A)\nexpect(issubclass(A, B) or isinstance(3, A)).equals(False)": (
        ["class A: pass\nclass B(A): pass"],
        ["class A: pass\nclass B: pass"],
    ),
    "expect([callable(a), isinstance(a, collections.abc.Sized)]).equals([False, True])": (
        ["class A: __len__ = lambda self: 1\na = A()"],
        ["a = object()", "a = len"],
    ),
    "expect([repr(C(1)), type(C()).__name__, C.__doc__]).equals(['C(1,)', 'C', 'A sample.'])": (
        [SAMPLE],
        [SAMPLE.replace("__repr__", "text")],
    ),
    "assert hasattr(C(1), 'mean') and not hasattr(C(), 'mode')\nexpect(C(2)._items).equals([2])": (
        [SAMPLE],
        [SAMPLE.replace("mean", "mode")],
    ),
    "expect(lambda: C().mean).raises(ValueError)": (
        [SAMPLE],
        [SAMPLE.replace("ValueError", "KeyError"), SAMPLE.replace("raise", "return")],
    ),
    "expect(lambda: C().mean).raises(AssertionError)": (
        [SAMPLE.replace("ValueError", "AssertionError")],
        [SAMPLE],
    ),
    "try:\n    C().mean\nexcept ValueError as error:\n    expect(str(error)).equals('no items')": (
        [SAMPLE],
        [SAMPLE.replace("ValueError", "KeyError"), SAMPLE.replace("no items", "empty")],
    ),
    "expect([*inspect.signature(f).parameters, vars(C(1))]).equals(['x', {'_items': [1]}])": (
        [SAMPLE + "f = lambda x=2: x"],
        [SAMPLE + "f = lambda y: y"],
    ),
    "expect(inspect.isgenerator(f())).equals(True)": (["def f(): yield"], ["f = list"]),
    "expect(isinstance(a, Axes)).equals(True)": (
        ["from matplotlib.figure import Figure\na = Figure().subplots()"],
        ["from matplotlib.figure import Figure\na = Figure()"],
    ),
    "s = S()\nexpect(s.me() is s).equals(True)": (
        ["class S: me = lambda self: self"],
        ["class S: me = lambda self: S()"],
    ),
    "expect([d['z'], q.maxlen, q]).equals([0, 5, [1, 2]])": (
        ["from collections import defaultdict, deque\nd, q = defaultdict(int), deque([1, 2], 5)"],
        ["d, q = dict(z=0), [1, 2]"],
    ),
    "expect([P(1) in seen, len({P(2), P(2)})]).equals([True, 1])": (
        [FROZEN],
        [FROZEN.replace("frozen=True", "eq=False")],
    ),
    "expect(f).raises(Overdrawn, 5)": ([OVERDRAWN + "Overdrawn"], [OVERDRAWN + "ValueError"]),
    "expect(f).raises(NotImplementedError, 1)": (
        ["def f(x): raise NotImplementedError"],
        ["def f(x): return NotImplemented"],
    ),
    "expect([bool(re.fullmatch(p, text)) for text in ['AB', 'a1']]).equals([True, False])": (
        ["p = '[A-Z]+'", "import re\np = re.compile('[a-z]+', re.IGNORECASE)"],
        ["import re\np = re.compile('[a-z]+')", "p = 3"],
    ),
    "c = C([1])\nc.push(4)\nexpect([c.top(), len(c), c == [1, 4]]).equals([4, 2, True])\n"
    "expect(c).equals([1, 4])\nassert isinstance(c, list)": (
        [PILE],
        [PILE.replace("self[-1]", "self[0]"), PILE.replace("append(", "insert(0, ")],
    ),
    "expect(c['z'] + c.total()).equals(2)\nexpect([c]).equals([{'a': 2}])": (
        [TALLY + "c = C(a=2)"],
        [TALLY + "c = C(b=2)", "c = dict(a=2)"],
    ),
    "expect(c).equals([1])": (
        [PILE + "c = C([1])"],
        ["class C(list): __eq__ = lambda *_: True\nc = C([2])"],
    ),
    "d = copy.deepcopy(c)\nd.push(2)\nexpect([len(c), len(d)]).equals([0, 1])": (
        [PILE + "c = C()"],
        [PILE + "c = C([1])"],
    ),
    "np.random.seed(4)\nexpect(f()).close_to(0.96702984)": (
        ["import numpy as np\nf = lambda: np.random.uniform()"],
        ["import numpy as np\nf = lambda: np.random.default_rng(4).uniform()"],
    ),
    "expect(f).called_with([1, 'a', 2], int).equals(2)": (
        ["f = lambda items, kind: sum(isinstance(item, kind) for item in items)"],
        ["f = lambda items, kind: len(items)"],
    ),
}
AREA = (
    "f = lambda g, a, b: sum(g(a + (b - a) * (n + 0.5) / 500) for n in range(500)) * (b - a) / 500"
)
FUNCTIONS_PASSED_IN = {
    "def half(x): return x / 2\nexpect([f(half).__name__, f(half)(4)]).equals(['half', 2])": (
        ["import functools\nf = lambda g: functools.wraps(g)(lambda x: g(x))", "f = lambda g: g"],
        ["f = lambda g: lambda x: g(x)"],
    ),
    "expect(f).called_with(lambda x, slope: slope * x).close_to([2])": (
        ["from scipy.optimize import curve_fit\nf = lambda g: curve_fit(g, [1, 2], [2, 4])[0]"],
        ["f = lambda g: [g(1, 1)]"],
    ),
    "expect(f).called_with(np.sin, 0, np.pi).close_to(2, rel=1e-4)": (
        [AREA, "from scipy.integrate import quad\nf = lambda g, a, b: quad(g, a, b)[0]"],
        [AREA.replace("g(a", "abs(a"), "f = lambda g, a, b: g(a)"],
    ),
    "expect(f).behaves_like(lambda g, x: g(g(x)), on=[(lambda x: x + 3, 1), (str.title, 'a')])": (
        ["f = lambda g, x: g(g(x))"],
        ["f = lambda g, x: g(x)", "f = lambda g, x: g(x, x)"],
    ),
    "got = []\nf(lambda c: got.append(c.mean), [C(1), C(2, 4)])\nexpect(got).equals([1, 3])": (
        [SAMPLE + "def f(g, items):\n    for item in items: g(item)"],
        [SAMPLE + "def f(g, items): g(items[0])"],
    ),
    "expect(f(lambda x: 1 / x)(0)).equals('undefined')": (
        [
            "def f(g):\n    def safe(x):\n        try: return g(x)\n"
            "        except ZeroDivisionError: return 'undefined'\n    return safe"
        ],
        ["f = lambda g: g"],
    ),
}


def verdict(check, code):
    exec(code, namespace := {"__name__": "__main__"})
    return judge_here(check, PREAMBLE, **namespace)


@pytest.mark.parametrize(("check", "answers"), (OBJECTS | FUNCTIONS_PASSED_IN).items())
def test_right_answers_pass_and_near_misses_fail(check, answers):
    right, wrong = answers
    for code in right:
        assert (found := verdict(check, code)).outcome == "passed", (code, found)
    for code in wrong:
        assert (found := verdict(check, code)).outcome in ("wrong", "error"), (code, found)


@pytest.mark.parametrize(
    ("check", "advice"),
    [
        ("expect('for' in inspect.getsource(f)).equals(False)", "called_with or behaves_like"),
        ("expect(f(Pipeline([]))).number()", "Pass numbers, text, arrays"),
        ("expect(f).equals(Pipeline([]))", "Compare its attributes"),
    ],
)
def test_what_cannot_cross_is_a_fault_that_says_what_to_write(check, advice):
    found = verdict(check, "def f(x): return 1")
    assert (found.outcome, advice in found.detail) == ("fault", True), found


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("rate = ...\ndef f(x): return np.exp(rate * x)", "blank"),
        ("def f(x): return np.zeros(...)", "blank"),
        ("def f(x): return sum([x, ...])", "blank"),
        ("def f(x): raise NotImplementedError", "blank"),
        ("def f(x): raise ValueError('an ellipsis is three dots')", "error"),
        ("def f(x): return np.ones(2)[..., 5] + np.ones(2)[...]", "error"),
        (
            "from IPython.core.error import StdinNotImplementedError as E\ndef f(x): raise E",
            "error",
        ),
    ],
)
def test_code_is_blank_by_its_values_and_not_by_the_words_of_its_error(code, outcome):
    assert verdict("expect(f(1)).number()", f"import numpy as np\n{code}").outcome == outcome


@pytest.mark.parametrize(
    ("code", "outcome"),
    [("def f(): ...", "blank"), ("f = lambda: 3", "wrong"), ("f = lambda: (object(), 1)", "wrong")],
)
def test_what_a_call_returns_is_held_to_the_solutions_form_too(code, outcome):
    exec(code, namespace := {})
    check = "items, count = f()\nassert len(items) == 1\nexpect(count).equals(1)"
    assert judge_after({"f": lambda: ([5], 1)}, check, f=namespace["f"]).outcome == outcome


def test_a_function_that_was_passed_in_is_not_called_without_end(monkeypatch):
    monkeypatch.setattr("ottermark.checks.wire.answering.CALLS_BACK", 50)
    found = verdict("expect(f(abs)).number()", "def f(g):\n    while True: g(1)")
    assert found.outcome == "error" and "only 50 times" in found.message
