"""Imports an nbgrader course, and compares each test's score with that of `nbgrader autograde`.

The synthetic students have the solution, the blank notebook, and the solution with some answers
left blank or changed. nbgrader's environment, .venv/nbgrader, needs the course's libraries, and it
runs the code with no confinement. The exit status is 1 if any score differs.
"""

import json
import re
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from difflib import SequenceMatcher
from itertools import cycle
from pathlib import Path
from typing import Any

import click

from benchmarks import timing
from ottermark.gradebook import Gradebook

Notebook = dict[str, Any]
_SCORES = """
    SELECT s.student_id, n.name, c.name, g.auto_score FROM grade g
    JOIN base_cell c ON c.id = g.cell_id JOIN notebook n ON n.id = c.notebook_id
    JOIN submitted_notebook sn ON sn.id = g.notebook_id
    JOIN submitted_assignment s ON s.id = sn.assignment_id
"""


def _changed(code: str, old: str, new: str) -> str:
    return re.sub(old, new, code, count=1, flags=re.MULTILINE)


# What each student writes, given an answer's number and its solution. None leaves it blank.
STUDENTS: dict[str, Callable[[int, str], str | None]] = {
    "right": lambda number, code: code,
    "blank": lambda number, code: None,
    "odd-blank": lambda number, code: None if number % 2 else code,
    "even-blank": lambda number, code: code if number % 2 else None,
    "signs": lambda number, code: _changed(code, r"(?<=[\w)] )\+(?= )|(?<=[\w)])\+(?=\w)", "-"),
    "numbers": lambda number, code: _changed(code, r"^([^#\"'\n]*[ (=*])[12]\b", r"\g<1>3"),
}


def _read(path: Path) -> Notebook:
    notebook: Notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def _write(path: Path, notebook: Notebook) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")


def _answers(notebook: Notebook) -> list[Notebook]:
    code = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    return [cell for cell in code if cell["metadata"].get("nbgrader", {}).get("solution")]


def _in_handout(handout: Notebook, release: Notebook) -> Iterator[Notebook]:
    """The handout's cell for each answer cell of nbgrader's release."""
    cells = (cell for cell in handout["cells"] if cell["cell_type"] == "code")
    for answer in _answers(release):
        words = answer["source"].split()
        yield next(
            c for c in cells if SequenceMatcher(None, c["source"].split(), words).ratio() > 0.8
        )


def _filled(student: str, cells: list[Notebook], source: Notebook) -> None:
    for number, (cell, solved) in enumerate(zip(cells, _answers(source), strict=True)):
        if (code := STUDENTS[student](number, solved["source"])) is not None:
            cell["source"] = code


def _leaks(source: Notebook, release: Notebook, handout: Path) -> list[str]:
    """The lines that nbgrader keeps from students and our handout has, in cells or in its tests."""

    def lines(notebook: Notebook) -> Iterator[str]:
        for cell in notebook["cells"]:
            yield from ("".join(line.split()) for line in cell["source"].splitlines())

    given = "".join(lines(release))
    ours = _read(handout)
    shown = "".join([*lines(ours), *json.dumps(ours["metadata"]).split()])
    return [line for line in lines(source) if len(line) > 9 and line not in given and line in shown]


def compare(course: Path, assignment: str, students: int, work: Path) -> int:
    """Prints the result for one assignment, and returns the number of differences."""
    theirs, ours = work / "nbgrader", work / "ottermark"
    shutil.copytree(course, theirs, ignore=shutil.ignore_patterns("submitted", "release", "*.db"))
    timing.run(timing.tool("ottermark", "import", theirs / "source" / assignment, "-o", ours))
    timing.run(timing.tool("ottermark", "build"), cwd=ours)
    timing.run(timing.nbgrader("update", Path("source", assignment)), cwd=theirs)
    timing.run(timing.nbgrader("generate_assignment", assignment), cwd=theirs)
    sources = sorted((theirs / "source" / assignment).glob("*.ipynb"))
    names = {s.stem: f"{assignment}_{s.stem}" if sources[1:] else assignment for s in sources}
    got: dict[tuple[str, str, str], float | None] = {}
    leaks, cost = [], timing.Cost(0, 0)
    for student in STUDENTS:
        shutil.copytree(
            theirs / "release" / assignment, theirs / "submitted" / student / assignment
        )
    for path in sources:
        name, released = names[path.stem], theirs / "release" / assignment / path.name
        if not (handout := ours / "dist" / name / "student" / f"{name}.ipynb").exists():
            continue
        source = _read(path)
        leaks += _leaks(source, _read(released), handout)
        for number, student in zip(range(max(students, len(STUDENTS))), cycle(STUDENTS)):
            release, sent = _read(released), _read(handout)
            _filled(student, list(_in_handout(sent, release)), source)
            key = student if number < len(STUDENTS) else f"{student}-{number}"
            _write(work / name / key / handout.name, sent)
            _filled(student, _answers(release), source)
            _write(theirs / "submitted" / student / assignment / path.name, release)
        spent = timing.grade(
            handout.parents[1] / "autograder.zip", work / name, work / f"{name}.out"
        )
        cost = timing.Cost(cost.wall + spent.wall, cost.cpu + spent.cpu)
        with Gradebook.open(work / f"{name}.out") as book:
            for grade in map(book.grade, STUDENTS):
                got |= {(grade.student.key, path.stem, q.name): q.score for q in grade.questions}
    autograde = timing.nbgrader(
        "autograde", assignment, "--CourseDirectory.submitted_directory=submitted"
    )
    slow = timing.run(autograde, cwd=theirs).each(len(STUDENTS))
    with closing(sqlite3.connect(theirs / "gradebook.db")) as database:
        expected = {tuple(row[:3]): row[3] for row in database.execute(_SCORES)}
    differing = [key for key, score in got.items() if score != expected[key]]
    fast = cost.each(max(students, len(STUDENTS)))
    click.echo(
        f"{assignment}: {len(got) - len(differing)} of {len(got)} scores agree, of which "
        f"{sum(map(bool, got.values()))} are above 0; {len(leaks)} lines leak. CPU for a student: "
        f"{fast.cpu:.3f} s, and nbgrader {slow.cpu:.3f} s. "
        f"Wall: {fast.wall:.3f} s, and nbgrader {slow.wall:.3f} s."
    )
    for test in differing:
        click.echo(f"  {' '.join(test)}: {got[test]}, and nbgrader {expected[test]}")
    for line in leaks:
        click.echo(f"  leaks: {line}")
    return len(differing) + len(leaks)


@click.command(help=__doc__)
@click.argument("course", type=click.Path(path_type=Path, exists=True))
@click.argument("assignments", nargs=-1)
@click.option("--students", default=0, help="The size of the class on which Ottermark is timed.")
def main(course: Path, assignments: tuple[str, ...], students: int) -> None:
    differences = 0
    for name in assignments or sorted(p.name for p in (course / "source").iterdir() if p.is_dir()):
        with tempfile.TemporaryDirectory() as work:
            differences += compare(course, name, students, Path(work))
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
