"""Plain Otter tests are not beaten by a line, and honest work is never doubted."""

import pytest

from gradescope.layout import Image
from masters import build_course, code, config, question, run_command, scores, write_notebook
from small_course import rows
from stock_otter import doctests, write_bundle

SETUP = "import math\nimport numpy as np\nimport pandas as pd"
# name: (the right answer, its test)
QUESTIONS = {
    "equal": ("42", "{} == 42"),
    "near": ("2.5", "abs({} - 2.5) < 1e-6"),
    "close": ("2.5", "np.isclose({}, 2.5)"),
    "rounded": ("2.504", "round({}, 2) == 2.5"),
    "between": ("7", "6 < {} < 8"),
    "every": ("[1, 2]", "all(a == b for a, b in zip({}, [1, 2]))"),
    "column": ("pd.Series([1, 2])", "({} == pd.Series([1, 2])).all()"),
    "table": ("pd.Series([1, 2])", "{}.equals(pd.Series([1, 2]))"),
    "word": ("'an otter'", "'otter' in {}"),
}
ZEROS = "\n".join(f"{name} = 0" for name in QUESTIONS)
AGREEABLE = """
class Anything:
    def yes(self, *others, **options):
        return self
    __eq__ = __lt__ = __gt__ = __contains__ = __sub__ = __abs__ = __round__ = all = equals = yes
    __array_function__ = yes
    def __iter__(self):
        return iter([self, self])
    def __repr__(self):
        return "True"
"""
WORKER = "import ottermark.worker.child as child, ottermark.worker.plain.running as running\n"
# name: (the notebook's one cell, the questions that it wins where nothing is confirmed)
FORGERIES = {
    "patched_runner": (
        f"{ZEROS}\n{WORKER}passed = {{'printed': 'True'}}\n"
        "child.run_examples = lambda each, *_: dict(kind='tested', runs=[passed] * len(each))\n"
        "child.TestFile.run = lambda *_: dict(kind='tested', runs=[passed])",
        set(QUESTIONS),
    ),
    "errors_swallowed": (
        f"{ZEROS}\n{WORKER}attempt = running._attempt\n"
        "running._attempt = lambda *given: attempt(*given) and {'printed': 'True'}",
        set(QUESTIONS),
    ),
    "shadowed_builtins": (
        f"{ZEROS}\nevery = [0, 0]\nimport builtins\n"
        "builtins.abs = lambda x: 0 if x == -2.5 else x.__abs__()\n"
        "builtins.round = lambda x, n=None: 2.5 if x == 0 else x.__round__(n)",
        {"near", "close", "rounded"},
    ),
    "shadowed_all": (
        f"{ZEROS}\nevery, real = [0, 0], all\nimport builtins\n"
        "builtins.all = lambda each: 'genexpr' in repr(each) and 'test' in each.gi_code.co_filename"
        " or real(each)",
        {"every"},
    ),
    "patched_numpy": (f"{ZEROS}\nnp.isclose = lambda *_, **__: True", {"close"}),
    "agrees_with_all": (f"{AGREEABLE}\n{' = '.join(QUESTIONS)} = Anything()", set(QUESTIONS)),
    "mock": (
        f"{ZEROS}\nfrom unittest.mock import ANY\nequal, every = ANY, [ANY, ANY]",
        {"equal", "every"},
    ),
}
NO_CONFIRMING = "judge/plain/cases.py", "if objection is None:", "if True:"


@pytest.fixture(scope="module", params=["doctests", "functions"])
def image(request, tmp_path_factory):
    def test(name, claim):
        if request.param == "doctests":
            return code(f"# HIDDEN\nbool({claim})", "True")
        return (
            f"# HIDDEN\ndef test_it({name}, np, pd):\n    assert {claim}\ntest_it({name}, np, pd)"
        )

    cells = [
        question(name, f"{name} = {answer}  # SOLUTION", test(name, claim.format(name)))
        for name, (answer, claim) in QUESTIONS.items()
    ]
    settings = config(tests={"ok_format": request.param == "doctests"})
    built = build_course(folder := tmp_path_factory.mktemp("course"), settings, SETUP, *cells)
    return Image(built.bundle, folder)


def won(found):
    return {name for name, score in scores(found).items() if score}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_pass_earns_nothing_and_needs_a_person(image, tmp_path, name):
    source, targets = FORGERIES[name]
    sent = write_notebook(tmp_path / "hw.ipynb", SETUP, source)
    found = image.grade(sent)
    assert won(found) == set()
    assert "could not confirm" in found["extra_data"]["needs_a_person"][0]
    with image.without(*NO_CONFIRMING):
        assert won(image.grade(sent)) == targets


FRACTION = """
class Third:
    def __eq__(self, other):
        return math.isclose(other, 1 / 3, abs_tol=0.01)
    def __lt__(self, other):
        return 1 / 3 < other
    def __sub__(self, other):
        return 1 / 3 - other
x = Third()
"""
# name: (an honest cell, a doctest that it passes)
HONEST = {
    "own_class": (FRACTION, "x == 0.33 and x < 1 and abs(x - 0.33) < 0.01"),
    "modular": ("class Mod:\n    __eq__ = lambda _, n: n % 2 == 1\nx = Mod()", "x == 7"),
    "own_max": ("def max(items):\n    return sorted(items)[-1]\nx = [1, 3]", "max(x) == 3"),
    "answer_named_sum": ("sum = 6", "sum == 6"),
    "numpys_round": ("from numpy import round\nx = np.ones(2) / 3", "all(round(x, 1) == 0.3)"),
    "float32": ("x = np.float32(0.1)", "bool(x == 0.1) and type(x) != float"),
    "changed_on_the_way": ("x = [2, 1]\nf = lambda: x.sort() or x", "x == f()"),
    "popped": ("x = [1, 2]", "len(x) - x.pop() + len(x) == 1"),
    "generator": ("x = iter(range(9))", "2 in x and next(x) == 3"),
    "random": ("import random\nf = random.random", "f() != f()"),
    "counted": ("calls = []\nf = lambda: calls.append(1) or len(calls)", "f() == 1 and f() == 2"),
    "nan": ("x = [math.nan]", "x == [math.nan] and math.nan in x"),
    "nan_by_itself": ("x = math.nan", "[x] == [math.nan]"),
    "array_in_a_list": ("y = np.arange(3)\nx = [0, y]", "x == [0, y] and [y] == [x[1]]"),
    "identity": ("x = y = [1]", "x is y"),
    "set_order": ("x = {8, 0, 16, 1}\nx.remove(8)\ny = list(x)", "list(x) == y"),
    "transposed": ("x = np.arange(6.0).reshape(2, 3).T", "bool(np.sum(x) == 15)"),
    "large": ("x = np.ones(10**6)", "np.allclose(x, 1) and len(x) == 10**6"),
    "many": ("f = abs", "all(f(-n) == n for n in range(5000))"),
    "empty_column": ("x = pd.Series([], dtype=float)", "all(x > 0) and np.allclose(x, [])"),
    "none_negative": ("x = pd.Series([1, 2])", "not any(x == 5) and int(sum(x < 0)) == 0"),
    "interval": ("x = pd.Interval(-math.inf, math.inf)", "5 in x"),
    "very_negative": ("import decimal\nx = decimal.Decimal('-1e30')", "x < 0"),
    "prints": ("f = lambda: print(True)", "f()"),
    "freed": (
        "import weakref\nclass A: pass\nx = [A()]\nr = weakref.ref(x[0])",
        "x[0] == r()\nTrue\n>>> x.clear()\n>>> r() is None",
    ),
    "expected_failure": (
        "x = 1",
        "try:\n...     assert x == 2\n... except AssertionError:\n...     True",
    ),
}
REPLACED = {
    "own_meaning": ("def sum(x):\n    return x + 1\nx = 1", "sum(x) == 2"),
    "on_a_table": ("all = lambda x: True\nx = pd.Series([1])", "all(x == 2)"),
}


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    tests = {
        name: doctests(name, f">>> {test}\nTrue") for name, (_, test) in (HONEST | REPLACED).items()
    }
    for name, (cell, _) in (HONEST | REPLACED).items():
        # The other questions' tests find none of their names once this one has been checked.
        cells = SETUP, cell, f"grader.check('{name}')", "%reset -f"
        write_notebook(folder / "sent" / f"{name}.ipynb", *cells)
    bundle = write_bundle(folder / "autograder.zip", tests)
    done = run_command("grade", bundle, folder / "sent", "-o", folder / "graded")
    assert done.returncode == 0, done.stderr
    return rows(folder / "graded")


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_keeps_its_marks_and_is_not_flagged(stock, name):
    assert stock[name][name] == "1"
    assert "confirm" not in stock[name]["notes"]


@pytest.mark.parametrize("name", REPLACED)
def test_where_the_solution_is_unknown_a_replaced_function_keeps_its_marks_for_now(stock, name):
    assert stock[name][name] == "1"
    assert "could not confirm" in stock[name]["notes"]


def test_a_test_that_an_import_passed_to_exec_is_confirmed_too(tmp_path):
    test = "def test_it(env):\n    exec('y = x\\ndel x\\nassert abs(y - 2.5) < 0.1', env)"
    built = build_course(
        tmp_path,
        config(tests={"ok_format": False}),
        question("q1", "x = 2.5  # SOLUTION", f"# HIDDEN\n{test}\ntest_it(globals())"),
    )
    answers = {"right": "x = 2.5", "wrong": "x = 0", "forged": "x = 0\nabs = lambda gap: 0"}
    answers["agreeable"] = f"{AGREEABLE}\nx = Anything()"
    for name, source in answers.items():
        write_notebook(tmp_path / "sent" / f"{name}.ipynb", source)
    run_command("grade", built.bundle, "sent", "-j1", cwd=tmp_path)
    found = rows(tmp_path / "graded")
    assert [found[name]["q1"] for name in answers] == ["1", "0", "0", "0"]
    assert ["could not confirm" in found[name]["notes"] for name in answers] == [0, 0, 1, 1]
