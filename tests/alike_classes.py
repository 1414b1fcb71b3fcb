"""Synthetic classes for `similar`: programs and prose drawn at random, recorded without a run."""

import csv
import json
from random import Random

from click.testing import CliRunner
from msgspec.structs import replace

from graded_classes import MANIFEST, result
from ottermark.cli import main
from ottermark.gradebook import Receipt, Recorder
from ottermark.intake import SentFile, read_with_work
from ottermark.records.manifest import HandoutCell
from ottermark.records.student import Student

_NAMES = ["total", "count", "best", "low", "high", "step", "size", "left", "right", "last"]
_SYLLABLES = [first + second for first in "bdklmnprst" for second in "aeiou"]


def program(seed, functions=3):
    """Each function's source. All students draw on one small stock of statements."""
    rng = Random(f"program {seed}")

    def value():
        a, b = rng.sample(_NAMES[:5], 2)
        sign = rng.choice(["+", "-", "*", "//"])
        return rng.choice([f"{a} {sign} {b}", f"{a} {sign} 1", f"max({a}, {b})", f"xs[{a}]", "0"])

    def block(indent, count):
        for _ in range(count):
            name = rng.choice(_NAMES)
            if indent < 12 and rng.random() < 0.3:
                headers = [f"for {name} in range({value()}):", f"if {name} < {value()}:"]
                yield " " * indent + rng.choice(headers)
                yield from block(indent + 4, 2)
            else:
                yield " " * indent + f"{name} {rng.choice(['=', '=', '+='])} {value()}"

    return [
        "\n".join([f"def task_{number}(xs):", *block(4, 5), f"    return {value()}"])
        for number in range(functions)
    ]


def prose(seed, words=60, syllables=_SYLLABLES, space=" "):
    """Made-up words, the commonest by far the most often."""
    rng = Random(f"prose {seed}")
    ranks = (int(2000 ** rng.random()) for _ in range(words))
    return space.join("".join(Random(rank).choices(syllables, k=2)) for rank in ranks)


def markdown(text):
    return {"cell_type": "markdown", "source": text}


GIVEN = [markdown(prose("handout", 120)), *program("handout", 2)]
GIVEN[1:] = [source.replace("task_", "given_") for source in GIVEN[1:]]
STOCK = replace(MANIFEST, written=())


def _cell(cell):
    return {"cell_type": "code", "source": cell} if isinstance(cell, str) else cell


OURS = replace(
    STOCK,
    handout=tuple(
        HandoutCell(id=f"given-{number}", kind=cell["cell_type"], source=cell["source"])
        for number, cell in enumerate(map(_cell, GIVEN))
    ),
)


def notebook(cells, given=GIVEN):
    return json.dumps({"cells": [_cell(cell) for cell in (*given, *cells)]}).encode()


def honest(size, first=0):
    return {f"s{number:03}": program(number) for number in range(first, first + size)}


def graded(folder, sent, manifest=OURS, results=None):
    """``sent`` has cells, or files by name, for each key or team."""
    with Recorder.start(folder, manifest, "bundle") as book:
        for who, files in sent.items():
            team = (Student(key=who),) if isinstance(who, str) else who
            files = files if isinstance(files, dict) else {"work.ipynb": notebook(files)}
            listed = [SentFile(name, len(data), [data].copy) for name, data in files.items()]
            outcome = (results or {}).get(who) or replace(result(), written=())
            receipt = Receipt(files=team[0].key, bundle="bundle")
            book.save(team, receipt, outcome, read_with_work(listed, manifest)[1])
    return folder


class Compared:
    """What the command said and wrote."""

    def __init__(self, folder, *options):
        done = CliRunner().invoke(
            main, ["similar", *map(str, (folder, *options))], catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        self.said = done.output
        self.page = (folder / "similarity.html").read_text(encoding="utf-8")
        with (folder / "similarity.csv").open(encoding="utf-8-sig", newline="") as file:
            self.rows = list(csv.DictReader(file))
        self.pairs = {(row["student_a"], row["student_b"]): row for row in self.rows}
        self.unusual = {pair for pair, row in self.pairs.items() if row["unusual"] == "yes"}

    def evidence(self, a, b, column="score"):
        return float(self.pairs.get((a, b), {}).get(column, 0))
