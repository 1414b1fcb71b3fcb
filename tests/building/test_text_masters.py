"""Masters kept as Jupytext files."""

import json

import jupytext
import pytest

import ottermark
from masters import PREAMBLE, config, markdown, question, write_course
from ottermark.building.notebook_file import read_notebook
from ottermark.course import find_masters
from ottermark.errors import OttermarkError

FORMATS = ["md", "md:myst", "py:percent"]


@pytest.fixture
def master(tmp_path):
    return write_course(
        tmp_path,
        config(files=["helpers.py"]),
        PREAMBLE,
        "%config InlineBackend.figure_format = 'png'\nfrom helpers import THREE",
        question(
            "q1", "x = 2 * THREE  # SOLUTION", "assert x > 0", "# HIDDEN\nexpect(x).equals(6)"
        ),
        question("why", [markdown("Because of π.")], manual=True, points=2),
        solutions="",
        files={"helpers.py": "THREE = 3", "README.md": "Start with\n```\n# BEGIN QUESTION\n```"},
    )


def as_text(master, form):
    path = master.with_suffix(f".{form.partition(':')[0]}")
    jupytext.write(jupytext.read(master), path, fmt=form)
    return path


def cells(notebook):
    return [(cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"]]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("windows", [False, True])
def test_a_text_file_is_found_and_has_the_notebooks_cells(form, windows, master):
    expected, text = cells(read_notebook(master)), as_text(master, form)
    master.unlink()
    if windows:
        text.write_bytes(text.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert find_masters(text.parent) == [text]
    assert cells(read_notebook(text)) == expected


def test_a_text_master_builds_the_same_bytes_each_time(master, tmp_path):
    text = as_text(master, "py:percent")
    master.unlink()
    first, second = (ottermark.build(text, tmp_path / name)[0] for name in "ab")
    assert (first.handout.name, first.possible, first.written_possible) == ("hw.ipynb", 1, 2)
    assert first.bundle.read_bytes() == second.bundle.read_bytes()
    handout = json.loads(first.handout.read_text())
    assert ("code", "x = ...") in cells(handout)
    assert "jupytext" not in handout["metadata"]


@pytest.mark.parametrize("form", FORMATS)
def test_a_pair_is_one_master_and_must_agree(form, master):
    text = as_text(master, form)
    assert find_masters(master.parent) == [master]
    assert read_notebook(text) == read_notebook(master)
    text.write_text(text.read_text().replace("equals(6)", "equals(7)"))
    for given in (text, master):
        with pytest.raises(OttermarkError, match="jupytext --sync"):
            read_notebook(given)
