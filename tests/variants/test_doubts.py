"""Whose id it is, by what the download tells and by the rest of the class."""

import pytest
from msgspec.structs import replace

from graded_classes import MANIFEST, question, result
from ottermark.checks.verdicts import CARRIED
from ottermark.gradebook import Receipt, Recorder
from ottermark.lms.export import export
from ottermark.records.result import Variant
from ottermark.records.student import Student

VARYING = replace(MANIFEST, variant_cell="x = 1", written=())


def doubts(folder, *submissions, forget=()):
    """For each student, the first word of each doubt. A submission is an id and its senders."""
    with Recorder.start(folder, VARYING, "bundle") as book:
        for chosen, *team in submissions:
            team = [Student(key=each) if isinstance(each, str) else each for each in team]
            receipt = Receipt(files=team[0].key, bundle="bundle")
            book.save(team, receipt, replace(result(), written=(), variant=Variant(id=chosen)))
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


def canvas(number):
    return Student(key=f"canvas-{number}", lms="canvas", lms_id=str(number))


def test_an_id_that_a_classmate_is_listed_under_needs_a_person(tmp_path):
    found = doubts(tmp_path, ("ab1", canvas(71)), ("71", canvas(72)), ("ab3", canvas(73)))
    assert found == {"canvas-71": [], "canvas-72": ["The"], "canvas-73": []}
    assert doubts(tmp_path, forget=["canvas-71"]) == {"canvas-72": [], "canvas-73": []}
    assert doubts(tmp_path, ("x", "AB3"))["canvas-73"] == ["The"]


def test_where_most_typed_their_own_key_the_key_is_the_id(tmp_path):
    assert doubts(tmp_path, ("a", "A"), ("x", "b"), ("y", "c"))["b"] == []
    assert doubts(tmp_path, ("c", "c")) == {"A": [], "b": ["Most"], "c": []}
    assert not any(doubts(tmp_path, ("e", "d", "e"), ("b", "b")).values())


@pytest.mark.parametrize(
    ("typed", "warned"),
    [
        (["ab1", "9002", "ab3"], []),
        (["ab1", "9002", "slip"], ["Most of the class"]),
        (["one", "two", "three"], []),
        (["one", "two", "ab4"], ["a classmate is listed under"]),
    ],
)
def test_export_holds_the_id_against_the_grade_file(tmp_path, typed, warned):
    doubts(tmp_path / "graded", *((chosen, canvas(70 + n)) for n, chosen in enumerate(typed, 1)))
    rows = "".join(f"Student {n},{70 + n},0900{n},AB{n}@example.edu,\n" for n in range(1, 5))
    (into := tmp_path / "canvas.csv").write_text(f"Student,ID,SIS User ID,SIS Login ID,hw\n{rows}")
    summary = export(tmp_path / "graded", into, "hw", tmp_path / "upload.csv")
    assert (summary.filled, len(summary.to_check)) == (3, len(warned))
    assert all(w in line for w, line in zip(warned, summary.to_check, strict=True))


@pytest.mark.parametrize(
    ("first", "second", "mistake", "is_doubted"),
    [
        ("0.4525", "0.0007126", "", True),
        ("0.452", "0.000713", "", True),
        ("0.4525", "0.0007126", "A foreseen slip.", False),
        ("0.4527", "0.0007126", "", False),
        ("0.4525", "0.0003", "", False),
    ],
)
def test_carrying_a_classmates_answers_needs_a_person(tmp_path, first, second, mistake, is_doubted):
    def save(key, mean, spread, **slip):
        mean = question("mean", "wrong" if slip else "passed", answer=mean, variant=key, **slip)
        spread = question("spread", answer=spread, variant=key, message=CARRIED * bool(slip))
        judged = result(mean=mean, spread=spread, variant=Variant(id=key))
        book.save([Student(key=key)], Receipt(files=key, bundle="bundle"), judged)

    with Recorder.start(tmp_path, VARYING, "bundle") as book:
        save("a", first, second, mistake=mistake)
        save("b", "0.4525", "0.0007126")
        save("c", "0.2", "0.0003")
        found = [[doubt.questions for doubt in grade.doubts] for grade in book.grades()]
        assert found == [[("spread",)] * is_doubted, [], []]
        save("b", "0.3", "0.0004")
        assert not book.grade("a").doubts


def test_a_gradebook_opens_without_its_index_and_gets_it_back(tmp_path):
    doubts(tmp_path, ("x", "a"), ("a", "b"))
    with Recorder.open(tmp_path) as book:
        book._db.execute("DROP TABLE variant_index")
        assert [grade.total for grade in book.grades()] == [4, 4]
    assert doubts(tmp_path) == {"a": [], "b": ["The"]}


def test_a_grade_does_not_read_the_whole_class(tmp_path):
    doubts(tmp_path, ("a", "a"), ("", "b"), ("", "c"), ("x", "d"))
    with Recorder.open(tmp_path) as book:
        book._db.set_trace_callback((queries := []).append)
        list(book.grades())
        book._db.set_trace_callback(None)
        about_ids = [query for query in queries if "variant" in query and "SELECT" in query]
        plans = [book._db.execute(f"EXPLAIN QUERY PLAN {each}").fetchall() for each in about_ids]
    assert plans and all("SCAN" not in str(plan) for plan in plans)
