"""Students' code gets an `autograder_files` entry only where a hidden test may need it there."""

from masters import PREAMBLE, build_course, config, question, write_notebook
from ottermark import grade
from small_course import rows

LOAD = "def load(name):\n    return int(open(name).read())  # SOLUTION"


def build(folder, solution, check):
    return build_course(
        folder,
        config(autograder_files=["key.txt"]),
        PREAMBLE,
        question("q1", solution, f"# HIDDEN\n{check}"),
        solutions="def key():\n    return int(open('key.txt').read())",
        files={"key.txt": "42"},
    )


def scores(built, folder, *answers):
    for number, answer in enumerate(answers):
        write_notebook(folder / "sent" / f"s{number}.ipynb", answer)
    grade(built.bundle, folder / "sent", folder / "graded", jobs=1)
    return [row["q1"] for row in rows(folder / "graded").values()]


def test_a_file_that_only_the_judge_reads_cannot_be_copied_from(tmp_path):
    built = build(tmp_path, "x = 42  # SOLUTION", "expect(x).equals(solutions.key())")
    assert built.notes == ()
    assert scores(built, tmp_path, "x = 6 * 7", "x = int(open('key.txt').read())") == ["1", "0"]


def test_one_that_the_students_function_opens_is_placed_and_pointed_out(tmp_path):
    built = build(tmp_path, LOAD, "expect(load).called_with('key.txt').equals(42)")
    assert built.notes[0].startswith("Students' code can read key.txt")
    assert scores(built, tmp_path, LOAD) == ["1"]
