"""A student in real JupyterLab, from the handout through checks and export to the grade."""

import csv
import shutil

import pytest
from playwright.sync_api import expect

import ottermark
from browsers import chromium
from jupyter_lab import command, jupyter_lab, open_notebook, type_over
from masters import PREAMBLE, build_course, config, markdown, question

CELLS = [
    config(export_cell={"run_tests": False}),
    PREAMBLE,
    question(
        "die",
        "p = 1 / 6 # SOLUTION",
        "expect(p).probability()",
        "# HIDDEN\nexpect(p).close_to(solutions.FIVE)",
        points=3,
    ),
    question("why", [markdown("By symmetry.")], manual=True),
]


@pytest.fixture
def lab(tmp_path):
    """The student's folder and a page of JupyterLab on it, where Ottermark cannot be imported."""
    home, own = tmp_path / "home", tmp_path / "jupyter"
    home.mkdir()
    with chromium() as browser, jupyter_lab(browser, home, own) as page:
        yield home, page


def export(page, name):
    """Run every cell without saving, and download the zip by its link."""
    command(page, "notebook:run-all-cells")
    expect(page.locator(".jp-OutputArea-output", has_text=f"Exporting {name}")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="here").click()
    return download.value


def test_a_duplicated_an_unsaved_and_a_renamed_notebook_hand_in_the_work(lab, tmp_path):
    home, page = lab
    built = build_course(tmp_path, *CELLS, solutions="FIVE = 1 / 6")
    for name in ("hw.ipynb", "hw-Copy1.ipynb"):
        shutil.copy(built.handout, home / name)
    open_notebook(page, "hw-Copy1.ipynb")
    assert page.locator(".jp-CodeCell").first.bounding_box()["height"] < 100

    type_over(page, "p = ...", "p = 0.5")
    type_over(page, "Type your answer here", "My first thought.")
    export(page, "hw-Copy1.ipynb").save_as(tmp_path / "class" / "duplicate.zip")
    expect(page.get_by_text("die: passes the checks so far")).to_be_visible()

    # The kernel goes on under the old name, and a backup holds all that it has run.
    shutil.copy(home / "hw-Copy1.ipynb", home / "backup.ipynb")
    page.evaluate("jupyterapp.shell.currentWidget.context.rename('my work.ipynb')")
    type_over(page, "p = 0.5", "p = 1 / 6")
    type_over(page, "My first thought.", "My second thought.")
    export(page, "my work.ipynb").save_as(tmp_path / "class" / "renamed.zip")
    page.screenshot(path=tmp_path / "lab.png")

    ottermark.grade(built.bundle, tmp_path / "class", graded := tmp_path / "graded")
    with (graded / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: (row["status"], row["die"]) for row in csv.DictReader(file)}
    assert rows == {"duplicate": ("ok", "0"), "renamed": ("ok", "3")}
    for key, answer in {"duplicate": "My first thought.", "renamed": "My second thought."}.items():
        assert answer in (graded / "students" / key / "results.json").read_text()
