"""A hang costs about one limit, and no other question's marks.

The time is counted by the student's own code, which reports how long each of its calls lasted.
"""

import pytest

from masters import PREAMBLE, build_course, question, write_notebook
from ottermark.bundle import open_bundle
from ottermark.engine import Engine, Job
from ottermark.intake import files_at, read_submission

LIMIT = 1
ROOTS = "import time\ndef root(x):\n{}\n    return x ** 0.5"
# It counts turns of its loop, each of which sleeps for a hundredth of a limit.
ENDLESS = f"turns = []\n{ROOTS.format('    while True: turns.append(time.sleep(0.01))')}"
SLOW_CELL = "import time\ntime.sleep(0.7)\nother = 1"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hangs")
    checks = [f"# HIDDEN\nexpect(root({n * n})).close_to({n})" for n in range(15)]
    built = build_course(
        folder,
        PREAMBLE,
        question("q1", "def root(x):\n    return x ** 0.5  # SOLUTION", *checks, points=15),
        question("q2", "other = 1  # SOLUTION", "# HIDDEN\nexpect(other).equals(1)", points=100),
        solutions="",
        settings="submission-timeout = 6",
    )
    answers = {
        "endless": (ENDLESS, SLOW_CELL),
        "counted": (ENDLESS, "other = len(turns)"),
        "for_one_input": (ROOTS.format("    while x == 0: pass"), SLOW_CELL),
        "slow_but_right": (ROOTS.format("    time.sleep(0.7 * (x < 5))"), SLOW_CELL),
        "too_slow_once": (
            ROOTS.format(
                "    for _ in range({0: 900, 1: 60}.get(x, 0)):\n        time.sleep(0.01)"
            ),
            "other = 1",
        ),
    }
    with open_bundle(built.bundle) as opened, Engine(opened, cell_timeout=LIMIT) as engine:
        jobs = []
        for name, (first, second) in answers.items():
            cells = first, 'grader.check("q1")', second, 'grader.check("q2")'
            sent = files_at(write_notebook(folder / f"{name}.ipynb", *cells))
            jobs.append(Job(key=name, submission=read_submission(sent, opened.manifest)))
        return dict(engine.run(jobs))


def test_fifteen_checks_of_one_endless_function_cost_less_than_two_limits(graded):
    turns = int(graded["counted"].questions[1].cases[0].answer)
    assert 0 < turns < 200


def test_independent_work_keeps_its_whole_limit(graded):
    assert [question.score for question in graded["endless"].questions] == [0, 100]
    assert graded["endless"].doubts == ()


@pytest.mark.parametrize(
    ("name", "total"), [("for_one_input", 114), ("slow_but_right", 115), ("too_slow_once", 114)]
)
def test_every_call_that_ends_in_time_passes(graded, name, total):
    assert graded[name].total == total
