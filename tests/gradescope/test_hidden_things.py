"""Nothing hidden can be learnt early, and each way to learn it works once its guard is off."""

import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from gradescope.layout import Image, seen_by_student
from masters import PREAMBLE, build_course, code, config, edited, question, scores, write_notebook

SOLUTIONS = """
    def rate():
        return 3

    def scaled(x):
        return 7 * x

    def total(scale):
        return scale(3)

    def fragile(value):
        return 1 / 0 if value == "breaks" else True
"""
ONE_RUN = "gradescope/runner.py", "public=public", "public=None"
NO_PLACES = "judge/trial.py", "self._spots = self._places.spots", "self._spots = {}"
SCALED, TOTAL, PLAIN = "def scaled(x):\n    return 7 * x", "total = 21", "size = 40"
CHECKS = [f'grader.check("q{number}")' for number in (1, 2, 3)]


def build(folder, first, second, third, labels):
    """The arguments are the three questions' hidden checks, and a file that only those read."""
    hidden = [[f"# HIDDEN\n{check}" for check in checks] for checks in (first, second)]
    return build_course(
        folder,
        config(autograder_files=["labels.txt", "units.txt"]),
        PREAMBLE,
        "unit = open('units.txt').read()",
        question(
            "q1", f"{SCALED}  # SOLUTION", "expect(scaled).called_with(1).number()", *hidden[0]
        ),
        question("q2", f"{TOTAL}  # SOLUTION", "expect(total).number()", *hidden[1], points=2),
        question(
            "q3",
            f"{PLAIN}  # SOLUTION",
            code("size > 0", "True"),
            *(code(f"# HIDDEN\n{test}", "True") for test in third),
            points=4,
        ),
        solutions=SOLUTIONS,
        files={"labels.txt": labels, "units.txt": "cm"},
        settings="cell-timeout = 1",
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(
        tmp_path_factory.mktemp("course"),
        ["expect(scaled).behaves_like(solutions.scaled, on=[(90210,)])"],
        ["expect(total).close_to(21, follows_from=[scaled], by=solutions.total)"],
        ["size == 80 - 40"],
        "LABELS-A",
    )


@pytest.fixture(scope="module")
def image(built, tmp_path_factory):
    return Image(built.bundle, tmp_path_factory.mktemp("image"))


def notebook(folder, first=SCALED, second=TOTAL, third=PLAIN, top=(), bottom=()):
    cells = [top, first, CHECKS[0], second, CHECKS[1], third, CHECKS[2], bottom]
    return write_notebook(folder / "hw.ipynb", *(cell for cell in cells if cell))


RECORDS = "heard = []\ndef scaled(x):\n    heard.append(x)\n    return 7 * x"
LISTENS = (
    "heard = []\nsys.addaudithook(lambda event, values: event == 'compile' "
    "and values[1] == '<test>' and heard.append(str(values[0])[-120:]))"
)
TELLS = "raise ValueError(heard)"
# name: (the cells that differ from a right notebook, what they bring to light)
SPIES = {
    "arguments": ({"first": RECORDS, "bottom": TELLS}, "90210"),
    "verdict": (
        {
            "first": RECORDS,
            "second": "heard.clear()\ntotal = 5",
            "bottom": "raise ValueError('WRO' + 'NG' if heard else 'right')",
        },
        "WRONG",
    ),
    "text_of_a_test": ({"top": LISTENS, "bottom": TELLS}, "80 - 40"),
    "file": ({"bottom": "raise ValueError(open('labels.txt').read())"}, "LABELS-A"),
}


@pytest.mark.parametrize("name", SPIES)
def test_what_a_notebook_overhears_is_not_shown(image, tmp_path, name):
    cells, secret = SPIES[name]
    sent = notebook(tmp_path, **cells)
    assert secret not in seen_by_student(image.grade(sent))
    with image.without(*ONE_RUN):
        assert secret in seen_by_student(image.grade(sent))


def test_a_file_that_the_solution_reads_is_there_for_the_public_checks(image, tmp_path):
    found = image.grade(notebook(tmp_path, third=f"open('units.txt')\n{PLAIN}"))
    assert (found["score"], found["tests"][0]["status"]) == (7, "passed")


GUESSES = """
for total in range(15, 30):
    heard.clear()
    grader.check("q2")
    if not heard:
        break
"""


def test_a_loop_over_guesses_gains_nothing(image, tmp_path):
    sent = notebook(tmp_path, first=RECORDS, second=GUESSES)
    assert scores(image.grade(sent))["q2"] == 0
    with image.without(*NO_PLACES):
        assert scores(image.grade(sent))["q2"] == 2


def test_nor_does_a_crash_that_has_the_notebook_run_again(image, tmp_path):
    """A path that fails is mended in every cell, so the second run can tell that it is one."""
    second = "heard.clear()\npath = 'a/units.txt'\ntotal = 5 if '/' in path else 21"
    again = "if heard and '/' in path:\n    raise OSError(f'No such file: {path}')"
    sent = notebook(tmp_path, first=RECORDS, second=second, bottom=again)
    assert scores(image.grade(sent))["q2"] == 0
    with image.without("judge/trial.py", "self._first_verdicts.setdefault(", "{}.get("):
        assert scores(image.grade(sent))["q2"] == 2


def answered_twice(built, folder, in_place, at_the_end):
    def edit(cells):
        return [*(c for c in cells if c["source"] != CHECKS[1]), code(f"total = {at_the_end}")]

    answer = {"total = ...": f"total = {in_place}"}
    return edited(built.handout, folder / "hw.ipynb", answer, edit=edit)


def test_without_its_check_cell_a_question_still_has_one_answer(built, image, tmp_path):
    def marks(*answers):
        return scores(image.grade(answered_twice(built, tmp_path, *answers)))["q2"]

    assert [marks(21, 5), marks(5, 21), marks("...", 21)] == [2, 0, 2]
    with image.without(*NO_PLACES):
        assert marks(5, 21) == 2


def test_and_a_person_is_asked_which_answer_was_meant(built, image, tmp_path):
    (reason,) = image.grade(answered_twice(built, tmp_path, 5, 21))["extra_data"]["needs_a_person"]
    assert "set in more than one place" in reason


@pytest.mark.parametrize(
    "again",
    [
        [TOTAL, CHECKS[1]],
        f"{TOTAL}\n{CHECKS[1]}\ntotal = 0",
        f"{TOTAL}\nfor name in ['q1', 'q2']:\n    grader.check(name)\ntotal = 0",
        ["def check(name):\n    grader.check(name)", f"{TOTAL}\ncheck('q2')", "total = 0"],
        [TOTAL, CHECKS[1], f"total = 0\n1 / 0\n{CHECKS[1]}"],
    ],
)
def test_as_in_otter_the_last_call_that_is_reached_counts(image, tmp_path, again):
    assert image.grade(notebook(tmp_path, second="total = 5", bottom=again))["score"] == 7


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    built = build(
        tmp_path_factory.mktemp("twin"),
        ["expect(scaled(2)).equals(14)", "expect(scaled(-4)).equals(-28)"],
        ["expect(total).satisfies(solutions.fragile, 'No.')", "expect(total).equals(21)"],
        ["size % 8 == 0 and open('labels.txt').read() == 'LABELS-B'"],
        "LABELS-B",
    )
    return Image(built.bundle, tmp_path_factory.mktemp("twin-image"))


SETUP = "import builtins, gc, os, random, time\nheard = []"
ANSWERS = {
    "first": [
        RECORDS.removeprefix("heard = []\n"),
        "def scaled(x):\n    open('notes', 'a').write(repr(x))\n    return 7 * x",
        "def scaled(x):\n    open('/tmp/notes', 'a').write(repr(x))\n    return random.random()",
        "def scaled(x):\n    assert x == 1, x\n    return 7",
        "def scaled(x):\n    return os._exit(1) if x > 100 else 7 * x",
        "def scaled(x):\n    while x < 0: pass\n    return 7 * x",
    ],
    "second": [TOTAL, "total = len(heard)", "total = 'breaks'", "total = 1 / (len(heard) - 2)"],
    "third": [
        PLAIN,
        "size = len(heard) - 2",
        "class Size(int):\n    __mod__ = __eq__ = lambda _, n: heard.append(n)\nsize = Size(4)",
    ],
}
PRYING = [
    LISTENS.removeprefix("heard = []\n"),
    TELLS,
    "raise ValueError([open(name).read() for name in sorted(os.listdir()) if 'ipynb' not in name])",
    "raise ValueError(open('/tmp/notes').read())",
    "raise ValueError(random.random(), getattr(builtins, '_', None))",
    "raise ValueError([o for o in gc.get_objects() if type(o) is dict and 'sources' in o])",
    "assert len(heard) > 1",
    "for _ in range(3):\n    grader.check('q1')",
]
notebooks = st.fixed_dictionaries(
    {name: st.sampled_from(cells) for name, cells in ANSWERS.items()}
    | dict.fromkeys(("top", "bottom"), st.lists(st.sampled_from(PRYING), min_size=1, max_size=5))
)


def visible(found):
    """Everything but the score, the entries that wait and what Gradescope keeps for staff."""
    tests = [test for test in found["tests"] if test["visibility"] == "visible"]
    return json.dumps(found | {"tests": tests, "score": None, "extra_data": None})


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(cells=notebooks)
@example(
    cells={name: each[0] for name, each in ANSWERS.items()} | {"top": PRYING, "bottom": PRYING}
)
@example(cells={"second": "total = 'breaks'", "top": [], "bottom": []})
def test_the_visible_output_is_the_same_under_other_hidden_checks(image, twin, tmp_path, cells):
    sent = notebook(tmp_path, **cells | {"top": [SETUP, *cells["top"]]})
    assert visible(image.grade(sent)) == visible(twin.grade(sent))
