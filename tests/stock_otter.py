"""Runs stock Otter in this process, which saves importing it each time, and Ottermark beside it."""

import json
import os
import shutil
import tempfile
import warnings
import zipfile
from pathlib import Path
from textwrap import dedent
from unittest.mock import patch

import ottermark


def otter_assign(master, folder):
    """The bundle and the handout that stock Otter makes."""
    from otter.assign import main

    main(str(master), str(folder), no_pdfs=True, no_run_tests=True)
    return next(folder.glob("autograder/*.zip")), folder / "student" / master.name


def otter_results(bundle, submission):
    from otter.run import capture_run_output, main

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ),
        capture_run_output(),
        warnings.catch_warnings(action="ignore"),
    ):
        main(str(submission), autograder=str(bundle), output_dir=folder)
        return json.loads(Path(folder, "results.json").read_text())


def our_results(bundle, submissions, folder):
    """Each results.json from one run of ``grade``. The files keep their names, as Otter needs."""
    for key, path in submissions.items():
        (folder / "class" / key).mkdir(parents=True)
        shutil.copy(path, folder / "class" / key)
    ottermark.grade(bundle, folder / "class", folder / "graded")
    students = folder / "graded" / "students"
    return {key: json.loads((students / key / "results.json").read_text()) for key in submissions}


def outcome(results):
    """All that the two graders must agree on: the scores, and who may see what."""
    questions = [test for test in results["tests"] if "score" in test]
    return {
        "total": round(results.get("score", sum(test["score"] for test in questions)), 3),
        "stdout": results.get("stdout_visibility"),
        "public": [t["status"] for t in results["tests"] if t["name"] == "Public Tests"],
        **{t["name"]: (t["score"], t["max_score"], t["visibility"]) for t in questions},
    }


def write_bundle(path, tests, config=None, others=None):
    """A bundle laid out as ``otter generate`` lays it out, from the texts of its files."""
    texts = {"run_autograder": "", "run_otter.py": "", "setup.sh": ""}
    texts |= {"otter_config.json": json.dumps(config or {}), **(others or {})}
    texts |= {f"tests/{name}.py": dedent(text) for name, text in tests.items()}
    with zipfile.ZipFile(path, "w") as bundle:
        for name, text in texts.items():
            bundle.writestr(name, text)
    return path


def doctests(name, *sources, **keys):
    """The text of a test file in the OK format."""
    suite = {"cases": [{"code": source} for source in sources], "type": "doctest"}
    return f"OK_FORMAT = True\ntest = {dict(name=name, suites=[suite], **keys)!r}"
