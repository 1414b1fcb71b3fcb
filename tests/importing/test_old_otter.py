import json

import pytest

import ottermark
from masters import code, edited, markdown, write_notebook
from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook
from ottermark.grading import grade
from ottermark.importing import import_course
from sent_work import write


def fence(kind, settings, prompt=""):
    return markdown(f"{prompt}\n\n```\nBEGIN {kind}\n{settings}\n```")


@pytest.fixture
def source(tmp_path):
    write(tmp_path / "old", {"data/n.txt": "3"})
    settings = "files: [data]\nseed: 4\nvariables: {x: int}\ngenerate: {points: 10, course_id: 1}"
    return write_notebook(
        tmp_path / "old/hw.ipynb",
        fence("ASSIGNMENT", settings),
        "n = int(open('data/n.txt').read())\nunused = 'SECRET' # SOLUTION",
        fence("QUESTION", "name: q1\npoints: 2", "Double n."),
        "## Ignore ##\n'SECRET'",
        "x = 2 * n # SOLUTION",
        code("# TEST\nx > 0", output="True"),
        "## Ignore ##\n'SECRET'",
        code("## Hidden Test ##\nx, 'SECRET'", output="(6, 'SECRET')"),
        fence("QUESTION", "name: q2\nmanual: true\npoints: 3\nformat: a4", "Why?"),
        markdown("Write here."),
        markdown("**SOLUTION:** SECRET"),
        markdown("And for fun?"),
        markdown("**Solution** SECRET"),
    )


def test_an_old_master_is_named_imported_built_and_graded(source, tmp_path):
    with pytest.raises(OttermarkError, match=r"Otter 3 and earlier.*ottermark import"):
        ottermark.build(source, tmp_path / "dist")
    [(master, notes)] = import_course(source.parent, tmp_path / "new").masters.items()
    assert [note.split("'")[1] for note in notes] == ["format", "variables", "course_id"]
    (built,) = ottermark.build(master, tmp_path / "dist")
    assert (built.possible, built.written_possible) == (10, 3)
    assert "SECRET" not in built.handout.read_text()
    cells = ["".join(cell["source"]) for cell in json.loads(built.handout.read_text())["cells"]]
    assert {"Double n.", "Write here."} <= set(cells)

    for key, value in {"right": 6, "wrong": 5}.items():
        answers = {"x = ...": f"x = {value}", "Write here.": "Because."}
        edited(built.handout, tmp_path / "class" / f"{key}.ipynb", answers)
    grade(built.bundle, tmp_path / "class", tmp_path / "graded", jobs=1)
    with Gradebook.open(tmp_path / "graded") as book:
        got = [(each.total, each.written[0].state) for each in book.grades()]
    assert got == [(10, "unmarked"), (5, "unmarked")]
