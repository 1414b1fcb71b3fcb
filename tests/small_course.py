"""A three-question assignment for testing the engine, and ways to read its grades."""

import csv
import json
from contextlib import suppress

import psutil

from masters import PREAMBLE, build_course, code, config, question, write_notebook

SOLUTIONS = """
    PASSWORD = "SECRET-481516"

    def first():
        return int(PASSWORD[-6:])

    def double(x):
        return 2 * x
"""
FIRST, SECOND, THIRD = "first = 481516", "def double(x):\n    return 2 * x", "third = 0.5"


def build_small(folder, imports="import numpy as np", **options):
    """The questions are worth 1, 2 and 4 points, so a total tells which were right."""
    return build_course(
        folder,
        config(files=["data.csv"]),
        PREAMBLE,
        imports,
        question("q1", f"{FIRST}  # SOLUTION", "# HIDDEN\nexpect(first).equals(solutions.first())"),
        question(
            "q2",
            f"{SECOND}  # SOLUTION",
            "expect(double).called_with(1).number()",
            "# HIDDEN\nexpect(double).behaves_like(solutions.double, on=[(3,), (-40,)])",
            points=2,
        ),
        question(
            "q3",
            'third = np.loadtxt("data.csv").mean()  # SOLUTION',
            code("third > 0", output="np.True_"),
            code("# HIDDEN\nthird", output="0.5"),
            points=4,
        ),
        solutions=SOLUTIONS,
        files={"data.csv": "0.25\n0.75\n"},
        **options,
    )


def submit(path, *, top=(), first=FIRST, second=SECOND, third=THIRD, bottom=()):
    """A submission whose answers are right unless they are given."""
    start = 'import otter\ngrader = otter.Notebook("hw.ipynb")'
    checks = [f'grader.check("q{number}")' for number in (1, 2, 3)]
    cells = [start, top, first, checks[0], second, checks[1], third, checks[2], bottom]
    return write_notebook(path, *(cell for cell in cells if cell))


def rows(graded):
    with (graded / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def entries(graded, student):
    results = json.loads((graded / "students" / student / "results.json").read_text())
    return {test["name"]: test["output"] for test in results["tests"]}


def processes_in(folder):
    """The processes that work in a folder or below it, even if it has been removed."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd().startswith(str(folder)):
                found.append(process)
    return found
