"""``ottermark new``. The commands that it suggests are run by the install test."""

import re
import shlex

import pytest
from click.testing import CliRunner

from ottermark import OttermarkError, starter
from ottermark.cli import main
from ottermark.records.settings import Settings, read_settings


def new(folder):
    return CliRunner().invoke(main, ["new", str(folder)])


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A folder that was in use already, and what the command printed."""
    folder = tmp_path_factory.mktemp("home") / "Stats 101 (été)"
    folder.mkdir()
    (folder / ".gitignore").write_text("mine\n")
    (folder / "notes.txt").write_text("mine\n")
    done = new(folder)
    assert done.exit_code == 0, done.output
    return folder, done.output


def test_it_adds_what_it_lists_and_keeps_what_was_there(course):
    folder, output = course
    listed = re.findall(r"^  (\S+)  ", output, re.MULTILINE)
    assert all((folder / path).exists() for path in listed)
    added = {path.partition("/")[0] for path in listed}
    assert {path.name for path in folder.iterdir()} == added | {".gitignore", "notes.txt"}
    assert (folder / ".gitignore").read_text() == (folder / "notes.txt").read_text() == "mine\n"


def test_the_folder_is_quoted_for_the_shell(course):
    folder, output = course
    assert shlex.split(output.partition("Next:\n")[2].splitlines()[0]) == ["cd", str(folder)]


def test_submissions_look_like_students_work(course):
    texts = [path.read_text() for path in (course[0] / "submissions").iterdir()]
    assert len(set(texts)) == 5
    assert not any(re.search("SOLUTION|HIDDEN|Rubric", text) for text in texts)


def test_the_commented_settings_are_real_ones(course, tmp_path):
    assert read_settings(course[0], "averages") == Settings()
    text = (course[0] / "pyproject.toml").read_text()
    (tmp_path / "pyproject.toml").write_text(re.sub(r"(?m)^# (\S+ = )", r"\1", text))
    settings, default = read_settings(tmp_path, "averages"), Settings()
    assert settings.late.extensions["student-002"].days == 2
    assert settings.gradescope_timeout == default.gradescope_timeout


@pytest.mark.parametrize("name", ["pyproject.toml", "submissions/real.ipynb", "solutions/hw.py"])
def test_it_never_overwrites_or_mixes_with_a_course(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    done = new(tmp_path)
    assert done.exit_code == 1
    assert f"already holds {name.partition('/')[0]}, so nothing was written" in done.output
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(("below", "said"), [("", "is a file"), ("course", "Not a directory")])
def test_a_file_in_the_way_gets_one_sentence(tmp_path, below, said):
    (tmp_path / "file").write_text("mine")
    done = new(tmp_path / "file" / below)
    assert (done.exit_code, done.output.count("\n")) == (1, 1)
    assert said in done.output


def test_a_failure_leaves_nothing_in_the_way(tmp_path, monkeypatch):
    def fail(*_):
        raise OttermarkError("The disk is full.")

    monkeypatch.setattr(starter, "write_gradebook", fail)
    assert new(tmp_path).exit_code == 1
    assert not list(tmp_path.iterdir())
