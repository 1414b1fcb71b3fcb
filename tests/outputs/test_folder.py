import codecs
import csv
import json

import pytest

from ottermark.errors import OttermarkError
from ottermark.gradebook import Recorder
from ottermark.outputs import folder as outputs
from ottermark.records.student import Student
from results import UNREADABLE, manifest, mark, override, question, result, save


@pytest.fixture
def book(tmp_path):
    with Recorder.start(tmp_path, manifest(), "v1") as book:
        yield book


def table(book):
    outputs.refresh(book)
    with (book.folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_no_score_is_an_empty_cell_and_zero_is_zero(book):
    save(book, "a", result(q1=0, q2=1 / 3))
    mark(book, "a", 4)
    save(book, "b", result(q2=None))
    save(book, "c", UNREADABLE)
    assert [",".join(row[:10]) for row in table(book)] == [
        "student,status,q1,q2,total,possible,why,penalty,final,final_possible",
        "a,ok,0,0.33333,0.33333,5,4,0,4.33333,10",
        "b,fault,2,,,5,,0,,10",
        "c,unreadable,,,,5,,0,,10",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_a_students_text_is_never_a_formula(book, text):
    save(book, Student(key="=a", name=text, email=text), result(cause=text, notes=(text,), why=""))
    row = dict(zip(*table(book), strict=True))
    assert {row[column][0] for column in ("student", "name", "email", "cause", "notes")} == {"'"}


def test_names_beyond_ascii_get_the_mark_that_excel_needs(book):
    save(book, Student(key="a", name='Étudiant "017", 学生'), result())
    assert dict(zip(*table(book), strict=True))["name"] == 'Étudiant "017", 学生'
    assert (book.folder / "grades.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_a_question_named_like_another_column_gets_its_own(tmp_path):
    assignment = manifest(points={"total": 2, "q2": 3}, written={"q2": 1, "name": 1})
    with Recorder.start(tmp_path, assignment, "v1") as book:
        save(book, "a", result(q1=question("total", 1, 2)))
        header, row = table(book)
    assert len(set(header)) == len(header)
    assert header[2:8:5] == ["total (question)", "name (written)"]
    assert (row[2], row[header.index("total")]) == ("1", "4")


def test_results_json_follows_the_overrides_that_settle_a_file(book):
    save(book, "a", UNREADABLE)
    override(book, "a", "q1", 2, "Read from the PDF.")
    override(book, "a", "q2", 1)
    outputs.refresh(book, ["a"])
    report = json.loads((book.folder / "students/a/results.json").read_text())
    assert (report["score"], report["extra_data"]["graded"]) == (3, True)
    assert report["tests"][1]["output"] == "Staff set this score: Read from the PDF."


def test_only_stale_lost_or_edited_files_are_written_again(book):
    for key in "abcd":
        save(book, key, result())
    outputs.refresh(book)
    pages = {key: book.folder / "students" / key / "feedback.html" for key in "abcd"}
    untouched = pages["d"].stat()
    mark(book, "a", 4, "Well argued.")
    pages["b"].unlink()
    pages["c"].write_text("")
    outputs.refresh(book)
    assert "Well argued." in pages["a"].read_text()
    assert all("Not marked yet" in pages[key].read_text() for key in "bcd")
    assert pages["d"].stat().st_mtime_ns == untouched.st_mtime_ns


def test_a_failed_write_leaves_the_last_file_whole(book, monkeypatch):
    def half_written(book, path):
        path.write_text("<html")
        raise OSError(28, "No space left on device")

    save(book, "a", result())
    outputs.refresh(book)
    before = (book.folder / "report.html").read_text()
    monkeypatch.setattr(outputs, "write_report", half_written)
    with pytest.raises(OttermarkError, match="No space left"):
        outputs.refresh(book)
    assert (book.folder / "report.html").read_text() == before
    assert not list(book.folder.rglob("*.partial"))


def test_one_page_that_fails_costs_no_other(book, monkeypatch, caplog):
    render = outputs.render_feedback
    monkeypatch.setattr(
        outputs, "render_feedback", lambda f: render(f) if f.grade.student.key == "b" else 1 / 0
    )
    save(book, "a", result())
    save(book, "b", result())
    outputs.refresh(book)
    assert [page.parent.name for page in book.folder.rglob("feedback.html")] == ["b"]
    assert "The feedback page of a could not be made." in caplog.text
