from datetime import datetime, timedelta

import msgspec
import pytest

from ottermark.errors import OttermarkError
from ottermark.records.late import LatePolicy, UnknownLateness
from ottermark.records.settings import read_settings

DUE = datetime.fromisoformat("2027-03-12T17:00:00-08:00")
RULE = "percent-per-day = 10\ndue = 2027-03-12T17:00:00-08:00\n"


@pytest.fixture
def read(tmp_path):
    def read(table):
        (tmp_path / "pyproject.toml").write_text(f"[tool.ottermark.late]\n{table}")
        return read_settings(tmp_path, "coins").late

    return read


def percent(policy, hours, **options):
    sent = None if hours is None else DUE + timedelta(hours=hours)
    penalty = policy.penalty(20, ["student-017", "S017@example.edu"], sent, **options)
    return penalty.percent if penalty else 0


@pytest.mark.parametrize(
    ("table", "hours", "expected"),
    [
        ("", -5, 0),
        ("", 0, 0),
        ("", 0.001, 10),
        ("", 24, 10),
        ("", 24.001, 20),
        ("", 24 * 30, 100),
        ("max-percent = 25", 24 * 30, 25),
        ("grace-minutes = 30", 0.5, 0),
        ("grace-minutes = 30", 0.51, 10),
        ("grace-minutes = 30", 24.5, 10),
        ("extensions.student-017.days = 2", 48, 0),
        ("extensions.student-017.days = 2", 49, 10),
        ("extensions.student-018.days = 2", 48, 20),
        ('extensions."s017@Example.edu".until = 2027-03-14T01:00:00Z', 25, 10),
        ("extensions.student-017.until = 2027-03-01T00:00:00Z", 0, 0),
        ("extensions.student-017.waived = true", 500, 0),
        ("days-late.student-017 = 3", None, 30),
        ("days-late.student-017 = 0", 100, 0),
        ("flagged-days = 1", None, 0),
    ],
)
def test_the_rule(read, table, hours, expected):
    assert percent(read(RULE + table), hours) == expected


def test_the_default_charges_nothing():
    assert percent(LatePolicy(), 1000, flagged=True) == 0


def test_a_flag_alone_is_never_turned_into_days_by_guessing(read):
    with pytest.raises(UnknownLateness, match="no time"):
        percent(read(RULE), None, flagged=True)
    rule = "percent-per-day = 10\nflagged-days = 2\n"
    assert percent(read(rule), None, flagged=True) == 20
    assert percent(read(rule + "extensions.student-017.days = 1"), None, flagged=True) == 10


def test_a_time_cannot_be_judged_without_a_due_date(read):
    with pytest.raises(UnknownLateness, match="no due date"):
        percent(read("percent-per-day = 10"), 5)


def test_local_times_follow_the_zones_summer_time_into_the_bundle(read):
    policy = read(
        'time-zone = "America/Los_Angeles"\ndue = 2027-03-12T17:00:00\n'
        "extensions.a.until = 2027-03-15T17:00:00"
    )
    stored = msgspec.json.decode(msgspec.json.encode(policy))
    assert stored["due"] == "2027-03-12T17:00:00-08:00"
    assert stored["extensions"]["a"]["until"] == "2027-03-15T17:00:00-07:00"
    assert msgspec.convert(stored, LatePolicy) == policy


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("due = 2027-03-12T17:00:00", "has no time zone"),
        ("extensions.a.until = 2027-03-12T17:00:00", "has no time zone"),
        ("due = 2027-03-12", "Expected `datetime.*got `date`"),
        ('time-zone = "Pacific"\ndue = 2027-03-12T17:00:00', "no time zone name"),
        ('time-zone = "Europe/Paris"\ndue = 2027-10-31T02:30:00', "skip or repeat"),
        ('time-zone = "Europe/Paris"\ndue = 2027-03-28T02:30:00', "skip or repeat"),
        ("percent-per-day = 110", "<= 100"),
        ("per-day = 10", "unknown field `per-day`"),
        ("extensions.a = {days = 1, waived = true}", "exactly one"),
        ("extensions.a = {waived = false}", "exactly one"),
    ],
)
def test_an_ambiguous_or_mistyped_rule_is_refused(read, table, message):
    with pytest.raises(OttermarkError, match=message):
        read(table)
