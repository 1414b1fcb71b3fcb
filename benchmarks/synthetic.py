"""Writes a synthetic class for a built assignment: right, differently right, wrong and blank."""

import copy
import json
import random
import re
import tempfile
from pathlib import Path
from typing import Any

import click

from ottermark.auditing.exercises import Exercise, find_exercises
from ottermark.auditing.mutants import mutants
from ottermark.building.draft import draft

# A slip in a loop or a sample size can run for minutes, and would be all that a benchmark measured.
_OPEN_ENDED = re.compile(r"while |_000|10\*\*")
_PLACEHOLDER = "_Type your answer here"


def write_class(master: Path, handout: Path, folder: Path, students: int) -> set[str]:
    """Write distinct notebooks into ``folder``, and return the students whose answers are right."""
    with tempfile.TemporaryDirectory() as root:
        made = draft(master, Path(root))
    ids = [cell.id for cell in made.views.solution.cells]
    exercises = [
        (
            each,
            [ids[made.views.index_of(each.cells[n].label)] for n in each.written_lines],
            _slips(each),
        )
        for each in find_exercises(made)
    ]
    blank = json.loads(handout.read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    all_right = set()
    for number in range(students):
        name, rng = f"student-{number:04}", random.Random(number)
        skill = min(1, rng.uniform(0.6, 1.15))
        answers: dict[str, str] = {}
        for exercise, cells, slips in exercises:
            answers |= zip(cells, _answer(exercise, slips, rng, skill), strict=True)
        if skill == 1:
            all_right.add(name)
        (folder / f"{name}.ipynb").write_text(json.dumps(_filled(blank, answers, name)))
    return all_right


def _slips(exercise: Exercise) -> list[tuple[int, str]]:
    return [
        (offset, mutant.source)
        for offset, lines in exercise.written_lines.items()
        if not _OPEN_ENDED.search(source := exercise.cells[offset].source)
        for mutant in mutants(source, lines)
    ]


def _answer(
    exercise: Exercise, slips: list[tuple[int, str]], rng: random.Random, skill: float
) -> list[str]:
    sources = {offset: exercise.cells[offset].source for offset in exercise.written_lines}
    if rng.random() < skill:
        if len(sources) == 1 and exercise.alternatives and rng.random() < 0.3:
            return [rng.choice(exercise.alternatives).split("\n", 2)[2]]
    elif slips and rng.random() < 0.8:
        sources.update([rng.choice(slips[:: max(1, len(slips) // 4)])])  # Classes share slips.
    else:
        sources = {offset: exercise.blank_cells[offset].source for offset in sources}
    return list(sources.values())


def _filled(blank: dict[str, Any], answers: dict[str, str], name: str) -> dict[str, Any]:
    notebook = copy.deepcopy(blank)
    for cell in notebook["cells"]:
        if cell["id"] in answers:
            cell["source"] = f"# Synthetic work of {name}\n{answers[cell['id']]}"
        elif "".join(cell["source"]).startswith(_PLACEHOLDER):
            cell["source"] = f"A synthetic answer from {name}, which points to $\\theta$."
    return notebook


@click.command()
@click.argument("assignment")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--students", default=12, show_default=True)
def main(assignment: str, folder: Path, students: int) -> None:
    """Write a synthetic class into FOLDER for one of the course's built assignments."""
    notebook = f"{assignment}.ipynb"
    master = Path("assignments", assignment, notebook)
    write_class(master, Path("dist", assignment, "student", notebook), folder, students)
    click.echo(f"Wrote {students} synthetic submissions to {folder}.")


if __name__ == "__main__":
    main()
