"""Rules on code, and the gate that they put on a question."""

import pytest

import masters
from checks.answers import cases, verdict
from judging import judge
from ottermark.errors import OttermarkError
from stock_otter import otter_results, our_results

DATA = "import functools, math\ndata = np.array([v for v in (3, 1, 2)])\n"
TREE = """
class T:
    def size(self): return 1 + sum(map(T.size, self.kids))
    def deep(self): return self._down()
    def _down(self): return self.left._down() + 1
    def flat(self):
        while self.left: pass
"""
WAYS = {
    "expect(f).never_uses('sort', 'sorted')": (
        [
            "def f(v):\n    '''No sorted(v)'''\n    return max(v)  # v.sort()",
            "def sort(v): return v\ndef f(v): return sort(v)",
            "def f(v):\n    sorted = []\n    sort = sorted\n    return sort",
            "def other(v): return sorted(v)\ndef f(v): return v",
            "def f(v): return sorted(v)\n#--\ndef f(v): return v",
            "f, g = lambda v: v, lambda v: sorted(v)",
        ],
        [
            "def f(v): v.sort()",
            "def f(v): list.sort(v)",
            "order = sorted\ndef f(v): return order(v)",
            "def helper(v): return np.sort(v)\n#--\ndef f(v): return helper(v)",
            "def f(v):\n    from numpy import sort as s\n    return s(v)",
            "def f(v, by=sorted): return by(v)",
            "def f(v): getattr(v, 'sort')()",
            "f = functools.partial(sorted, reverse=True)",
            "f = sorted",
            "g, f = lambda v: v, lambda v: sorted(v)",
            "class H:\n    def go(self, v): v.sort()\ndef f(v): H().go(v)",
        ],
    ),
    "expect(f).never_uses('max', np.min)": (
        ["def f(v): return np.argmax(v) + min(v)"],
        [
            "def f(v): return np.max(v)",
            "def f(v): return np.amax(v)",
            "def f(v): return np.amin(v)",
        ],
    ),
    "expect(f).never_uses('loops')": (
        ["def f(v): return np.sum(v * data)", "f = np.sum"],
        [
            "def f(v): return sum(x for x in v)",
            "def f(v):\n    def inner():\n        while v: pass\n    inner()",
            "@functools.cache\ndef g(v):\n    for x in v: pass\nf = lambda v: g(v)",
        ],
    ),
    "expect(a).never_uses('loops')": (
        [
            "a = data.sum()",
            "a = data.sum()\nfor v in data: print(v, a)",
            "a = 0\nfor v in data: a += v\n#--\na = data.sum()",
        ],
        [
            "a = 0\nfor v in data: a += v",
            "parts = []\nfor v in data: parts.append(v)\na = np.array(parts)",
            "a = np.zeros(3)\n#--\nfor i in range(3): a[i] = i",
            "def total(v): return sum([x for x in v])\n#--\na = total(data)",
        ],
    ),
    "expect(f).never_uses(np.linalg.inv, 'scipy')": (
        ["def f(m: stats.rv_continuous): return np.linalg.solve(m, m)", "f = lambda m: m.inv()"],
        [
            "from numpy.linalg import inv as undo\nf = lambda m: undo(m)",
            "def f(m):\n    import numpy.linalg as la\n    return la.inv(m)",
            "def f(m):\n    from scipy.odr import ODR\n    return ODR(m)",
            "f = lambda m: stats.norm.pdf(m)",
            "from scipy.stats import norm\nf = lambda m: norm.pdf(m)",
        ],
    ),
    "expect(a).never_uses('sum', '**')": (
        ["sum = data[0] + data[1]\na = sum"],
        ["a = data.sum()", "sum = sum(data)\na = sum", "a = data[0] ** 2"],
    ),
    "expect(f).uses('recursion')": (
        [
            "def f(n): return n and f(n - 1)",
            "@functools.cache\ndef f(n): return n and f(n - 1)",
            "def f(n):\n    def go(k): return k and go(k - 1)\n    return go(n)",
            "def g(n): return f(n)\ndef f(n): return n and g(n - 1)",
            "f = lambda n: n and f(n - 1)",
            "def keep(g): return lambda n: g(n)\n@keep\ndef f(n): return n and f(n - 1)",
        ],
        [
            "def f(n): return math.factorial(n)",
            "def f(n):\n    def unused(k): return unused(k)\n    return n",
            "def f(n):\n    f.calls += 1\n    return f.calls",
            "def f(n):\n    f = n\n    return f",
        ],
    ),
    "expect(f).never_uses('recursion', 'heapq', np.random.rand)": (
        [
            "class f:\n    def append(self, v): self.items.append(v)",
            "class f(list):\n    def __init__(self): super().__init__()",
            "import dataclasses\n@dataclasses.dataclass\nclass f:\n    v: int",
        ],
        [
            "class f:\n    def append(self, v): self.append(v)",
            "from heapq import heappop\nf = lambda v: heappop(v)",
            "from numpy.random import rand\nf = lambda: rand()",
        ],
    ),
    "expect(T.insert).uses('recursion')": (
        ["class T:\n    def insert(self, v): self.left.insert(v)"],
        ["class T:\n    def insert(self, v): self.left = v"],
    ),
    "expect(T.deep).uses('recursion').never_uses('loops')": (
        [TREE],
        [TREE.replace("self.left._down()", "0"), TREE.replace("+ 1", "+ self.flat()")],
    ),
    "expect(a).uses(('groupby', 'pivot_table'))": (
        ["by = pd.Series(data).groupby(data)\na = by.sum()"],
        ["pd.Series(data).groupby(data)\na = data"],
    ),
    "expect(a).is_computed()": (
        [
            "a = data.mean()",
            "a = round(float(data[0]), 2)",
            "w = 3\na = w * 2",
            "a = math.comb(4, 2)",
        ],
        [
            "a = 2.0",
            "a, b = 2.0, data.mean()",
            "data.mean()\na = -6 / 3",
            "b = 2.0\n#--\na = float(b)",
            "a = np.array([1, 2]).copy()",
            "a = data.mean()\na = 2.0",
            "a = {}\na['k'] = 2",
        ],
    ),
    "expect(a).is_computed(out_of='data')": (
        ["b = data + 1\n#--\na = b.mean()", "def mean(): return data.mean()\na = mean()"],
        ["a = np.mean([3, 1, 2])"],
    ),
}


@pytest.mark.parametrize(("check", "code", "is_right"), cases(WAYS))
def test_right_answers_pass_and_near_misses_fail(check, code, is_right):
    found = verdict(check, code, DATA)
    assert found.outcome == ("passed" if is_right else "wrong"), found


def test_the_message_quotes_the_students_line():
    found = verdict("expect(f).never_uses('loops')", "def f(v):\n    for x in v: pass")
    assert found.message.startswith("`f` uses a loop, in `for x in v:`, which is not allowed.")
    assert found.message.endswith("earns no marks for the question.")


def test_a_blank_answer_hides_no_broken_rule():
    check = "expect(a).never_uses('loops')\nexpect(b).never_uses('loops')"
    assert verdict(check, "a = ...\nb = [v for v in 'x']").outcome == "wrong"
    assert verdict(check, "a = ...\nb = ['x']").outcome == "blank"


def test_code_that_cannot_be_read_goes_to_staff():
    exec("def f(): return 1", names := {"__name__": "__main__"})
    assert judge("expect(f).never_uses('loops')", f=names["f"]).outcome == "fault"


@pytest.mark.parametrize("thing", ["'np.sort'", "'for loops'", "3", ""])
def test_a_rule_that_could_find_nothing_is_a_fault(thing):
    assert verdict(f"expect(a).never_uses({thing})", "a = 1").outcome == "fault"


def test_a_rule_earns_nothing_and_breaking_it_costs_the_question(tmp_path):
    def question(name, solution, hidden):
        rule, value = f"expect({name}).never_uses('loops')", f"expect({name}).equals(3)"
        return masters.question(name, f"{solution} # SOLUTION", hidden + rule, value, points=2)

    names = {"a": "", "b": "# HIDDEN\n", "c": "", "d": ""}
    questions = [question(name, f"{name} = sum([1, 2])", hidden) for name, hidden in names.items()]
    built = masters.build_course(tmp_path, masters.PREAMBLE, *questions, solutions="")
    sent = masters.write_notebook(
        tmp_path / "sent" / "hw.ipynb",
        "import otter\ngrader = otter.Notebook()",
        "%%time\ndef total():\n    return sum(v for v in [1, 2])",
        "%env A=1\na = total()",
        "b = 0\nfor v in [1, 2]:\n    b += v",
        "c = 4",
        "d = 1 + 2",
    )
    ours = our_results(built.bundle, {"one": sent}, tmp_path)["one"]
    assert masters.scores(ours) == {"a": 0, "b": 0, "c": 0, "d": 2} and ours["score"] == 2
    assert masters.scores(otter_results(built.bundle, sent)) == masters.scores(ours)


def test_points_on_a_rule_stop_the_build(tmp_path):
    tests = "expect(a).is_computed()", "expect(a).equals(1)"
    question = masters.question("q", "a = len('x') # SOLUTION", *tests, points=[1, 1])
    with pytest.raises(OttermarkError, match="earns nothing by itself"):
        masters.build_course(tmp_path, masters.PREAMBLE, question, solutions="")
