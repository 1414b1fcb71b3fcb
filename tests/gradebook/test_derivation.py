from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from ottermark.gradebook import Recorder
from ottermark.records.late import Extension, LatePolicy
from ottermark.records.student import Student
from results import UNREADABLE, manifest, mark, override, question, result, save

DUE = datetime(2027, 2, 1, 12, tzinfo=UTC)


def test_there_is_no_final_grade_until_the_written_answer_is_marked(book):
    grade = save(book, "a", result(q2=1))
    assert (grade.total, grade.final, grade.waiting) == (3, None, ("no mark for why",))
    assert mark(book, "a", None, "To discuss.").final is None
    grade = mark(book, "a", 4.5)
    assert (grade.written_total, grade.final, grade.final_possible) == (4.5, 7.5, 10)


def test_the_total_is_not_a_sum_of_rounded_scores(book):
    thirds = [
        replace(question(name, 1 / 3, n), score=0.33333) for name, n in [("q1", 2), ("q2", 3)]
    ]
    assert save(book, "a", result(*thirds)).total == 0.66667


def test_a_blank_answer_needs_no_mark_but_can_take_one(book):
    assert save(book, "a", result(why="")).final == 5
    assert mark(book, "a", 2, "Found further down.").final == 7


def test_an_unreadable_file_has_no_score_until_staff_settle_every_question(book):
    grade = save(book, "a", UNREADABLE)
    assert (grade.total, grade.final, grade.written[0].state) == (None, None, "missing")
    assert grade.attention == ("Unreadable: The file is empty.",)
    assert override(book, "a", "q1", 2).total is None
    grade = override(book, "a", "q2", 0)
    assert (grade.total, grade.final) == (2, None)
    grade = mark(book, "a", 1)
    assert (grade.final, grade.attention) == (3, ())


def test_a_fault_is_settled_by_overriding_only_its_question(book):
    assert save(book, "a", result(q2=None, why="")).final is None
    assert override(book, "a", "q2", 1.5).final == 3.5
    assert override(book, "a", "q2", None).final is None


def test_a_fault_outside_the_questions_gives_no_total(book):
    grade = save(book, "a", result(why="", status="fault", total=None))
    assert (grade.total, grade.final) == (None, None)
    assert grade.waiting and grade.attention


def test_an_unreadable_file_is_no_zero_where_nothing_is_autograded(tmp_path):
    with Recorder.start(tmp_path, manifest(points={}), "v1") as book:
        assert save(book, "a", UNREADABLE).total is None
        assert mark(book, "a", 4).final == 4


@pytest.mark.parametrize(
    ("otter", "before", "after"),
    [({"points_possible": 100}, 40, 80), ({"score_threshold": 0.8}, 0, 5)],
)
def test_an_override_counts_before_otters_scaling(tmp_path, otter, before, after):
    with Recorder.start(tmp_path, manifest(**otter), "v1") as book:
        assert save(book, "a", result(q2=0)).total == before
        assert override(book, "a", "q2", 2).total == after


@pytest.mark.parametrize(
    ("newer", "final"),
    [
        (manifest(), 9),
        (manifest(points={"q1": 2, "q2": 6}), None),
        (manifest(points={"q1": 2, "q2": 3, "q3": 1}), None),
        (manifest(written={"why": 3}), None),
    ],
)
def test_an_older_result_has_a_final_grade_only_on_the_same_points(tmp_path, newer, final):
    with Recorder.start(tmp_path, manifest(), "v1") as book:
        save(book, "a", result())
        mark(book, "a", 4)
    with Recorder.start(tmp_path, newer, "v2") as book:
        grade = book.grade("a")
    assert [each.score for each in grade.questions[:2]] == [2, 3]
    assert grade.final == final
    assert "Graded with an older bundle." in grade.attention


def test_a_moved_deadline_corrects_the_penalty(book):
    save(book, "a", result(why=""), submitted_at=DUE + timedelta(hours=30))
    book.set_late(LatePolicy(percent_per_day=10, due=DUE))
    grade = book.grade("a")
    assert (grade.total, grade.penalty_points, grade.final) == (5, 2, 3)
    book.set_late(LatePolicy(percent_per_day=10, due=DUE + timedelta(days=2)))
    assert book.grade("a").final == 5


def test_a_penalty_never_makes_a_grade_negative(book):
    save(book, "a", result(q2=0, why=""), submitted_at=DUE + timedelta(days=9))
    book.set_late(LatePolicy(percent_per_day=10, due=DUE))
    assert book.grade("a").final == 0


def test_a_groups_members_share_an_extension(book):
    save(book, "a b", result(why=""), submitted_at=DUE + timedelta(days=1))
    book.set_late(LatePolicy(percent_per_day=10, due=DUE, extensions={"b": Extension(days=1)}))
    assert [grade.final for grade in book.grades()] == [5, 5]


def test_a_late_flag_without_a_time_holds_the_final_grade_back(book):
    student = Student(key="a", lms="canvas", lms_id="0123")
    assert save(book, student, result(why=""), late=True).final == 5
    book.set_late(LatePolicy(percent_per_day=10))
    grade = book.grade("a")
    assert (grade.total, grade.penalty_points, grade.final) == (5, None, None)
    assert "days-late" in grade.attention[0]
    book.set_late(LatePolicy(percent_per_day=10, days_late={"0123": 2}))
    assert book.grade("a").final == 3
