"""Whose id it is, by what the download tells and by the rest of the class."""

import pytest
from msgspec.structs import replace

from graded_classes import MANIFEST, result
from ottermark.gradebook import Receipt, Recorder
from ottermark.records.result import Variant
from ottermark.records.student import Student


def doubts(folder, *submissions, forget=()):
    """For each student, the first word of each doubt. A submission is an id and its senders."""
    with Recorder.start(folder, replace(MANIFEST, variant_cell="x = 1"), "bundle") as book:
        for chosen, *team in submissions:
            team = [Student(key=each) if isinstance(each, str) else each for each in team]
            receipt = Receipt(files=team[0].key, bundle="bundle")
            book.save(team, receipt, replace(result(), variant=Variant(id=chosen)))
        book.forget(forget)
        return {g.student.key: [d.reason.split()[0] for d in g.doubts] for g in book.grades()}


@pytest.mark.parametrize(
    ("told", "chosen", "is_doubted"),
    [
        ({"email": "AB1@example.edu", "sid": "007"}, "ab1", False),
        ({"email": "AB1@example.edu", "sid": "007"}, "7", False),
        ({"email": "AB1@example.edu", "sid": "007"}, "ab2", True),
        ({"lms_id": "ab1"}, "ab1", False),
        ({"lms_id": "ab1"}, "ab2", True),
        ({"lms_id": "48213"}, "ab2", False),
        ({}, "ab2", False),
    ],
)
def test_an_id_is_held_against_what_the_download_tells(tmp_path, told, chosen, is_doubted):
    assert doubts(tmp_path, (chosen, Student(key="a", **told))) == {"a": ["The"] * is_doubted}


def test_a_group_may_share_one_members_id_and_nobody_else_may(tmp_path):
    a, b, c = (Student(key=key, email=f"{key}@example.edu") for key in "abc")
    assert doubts(tmp_path, ("b", a, b)) == {"a": [], "b": []}
    assert doubts(tmp_path, ("b", c)) == {"a": ["More"], "b": ["More"], "c": ["The", "More"]}
    assert doubts(tmp_path, forget=["c"]) == {"a": [], "b": []}


def test_no_id_needs_a_person_unless_the_whole_class_has_none(tmp_path):
    assert doubts(tmp_path, ("", "a")) == {"a": ["No"]}
    assert doubts(tmp_path, ("", "b")) == {"a": [], "b": []}
    assert doubts(tmp_path, ("c", "c")) == {"a": ["No"], "b": ["No"], "c": []}


def test_a_grade_does_not_read_the_whole_class(tmp_path):
    doubts(tmp_path, ("a", "a"), ("", "b"), ("", "c"))
    with Recorder.open(tmp_path) as book:
        book._db.set_trace_callback((queries := []).append)
        list(book.grades())
        book._db.set_trace_callback(None)
        about_ids = [query for query in queries if "variant.id" in query]
        plans = [book._db.execute(f"EXPLAIN QUERY PLAN {each}").fetchall() for each in about_ids]
    assert plans and all("SCAN" not in str(plan) for plan in plans)
