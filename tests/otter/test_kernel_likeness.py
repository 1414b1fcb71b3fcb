"""Each way in which a warm fork could differ from Otter's kernel is a question of one notebook."""

import zipfile

import pytest

from masters import code, markdown, scores, write_notebook
from stock_otter import doctests, otter_results, our_results, write_bundle

_FUNCTIONS = "from otter.test_files import test_case\nOK_FORMAT = False\n"

# The student's cells, and the doctest that must then pass.
_DOCTESTS = {
    "last_output": (["6 * 7", "last = _"], ">>> last\n42"),
    "sys_is_bound": (["version = sys.version_info.major"], ">>> version\n3"),
    "main": (["inside = __name__"], ">>> inside\n'__main__'"),
    "figures_close": (
        ["import matplotlib.pyplot as plt\nplt.plot([1, 2]);", "left = plt.get_fignums()"],
        ">>> left\n[]",
    ),
    "named_axes_last": (["fig, ax = plt.subplots()\nax.plot([1]);"], ">>> len(ax.lines)\n1"),
    "own_module_wins": (["import networkx, scipy"], ">>> scipy.OWN, networkx.OWN\n(1, 2)"),
    "support_files": (
        ["import helper\nrow = open('data/row.txt').read()"],
        ">>> helper.ORIGIN, row\n('staff', 'a,b')",
    ),
    "error_ends_its_cell": (["e = 1\n1 / 0\ne = 2", "f = e"], ">>> f\n1"),
    "exit_ends_its_cell": (["g = 1\nsys.exit(3)\ng = 2"], ">>> g\n1"),
    "awaits": (["import asyncio\nw = await asyncio.sleep(0, 5)"], ">>> w\n5"),
    "displays": (["display(1)\nshown = True"], ">>> shown\nTrue"),
    "magics": (
        ["%%capture out\nprint('hi')", "lines = !echo a", "%env MODE=x", "%%writefile m.py\nv = 3"],
        ">>> import m, os\n>>> out.stdout, lines, os.environ['MODE'], m.v\n"
        "('hi\\n', ['a'], 'x', 3)",
    ),
    "runs_a_file": (["%run -i m.py"], ">>> v\n3"),
    "prompt_fails": (["p = 1\ninput()\np = 2"], ">>> p\n1"),
    "history": (["marker_text = 1"], ">>> any('marker_text' in cell for cell in In)\nTrue"),
    "source": (
        ["def loopless(x):\n    return sum(x)"],
        ">>> import inspect\n>>> 'sum(x)' in inspect.getsource(loopless)\nTrue",
    ),
    "pickles": (
        ["import pickle\nclass Point: pass"],
        ">>> type(pickle.loads(pickle.dumps(Point()))).__name__\n'Point'",
    ),
    "own_notebook": ([], ">>> 'marker_text' in open('hw.ipynb').read()\nTrue"),
    "bindings_vanish": (["items = []\nkept = 1"], ">>> kept = 2\n>>> items.append(kept)"),
    "changes_persist": ([], ">>> kept, items\n(1, [2])"),
    "options": (
        [],
        ">>> print('a   b', 123) # doctest: +ELLIPSIS +NORMALIZE_WHITESPACE\na b 1...\n"
        ">>> 1 / 0 # doctest: +SKIP\n>>> print('a\\n\\nb')\na\n<BLANKLINE>\nb\n>>> 1 == 1\n1",
    ),
    "raises": (
        [],
        ">>> int('x')\nTraceback (most recent call last):\n"
        "ValueError: invalid literal for int() with base 10: 'x'",
    ),
    "warnings_are_not_output": (
        ["import warnings\ndef noisy():\n    warnings.warn('w')\n    return 1"],
        ">>> noisy()\n1",
    ),
    "seeded_in_each_cell": (
        ["import random, numpy as np\nr = random.random(), np.random.rand()"],
        ">>> r == (random.Random(5).random(), np.random.RandomState(5).rand())\nTrue",
    ),
    "cell_magic_is_not_seeded": (
        ["np.random.rand();", "%%capture\nsecond = np.random.rand()"],
        ">>> bool(second == np.random.RandomState(5).rand(2)[1])\nTrue",
    ),
}
_TEST_FILES = {
    "helpers": """
        import helper
        from otter.test_files import test_case as case
        name = "helpers"
        points = [1, 2]
        ROW = open("data/row.txt").read()
        calls = []

        @case()
        def first(env, absent):
            calls.append(name)
            env["set_by_test"] = helper.ORIGIN
            assert absent is None and ROW == "a,b"

        @case(hidden=True)
        def second(set_by_test):
            assert calls == ["helpers"] and set_by_test == "staff"
        """,
    "replaced": """
        name = "replaced"

        @test_case(points=5)
        def same(): assert False

        @test_case(points=2)
        def same(): pass
        """,
}
_DRAW = ">>> bool(np.random.rand() == np.random.RandomState(5).rand(2)[{}])\nTrue"
_PLACED = {
    "last_check_counts": ">>> changed\n2",
    "unreached_check": ">>> late\n2",
    "unreached_second_check": ">>> early\n1",
    "listed_in_metadata": ">>> listed\n1",
    # These are never checked, so they run last, by file name, with no seeding between them.
    "z-first": _DRAW.format(0),
    "z": _DRAW.format(1),
}


def _placing_cells():
    listed = markdown("Checked here.")
    listed.metadata["otter"] = {"tests": ["listed_in_metadata"]}
    return [
        "changed = 1\ngrader.check('last_check_counts')",
        "changed = 2\ngrader.check('last_check_counts')\nchanged = 3",
        "late = 1\n1 / 0\ngrader.check('unreached_check')",
        "late = 2\nearly = 1\ngrader.check('unreached_second_check')",
        "early = 2\n1 / 0\ngrader.check('unreached_second_check')",
        "listed = 1",
        listed,
        "listed = 2\nnp.random.rand(7);",
        code(""),
    ]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("likeness")
    sources = {name: test for name, (_, test) in _DOCTESTS.items()} | _PLACED
    tests = {name: doctests(name, source) for name, source in sources.items()}
    tests |= {name: _FUNCTIONS + code(text).source for name, text in _TEST_FILES.items()}
    files = {"files/helper.py": "ORIGIN = 'staff'", "files/data/row.txt": "a,b"}
    bundle = write_bundle(folder / "autograder.zip", tests, {"seed": 5}, files)
    cells = ["import otter\ngrader = otter.Notebook()"]
    for name, (own, _) in _DOCTESTS.items():
        cells += [*own, f"grader.check('{name}')"]
    cells += [f"grader.check('{name}')" for name in _TEST_FILES]
    with zipfile.ZipFile(submission := folder / "hw.zip", "w") as sent:
        sent.write(write_notebook(folder / "hw.ipynb", *cells, *_placing_cells()), "hw.ipynb")
        sent.writestr("helper.py", "ORIGIN = 'student'")
        sent.writestr("scipy.py", "OWN = 1")
        sent.writestr("networkx/__init__.py", "OWN = 2")
    ours = our_results(bundle, {"student": submission}, folder)["student"]
    return otter_results(bundle, submission), ours


@pytest.mark.parametrize("name", [*_DOCTESTS, *_TEST_FILES, *_PLACED])
def test_both_graders_give_full_marks(graded, name):
    theirs, ours = (next(t for t in each["tests"] if t["name"] == name) for each in graded)
    assert theirs["score"] == theirs["max_score"] > 0, theirs["output"]
    assert scores(graded[1])[name] == theirs["score"], ours["output"]
