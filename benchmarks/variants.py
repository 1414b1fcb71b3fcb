"""Grades a synthetic class on variants, and holds each score against one worked out beforehand.

The students type their answers as numbers. Their figures and scores come from the rules in
docs/variants.md and the points in the master, by code that uses none of Ottermark's.
"""

import hashlib
import json
import random
import tempfile
import time
from collections import Counter
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import click

import ottermark
from ottermark.gradebook import Gradebook

MASTER = Path(__file__).parents[1] / "assignments" / "probability" / "probability.ipynb"
FULL_MARKS = 20
# The lowest percentage, the step and the count of each draw in the master, and its standard value.
_DRAWS = (("3", "0.1", 31, "5"), ("0.8", "0.05", 13, "1"), ("0.09", "0.005", 23, "0.1"))
# Each way of working, with the points that it loses.
HONEST = {
    "right": 0,
    "rounds": 0,
    "overwrites the figures": 0,
    "slip in the id": 0,
    "no id": 0,
    "misreads a figure": 1,
    "does not divide": 1,
    "turns it round": 2,
    "skips the bonus": 1,
}
COPYING = {"copies every answer": 1, "copies the last two answers": 3, "types a classmate's id": 0}
_NEED_A_PERSON = ("slip in the id", "no id", "types a classmate's id", "copies every answer")

_Figures = tuple[Fraction, ...]


class Planned(NamedTuple):
    way: str
    score: float
    needs_a_person: bool


def figures(plain_id: str) -> _Figures:
    """P(HR | MLB), P(MLB) and P(HR), for an id in lower case with no spaces."""
    found = []
    for call, (low, step, count, standard) in enumerate(_DRAWS, 1):
        word = hashlib.sha256(f"ottermark variant\n{plain_id}\n{call}\n0".encode()).hexdigest()
        drawn = Fraction(low) + Fraction(step) * (int(word, 16) % count)
        found.append((drawn if plain_id else Fraction(standard)) / 100)
    return tuple(found)


def _answers(given: _Figures, way: str) -> dict[str, Fraction]:
    likelihood, prior, evidence = given
    evidence *= 10 if way == "misreads a figure" else 1
    slips = {"does not divide": likelihood * prior, "turns it round": likelihood}
    posterior = slips.get(way, likelihood * prior / evidence)
    return {
        "p_hr_given_mlb": likelihood,
        "p_mlb": prior,
        "p_hr": evidence,
        "p_mlb_given_hr": posterior,
        "p_hr_given_not_mlb": (1 - posterior) * evidence / (1 - prior),
    }


def _is_far(own: _Figures, other: _Figures) -> bool:
    """Whether a copy is wrong by more than rounding, both as it stands and as a carried error."""
    mine, theirs = _answers(own, "right"), _answers(other, "right")
    carried = (1 - theirs["p_mlb_given_hr"]) * own[2] / (1 - own[1])
    pairs = [(mine[name], theirs[name]) for name in ("p_mlb_given_hr", "p_hr_given_not_mlb")]
    return all(abs(a / b - 1) > 0.05 for a, b in [*pairs, (carried, pairs[1][1])])


def write_class(solution: Path, folder: Path, students: int) -> dict[str, Planned]:
    """Write a download from Gradescope, and return what each student is to get, by their email."""
    notebook = json.loads(solution.read_bytes())
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    blank = "".join(cells["own-figures"]["source"])
    ways = [*HONEST, *COPYING]
    plan: dict[str, Planned] = {}
    records, owners = [], []
    solved: list[str] = []
    for number in range(students):
        way, rng = ways[number % len(ways)], random.Random(number)
        login, sid = f"st{number:04}", f"{70_000 + number:07}"
        plain, typed = rng.choice(
            [
                (login, repr(login)),
                (login, repr(f" {login.upper()}@Example.EDU ")),
                (login, repr(f"St {number:04}")),
                (sid.lstrip("0"), repr(sid)),
                (sid.lstrip("0"), sid.lstrip("0")),
            ]
        )
        if way in ("slip in the id", "no id"):
            typed = repr(plain := f"ts{number:04}" if way != "no id" else "")
        if way == "right":
            owners.append((f"{login}@example.edu", plain))
        elif way == "types a classmate's id":
            owner, plain = owners[-1]
            plan[owner], typed = plan[owner]._replace(needs_a_person=True), repr(plain)
        answers = _answers(own := figures(plain), way)
        if way in ("right", "rounds", "overwrites the figures", "slip in the id"):
            solved.append(plain)
        elif way.startswith("copies"):
            classmates = map(figures, reversed(solved))
            theirs = _answers(next(each for each in classmates if _is_far(own, each)), "right")
            answers |= dict(list(theirs.items())[0 if "every" in way else -2 :])
        digits = 3 if way == "rounds" else 12
        *first, bonus = (f"{name} = {float(value):.{digits}g}" for name, value in answers.items())
        first += ["percent_reaching = percent_homering = 0"] * (way == "overwrites the figures")
        cells["own-figures"]["source"] = blank.replace('id = ""', f"id = {typed}")
        cells["home-run-answer"]["source"] = "\n".join(first)
        cells["bonus-answer"]["source"] = "" if way == "skips the bonus" else bonus
        cells["own-figures"]["outputs"] = []
        (folder / f"submission_{number}").mkdir(parents=True)
        (folder / f"submission_{number}" / solution.name).write_text(json.dumps(notebook))
        records.append(
            f"submission_{number}:\n  :submitters:\n  - :name: Student {number:04}\n"
            f"    :sid: '{sid}'\n    :email: {login}@example.edu\n"
        )
        lost = (HONEST | COPYING)[way]
        plan[f"{login}@example.edu"] = Planned(way, FULL_MARKS - lost, way in _NEED_A_PERSON)
    (folder / "submission_metadata.yml").write_text("".join(records))
    return plan


def outcomes(graded: Path, plan: dict[str, Planned]) -> dict[str, Planned]:
    """What the students got, in the terms of the plan."""
    with Gradebook.open(graded) as book:
        return {
            grade.student.key: Planned(
                plan[grade.student.key].way, grade.total or 0, bool(grade.attention)
            )
            for grade in book.grades()
        }


@click.command()
@click.option("--students", default=300, show_default=True)
def main(students: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (built,) = ottermark.build(MASTER, work / "dist")
        plan = write_class(built.solution, work / "class", students)
        started = time.monotonic()
        ottermark.grade(built.bundle, work / "class", work / "graded")
        click.echo(f"Graded {students} students in {time.monotonic() - started:.1f} s.")
        got = outcomes(work / "graded", plan)
    sizes = Counter(each.way for each in plan.values())
    agreed = Counter(each.way for key, each in plan.items() if got[key] == each)
    for way, size in sizes.items():
        score = FULL_MARKS - (HONEST | COPYING)[way]
        click.echo(f"{way:28} {agreed[way]:3} of {size} as planned, with {score} points")
    for key in (key for key in plan if got[key] != plan[key]):
        click.echo(f"{key}: planned {plan[key]}, got {got[key]}")
    raise SystemExit(got != plan)


if __name__ == "__main__":
    main()
