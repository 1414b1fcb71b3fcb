import itertools
import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

from ottermark.gradescope.results import MAX_OUTPUT, results_json
from ottermark.records.result import Failure
from results import UNREADABLE, manifest, question, result

KEYS = ("show_hidden", "show_all_public", "show_stdout", "force_public_test_summary")


def shown(report, *visibilities):
    """What a student can come to see: the entries of these visibilities, and all the rest."""
    tests = [test for test in report["tests"] if test["visibility"] in visibilities]
    return json.dumps(report | {"tests": tests, "score": None})


def otters_report(hidden, config):
    from otter.run import AutograderConfig
    from otter.test_files import GradingResults, OKTestFile

    files = []
    for name, points, code in [("q1", 2, ">>> 1\n1"), ("q2", 3, ">>> 1\n2")]:
        cases = [
            {"code": ">>> 1\n1", "hidden": False, "points": 0},
            {"code": code, "hidden": hidden, "points": points},
        ]
        suite = {"cases": cases, "scored": True, "setup": "", "teardown": "", "type": "doctest"}
        files.append(OKTestFile.from_spec({"name": name, "suites": [suite]}, name))
        files[-1].run({})
    return GradingResults(files).to_gradescope_dict(AutograderConfig(config))


def layout(report):
    fields = ("name", "visibility", "score", "max_score")
    tests = [[test.get(field) for field in fields] for test in report["tests"]]
    return tests, report.get("stdout_visibility")


@pytest.mark.parametrize("hidden", [True, False])
def test_every_setting_of_the_visibility_keys_gives_otters_layout(hidden):
    for values in itertools.product([True, False], repeat=len(KEYS)):
        config = dict(zip(KEYS, values, strict=True))
        ours = results_json(manifest(written={}, hidden=hidden, **config), result(q2=0))
        assert layout(ours) == layout(otters_report(hidden, config)), config


@pytest.mark.parametrize(
    "config",
    [
        {"points_possible": 50},
        {"score_threshold": 0.4},
        {"score_threshold": 0.41},
        {"score_threshold": 0.3, "points_possible": 7},
    ],
)
def test_the_score_is_otters(config):
    assignment = manifest(**config)
    ours = results_json(assignment, result(q2=0, total=assignment.total(2)))
    assert ours["score"] == otters_report(True, config)["score"]


@pytest.mark.parametrize("outcome", ["wrong", "error", "timeout", "blank"])
def test_nothing_visible_depends_on_a_hidden_check(outcome):
    failed = question("q2", 0, 3, outcome=outcome, message="SECRET", detail="SECRET")
    failed = replace(failed, cause=Failure(outcome="error", cell="cell 3", message="SECRET"))
    status = outcome if outcome in ("error", "timeout") else "ok"
    worse = result(q2=failed, status=status, cause="SECRET", detail="SECRET", seconds=60)
    best, worst = (results_json(manifest(), each) for each in (result(), worse))
    assert shown(best, "visible") == shown(worst, "visible")


@pytest.mark.parametrize("score", [0, None])
@pytest.mark.parametrize("config", [{}, {"show_hidden": True}, {"show_all_public": True}])
def test_details_appear_only_where_students_never_look(config, score):
    failed = question("q2", score, 3, message="Check the sign.", detail="SECRET value")
    graded = result(q2=failed, cause="SECRET cause", detail="SECRET trace")
    report = results_json(manifest(hidden=False, **config), graded)
    assert "SECRET" not in shown(report, "visible", "after_published")
    assert "Check the sign." in json.dumps(report)
    assert ("SECRET value" in json.dumps(report)) == (not config)


def test_the_public_entry():
    failed = question("q2", 0, 3)
    public = replace(failed.cases[0], outcome="wrong", message="p should be a probability.")
    failures = (
        Failure(outcome="error", cell="cell 4", line=2, code="p = 1 / n", message="It broke."),
        Failure(outcome="timeout", cell="cell 9", message="Stopped after 60 s."),
    )
    graded = result(
        q2=replace(failed, cases=(public, failed.cases[1])), failures=failures, notes=("Renamed.",)
    )
    entry = results_json(manifest(), graded)["tests"][0]
    assert entry["status"] == "failed"
    assert entry["output"] == (
        "Only the public checks are shown here. Hidden checks decide 5 of the 5 autograded "
        "points. Staff will mark the written answers, out of 5.\n\n"
        "The first cell that failed: cell 4, line 2: It broke.\n    p = 1 / n\n\n"
        "Also failed: cell 9: Stopped after 60 s.\n\n"
        "Note: Renamed.\n\n"
        "q1 results:\n    form: passed\n\n"
        "q2 results:\n    form: failed\n        p should be a probability."
    )


@pytest.mark.parametrize(
    ("outcome", "score", "advice"),
    [(UNREADABLE, 0, "The file is empty.\nSubmit it again"), (result(q2=None), 2, "Tell the")],
)
def test_no_score_is_said_plainly_even_without_a_public_entry(outcome, score, advice):
    report = results_json(manifest(show_hidden=True, force_public_test_summary=False), outcome)
    assert report["output"].startswith("This is not a grade")
    assert advice in report["output"]
    assert report["score"] == score
    assert report["extra_data"] == {"graded": False, "reason": outcome.status}


def test_written_answers_appear_as_text_without_a_score_or_the_rubric():
    report = results_json(manifest(), result(why="<script>alert(1)</script>"))
    entry = report["tests"][-1]
    assert (entry["name"], "score" in entry) == ("why (written)", False)
    assert "<script>alert(1)</script>" in entry["output"]
    assert "SECRET" not in json.dumps(report)
    assert {report[key] for key in report if key.endswith("_format")} == {"text"}


def test_output_is_bounded_and_printable():
    noise = "\x1b[31m\0\udc80" + "x" * 1_000_000
    failure = Failure(outcome="error", cell="cell 1", code=noise, message=noise)
    graded = result(q1=question("q1", 0, 2, message=noise), why=noise, failures=(failure,) * 500)
    for test in results_json(manifest(), graded)["tests"]:
        assert len(test["output"]) < MAX_OUTPUT + 50
        assert test["output"].replace("\n", "").isprintable()


def test_gradescope_needs_only_the_records_for_this():
    code = (
        "import sys, ottermark.gradescope.results, ottermark.gradescope.metadata\n"
        "print(*{m.split('.')[1] for m in sys.modules if m.startswith('ottermark.')})"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert set(run.stdout.split()) == {"errors", "loose_data", "records", "gradescope"}
