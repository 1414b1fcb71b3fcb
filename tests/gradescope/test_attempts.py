"""Attempt limits, over a student's whole series of submissions."""

from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from gradescope import layout
from gradescope.layout import FIRST, SECOND, Image, attempt
from ottermark.bundle.otter_config import read_otter_config
from ottermark.errors import OttermarkError
from ottermark.gradescope.attempts import Attempts
from ottermark.gradescope.metadata import Metadata
from ottermark.records.attempts import AttemptLimits, Window
from ottermark.records.settings import Settings, read_settings
from results import manifest

START = datetime.fromisoformat("2027-02-01T09:00:30-08:00")
PLUGIN = "otter.plugins.builtin.RateLimiting"


def at(hours):
    return (START + timedelta(hours=hours)).isoformat(timespec="microseconds")


class Student:
    """Keeps the history as Gradescope does: only the latest entry has its results."""

    def __init__(self, image):
        self.image, self.history = image, []

    def metadata(self, hours):
        earlier = [entry | {"results": None} for entry in self.history[:-1]]
        return {"created_at": at(hours), "previous_submissions": earlier + self.history[-1:]}

    def submits(self, hours, *files):
        found = self.image.grade(*files, metadata=self.metadata(hours))
        self.history.append(
            {"submission_time": at(hours), "score": found["score"], "results": found}
        )
        return found


def test_a_series_of_attempts(tmp_path):
    built = layout.build(
        tmp_path / "course",
        settings="attempts.total = 3",
        plugins=[{PLUGIN: {"hours": 1, "minutes": 30, "allowed_submissions": 2}}],
    )
    student = Student(Image(built.bundle, tmp_path))
    right = attempt(built, tmp_path / "right")
    worse = attempt(built, tmp_path / "worse", {FIRST: "first = 0"})
    fault = attempt(built, tmp_path / "fault", {SECOND: "second = 'raise'"})

    assert "does not count as an attempt" in student.submits(0)["output"]
    assert student.submits(0.1, fault)["extra_data"]["graded"] is False
    assert student.submits(0.2, right)["output"] == (
        "You may make 3 attempts in all and 2 attempts in any 90 minutes. This is attempt 1. "
        "You have made 1 in the last 90 minutes."
    )
    last = student.submits(0.5, worse)
    for hours in (1, 1.6):
        refused = student.submits(hours, right)
        assert (refused["score"], refused["tests"]) == (6, last["tests"])
        assert "You can try again from 2027-02-01 10:43 (UTC-08:00)." in refused["output"]
        assert "attempt of 2027-02-01 09:30 (UTC-08:00) stands" in refused["output"]
    assert student.submits(1.72, right)["score"] == 7
    final = student.submits(99, worse)
    assert (final["score"], "No attempts are left." in final["output"]) == (7, True)

    # A regrade may be told of later submissions, and of none but the latest's results.
    regraded = [student.image.grade(right, metadata=student.metadata(h)) for h in (0.5, 1, 1.72)]
    assert [each["score"] for each in regraded] == [7, 6, 7]
    assert {test["visibility"] for test in regraded[1]["tests"]} == {"hidden"}


def attempts(previous, hours=10, **limits):
    metadata = {
        "created_at": at(hours),
        "users": [{"email": "Student-017@example.edu"}],
        "previous_submissions": previous,
    }
    limited = replace(manifest(), settings=Settings(attempts=AttemptLimits(**limits)))
    return Attempts(limited, Metadata(metadata))


def made(hours, score=3, **more):
    return {"submission_time": at(hours), "score": score, **more}


def test_the_order_of_the_list_and_the_form_of_a_score_do_not_matter():
    assert attempts([made(2, "4.5"), made(1)], total=2).refusal()["score"] == 4.5


def test_a_run_that_gradescope_calls_an_error_is_not_counted():
    assert attempts([made(1, None, autograder_error=True)], total=1).refusal() is None


def test_nor_are_those_in_an_image_that_could_not_start():
    broken = {"score": 0, "extra_data": {"graded": False, "reason": "fault"}}
    previous = [made(1), made(2, 0), made(3, 0, results=broken)]
    assert "This is attempt 2." in attempts(previous, total=2).notice()


def test_a_student_may_be_given_more():
    assert attempts([made(1)], total=1, extra={"student-017@example.edu": 1}).refusal() is None
    assert attempts([made(1)], total=1, extra={"student-018@example.edu": 1}).refusal()


def test_a_kept_entry_without_a_visibility_is_hidden():
    previous = [made(1, results={"score": 3, "tests": [{"name": "q1"}]})]
    assert attempts(previous, total=1).refusal()["tests"] == [
        {"name": "q1", "visibility": "hidden"}
    ]


@pytest.mark.parametrize("odd", [None, 7, {}, [None, "x", {}, {"submission_time": "soon"}]])
def test_odd_metadata_refuses_nobody(odd):
    assert attempts(odd, per_period=1, period_hours=24).refusal() is None


def test_otters_plugin_is_read_as_it_stands():
    config = {"plugins": [{PLUGIN: {"allowed_submissions": 2, "weeks": 1, "seconds": 5}}]}
    assert read_otter_config(config).rate_limits == (Window(2, 604_805),)


@pytest.mark.parametrize(
    ("plugin", "words"),
    [(PLUGIN, "takes 'allowed_submissions'"), ("a.B", "remove a.B"), ({PLUGIN: 3}, "takes")],
)
def test_other_plugins_and_incomplete_settings_are_named(plugin, words):
    with pytest.raises(OttermarkError, match=words):
        read_otter_config({"plugins": [plugin]})


def test_half_a_rule_is_refused(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.ottermark.attempts]\nper-period = 3")
    with pytest.raises(OttermarkError, match="go together"):
        read_settings(tmp_path, "hw")


def test_an_unreadable_file_does_not_replace_a_grade_and_an_extension_is_recorded(tmp_path):
    built = layout.build(tmp_path / "course", settings="attempts.total = 2")
    student = Student(Image(built.bundle, tmp_path))
    (pdf := tmp_path / "hw.pdf").write_bytes(b"%PDF-1.4")
    good = student.submits(0, attempt(built, tmp_path / "right"))
    for hours in (1, 2):
        kept = student.submits(hours, pdf)
        assert (kept["score"], kept["tests"]) == (7, good["tests"])
        assert "could not be read" in kept["output"]
        assert "attempt of 2027-02-01 09:00 (UTC-08:00) stands" in kept["output"]

    user = {"email": "student-017@example.edu", "assignment": {"due_date": at(200)}}
    worse = attempt(built, tmp_path / "worse", {FIRST: "first = 0"})
    second = student.image.grade(worse, metadata=student.metadata(190) | {"users": [user]})
    assert (second["score"], "This is attempt 2." in second["output"]) == (6, True)
    assert second["extra_data"]["extended_to"] == "2027-02-09T17:00:30-08:00"
