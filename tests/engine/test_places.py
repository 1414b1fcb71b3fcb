"""Where a hidden check runs when the student has deleted its check cell."""

import pytest

from ottermark.judge.causes import bound_in
from ottermark.judge.places import Places
from ottermark.records.manifest import FORMAT, Case, Manifest, Question
from ottermark.records.submission import Cell, Place, Submission

IN_PLACE, AT_THE_END = 1, 3


def position(answer, below, check="expect(total).equals(6)"):
    case = Case(name="q1 - 1", kind="expect", source=check, points=1, hidden=True)
    manifest = Manifest(format=FORMAT, name="hw", questions=(Question(name="q1", cases=(case,)),))
    cells = tuple(Cell(label="", kind="code", source=each) for each in (answer, "x = 1", below))
    submission = Submission(file_name="hw.ipynb", cells=cells, places={"q1": Place(1, True)})
    return Places(manifest, submission, None).spots["q1"].position


@pytest.mark.parametrize(
    "below",
    [
        "total = 6",
        "first, *total = 1, 2",
        "same = total = 6",
        "n = 3; total = 2 * n",
        "with open('data.csv') as file:\n    total = len(file.read())",
        "try:\n    total = 6\nexcept ValueError:\n    pass",
        "%%time\ntotal = 6",
        "total = %time sum([1, 2, 3])",
        "%matplotlib inline\nfrom mine import total",
    ],
)
@pytest.mark.parametrize("placeholder", ["total = ...", "total = ...  # Yours\nprint(total)", ""])
def test_an_answer_that_is_first_given_further_down_is_checked_at_the_end(placeholder, below):
    assert position(placeholder, below) == AT_THE_END


@pytest.mark.parametrize(
    ("answer", "below"),
    [
        ("total = 6", "total = 0"),
        ("if True:\n    total = 6", "total = 0"),
        ("total = ...", "print(total, end='')"),
        ("total = ...", "def other():\n    total = 6"),
        ("total = ...", "plot(\n    total=6,\n)"),
        ("total = 6", "y = " + "1 + " * 5000 + "1"),
    ],
    ids=range(6),
)
def test_nothing_else_moves_the_check(answer, below):
    assert position(answer, below) == IN_PLACE


def test_a_function_needs_the_names_that_it_reads_and_not_its_parameters():
    function, check = "def scaled(n):\n    return factor * n", "expect(scaled(1)).equals(2)"
    assert position(function, "factor = 2", check) == AT_THE_END
    assert position(f"def other(): ...\n{function}", "other = 2", check) == IN_PLACE
    assert position(function, "for n in range(3):\n    scaled = abs", check) == IN_PLACE
    through_a_helper = f"{function}\ndef twice(n):\n    return 2 * scaled(n)"
    assert position(through_a_helper, "factor = 2", "expect(twice(1)).equals(4)") == AT_THE_END


def test_broken_code_binds_its_targets_and_imports_and_not_its_arguments():
    code = "import numpy as np\n(a, b), *c = f(\nprint(total, end='')\nasync def g(x=1):"
    assert bound_in(code) - {"numpy", "as"} == {"np", "a", "b", "c", "g"}
