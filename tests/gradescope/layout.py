"""Gradescope's folders, its rules for results.json, and a small assignment to grade in them."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager

from masters import PREAMBLE, build_course, config, edited, markdown, question

DUE = "2027-02-05T23:00:00.000000-08:00"
_VISIBILITIES = ("visible", "hidden", "after_due_date", "after_published")
_SOLUTIONS = """
    import os
    import signal
    import time
    from pathlib import Path

    def first():
        return 481516

    def acceptable(value):
        if value == "hang":
            time.sleep(3600)
        if value == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if value == "raise":
            raise RuntimeError("SECRET of the check")
        return value == 2
"""
FIRST, SECOND, THIRD, REMARK = "first = 481516", "second = 2", "third = 3", 'print("Because.")'
_LATE = "late.percent-per-day = 10\n"


def build(folder, *, settings="", top="import numpy as np", third=THIRD, **configured):
    """The questions are worth 1, 2 and 4 points, so a total tells which were right.

    The answers "hang", "die" and "raise" to the second make its check do that.
    """
    return build_course(
        folder,
        config(**configured),
        PREAMBLE,
        top,
        question(
            "q1",
            f"{FIRST}  # SOLUTION",
            "expect(first).number()",
            "# HIDDEN\nexpect(first).equals(solutions.first())",
        ),
        question(
            "q2",
            f"{SECOND}  # SOLUTION",
            '# HIDDEN\nexpect(second).satisfies(solutions.acceptable, "Count again.")',
            points=2,
        ),
        question("q3", f"{third}  # SOLUTION", "# HIDDEN\nexpect(third).equals(3)", points=4),
        question(
            "why",
            [f"{REMARK}  # SOLUTION", markdown("The model answer.")],
            manual=True,
            points=3,
        ),
        solutions=_SOLUTIONS,
        settings=_LATE + settings,
    )


def attempt(built, folder, replacements=None):
    """The solution, with some of its code replaced."""
    return edited(built.solution, folder / "sent" / "hw.ipynb", replacements)


def unpack(bundle, root):
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(root / "source")


def deliver(root, *files, metadata=None):
    """Gradescope unpacks a zip that a student uploads."""
    (root / "submission").mkdir(parents=True)
    (root / "results").mkdir()
    for file in files:
        if file.suffix == ".zip":
            shutil.unpack_archive(file, root / "submission")
        else:
            shutil.copy(file, root / "submission")
    on_time = {
        "created_at": DUE,
        "assignment": {"due_date": DUE, "late_due_date": None, "total_points": "10.0"},
        "users": [{"email": "student-017@example.edu", "id": 17, "name": "Student 017"}],
        "previous_submissions": [],
    }
    (root / "submission_metadata.json").write_text(json.dumps(on_time | (metadata or {})))


def results(root):
    """results.json, held to Gradescope's specification."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    found = json.loads((root / "results" / "results.json").read_bytes(), parse_constant=refuse)
    assert isinstance(found["score"], int | float)
    assert found["output_format"] == "text"
    for test in found.get("tests", ()):
        assert test["visibility"] in _VISIBILITIES
        assert test.get("status", "passed") in ("passed", "failed")
        assert 0 <= test.get("score", 0) <= test.get("max_score", 0)
    return found


def entry(found, name):
    (test,) = [test for test in found["tests"] if test["name"] == name]
    return test


def seen_by_student(found):
    visible = [test for test in found.get("tests", ()) if test["visibility"] == "visible"]
    return "\n".join([found.get("output", ""), *(test["output"] for test in visible)])


def start(root, *arguments):
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "ottermark.gradescope", *(arguments or [root])],
        env=os.environ
        | {"PYTHONPATH": str(root.parent / "framework"), "TMPDIR": str(root.parent / "scratch")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def grade(root, *files, metadata=None):
    deliver(root, *files, metadata=metadata)
    with start(root) as process:
        assert (errors := process.communicate(timeout=60)[1]) == "", errors
    assert os.listdir(root / "results") == ["results.json"]
    return results(root)


class Image:
    """A bundle as Gradescope has installed it, with its own copy of the framework."""

    def __init__(self, bundle, folder):
        self.root = folder / "autograder"
        unpack(bundle, self.root)
        self._package = self.root / "source" / "framework" / "ottermark"
        compileall.compile_dir(self._package, quiet=1)
        (folder / "framework").symlink_to(self._package.parent)
        (folder / "scratch").mkdir()

    def grade(self, *files, metadata=None):
        for name in ("submission", "results"):
            shutil.rmtree(self.root / name, ignore_errors=True)
        return grade(self.root, *files, metadata=metadata)

    @contextmanager
    def without(self, name, guard, nothing):
        """Take a guard out of one of the framework's files."""
        text = (self._package / name).read_text()
        assert guard in text
        (self._package / name).write_text(text.replace(guard, nothing))
        try:
            yield
        finally:
            (self._package / name).write_text(text)
