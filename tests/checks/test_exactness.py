"""Objects by their fields, and questions whose task is a type, a dtype, a shape or an order."""

import pytest

from checks.answers import cases, verdict
from judging import judge

DATA = """
import collections, dataclasses, enum, fractions, types
@dataclasses.dataclass(frozen=True)
class Spot:
    x: float
    y: float
Pair = collections.namedtuple("Pair", "x y")
T = pd.DataFrame({"k": list("abcd"), "n": [3, 1, 3, 2], "v": [0.5, np.nan, 1.5, 1.0]})
S = T.set_index("k").n
DAYS = pd.Series(1, pd.date_range("2027", periods=70))
"""
P = "@dataclasses.dataclass(frozen=True)\nclass P:\n    y: float\n    x: float\n"
PLAIN = "class P:\n    def __init__(self, x, y):\n        self.x, self.y = x, y\n"
SUB = "class C: pass\nclass D(C): pass\n"
SUIT = "Suit = enum.Enum('Suit', 'RED BLACK')\n"

# Each check, with answers that pass it and answers that fail it.
WAYS = {
    "expect(a).close_to(Spot(1, 2 / 3))": (
        [P + "a = P(0.667, 1)", PLAIN + "a = P(1, 2 / 3)", "a = Pair(1, 2 / 3)"],
        [P + "a = P(1, 2 / 3)", "a = (1, 2 / 3)", "a = types.SimpleNamespace(x=1)", P + "a = P"],
    ),
    "expect(a).equals([Pair(1, 2), Pair(3, 0)], any_order=True)": (
        [P + "a = [P(0, 3), P(2, 1)]", "a = [(3, 0), (1, 2)]"],
        [P + "a = [P(1, 2), P(3, 0)]", "a = [len, (1, 2)]"],
    ),
    "expect(a).equals({Spot(1, 2), Spot(3, 0)})": (
        [P + "a = {P(0, 3), P(2, 1)}"],
        [P + "a = {P(0, 3), P(2, 2)}", "a = {1, 2}"],
    ),
    "expect(f).behaves_like(lambda n: [Spot(n, -n)], on=[1, 2])": (
        [P + "f = lambda n: [P(-n, n)]", PLAIN + "f = lambda n: [P(n, -n)]"],
        [P + "f = lambda n: [P(n, -n)]"],
    ),
    "expect(a).is_a(Spot)": (
        ["class Spot: pass\na = Spot()", "class Sub(Spot): pass\na = Sub(1, 2)"],
        [P + "a = P(1, 2)", "a = Spot", "a = 1"],
    ),
    "expect(a).is_a(Pair)": (["a = Pair(1, 2)"], ["a = (1, 2)"]),
    "expect(a).is_exact().close_to(0.5)": (
        ["a = fractions.Fraction(1, 2)"],
        ["a = 0.5", "a = np.float32(0.5)", "import decimal\na = decimal.Decimal('0.5')"],
    ),
    "expect(a).equals(P(1, 2))": ([P + "a = P(1, 2)"], [P + "a = P(2, 1)", P + "a = None"]),
    "expect(a).equals(Suit.RED)": ([SUIT + "a = Suit(1)"], [SUIT + "a = Suit(2)", SUIT + "a = 1"]),
    "expect(f).called_with(2).is_a(list).equals([0, 1])": (
        ["f = lambda n: list(range(n))", "class L(list): pass\nf = lambda n: L(range(n))"],
        [
            "f = range",
            "f = np.arange",
            "f = lambda n: (0, 1)",
            "f = lambda n: dict.fromkeys(range(n)).keys()",
        ],
    ),
    "expect(a).is_a(int).equals(1)": (
        ["a = 1", "a = np.int32(1)"],
        ["a = 1.0", "a = True", "a = fractions.Fraction(1)", "a = np.array([1])"],
    ),
    "expect(a).is_a(fractions.Fraction).close_to(0.5)": (
        ["a = fractions.Fraction(1, 2)"],
        ["a = 0.5"],
    ),
    "expect(a).is_a(set)": (["a = {1}"], ["a = frozenset([1])", "a = [1]"]),
    "expect(a).is_a(np.ndarray, pd.Series)": (["a = S", "a = S.values"], ["a = S.index", "a = T"]),
    "expect(a).is_a(tuple)": (["a = Pair(1, 2)"], ["a = [1, 2]"]),
    "expect(a).is_a(C)": ([SUB + "a = D()"], [SUB + "a = 3", SUB + "a = C", "a = C = 3"]),
    "expect(type(a) is C).equals(True)": (
        [SUB + "a = C()", "C = collections.namedtuple('C', 'x'); a = C(1)"],
        [SUB + "a = D()", SUB + "a = 3"],
    ),
    "expect([a.__class__ is C, set(map(type, [a])) == {C}]).equals([True, True])": (
        [SUB + "a = C()"],
        [SUB + "a = D()"],
    ),
    "expect(type(a) is collections.deque).equals(True)": (["a = collections.deque()"], ["a = []"]),
    "expect(a).has_dtype({'k': 'category', 'n': int}).close_to(T)": (
        ["a = T.astype({'k': 'category'})", "a = T.astype({'k': 'category', 'n': 'Int8'})"],
        ["a = T", "a = T.astype({'k': 'category', 'n': float})", "a = T[['n']]", "a = S"],
    ),
    "expect(a['k']).has_dtype(str)": (
        ["a = T", "a = T.astype(object)", "a = T.astype('string')"],
        ["a = T.assign(k=1)", "a = T.astype('category')"],
    ),
    "expect(a).has_dtype('datetime')": (
        ["a = pd.date_range('2027', periods=2)", "a = pd.Series(pd.to_datetime([0], utc=True))"],
        ["a = pd.Series(['2027-01-01'])"],
    ),
    "expect(a).has_dtype(np.float32).close_to([1, 2])": (
        ["a = np.float32([1, 2])"],
        ["a = np.array([1.0, 2])", "a = [1.0, 2.0]"],
    ),
    "expect(a).has_shape(4, 1)": (
        ["a = np.ones((4, 1))", "a = [[1]] * 4", "a = T[['n']]"],
        ["a = np.ones((1, 4))", "a = np.ones(4)", "a = [[1], [1], [1], [1, 2]]", "a = len"],
    ),
    "expect(a).close_to(S).is_sorted(descending=True)": (
        [
            "a = S.iloc[[0, 2, 3, 1]]",
            "a = S.iloc[[2, 0, 3, 1]].reset_index()",
            "a = dict(S.nlargest(4))",
        ],
        ["a = S", "a = S.sort_values()"],
    ),
    "expect(a).is_sorted(by=['n', 'v'], descending=[False, True])": (
        ["a = T.iloc[[1, 3, 2, 0]]", "a = T.iloc[[1, 3, 2, 0]].to_dict('records')"],
        ["a = T.sort_values(['n', 'v'])", "a = T[['k', 'v']]", "a = {1, 2}"],
    ),
    "expect(a).equals(T.n.value_counts())": (["a = T.value_counts(['n'])"], ["a = T.n"]),
    "expect(a).equals(T[['n']].stack())": (
        ["a = T[['n']].stack()[::-1]"],
        ["a = T[['n']].stack().swaplevel()"],
    ),
    "expect(a).equals(T[['n']])": (["a = T.n"], ["a = T.v.rename('n')"]),
    "expect(a).equals(DAYS.resample('ME').sum())": (
        ["a = DAYS.resample('MS').sum()", "a = DAYS.groupby(DAYS.index.to_period('M')).sum()"],
        ["a = DAYS.resample('ME').sum().shift(1, freq='D')"],
    ),
    "expect(a).is_sorted(by='index')": (["a = S", "a = dict(S)"], ["a = S[::-1]"]),
    "expect(f).behaves_like(lambda x: sum(x), on=[[1, 2, 3]], edges='empty')": (
        ["f = sum"],
        ["f = lambda x: sum(x) if x else None"],
    ),
    "expect(f).behaves_like(lambda x, y: x @ y, on=[(np.ones(5), np.ones(5))], edges='single')": (
        ["f = np.dot"],
        ["f = lambda x, y: max(2, x @ y)"],
    ),
    "expect(f).behaves_like(sorted, on=[[3, 1, 2]], edges=['repeats', 'negative', 'zero'])": (
        ["f = sorted"],
        [
            "f = lambda x: sorted(set(x))",
            "f = lambda x: sorted(x, key=abs)",
            "f = lambda x: sorted(filter(None, x))",
        ],
    ),
    "expect(f).behaves_like(lambda t, x: sum(n < t for n in x), on=[(2, [1, 5])], edges='ties')": (
        ["f = lambda t, x: len([n for n in x if t > n])"],
        ["f = lambda t, x: sum(n <= t for n in x)"],
    ),
    "expect(f).behaves_like(lambda t: t.n.mean(), on=[T], edges='missing')": (
        ["f = lambda t: np.nanmean(t.n)"],
        ["f = lambda t: t.n.sum() / len(t)"],
    ),
}


@pytest.mark.parametrize(("check", "code", "is_right"), cases(WAYS))
def test_right_answers_pass_and_near_misses_fail(check, code, is_right):
    found = verdict(check, code, DATA)
    assert found.outcome == ("passed" if is_right else "wrong"), found


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("expect(a).behaves_like(max, on=[[1, 2]], edges='empty')", "does not apply"),
        ("expect(a).behaves_like(max, on=[[1, 2]], edges='none')", "Choose from empty, single"),
        ("expect(a).is_a('list')", "takes a class"),
    ],
)
def test_an_author_is_told_what_to_write(check, words):
    found = verdict(check, "a = max", DATA)
    assert found.outcome == "fault" and words in found.detail


def test_a_library_class_is_not_matched_by_its_name():
    found = verdict(
        "expect(a).is_a(fractions.Fraction)", "class Fraction: pass\na = Fraction()", DATA
    )
    assert "should be Fraction, not another class of that name" in found.message


def test_a_helper_cannot_ask_for_a_type_that_was_never_sent():
    found = judge("helper(a)\nexpect(a).array()", "def helper(v): expect(v).is_a(list)", a=range(2))
    assert found.outcome == "fault" and "own cell" in found.detail
