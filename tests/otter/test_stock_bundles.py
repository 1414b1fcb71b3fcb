"""What ``grade`` refuses in a stock bundle, and where it differs from Otter on purpose."""

import pytest

import ottermark
from masters import scores, write_notebook
from ottermark.bundle import open_bundle
from ottermark.grading import undeclared
from ottermark.grading.undeclared import other_versions, require_imported
from stock_otter import doctests, our_results, write_bundle

TESTS = {"q1": doctests("q1", ">>> x\n1")}
FUNCTIONS = "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'q1'\n"


def environment(*pip, conda=()):
    return {"environment.yml": f"dependencies: {[*conda, {'pip': list(pip)}]}"}


def write_class(folder, *first_cells):
    for number, cell in enumerate(first_cells):
        write_notebook(folder / "class" / f"student-{number}.ipynb", f"{cell}\nx = 1")
    return folder / "class"


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"config": {"lang": "r"}}, "in R"),
        ({"others": {"tests/q2.R": ""}}, "in R"),
        ({"config": {"grade_from_log": True}}, "grading from the log"),
        ({"config": {"plugins": ["a.B"]}}, "Otter's plugins"),
        ({"others": {"requirements.txt": "a b"}}, r"hw\.zip .*'a b' in requirements\.txt"),
        ({"others": environment("a b")}, r"hw\.zip .*'a b' in environment\.yml"),
        (
            {"tests": {"q1": doctests("q1", ">>> 1", points=0)}, "config": {"points_possible": 10}},
            "every student would get 0",
        ),
        ({"config": {"seed": "one"}}, r"not valid.*seed"),
        ({"others": {"otter_config.json": "{"}}, r"otter_config\.json of .* cannot be read"),
        (
            {"others": {"environment.yml": "dependencies: 3"}},
            r"environment\.yml of .* cannot be read",
        ),
        ({"tests": {}}, "holds no tests"),
        ({"tests": {"q1": "test = {}"}}, r"tests/q1.py cannot be read"),
        ({"tests": {"q1": FUNCTIONS + "a = test_case()(lambda: 1)"}}, "top-level def"),
        ({"tests": {"q1": FUNCTIONS + "import absent_one"}}, r"pip install .*absent_one$"),
        ({"others": environment("absent-one>=2")}, r"pip install .*'absent-one>=2'$"),
        ({"others": {"requirements.txt": "absent-one"}}, r"pip install .*absent-one$"),
    ],
)
def test_what_cannot_be_graded_as_otter_would_is_refused(tmp_path, parts, message):
    bundle = write_bundle(tmp_path / "hw.zip", **{"tests": TESTS} | parts)
    with pytest.raises(ottermark.OttermarkError, match=message):
        ottermark.grade(bundle, write_class(tmp_path, ""), tmp_path / "graded")
    assert not (tmp_path / "graded" / "grades.csv").exists()


EXPORT = "# platform: linux-64\n_libgcc_mutex=0.1=main\nxz=5.2.5=h7b_0\nseaborn=0.11=py_0\n"


@pytest.mark.parametrize(
    "parts",
    [
        {"others": {"requirements.txt": EXPORT} | environment("-r file:requirements.txt")},
        {"others": {"requirements.txt": EXPORT.replace("\n", "\r\n").encode("utf-16")}},
        {"others": {"requirements.txt": "@EXPLICIT\nhttps://example.org/xz-5.2-0.tar.bz2#0a"}},
        {"others": {"requirements.txt": "absent-one @ file:///croot/absent_1/work"}},
        {"others": environment(conda=["_libgcc_mutex=0.1=main", "plotly=5.1=py_0"])},
        {"others": environment("gspread", "pypdf")},
        {"tests": {"q1": TESTS["q1"].removeprefix("OK_FORMAT = True\n")}},
        {"config": {"token": "made-up", "course_id": 1, "assignment_id": 2}},
    ],
)
def test_what_bears_on_no_score_does_not_stop_grading(tmp_path, parts):
    with (
        open_bundle(write_bundle(tmp_path / "hw.zip", **{"tests": TESTS} | parts)) as bundle,
    ):
        require_imported(bundle, [])
        assert bundle.manifest.possible == 1


@pytest.mark.parametrize("path", ["'hw.ipynb'", "glob.glob('*.ipynb')[0]"])
def test_a_support_file_finds_the_notebook_whatever_it_was_sent_as(tmp_path, path):
    helper = f"import glob, json\nCELLS = len(json.load(open({path}))['cells'])"
    tests = {"q1": doctests("q1", ">>> import helper\n>>> helper.CELLS\n2")}
    bundle = write_bundle(tmp_path / "hw.zip", tests, others={"files/helper.py": helper})
    cells = ["import otter\ngrader = otter.Notebook('hw.ipynb')", "grader.check('q1')"]
    work = {"student": write_notebook(tmp_path / "hw-1.ipynb", *cells)}
    assert scores(our_results(bundle, work, tmp_path)["student"]) == {"q1": 1}


def test_a_library_that_only_the_class_imports_is_named_after_the_run(tmp_path):
    bundle = write_bundle(tmp_path / "hw.zip", TESTS)
    work = write_class(tmp_path, "%matplotlib inline\nimport absent_one", "import absent_one", "")
    summary = ottermark.grade(bundle, work, tmp_path / "graded")
    assert summary.statuses == {"error": 2, "ok": 1}
    assert "their fault:\n  2 students: ModuleNotFoundError" in str(summary)


@pytest.mark.parametrize(
    ("others", "stops"),
    [
        ({"tests/q2.py": doctests("q2", ">>> from absent_one import a")}, True),
        ({"files/helper.py": "import absent_one"}, True),
        ({"files/helper.py": "import absent_one", "files/lib/absent_one.py": ""}, False),
        ({"files/helper.py": "try: import absent_one\nexcept ImportError: pass"}, False),
        ({"files/helper.py": "from google.colab import drive"}, False),
        (environment("jupyterlab", "absent; python_version<'3'", conda=["gcc"]), False),
    ],
)
def test_which_imports_must_be_installed(tmp_path, others, stops):
    with open_bundle(write_bundle(tmp_path / "hw.zip", TESTS, others=others)) as bundle:
        if stops:
            with pytest.raises(ottermark.OttermarkError, match="imports absent_one"):
                require_imported(bundle, [])
        else:
            require_imported(bundle, [])


def test_another_version_than_the_bundle_asks_for_is_announced(tmp_path):
    listed = environment("scipy>=1", "otter-grader==4.0", conda=["conda-forge::numpy=1.2"])
    with open_bundle(write_bundle(tmp_path / "hw.zip", TESTS, others=listed)) as bundle:
        (note,) = other_versions(bundle.manifest)
    assert note.startswith("The bundle asks for numpy==1.2.* and this Python has ")


def test_the_deliberate_differences(tmp_path):
    tests = {
        "scalar": doctests("scalar", ">>> np.float64(0.5)\n0.5", ">>> True\nnp.True_"),
        "renamed": doctests("renamed", ">>> x\n1"),
        "copied": doctests("scalar", ">>> 1\n1"),
        "draws": doctests("draws", ">>> random.random() == random.Random(1).random()\nTrue"),
        "__init__": "",
    }
    cells = [
        "import otter, random, numpy as np\ngrader = otter.Notebook('other.ipynb')",
        "x = 1\nrandom.seed(1)\ngrader.check('renamed')",
        "x = 2\nopen = 101.5",
    ]
    bundle = write_bundle(tmp_path / "hw.zip", tests, {"debug": True})
    work = {"student": write_notebook(tmp_path / "hw.ipynb", "1 / 0", *cells)}
    (results,) = our_results(bundle, work, tmp_path).values()
    assert scores(results) == {"scalar": 1, "renamed": 1, "copied": 1, "draws": 1}


def test_what_a_student_finds_loaded_does_not_depend_on_the_class(tmp_path, monkeypatch):
    monkeypatch.setattr(undeclared, "_MOST_READ", 1)
    bundle = write_bundle(tmp_path / "hw.zip", TESTS)
    unshared = "import sys\nassert not any(name.startswith('matpl') for name in sys.modules)"
    plotting = "import matplotlib\nmatplotlib.use('TkAgg')\nmatplotlib.pyplot.plot([1])"
    summary = ottermark.grade(bundle, write_class(tmp_path, unshared, plotting), tmp_path / "out")
    assert summary.statuses == {"ok": 2}
