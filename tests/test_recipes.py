"""Each recipe passes its right answer and fails its near miss, and the examples pass the audit."""

import re
import shutil

import matplotlib.pyplot as plt
import pytest

import ottermark
from checks.answers import verdict
from starter_course import PROJECT, blocks

SHARED, *RECIPES = blocks("docs/recipes.md", "python")
TITLES = re.findall(r"(?m)^### (.*)", (PROJECT / "docs/recipes.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize("recipe", RECIPES, ids=TITLES)
def test_each_recipe_tells_its_answers_apart(recipe):
    _, right, near_miss, check = re.split(r"(?m)^# (?:Right|Near miss|Check)\n", recipe)
    found = verdict(check, right, SHARED, rehearsal=True)
    assert (found.outcome, found.detail) == ("passed", ""), found
    assert verdict(check, f"{right}#--\n{near_miss}", SHARED).outcome == "wrong"
    plt.close("all")


@pytest.mark.parametrize(("name", "points"), [("seeds", 8), ("library", 9)])
def test_each_example_builds_and_passes_its_audit(name, points, tmp_path):
    course = shutil.copytree(PROJECT / "examples", tmp_path / "course")
    master = course / "assignments" / name / f"{name}.ipynb"
    (built,) = ottermark.build(master, tmp_path / "dist")
    assert (built.possible, list(built.notes)) == (points, [])
    report = ottermark.audit(master)
    assert report.ok, str(report)
