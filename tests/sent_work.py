"""A synthetic handout, and the files that students make of it."""

import io
import json
import zipfile

from msgspec.structs import replace

from ottermark.intake import SentFile, read_submission
from ottermark.records.manifest import (
    Case,
    HandoutCell,
    Manifest,
    OtterConfig,
    Question,
    WrittenQuestion,
)

PLACEHOLDER = "_Type your answer here, replacing this text._"

# A cell's id, kind and source, and the student's source where it is to be answered.
CELLS = [
    ("init", "code", 'import otter\ngrader = otter.Notebook("orbits.ipynb")', None),
    ("title", "markdown", "# Orbits\n\nThis week we time two moons of a distant planet.", None),
    ("given", "code", "import math\n\ntransit_days = [1.0, 3.0, 5.0]", None),
    ("ask1", "markdown", "**Question 1.** Find the period of the inner moon.", None),
    ("answer1", "code", "period = ...", "period = 2.0"),
    ("check1", "code", 'grader.check("q1")', None),
    ("ask2", "markdown", "**Question 2.** Now do the same for the outer moon.", None),
    ("answer2", "code", "period = ...\nspeed_ratio = ...", "period = 16.0\nspeed_ratio = 0.5"),
    ("check2", "code", 'grader.check("q2")', None),
    (
        "ask3",
        "markdown",
        "<!-- BEGIN QUESTION -->\n\n**Question 3.** Why is that moon slower?\n\nGravity\n\nDrag",
        None,
    ),
    ("answer3", "markdown", PLACEHOLDER, "Gravity is weaker there."),
    (
        "ask4",
        "markdown",
        "<!-- END QUESTION -->\n\n<!-- BEGIN QUESTION -->\n\n**Question 4.** Could it have a moon?",
        None,
    ),
    ("answer4", "markdown", PLACEHOLDER, "Only a very close one."),
    ("end", "markdown", "<!-- END QUESTION -->\n\n", None),
    ("after", "code", "period = None  # ready for next week's planet", None),
]


def _question(name, source, place):
    case = Case(name=f"{name} - 1", kind="expect", source=source, points=1, hidden=True)
    return Question(name=name, cases=(case,), place=place)


def _written(name, start):
    return WrittenQuestion(
        name=name, points=2, prompt="", model_answer="", rubric="", start=start, stop=start + 2
    )


MANIFEST = Manifest(
    format=1,
    name="orbits",
    edition="spring",
    questions=(
        _question("q1", "expect(period).close_to(2)", 6),
        _question("q2", "expect(period).close_to(16)\nexpect(speed_ratio).close_to(0.5)", 9),
    ),
    written=(_written("q3", 9), _written("q4", 11)),
    handout=tuple(
        HandoutCell(id=id, kind=kind, source=source, answer=answer is not None)
        for id, kind, source, answer in CELLS
    ),
    files=("data/transits.csv", "plotting.py"),
)
STOCK = Manifest(
    format=1,
    name="orbits",
    questions=tuple(Question(name=q.name, cases=q.cases) for q in MANIFEST.questions),
    otter=OtterConfig(assignment_name="orbits"),
)


def cell(source, kind="code", id=None, **fields):
    made = {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True)}
    if kind == "code":
        made |= {"execution_count": None, "outputs": []}
    return made | ({"id": id} if id else {}) | fields


def notebook(cells, **metadata):
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def worked(*, blank=False, ids=True, **changes):
    """The notebook, answered. A change gives a cell's new source, or the cells that replace it."""
    cells = []
    for id, kind, source, answer in CELLS:
        change = changes.get(id, source if blank or answer is None else answer)
        cells += [cell(change, kind, id)] if isinstance(change, str) else change
    if not ids:
        cells = [{key: value for key, value in one.items() if key != "id"} for one in cells]
    return notebook(
        cells,
        ottermark={"name": "orbits", "edition": "spring"},
        otter={"assignment_name": "orbits"},
    )


def another_assignment(**metadata):
    prose = [f"Paragraph {number} is about the tides, and not the moons." for number in range(6)]
    cells = [
        cell('import otter\ngrader = otter.Notebook("tides.ipynb")'),
        *(cell(text, "markdown") for text in prose),
        cell("height = 3"),
        cell('grader.check("q1")'),
    ]
    return notebook(cells, **metadata)


def as_bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def sent(files):
    contents = {name: as_bytes(content) for name, content in files.items()}
    return [SentFile(name, len(data), lambda data=data: [data]) for name, data in contents.items()]


def read(content, name="orbits.ipynb", manifest=MANIFEST):
    return less_its_own_file(read_submission(sent({name: content}), manifest))


def less_its_own_file(submission):
    """With this, two files that differ only in how they were saved give equal submissions."""
    others = dict(submission.files)
    del others[submission.file_name]
    return replace(submission, files=others)


def value_at(submission, question, name):
    """What the name holds at the question's place, when failing cells are passed over."""
    namespace = {}
    for one in submission.cells[: submission.places[question].after]:
        if one.kind == "code" and "otter" not in one.source:
            try:
                exec(one.source, namespace)
            except (SyntaxError, NameError, ZeroDivisionError):
                continue
    return namespace.get(name)


def answer(submission, question):
    return [submission.cells[index].source for index in submission.written[question]]
