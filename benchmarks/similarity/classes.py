"""Synthetic classes made of real students' programs, with copies planted in them.

The programs are those of github.com/githubhuyang/refactory (Hu and others, ASE 2019). They name no
author, but one student's attempts follow each other, in much the same order among the right
programs as among the wrong ones. So a program is dropped if it is like one just before it, or is
byte for byte an earlier one. A class takes its wrong programs from another stretch of the lists
than its right ones. Two programs by one author that remain count as a false alarm.
"""

import ast
import re
import warnings
import zipfile
from functools import cache
from itertools import combinations
from pathlib import Path
from random import Random
from typing import NamedTuple

from nbformat import v4

from benchmarks.light import write_notebook
from benchmarks.similarity.disguises import DEPTHS, disguised

# The first half of each list of programs was for tuning. The second half is held out.
SEEDS = {"tuning": range(1, 7), "held-out": range(101, 111)}
# Each kind of copy, with its depth of disguise and how many of the five questions it takes.
KINDS = {name: (depth, 5) for depth, name in enumerate(DEPTHS)}
KINDS |= {"three questions, padded": (3, 3), "two questions, renamed": (2, 2)}
RING = "ring of five, renamed"

_SET_UP = "import otter\ngrader = otter.Notebook()"
_NEARBY = {"correct": 5, "wrong": 15}
_TESTS = 4


class Planted(NamedTuple):
    """Each student's five programs, and the kind of copy that links each guilty pair."""

    programs: dict[str, list[str]]
    copies: dict[frozenset[str], str]


def questions(data: Path) -> list[Path]:
    return sorted(data.glob("question_*"))


def signatures(question: Path) -> list[str]:
    return re.findall(r"(?m)^def .*", (question / "code/reference/reference.py").read_text())


def given_code(question: Path) -> str:
    return "".join(path.read_text() for path in question.glob("code/global.py")).strip()


@cache
def _attempts(question: Path, label: str, half: str) -> list[tuple[float, str]]:
    """Programs with their places in the half, from 0 to 1, less a student's further attempts."""
    texts = [path.read_text() for path in sorted(question.glob(f"code/{label}/*.py"))]
    lines = [
        {line.rstrip() for line in text.splitlines() if line.strip() and line[:4] != "def "}
        for text in texts
    ]
    kept = []
    for number, (text, own) in enumerate(zip(texts, lines, strict=True)):
        before = lines[max(number - _NEARBY[label], 0) : number]
        place = 2 * number / len(texts) - (half == "held-out")
        is_new = not any(len(own & other) > 0.4 * len(own | other) for other in before)
        if 0 <= place < 1 and is_new and texts.index(text) == number and _parses(text):
            kept.append((place, text))
    return kept


def programs(question: Path, half: str) -> list[str]:
    return [text for label in _NEARBY for _, text in _attempts(question, label, half)]


def _parses(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(text).body)
    except SyntaxError:
        return False


def _drawn(question: Path, half: str, rng: Random, count: int) -> list[str]:
    start = rng.random()
    wrong = [text for at, text in _attempts(question, "wrong", half) if (at - start) % 1 < 0.3]
    right = [text for at, text in _attempts(question, "correct", half) if (at - start) % 1 >= 0.3]
    return rng.sample(right + wrong, count)


def planted_class(data: Path, half: str, seed: int, authors: int, copies: int) -> Planted:
    """``authors`` write their own programs. Every other class also has a ring, if it has copies."""
    rng = Random(seed)
    keep = {name for q in questions(data) for name in re.findall(r"def (\w+)", str(signatures(q)))}
    columns = [_drawn(question, half, rng, authors) for question in questions(data)]
    works = [list(row) for row in zip(*columns, strict=True)]
    links: dict[tuple[int, int], str] = {}
    for number in range(copies):
        kind = list(KINDS)[(seed + number) % len(KINDS)]
        depth, taken = KINDS[kind]
        if taken == len(columns):
            works.append(list(works[number]))
        copier = len(works) - 1 if taken == len(columns) else authors - 1 - number
        for question in rng.sample(range(len(columns)), taken):
            works[copier][question] = disguised(works[number][question], depth, rng, keep)
        links[number, copier] = kind
    if copies and seed % 2:
        ring = [copies, *range(len(works), len(works) + 4)]
        works += [[disguised(text, 2, rng, keep) for text in works[copies]] for _ in ring[1:]]
        links |= dict.fromkeys(combinations(ring, 2), RING)
    names = [f"student-{number:03}" for number in rng.sample(range(len(works)), len(works))]
    return Planted(
        dict(zip(names, works, strict=True)),
        {frozenset((names[a], names[b])): kind for (a, b), kind in links.items()},
    )


def write_class(data: Path, students: dict[str, list[str]], folder: Path) -> None:
    for name, answers in students.items():
        cells = [v4.new_code_cell(_SET_UP)]
        for question, answer in zip(questions(data), answers, strict=True):
            cells.append(v4.new_markdown_cell((question / "description.txt").read_text()))
            code = given_code(question), answer, f'grader.check("{question.name}")'
            cells += map(v4.new_code_cell, filter(None, code))
        write_notebook(folder / f"{name}.ipynb", cells)


def write_bundle(data: Path, path: Path) -> None:
    """As stock Otter lays it out, and so with no handout."""
    with zipfile.ZipFile(path, "w") as bundle:
        for name in ("run_autograder", "run_otter.py", "setup.sh"):
            bundle.writestr(name, "")
        bundle.writestr("otter_config.json", "{}")
        for question in questions(data):
            cases = []
            for given in sorted(question.glob("ans/input_*.txt"))[-_TESTS:]:
                wanted = given.with_name(given.name.replace("input", "output")).read_text()
                code = f">>> {given.read_text().strip()}\n{ast.literal_eval(wanted.strip())!r}"
                cases.append({"code": code, "hidden": True})
            test = {"name": question.name, "suites": [{"cases": cases, "type": "doctest"}]}
            bundle.writestr(f"tests/{question.name}.py", f"OK_FORMAT = True\ntest = {test!r}")
