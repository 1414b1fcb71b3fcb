"""Ottermark as a stranger gets it: installed in an empty environment, far from this checkout."""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from gradescope import layout
from masters import scores
from small_course import rows

PROJECT = Path(__file__).parents[1]
BUNDLE = "dist/averages/autograder.zip"
# Right; the median for the mean; n for n - 1; a cell that fails; the handout as it came.
EXPECTED = {
    "student-001": ("ok", "2", "4", "2"),
    "student-002": ("ok", "0", "4", "2"),
    "student-003": ("ok", "2", "2", "2"),
    "student-004": ("error", "2", "4", "0"),
    "student-005": ("ok", "0", "0", "0"),
}


def run(*command, cwd, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "GIT_"))}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


class Environment:
    def __init__(self, home):
        self.home, self.bin = home, home / "env" / "bin"
        run(find_uv_bin(), "venv", "--python", sys.executable, "env", cwd=home)

    def install(self, source):
        pip = [find_uv_bin(), "pip", "install", "--python", self.bin / "python"]
        pins = ["--constraint", PROJECT / "constraints.txt"]
        run(*pip, *pins, "--reinstall-package", "ottermark", source, cwd=self.home)

    def run(self, line, cwd, **variables):
        program, *arguments = shlex.split(line)
        path = os.pathsep.join([str(self.bin), os.defpath])
        return run(self.bin / program, *arguments, cwd=cwd, PATH=path, **variables)

    def follow_new(self, name):
        """Make a course, and type the commands that it suggests, but for the one that waits."""
        printed = self.run(f"ottermark new {name}", self.home)
        enter, *lines = map(str.strip, printed.partition("Next:\n")[2].splitlines())
        assert enter == f"cd {name}"
        assert [line.split()[1] for line in lines] == ["build", "audit", "grade", "mark", "export"]
        for line in lines:
            if " mark " not in line:
                self.run(line, self.home / name)
        return self.home / name


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the files as they now are, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=PROJECT)
    for name in listed.split("\0"):
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.edu"]
    for step in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        run(*git, *step, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built by way of the source distribution, from a checkout that has been worked in."""
    run(sys.executable, "-m", "compileall", "-q", "autograder/ottermark/starter", cwd=repository)
    folder = tmp_path_factory.mktemp("wheel")
    run(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", folder, cwd=repository)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("stranger"))


@pytest.fixture(scope="module")
def course(environment, wheel):
    environment.install(wheel)
    return environment.follow_new("from-wheel")


def grades(course):
    columns = ("status", "mean", "spread", "unusual")
    return {key: tuple(map(row.get, columns)) for key, row in rows(course / "graded").items()}


def test_the_wheel_holds_the_whole_framework_and_nothing_else(wheel, repository):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == set(run("git", "ls-files", cwd=repository / "autograder").splitlines())
    assert {Path(name).suffix for name in packed} >= {".html", ".css", ".js", ".sh", ".toml"}
    answers = {name for name in packed if "/solutions/" in name or name.endswith(".ipynb")}
    assert {name.rpartition("/")[2] for name in answers} == {
        "__init__.py",
        "averages.py",
        "averages.ipynb",
    }


def test_from_the_wheel_the_suggested_commands_lead_to_a_grade_file(course):
    assert grades(course) == EXPECTED
    feedback = course / "graded" / "students" / "student-002" / "feedback.html"
    assert "That is the median" in feedback.read_text()
    with (course / "upload.csv").open(newline="") as file:
        filled = [row["Averages (101)"] for row in csv.DictReader(file)]
    # Only the blank submission has no written answer waiting for its mark.
    assert filled == ["0.00"]


def test_the_bundle_works_in_stock_otter(course, environment, tmp_path):
    environment.run(f"otter run -a {BUNDLE} -o {tmp_path} submissions/student-003.ipynb", course)
    results = json.loads((tmp_path / "results.json").read_text())
    assert scores(results) == {"mean": 2, "spread": 2, "unusual": 2}


def test_the_bundle_works_with_its_own_framework(course, environment, tmp_path):
    layout.unpack(course / BUNDLE, root := tmp_path / "autograder")
    layout.deliver(root, course / "submissions" / "student-003.ipynb")
    framework = shutil.move(root / "source" / "framework", tmp_path / "framework")
    environment.run(f"python -m ottermark.gradescope {root}", tmp_path, PYTHONPATH=str(framework))
    assert scores(layout.results(root)) == {"mean": 2, "spread": 2, "unusual": 2}


def test_without_the_extra_a_scheduler_gets_the_command_that_installs_it(course, environment):
    command = ["grade", BUNDLE, "submissions", "-o", "other", "--scheduler", "unused"]
    done = subprocess.run(
        [environment.bin / "ottermark", *command], cwd=course, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "ottermark[cluster] @ file:///" in done.stderr


def test_from_git_it_does_the_same(course, environment, repository):
    environment.install(f"git+{repository.as_uri()}")
    other = environment.follow_new("from-git")
    assert grades(other) == EXPECTED
    assert (other / BUNDLE).read_bytes() == (course / BUNDLE).read_bytes()
