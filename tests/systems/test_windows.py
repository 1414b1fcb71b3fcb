"""On native Windows, imitated here, a command either works or says in one sentence why not."""

import os
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from graded_classes import record, result
from masters import code, markdown, write_notebook

COMMAND = [sys.executable, "-P", Path(__file__).with_name("windows.py")]
# Windows reads and writes text in a local code page unless it is told otherwise.
NARROW = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def on_windows(folder, *arguments):
    command = [*COMMAND, *arguments]
    return subprocess.run(command, cwd=folder, env=NARROW, capture_output=True, text=True)


@pytest.mark.parametrize("command", ["build", "audit", "grade bundle.zip sent"])
def test_what_runs_notebooks_is_refused_in_one_sentence(tmp_path, command):
    done = on_windows(tmp_path, *command.split())
    assert done.returncode == 1
    assert re.fullmatch(r"Error: [^.\n]+ inside WSL and run it there\.\n", done.stderr)
    assert not list(tmp_path.iterdir())


def test_help_and_new_work(tmp_path):
    assert "grade" in on_windows(tmp_path, "--help").stdout
    assert on_windows(tmp_path, "new", "course").returncode == 0
    assert len(list(tmp_path.glob("course/submissions/*.ipynb"))) == 5


def test_import_works_unless_it_must_run_the_notebook(tmp_path):
    prompt = markdown("Is π near 3?\n\n```\nBEGIN QUESTION\nname: q1\n```")
    test = code("# TEST\nx", output="1")
    write_notebook(tmp_path / "otter/hw.ipynb", prompt, "x = 1 # SOLUTION", test)
    assert on_windows(tmp_path, "import", "otter", "-o", "one").returncode == 0
    assert list(tmp_path.glob("one/assignments/*/hw.ipynb"))

    graded = code("assert True")
    graded["metadata"]["nbgrader"] = {"grade": True, "grade_id": "t", "points": 1}
    write_notebook(tmp_path / "nbgrader/source/hw/hw.ipynb", graded)
    done = on_windows(tmp_path, "import", "nbgrader", "-o", "two")
    assert done.stderr.startswith("Error: Importing from nbgrader runs notebooks")
    assert not (tmp_path / "two").exists()


def test_marking_and_export_work(tmp_path):
    record(tmp_path / "graded", [result(answer="")])
    marking = [*COMMAND, "mark", tmp_path / "graded", "--no-browser"]
    with subprocess.Popen(marking, env=NARROW, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            with build_opener(ProxyHandler({})).open(address, timeout=30) as page:
                assert b"Ottermark" in page.read()
        finally:
            server.send_signal(signal.SIGTERM)
        assert "The marks are saved" in server.communicate(timeout=30)[0]
    done = on_windows(tmp_path, "export", "graded", "--feedback", "feedback.zip")
    assert done.returncode == 0, done.stderr
    assert zipfile.is_zipfile(tmp_path / "feedback.zip")
