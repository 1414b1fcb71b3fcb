import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from ottermark.errors import OttermarkError
from ottermark.gradebook import FILE_NAME, Gradebook, Receipt, Recorder
from ottermark.records.student import Student
from results import UNREADABLE, manifest, mark, result, save

FIRST = Receipt(files="first", bundle="v1")
A, B = Student(key="a"), Student(key="b")


@pytest.mark.parametrize(
    "change", [{"files": "second"}, {"bundle": "v2"}, {"version": "9"}, {"cell_timeout": 5.0}]
)
def test_a_result_holds_until_one_of_its_inputs_changes(book, change):
    save(book, "a", result())
    assert book.keep([A], FIRST)
    assert not book.keep([A], replace(FIRST, **change))


def test_a_fault_never_holds_but_an_unreadable_file_does(book):
    save(book, "a", result(q1=None))
    save(book, "b", UNREADABLE)
    assert (book.keep([A], FIRST), book.keep([B], FIRST)) == (False, True)


def test_new_libraries_give_only_failed_code_another_try(book):
    save(book, "a", result(q1=0, status="error"))
    save(book, "b", result(q1=0))
    now = replace(FIRST, libraries="with seaborn")
    assert (book.keep([A], FIRST), book.keep([A], now), book.keep([B], now)) == (True, False, True)


def test_a_kept_result_takes_the_new_name_and_late_flag(book):
    student = Student(key="a", lms="canvas", name="Student 001")
    save(book, student, result(), late=True)
    assert book.keep([replace(student, name="Student 002")], FIRST)
    grade = book.grade("a")
    assert (grade.student.name, grade.receipt.late) == ("Student 002", False)


def test_a_repaired_copy_keeps_the_students_ids_and_lateness(book):
    save(book, Student(key="a", lms="canvas", lms_id="17"), UNREADABLE, late=True)
    grade = save(book, "a", result(), files="repaired")
    assert (grade.total, grade.student.lms_id, grade.receipt.late) == (5, "17", True)


@pytest.mark.parametrize("later", [UNREADABLE, result(q1=None, cause="A check failed.")])
def test_a_later_attempt_without_a_score_leaves_the_grade_and_says_so(book, later):
    save(book, "a", result(q2=1))
    mark(book, "a", 5)
    grade = save(book, "a", later, files="second")
    assert (grade.result.status, grade.final) == ("ok", 8)
    assert later.cause in grade.attention[0]
    assert not book.keep([A], replace(FIRST, files="second"))
    assert save(book, "a", result(), files="second").attention == ()


def test_replaced_scores_wait_across_runs_until_they_are_taken(tmp_path):
    for score in (0, 1, 2):
        with Recorder.start(tmp_path, manifest(), "v1") as book:
            save(book, "a", result(q1=score))
    with Recorder.start(tmp_path, manifest(), "v1") as book:
        assert book.take_earlier_scores() == {"a": {"q1": 0, "q2": 3}}
        assert book.take_earlier_scores() == {}


def test_a_setback_is_forgotten_when_the_good_file_returns(book):
    save(book, "a", result())
    save(book, "a", UNREADABLE, files="second")
    assert book.keep([A], FIRST)
    assert book.grade("a").attention == ()


def test_a_student_who_joins_a_group_gets_its_marks(book):
    save(book, "b", result())
    mark(book, "b", 4)
    save(book, "a b", result())
    assert [grade.final for grade in book.grades()] == [9, 9]
    assert len(book.queue("why")) == 1


def test_a_student_who_leaves_a_group_takes_a_flagged_mark_and_changes_nothing_else(book):
    save(book, "a b", result())
    mark(book, "a", 4)
    left = save(book, "a", result(q1=0, why="My own."), files="second")
    assert (left.final, left.written[0].state, left.team) == (7, "changed", (A,))
    mark(book, "a", 1)
    stayed = book.grade("b")
    assert (stayed.final, stayed.attention, stayed.team) == (9, (), (B,))


def test_students_who_merge_take_the_mark_of_the_work_that_they_kept(book):
    for key, points in [("a", 1), ("b", 4)]:
        save(book, key, result(why=f"By {key}."), files=key)
        mark(book, key, points)
    save(book, "a b", result(why="By b."), files="b")
    assert [(grade.final, grade.attention) for grade in book.grades()] == [(9, ())] * 2


def test_an_unreadable_group_file_leaves_each_members_own_grade(book):
    save(book, "a", result(q1=0), files="a")
    save(book, "b", result(), files="b")
    save(book, "a b", UNREADABLE, files="both")
    assert [grade.total for grade in book.grades()] == [3, 5]


def test_a_folder_takes_one_run_at_a_time(tmp_path):
    with Recorder.start(tmp_path, manifest(), "v1") as book:
        save(book, "a", result())
        refusal = pytest.raises(OttermarkError, match="Another `ottermark grade`")
        with refusal, Recorder.start(tmp_path, manifest(), "v2"):
            pass
    with Gradebook.open(tmp_path) as book:
        assert not book.grade("a").outdated


def test_a_folder_takes_one_assignment_once_it_holds_a_grade(tmp_path):
    with Recorder.start(tmp_path, manifest(name="dice"), "v1"):
        pass
    with Recorder.start(tmp_path, manifest(), "v1") as book:
        save(book, "a", result())
    refusal = pytest.raises(OttermarkError, match="another assignment, coins")
    with refusal, Recorder.start(tmp_path, manifest(name="dice"), "v1"):
        pass


def test_stock_bundles_without_a_name_are_told_apart_by_their_checks(tmp_path):
    def stock(name, **points):
        return replace(manifest(name=name, points=points), edition="")

    with Recorder.start(tmp_path, stock("autograder", q1=2, q2=3), "v1") as book:
        save(book, "a", result())
    refusal = pytest.raises(OttermarkError, match="another assignment")
    with refusal, Recorder.start(tmp_path, stock("autograder", q1=2, q3=1, q4=1), "v2"):
        pass
    with Recorder.start(tmp_path, stock("autograder (1)", q1=2, q2=3, q3=1), "v2") as book:
        assert len(book) == 1


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 3", r"has format 3.*upgrade Ottermark"),
        ("PRAGMA application_id = 7", "another program's database"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_and_left_alone(tmp_path, statement, message):
    with Recorder.start(tmp_path, manifest(), "v1"):
        pass
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
        database.execute(statement)
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(OttermarkError, match=message), Recorder.start(tmp_path, manifest(), "v1"):
        pass
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_missing_or_damaged_gradebook_is_named(tmp_path):
    with pytest.raises(OttermarkError, match="holds no gradebook"):
        Gradebook.open(tmp_path)
    assert not any(tmp_path.iterdir())
    (tmp_path / FILE_NAME).write_text("student,total\n" * 100)
    with pytest.raises(OttermarkError, match="is damaged"):
        Gradebook.open(tmp_path)
