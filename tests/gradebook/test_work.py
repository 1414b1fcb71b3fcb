"""What the gradebook keeps of a student's files and cells."""

import pytest

from ottermark.gradebook import Receipt, Recorder
from ottermark.intake import limits, read_with_work, unread_work
from ottermark.records.result import Result
from ottermark.records.student import Student
from sent_work import MANIFEST, STOCK, as_bytes, cell, sent, worked, zipped

SCORED = Result(status="ok", total=2, possible=2)
SHOWN = [
    {"output_type": "stream", "name": "stdout", "text": ["2.0\n"]},
    {"output_type": "display_data", "data": {"image/png": "AAAA\n", "text/plain": "<Figure>"}},
]


@pytest.fixture
def book(tmp_path):
    with Recorder.start(tmp_path, MANIFEST, "v1") as book:
        yield book


def keep(book, files, manifest=MANIFEST, keys="a"):
    _, work = read_with_work(sent(files), manifest)
    book.save([Student(key=key) for key in keys], Receipt(files="1", bundle="v1"), SCORED, work)
    return book.work(keys[0])


def sources(question):
    return [part.source for part in question.parts]


def test_each_question_has_its_own_cells_with_what_they_showed(book):
    answer = [cell("period = 2.0", id="answer1", outputs=SHOWN), cell("print(period)")]
    work = keep(book, {"orbits.ipynb": worked(answer1=answer)})
    assert sources(work["q1"]) == ["period = 2.0", "print(period)"]
    first = work["q1"].parts[0]
    assert (first.text, first.images, first.cell) == ("2.0", ("data:image/png;base64,AAAA",), 5)
    assert sources(work["q2"]) == ["period = 16.0\nspeed_ratio = 0.5"]
    assert (work["q1"].after, work["q2"].after) == (7, 10)


def test_given_code_is_kept_only_where_it_was_edited(book):
    work = keep(book, {"orbits.ipynb": worked(given="import math\n\ntransit_days = [1.0, 3.0]")})
    assert sources(work["q1"]) == ["import math\n\ntransit_days = [1.0, 3.0]", "period = 2.0"]


def test_a_question_with_no_cells_of_its_own_shares_those_before(book):
    work = keep(book, {"orbits.ipynb": worked(answer2=[])})
    assert sources(work["q2"]) == ["period = 2.0"]


def test_without_a_handout_all_code_since_the_last_check_is_kept(book):
    work = keep(book, {"orbits.ipynb": worked()}, STOCK)
    assert [len(work[name].parts) for name in ("q1", "q2")] == [3, 1]


def test_the_file_is_kept_as_it_was_sent_with_the_students_modules(book):
    notebook = as_bytes(worked(answer1="from mine import period"))
    files = {"My Work.ipynb": notebook, "mine.py": "period = 2", "big.csv": "1,2"}
    keep(book, {"work.zip": zipped(files)})
    kept = [(file.name, file.role, file.content) for file in book.files("a")]
    assert kept == [("My Work.ipynb", "graded", notebook), ("mine.py", "other", b"period = 2")]


def test_what_is_kept_is_bounded_and_says_what_it_left_out(book):
    plot = {"output_type": "display_data", "data": {"image/png": "A" * 2_000_000}}
    flood = {"output_type": "stream", "name": "stdout", "text": "x" * 100_000}
    answer = [cell("period = 2.0", id="answer1", outputs=[flood, *[plot] * 11])]
    (part,) = keep(book, {"orbits.ipynb": worked(answer1=answer)})["q1"].parts
    assert len(part.images) == 1
    assert len(part.text) < limits.KEPT_OUTPUT_CHARACTERS + 200
    assert "10 more picture(s)" in part.text
    (file,) = book.files("a")
    assert file.size > limits.KEPT_BYTES
    assert file.content is None


def test_an_unreadable_later_attempt_is_kept_beside_the_graded_file(book):
    keep(book, {"orbits.ipynb": worked()})
    for name in ("first.pdf", "second.pdf"):
        later = unread_work(sent({name: b"%PDF", ".DS_Store": b""}))
        receipt = Receipt(files=name, bundle="v1")
        book.save([Student(key="a")], receipt, Result.unreadable(2, "A PDF."), later)
    assert [(file.name, file.role) for file in book.files("a")] == [
        ("orbits.ipynb", "graded"),
        ("second.pdf", "later"),
    ]
    assert sources(book.work("a")["q1"]) == ["period = 2.0"]


def test_a_member_who_leaves_a_group_keeps_its_work_until_they_send_their_own(book):
    keep(book, {"orbits.ipynb": worked()}, keys="ab")
    book.save([Student(key="a")], Receipt(files="2", bundle="v1"), Result.unreadable(2, "Empty."))
    assert book.work("a") == book.work("b") != {}
    assert sources(keep(book, {"orbits.ipynb": worked(answer1="period = 3")})["q1"]) == [
        "period = 3"
    ]
    assert sources(book.work("b")["q1"]) == ["period = 2.0"]
