"""Right answers in several styles, and wrong ones that are close, beyond statistics."""

import matplotlib.pyplot as plt
import pytest

from judging import judge

SHARED = """
import itertools, math
import matplotlib.pyplot as plt
import numpy as np
from collections import Counter
from dataclasses import dataclass
from scipy import linalg, sparse
A = np.array([[4.0, 1, 2], [1, 3, 0], [2, 0, 5]])
X = np.linspace(0, 6, 60)
def gap(a, b, score=lambda x: 2 * x): return score(a) - score(b)
"""
STACK = """
class S:
    def __init__(self): self.items = []
    def push(self, item): self.items.append(item)
    def __len__(self): return len(self.items)
    def __iter__(self): return iter(self.items)
"""
POINT = """
@dataclass(order=True)
class P:
    x: int
    def __add__(self, other): return P(self.x + other.x)
    def __rmul__(self, factor): return P(factor * self.x)
    def __str__(self): return f"<{self.x}>"
"""
PROGRAMS = {
    "expect(a).equals([0, 1, 4])": (
        ["a = (0, 1.0, 4)", "a = np.arange(3) ** 2"],
        ["a = [[0], [1], [4]]", "a = [0, [1], 4]", "a = [[0, 1, 4]]"],
    ),
    "expect(a).equals({'k': [2], 'e': []})": (
        ["a = dict(e=[], k=[2])"],
        ["a = dict(e=[], k=2)", "a = dict(e=[[]], k=[2])"],
    ),
    "expect(a).equals('York')": (["a = np.array(['York'])"], ["a = ['York']"]),
    "expect(a).equals(None)": (["a = None"], ["a = 0", "a = [None]", "a = 'None'"]),
    "expect(a).equals(b'abc')": (["a = bytearray(b'abc')"], ["a = 'abc'", "a = b'abd'"]),
    "expect(a).equals([('k', 1)])": (["a = {'k': 1}.items()"], ["a = {'k': 2}.items()"]),
    "expect(a).equals({(frozenset('k'), 1)})": (["a = {(frozenset('k'), 1)}"], ["a = {('k', 1)}"]),
    "expect(a).equals(['j', 'k'], any_order=True)": (["a = {'k', 'j'}"], ["a = {'k'}"]),
    "expect(a).equals(3**50)": (["a = 3**50"], ["a = 3.0**50", "a = 3**50 + 1"]),
    "expect(a).equals([[2**70, 1]])": (["a = [[2**70, 1]]"], ["a = [[2**70 + 1, 1]]"]),
    "expect(a).equals(6, follows_from=[b], by=lambda b: 2 * b)": (
        ["a, b = 6, ...", "a, b = 8, 4"],
        ["a, b = 4002, 2000.0", "a, b = 0, 0", "a, b = 'xx', 'x'"],
    ),
    "expect(f).behaves_like(lambda n: n * (n + 1) // 2, on=[10**7])": (
        ["f = lambda n: n * (n + 1) / 2"],
        ["f = lambda n: n * (n - 1) // 2"],
    ),
    "expect(f).behaves_like(lambda n: 2**n, on=[2000])": (
        ["f = lambda n: 1 << n"],
        ["f = lambda n: 3**n"],
    ),
    "expect(f).behaves_like(np.mean, on=[[100, 200, 301], [1000, 2000]])": (
        ["f = lambda x: round(sum(x) / len(x), 2)"],
        ["f = lambda x: sum(x) // len(x)"],
    ),
    "expect(f).behaves_like(lambda x: sum(x, []), on=[[[1], [2]]])": (
        ["f = lambda x: itertools.chain(*x)"],
        ["f = lambda x: x"],
    ),
    "expect(f).behaves_like(lambda n: (i for i in range(n)), on=[0, 3])": (
        ["def f(n): yield from range(n)", "f = range"],
        ["def f(n): yield from range(n + 1)", "f = itertools.count", "def f(n): yield 1 / 0"],
    ),
    "expect(f).behaves_like(lambda s: list(set(s)), on=['banana'], any_order=True)": (
        ["f = lambda s: sorted(set(s))", "f = lambda s: sorted(set(s))[::-1]", "f = set"],
        ["f = list"],
    ),
    "expect(f).behaves_like(lambda c: c['z'], on=[Counter('ab'), Counter('z')])": (
        ["f = lambda c: c['z']"],
        ["f = len"],
    ),
    "expect(f).printing('you').equals('Hi you')": (
        ["def f(x): print('Hi', x, '')"],
        ["def f(x): print('Hi' + x)", "def f(x): return 'Hi ' + x"],
    ),
    "expect(f).changing([3, 1, 2]).equals([1, 2, 3])": (["def f(x): x.sort()"], ["f = sorted"]),
    "expect(f).raises(ValueError, -1)": (
        ["f = math.sqrt", "def f(x): raise UnicodeError", "def f(x): yield int('k')"],
        ["f = abs", "f = len", "def f(x): return ValueError()"],
    ),
    "expect(list(itertools.islice(f(), 2)) + [next(f())]).equals([0, 1, 0])": (
        ["f = itertools.count"],
        ["f = lambda: itertools.count(1)", "f = object"],
    ),
    "s = S(); s.push(4); expect([len(s), *s, 4 in s, bool(S())]).equals([1, 4, True, False])": (
        [STACK],
        [STACK.replace("len(self.items)", "1"), STACK.replace("__len__", "size")],
    ),
    "p = P(1); p.x = 2; expect([str(3 * p + p), p == P(2) > P(1)]).equals(['<8>', True])": (
        [POINT],
        [POINT.replace("order=True", "eq=False"), POINT.replace("__str__", "text")],
    ),
    "expect(a == 3).equals(True)": (
        ["a = 3"],
        ["class Same: __eq__ = lambda *_: True\na = Same()"],
    ),
}
ALGEBRA = {
    "expect(a).close_to(A @ np.linalg.inv(A))": (
        ["a = np.eye(3)", "a = np.linalg.inv(A) @ A", "a = sparse.eye(3)"],
        ["a = np.eye(3) + 1e-9", "a = sparse.eye(10**5)"],
    ),
    "expect(a).close_to(np.diag(np.linalg.eigvalsh(1e6 * A)))": (
        ["v = np.linalg.eigh(A)[1]; a = v.T @ (1e6 * A) @ v"],
        ["a = 1e6 * A"],
    ),
    "expect(a).close_to(np.diag([-9e16, 1]))": (
        ["a = [[-9e16, 0], [0, 1]]"],
        ["a = np.diag([-9e16, 0])"],
    ),
    "expect(a).close_to([1, 1e-18])": (["a = [1, 1e-18]"], ["a = [1, 0]"]),
    "expect(a).close_to(1 / (3 + 7j))": (["a = 0.0517 - 0.121j"], ["a = 0.0517 + 0.121j"]),
    "expect(a).close_to([2e-200, np.nan, -1e-200], up_to_sign=True)": (
        ["a = [-2e-200, np.nan, 1e-200]"],
        ["a = [2e-200, np.nan, 1e-200]"],
    ),
    "expect(a).number()": (["a = 2 + 1e-17j"], ["a = 2 + 1e-3j"]),
    "expect(a).array(3).close_to([1 + 2j, 1 - 2j, 3], any_order=True)": (
        ["a = np.roots([1, -5, 11, -15])", "a = [3, 1 + 1e-12 - 2j, 1 + 2j]"],
        ["a = [3, 1 + 2j, 1 + 2j]"],
    ),
    "expect(a).close_to(np.linalg.eigh(A)[1], up_to_sign=True)": (
        ["a = np.linalg.eigh(A)[1] * [1, -1, 1]"],
        ["a = abs(np.linalg.eigh(A)[1])", "a = np.linalg.eigh(A)[1].T"],
    ),
    "expect(a).minimises(lambda r: (r - 4e-10) ** 2, 4e-10, follows_from=[b], by=lambda b: b)": (
        ["a = b = 5e-10"],
        ["a, b = 9e-10, 5e-10"],
    ),
    "expect(g).close_to(4, follows_from=[a, b, score], by=gap)": (
        ["a, b, g = 7, 2, 10", "a, b, g, score = 7, 2, 10, abs", "a, b, g, score = 7, 2, 5, abs"],
        ["a, b, g = 7, 2, 5", "a, b, g = 7, ..., 10"],
    ),
}
PLOTS = {
    "expect(ax).shows_curve(np.sin, over=(0, 6))": (
        [
            "ax.plot(X[:30], np.sin(X[:30])); ax.plot(X[29:], np.sin(X[29:]))",
            "for x in X: ax.plot(x, np.sin(x), 'k.')",
            "ax.plot(X, X); ax.twinx().plot(X, np.sin(X))",
        ],
        [
            "ax.plot(X[:30], np.sin(X[:30])); ax.plot(X[29:], np.cos(X[29:]))",
            "ax.plot(X[:9], np.sin(X[:9])); ax.plot(X[50:], np.sin(X[50:]))",
        ],
    ),
    "expect(ax).shows_points([1, 2, 3], [1, 1e-4, 1e-6])": (
        ["ax.loglog([1, 2, 3], [1, 1e-4, 1e-6], 'o')"],
        ["ax.loglog([1, 2, 3], [1, 1e-3, 1e-3], 'o')"],
    ),
    "expect(ax).shows_values([1, 2, 5], axes='x')": (
        ["ax.eventplot([1, 2, 5])"],
        ["ax.plot([0, 0, 0], [1, 2, 5], 'o')"],
    ),
}


def verdict(check, code):
    namespace = {}
    exec(SHARED + ("ax = plt.figure().gca()\n" if check in PLOTS else "") + code, namespace)
    plt.close("all")
    return judge(check, SHARED, **namespace)


@pytest.mark.parametrize(("check", "answers"), (PROGRAMS | ALGEBRA | PLOTS).items())
def test_right_answers_pass_and_near_misses_fail(check, answers):
    right, wrong = answers
    for code in right:
        assert verdict(check, code).outcome == "passed", code
    for code in wrong:
        assert verdict(check, code).outcome in ("wrong", "error"), code


@pytest.mark.parametrize(
    "method", ["printing(1).equals('')", "changing([1]).equals([1])", "raises(Exception, 1)"]
)
@pytest.mark.parametrize("code", ["def f(x): ...", "def f(x): return x + ..."])
def test_an_unwritten_function_is_blank_whatever_is_watched(method, code):
    assert verdict(f"expect(f).{method}", code).outcome == "blank"


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("expect(a).minimises(lambda p: 1, best=[1, 2])", "flat"),
        ("expect(f).behaves_like(lambda x: x.sort(), on=[[2, 1]])", "changing"),
    ],
)
def test_a_check_that_cannot_tell_answers_apart_is_a_fault(check, cause):
    found = verdict(check, "a, f = [5, 5], sorted")
    assert found.outcome == "fault" and cause in found.detail


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("ax.pie([1, 2])", "passed"),
        ("ax.quiver([0, 1], [0, 1], [1, 1], [1, 2])", "passed"),
        ("ax = plt.figure().add_subplot(projection='3d'); ax.plot(X, X, X)", "passed"),
        ("ax.plot([], []); ax.scatter([], [])", "blank"),
    ],
)
def test_a_plot_of_any_kind_is_not_blank(code, expected):
    assert verdict("expect(ax).plot()", f"ax = plt.figure().gca(); {code}").outcome == expected


def test_a_wrong_count_is_not_called_a_variance():
    assert verdict("expect(a).equals(4)", "a = 16").message.endswith("not the expected value.")


def test_a_loop_over_an_endless_generator_ends(monkeypatch):
    monkeypatch.setattr("ottermark.checks.limits.YIELDED", 50)
    found = verdict("expect(list(f())).equals([0])", "f = itertools.count")
    assert found.outcome == "error" and "more than 50 items" in found.message


@pytest.mark.parametrize(("heights", "expected"), [("2, 0, 5", "passed"), ("2, 1, 5", "wrong")])
def test_a_bar_of_no_height_may_stand_where_there_is_no_mass(heights, expected):
    code = f"ax = plt.figure().gca(); ax.bar([1, 2, 3], [{heights}])"
    assert verdict("expect(ax).shows_masses([1, 3], [2, 5])", code).outcome == expected


def test_an_option_that_a_verb_lacks_is_named_with_those_that_it_has():
    found = verdict("expect(a).between(0, 1, strict=True)", "a = 0.5")
    assert found.outcome == "fault"
    assert found.detail.endswith("argument 'strict'. It takes low, high.")
