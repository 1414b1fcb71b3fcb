from datetime import datetime

import pytest
from msgspec.structs import replace

from ottermark.gradescope.metadata import Metadata
from ottermark.gradescope.results import results_json
from ottermark.records.late import Extension, LatePolicy
from ottermark.records.settings import Settings
from results import UNREADABLE, manifest, result

RULE = LatePolicy(percent_per_day=10)
USER = {"email": "s017@example.edu", "id": 17, "name": "Student 017"}
EXTENDED = USER | {"assignment": {"due_date": "2020-05-03T23:00:00.000000-07:00"}}
THREE_DAYS_LATE = {
    "created_at": "2020-05-04T09:15:00.365935-07:00",
    "assignment": {"due_date": "2020-05-01T23:00:00.000000-07:00", "late_due_date": None},
    "users": [USER],
}


def penalty_from(metadata, policy=RULE):
    return Metadata(metadata).penalty(replace(manifest(), settings=Settings(late=policy)))


def days(policy=RULE, **changes):
    penalty = penalty_from(THREE_DAYS_LATE | changes, policy)
    return penalty.days if penalty else 0


def test_the_penalty_reaches_the_score_and_the_student():
    penalty = penalty_from(THREE_DAYS_LATE)
    report = results_json(manifest(), result(), penalty)
    assert report["score"] == 2
    assert report["output"] == "Submitted 3 days late: the penalty is 30%, or 3 points."
    assert [test.get("score") for test in report["tests"]] == [None, 2, 3, None]


def test_work_on_time_stays_on_time_however_much_later_it_is_graded():
    assert days(created_at="2020-05-02T05:59:59Z") == 0


def test_an_extension_on_gradescope_covers_the_group():
    assert days(users=[USER, EXTENDED]) == 1


def test_an_extension_in_the_settings_counts_but_is_not_added_to_gradescopes():
    policy = LatePolicy(percent_per_day=10, extensions={USER["email"]: Extension(days=1)})
    assert days(policy) == 2
    assert days(policy, users=[EXTENDED]) == 1


@pytest.mark.parametrize(("due", "expected"), [("2020-04-01", 3), ("2020-05-04", 1)])
def test_the_later_of_two_due_dates_counts(due, expected):
    policy = LatePolicy(percent_per_day=10, due=datetime.fromisoformat(f"{due}T00:00:00Z"))
    assert days(policy) == expected


@pytest.mark.parametrize("odd", [None, {}, [], [None], "soon", 7, {"due_date": None}])
def test_absent_or_odd_fields_break_nothing(odd):
    assert (days(created_at=odd), days(assignment=odd), days(users=odd)) == (0, 0, 3)


def test_there_is_no_penalty_without_metadata_or_without_a_score():
    assert penalty_from({}) is None
    report = results_json(manifest(), UNREADABLE, penalty_from(THREE_DAYS_LATE))
    assert "late" not in report["output"]


def test_a_marker_is_told_of_the_penalty_that_the_autograded_score_cannot_bear():
    report = results_json(manifest(), result(q2=0), penalty_from(THREE_DAYS_LATE))
    assert (report["score"], report["tests"][-1]["name"]) == (0, "Needs a person")
    assert "penalty is 1 more than the autograded score" in report["tests"][-1]["output"]
