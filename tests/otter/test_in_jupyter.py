"""Authors and students at work in a real Jupyter kernel."""

import csv
import os
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

import ottermark
from masters import PREAMBLE, code, config, question, run_command, write_course

COURSE = Path(__file__).parents[2]


def run_in_kernel(path, **options):
    notebook = nbformat.read(path, 4)
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}})
    return client.execute(**options)


def shown(notebook, source):
    (cell,) = (cell for cell in notebook.cells if cell.source.endswith(source))
    return "".join(each.get("text") or each.data["text/plain"] for each in cell.outputs)


def test_a_student_with_only_otter_checks_exports_and_is_graded(tmp_path):
    (built,) = ottermark.build(COURSE / "assignments" / "probability", tmp_path / "dist")
    home = Path(shutil.copytree(built.handout.parent, tmp_path / "home"))
    (absent := tmp_path / "absent").mkdir()
    for name in ("ottermark", "solutions"):
        (absent / f"{name}.py").write_text(f"raise ModuleNotFoundError({name!r})")
    answers = {cell.id: cell.source for cell in nbformat.read(built.solution, 4).cells}
    notebook = nbformat.read(built.handout, 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = answers[cell.id]
        if cell.source.startswith("p_two_threes ="):
            cell.source = "p_two_threes = 50"
    notebook.cells.append(
        code("try: import ottermark\nexcept ImportError as error: print(error) # absent")
    )
    nbformat.write(notebook, home / built.handout.name)

    worked = run_in_kernel(home / built.handout.name, env=os.environ | {"PYTHONPATH": str(absent)})
    assert shown(worked, "# absent") == "ottermark\n"
    right, wrong = (shown(worked, f'grader.check("{name}")') for name in ("one_roll", "two_rolls"))
    assert right.startswith("one_roll: passes the checks so far\n✓")
    assert right.count("Still to be checked after you submit: ") == 1
    assert wrong.startswith("two_rolls: not yet\n✗") and "from 0 to 1" in wrong

    (export,) = home.glob("*.zip")
    done = run_command("grade", built.bundle, export, "-o", tmp_path / "graded")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "graded" / "grades.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["status"], float(row["two_rolls"])) == ("ok", 0)
    worth = nbformat.read(COURSE / "assignments/probability/probability.ipynb", 4).cells
    (header,) = (cell.source for cell in worth if "name: two_rolls" in cell.source)
    assert f"points: {built.possible - float(row['total']):g}" in header


def test_an_author_runs_checks_in_the_masters_folder(tmp_path):
    check = "# HIDDEN\nexpect(x).close_to(solutions.answer())"
    cells = PREAMBLE, question("q1", "x = 0.25 # SOLUTION", check, "x = 0.5", check)
    master = write_course(tmp_path, *cells, solutions="def answer(): return 0.25")
    with pytest.raises(CellExecutionError, match=r"is 0\.5"):
        run_in_kernel(master)


def test_a_check_may_draw_the_notebooks_first_figure(tmp_path):
    draw = "def draw():\n    plt.plot([1, 2])\n    plt.show()"
    cells = question("plot", draw, "expect(draw).drawing().plot()", points=0)
    master = write_course(
        tmp_path, config(export_cell=False), "import matplotlib.pyplot as plt", cells, "draw();"
    )
    (built,) = ottermark.build(master, tmp_path / "dist")
    *_, checked, drawn = run_in_kernel(built.handout).cells
    (verdict,) = checked.outputs
    assert verdict.data["text/plain"].startswith("plot: passed")
    assert ["image/png" in output.data for output in drawn.outputs] == [True]


def test_plain_and_hidden_tests_say_what_is_still_to_come(tmp_path):
    master = write_course(
        tmp_path,
        config(export_cell=False),
        question("part", "x = 1", "assert x", "# HIDDEN\nassert x == 1", points=4),
        question("open", "y = 1", "assert y"),
        question("unseen", "z = 1", "# HIDDEN\nassert z"),
        "grader.check('unseen')",
    )
    (built,) = ottermark.build(master, tmp_path / "dist")
    worked = run_in_kernel(built.handout)
    assert shown(worked, 'check("part")').endswith("checked after you submit: 2 points.")
    assert shown(worked, 'check("open")') == "open results: All test cases passed!"
    assert shown(worked, "check('unseen')").endswith(
        "Your answer is not checked here. Still to be checked after you submit: 1 point."
    )
