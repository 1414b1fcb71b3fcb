"""The bundle's own copy of the framework, run on Gradescope's layout in a temporary folder."""

import compileall
import json
import os
import time

import pytest
from msgspec.structs import replace

from gradescope import layout
from gradescope.layout import SECOND, THIRD, attempt, entry, grade, seen_by_student, start
from masters import code, edited, scores
from ottermark.bundle import read_manifest, write_manifest
from ottermark.gradescope import runner
from small_course import processes_in

NO_GRADE = {"graded": False, "reason": "fault"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return layout.build(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def framework(built, tmp_path_factory):
    layout.unpack(built.bundle, folder := tmp_path_factory.mktemp("installed"))
    compileall.compile_dir(folder / "source" / "framework", quiet=1)
    return folder / "source" / "framework"


@pytest.fixture
def root(built, framework, tmp_path):
    layout.unpack(built.bundle, root := tmp_path / "autograder")
    (tmp_path / "framework").symlink_to(framework)
    (tmp_path / "scratch").mkdir()
    return root


def configure(root, otter=(), **settings):
    manifest = read_manifest(root / "source")
    changes = {
        "otter": replace(manifest.otter, **dict(otter)),
        "settings": replace(manifest.settings, **settings),
    }
    write_manifest(root / "source", replace(manifest, **changes))


def test_by_default_students_see_only_public_checks_until_publication(built, root, tmp_path):
    found = grade(root, attempt(built, tmp_path, {SECOND: "second = 5", "Because": "As <b>"}))
    assert scores(found) == {"q1": 1, "q2": 0, "q3": 4}
    assert found["score"] == 5
    assert {test["name"]: test["visibility"] for test in found["tests"]} == {
        "Public Tests": "visible",
        **dict.fromkeys(["q1", "q2", "q3", "why (written)"], "after_published"),
    }
    assert "Count again." in entry(found, "q2")["output"]
    assert "Count again." not in seen_by_student(found)
    assert "Output:\nAs <b>." in entry(found, "why (written)")["output"]
    assert "stdout_visibility" not in found
    assert os.listdir(tmp_path / "scratch") == []


def test_otters_visibility_settings_and_the_late_rule(built, root, tmp_path):
    configure(root, {"show_hidden": False, "show_stdout": True})
    late = {"created_at": "2027-02-06T07:00:01+00:00"}
    found = grade(root, attempt(built, tmp_path), metadata=late)
    assert entry(found, "q2")["visibility"] == "hidden"
    assert found["stdout_visibility"] == "after_published"
    assert found["score"] == 6
    assert "1 day late" in found["output"]


def test_touch_makes_a_file_under_confinement(built, root, tmp_path):
    touching = "from pathlib import Path\nPath('mine').touch()\nPath('mine').touch()\nopen('mine')"
    assert grade(root, attempt(built, tmp_path, {SECOND: f"{touching}\n{SECOND}"}))["score"] == 7


def test_no_submission_is_no_grade(root):
    found = grade(root)
    assert found["extra_data"] == {"graded": False, "reason": "unreadable"}


def test_a_missing_library_is_a_fault_and_not_a_zero(built, root, tmp_path):
    manifest = read_manifest(root / "source")
    write_manifest(root / "source", replace(manifest, requirements=("not-installed==1",)))
    found = grade(root, attempt(built, tmp_path))
    assert found["extra_data"] == NO_GRADE
    assert "not-installed" in entry(found, "For staff")["output"]


@pytest.mark.parametrize(("fate", "kept"), [("raise", 5), ("die", 1)])
def test_a_fault_keeps_the_other_points_and_its_secrets(built, root, tmp_path, fate, kept):
    found = grade(root, attempt(built, tmp_path, {SECOND: f"second = {fate!r}"}))
    assert (found["score"], found["extra_data"]) == (kept, NO_GRADE)
    # Even that a hidden check broke is something about it, so the student learns it only later.
    assert "not a grade" not in seen_by_student(found)
    assert entry(found, "Not a grade")["visibility"] == "after_published"
    told = [test["output"] for test in found["tests"] if test["visibility"] != "hidden"]
    assert "SECRET" not in str(told)


def test_a_hanging_check_has_the_results_so_far_on_disk_and_is_ended(built, root, tmp_path):
    configure(root, gradescope_timeout=6)
    layout.deliver(root, attempt(built, tmp_path, {SECOND: "second = 'hang'"}))
    with start(root) as process:
        while process.poll() is None and not (root / "results" / "results.json").exists():
            time.sleep(0.05)
        early = layout.results(root)
        assert process.wait(timeout=60) == 0
    assert "ended before it had finished" in entry(early, "For staff")["output"]
    assert "time ran out" in entry(layout.results(root), "For staff")["output"]
    assert early["score"] == layout.results(root)["score"] == 1
    assert processes_in(tmp_path) == []


def test_a_notebook_too_slow_for_the_public_run_still_gets_its_grade(built, root, tmp_path):
    configure(root, gradescope_timeout=12)
    slow = {SECOND: f"import time\ntime.sleep(3.7)\n{SECOND}"}
    found = grade(root, attempt(built, tmp_path, slow))
    assert "It is run again for its grade" in seen_by_student(found)
    assert found["score"] == 7


def test_hanging_cells_do_not_cost_a_slow_answer_before_them(built, root, tmp_path):
    """Each hang shortens the time limit, and the earlier cells are then run again."""

    def hang_often(cells):
        place = next(n for n, cell in enumerate(cells) if THIRD in cell["source"])
        return [*cells[:place], *(code("while True: pass") for _ in range(50)), *cells[place:]]

    configure(root, cell_timeout=1, submission_timeout=3)
    slow = {SECOND: f"import time\ntime.sleep(0.5)\n{SECOND}"}
    found = grade(root, edited(built.solution, tmp_path / "hw.ipynb", slow, edit=hang_often))
    assert scores(found) == {"q1": 1, "q2": 2, "q3": 0}
    assert found["extra_data"] == {"graded": True}


def test_the_rehearsal_refuses_an_image_in_which_the_solution_loses_points(root):
    solutions = root / "source" / "solutions" / "__init__.py"
    solutions.write_text(solutions.read_text().replace("481516", "0"))
    with start(root, "--rehearse", root / "source") as process:
        assert "The solution does not earn its 7 points" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


def test_the_scripts_own_result_is_no_grade(root):
    script = (root / "source" / "run_autograder").read_text()
    assert json.loads(script.split("JSON")[1].lstrip("'"))["extra_data"] == NO_GRADE


@pytest.mark.parametrize(
    ("limit", "setting", "allowed"),
    [
        ("max", None, 468),
        (2**63 - 4096, 3000, 3000),
        (768 << 20, 3000, 468),
        (768 << 20, 200, 200),
        (384 << 20, None, 192),
        (6 << 30, None, 2048),
    ],
)
def test_students_memory_fits_the_container(root, monkeypatch, limit, setting, allowed):
    (file := root / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(runner, "_MEMORY_LIMITS", ("/nowhere", file))
    configure(root, memory_mb=setting)
    assert runner._limits(read_manifest(root / "source"), 0).memory_mb == allowed
