"""One master with everything in it, in each test format, against stock Otter and for leaks."""

import json
import shutil
import zipfile

import nbformat
import pytest

import ottermark
from masters import (
    PREAMBLE,
    code,
    config,
    edited,
    handed_out,
    markdown,
    question,
    scores,
    write_course,
)
from stock_otter import otter_results, our_results, outcome

SOLUTIONS = """
    from pathlib import Path

    def mean():
        return 71.25  # SECRET

    def square(x):
        return x * x

    def rows():
        return len(Path("data/marks.csv").read_text().split())
"""
FILES = {
    "data/marks.csv": "1\n2\n3\n",
    "data/.ipynb_checkpoints/old.csv": "SECRET",
    "staff.txt": "SECRET",
    "unlisted.txt": "SECRET",
}
MESSAGE = 'Say "yes" \\ or “no”.'


def plain(doctests, condition, header=""):
    if doctests:
        return code(f"{header}{condition}", "True")
    return f"{header}def test_{len(condition)}(env):\n    assert eval({condition!r}, env)"


def cells(doctests):
    tests = {"ok_format": doctests, "files": not doctests}
    priced = '""" # BEGIN TEST CONFIG\npoints: 1\nfailure_message: {}\n""" # END TEST CONFIG\n'
    return [
        config(tests=tests, files=["data"], autograder_files=["staff.txt"], name="Homework 1"),
        PREAMBLE,
        "import numpy as np\nscratch = 'SECRET' # IGNORE\nnp.array([np.inf, 1]).std();",
        nbformat.v4.new_code_cell("skipped = 1", metadata={"tags": ["otter_ignore"]}),
        question(
            "mean",
            [code("mean = 71.25 # SOLUTION\nmean", "71.25"), "object()"],
            "expect(mean).number()",
            "# HIDDEN\nexpect(mean).close_to(solutions.mean(), mistakes={"
            "'SECRET median': expect.partly(70, 0.5), 'SECRET mode': expect.partly(60, 0.25)})",
            points=4,
        ),
        "## Ignore ##\n# ALSO RIGHT\nmean = 'SECRET'",
        question(
            "mixed",
            "def square(x):\n    # BEGIN SOLUTION\n    return x**2  # SECRET\n    # END SOLUTION",
            plain(doctests, "square(0) == 0", priced.format(json.dumps(MESSAGE))),
            "# HIDDEN\nexpect(square).behaves_like(solutions.square, on=[(2,), (3,)])",
            plain(doctests, "square(-4) == 16 != 'SECRET'", "# HIDDEN\n"),
            points=5,
        ),
        question(
            "whole",
            "marks = np.loadtxt('data/marks.csv') # SOLUTION",
            "expect(marks).array(solutions.rows())",
            "# HIDDEN\nexpect(marks).close_to(np.arange(1, 4), mistakes={"
            "'Backwards.': expect.partly([3, 2, 1], 0.5)})",
            points=2,
            all_or_nothing=True,
        ),
        question("unseen", "word = 'SECRET' # SOLUTION", "# HIDDEN\nexpect(word).equals('SECRET')"),
        question(
            "why",
            [markdown("SECRET, since so."), markdown("**Rubric**\n- 3 points: SECRET")],
            manual=True,
            points=3,
        ),
    ]


@pytest.fixture(scope="module", params=["doctests", "functions"])
def course(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    master = write_course(
        folder, *cells(request.param == "doctests"), solutions=SOLUTIONS, files=FILES
    )
    notebook = nbformat.read(master, 4)
    notebook.metadata.update(widgets={"state": "SECRET"}, otter={"tests": {"old": "SECRET"}})
    nbformat.write(notebook, master)
    (built,) = ottermark.build(master, folder / "dist")
    return master, built


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_the_build_counts_the_points(course):
    _, built = course
    (note,) = built.notes
    assert (built.possible, built.written_possible) == (12, 3)
    assert note.startswith("Students' code can read staff.txt")


def test_the_handout_gives_nothing_away(course):
    _, built = course
    files = handed_out(built.handout)
    for name, content in files.items():
        for secret in (b"SECRET", b"71.25", b"x**2", b"x * x", b"loadtxt", b"solutions.rows"):
            assert secret not in content, name
    own = {name for name in files if not name.startswith("packed/")}
    assert own == {"hw.ipynb", "data/marks.csv"}
    for cell in nbformat.read(built.handout, 4).cells:
        assert not cell.get("outputs") and cell.get("execution_count") is None


def test_both_notebooks_are_valid_and_the_solution_has_run(course):
    _, built = course
    for path in (built.handout, built.solution):
        notebook = json.loads(path.read_bytes())
        assert not list(nbformat.validator.iter_validate(notebook))
        assert len({cell["id"] for cell in notebook["cells"]}) == len(notebook["cells"])
    solution = nbformat.read(built.solution, 4).cells
    warning, *outputs = [output for cell in solution for output in cell.get("outputs", [])]
    assert warning.text.startswith("numpy/")
    assert not any("Type your answer" in cell.source for cell in solution)
    assert [c.execution_count for c in solution if c.source == "skipped = 1"] == [None]
    assert [output.data["text/plain"] for output in outputs] == ["71.25", "<object>"]


def test_the_bundle_holds_the_written_question_and_the_staffs_files(course):
    with zipfile.ZipFile(course[1].bundle) as bundle:
        manifest = json.loads(bundle.read("ottermark.json"))
    assert manifest["files"] == ["data/marks.csv", "staff.txt"]
    (written,) = manifest["written"]
    assert (written["model_answer"], written["rubric"]) == (
        "SECRET, since so.",
        "- 3 points: SECRET",
    )
    assert manifest["questions"][1]["cases"][0]["failure_message"] == MESSAGE


def test_the_same_master_elsewhere_gives_the_same_bytes(course, tmp_path):
    master, built = course
    shutil.copytree(master.parents[2], tmp_path / "copy", ignore=shutil.ignore_patterns("dist"))
    ottermark.build(tmp_path / "copy" / "assignments", tmp_path / "out")
    assert contents(tmp_path / "out" / "hw") == contents(built.bundle.parent)


def test_stock_otter_gives_the_same_scores_on_our_bundle(course, tmp_path):
    _, built = course
    slips = {
        "mean = 71.25": "mean = 60",
        "x**2": "abs(x) * 4",
        "np.loadtxt('data/marks.csv')": "[3, 2, 1]",
    }
    submissions = {
        "solution": built.solution,
        "slips": edited(built.solution, tmp_path / "slips" / "hw.ipynb", slips),
        "blank": built.handout,
    }
    ours = our_results(built.bundle, submissions, tmp_path)
    assert scores(ours["solution"]) == {"mean": 4, "mixed": 5, "whole": 2, "unseen": 1}
    assert scores(ours["slips"]) == {"mean": 1, "mixed": 3, "whole": 0, "unseen": 1}
    assert ours["blank"]["score"] == 0
    for key in ("solution", "slips"):
        assert outcome(otter_results(built.bundle, submissions[key])) == outcome(ours[key])
