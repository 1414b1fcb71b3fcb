"""Points that may have been lost to the grader go to a person, and other losses do not."""

import shutil

import pytest

from masters import run_command, saved
from ottermark.gradebook import Gradebook
from small_course import build_small, rows, submit

REMOVED = "import numpy\nthird = float(numpy.alltrue([1])) / 2"
# name: (what differs from a right submission, words in the reason)
DOUBTED = {
    "library": ({"third": "import no_such_library\nthird = 0.5"}, "imports no_such_library"),
    "confined": ({"third": "open('/usr/plot.png', 'w')\nthird = 0.5"}, "confinement refused"),
    "own_file": ({"third": "third = float(open('/Users/me/x.txt').read())"}, "outside its folder"),
    "memory": ({"third": "held = b'x' * 900_000_000\nthird = 0.5"}, "limit on memory"),
    "in_a_function": (
        {"second": "def double(x):\n    import no_such_library\n    return 2 * x"},
        "imports no_such_library",
    ),
    "older_numpy": ({"third": saved(REMOVED, 1)}, "ran in the saved notebook fails here"),
    "through_a_name": (
        {"top": saved(REMOVED.replace("third", "half"), 1), "third": saved("third = half", 2)},
        "ran in the saved notebook fails here",
    ),
}
NOT_DOUBTED = {
    "wrong": {"third": saved("third = 0.4", 1)},
    "failed_there_too": {"third": saved(REMOVED, 1, error="AttributeError")},
    "never_run": {"third": REMOVED},
    "deleted_cell": {"third": saved("third = half", 1)},
    "out_of_order": {
        "top": saved("halves = {}", 1),
        "third": saved("third = halves['a']", 3),
        "bottom": saved("halves['a'] = 0.5", 2),
    },
    "costs_nothing": {"top": saved("import no_such_library", 1), "third": "third = 0.4"},
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doubts")
    changes = {name: change for name, (change, _) in DOUBTED.items()} | NOT_DOUBTED
    for name, change in changes.items():
        submit(folder / "sent" / f"{name}.ipynb", **change)
    bundle = build_small(folder, settings="memory-mb = 300").bundle
    done = run_command("grade", bundle, folder / "sent", "-o", folder / "graded")
    assert done.returncode == 0, done.stderr
    return folder / "graded"


def doubts(graded, name):
    with Gradebook.open(graded) as book:
        return book.grade(name).result.doubts


@pytest.mark.parametrize("name", DOUBTED)
def test_a_loss_that_may_be_ours_needs_a_person(graded, name):
    (doubt,) = doubts(graded, name)
    assert DOUBTED[name][1] in doubt.reason
    assert doubt.questions == (("q2",) if name == "in_a_function" else ("q3",))
    assert doubt.reason in rows(graded)[name]["notes"]


@pytest.mark.parametrize("name", NOT_DOUBTED)
def test_the_students_own_loss_does_not(graded, name):
    assert rows(graded)[name]["total"] != "7"
    assert doubts(graded, name) == ()


def test_an_override_settles_the_doubt(graded, tmp_path):
    with Gradebook.open(shutil.copytree(graded, tmp_path / "copy")) as book:
        grade = book.grade("library")
        assert grade.attention
        book.set_override("library", "q3", 4, "It works.", revision=grade.questions[2].revision)
        assert (book.grade("library").attention, book.grade("library").total) == ((), 7)


def test_the_report_gives_a_shared_cause_once(graded):
    page = (graded / "report.html").read_text().partition("Needs a person")[2].partition("<h2")[0]
    assert page.count("imports no_such_library") == 1
    assert "in_a_function" in page and "library" in page
