import pytest
from msgspec.structs import replace

from ottermark.errors import OttermarkError
from ottermark.gradebook import Conflict, Gradebook
from ottermark.records.result import AnswerPart
from results import UNREADABLE, mark, override, question, result, save

PLOT = AnswerPart(kind="code", source="plot(x)", text="a\nb\n<Line at 0x7f01>", images=("one",))
PHOTO = AnswerPart(kind="markdown", source="![](attachment:image.png)", images=("one",))


def test_a_second_tab_cannot_overwrite_a_mark_unnoticed(book):
    seen = save(book, "a", result()).written[0].revision
    with Gradebook.open(book.folder) as other:
        other.set_mark("a", "why", 4, "Good.", revision=seen)
    with pytest.raises(Conflict):
        book.set_mark("a", "why", 1, revision=seen)
    assert book.grade("a").written[0].score == 4


def test_clearing_a_mark_does_not_make_an_old_revision_good_again(book):
    seen = save(book, "a", result()).written[0].revision
    mark(book, "a", 4)
    assert mark(book, "a", None).written[0].mark is None
    with pytest.raises(Conflict):
        book.set_mark("a", "why", 1, revision=seen)


def test_a_mark_for_an_answer_that_was_replaced_meanwhile_is_turned_away(book):
    seen = save(book, "a", result()).written[0].revision
    save(book, "a", result(why="Another thought."), files="second")
    with pytest.raises(Conflict):
        book.set_mark("a", "why", 5, revision=seen)


@pytest.mark.parametrize(
    ("first", "second", "state"),
    [
        ("Because.", "Because.  \r\n", "marked"),
        ("Because.", "Because not.", "changed"),
        ("Because.", "", "changed"),
        (PLOT, replace(PLOT, images=("redrawn",)), "marked"),
        (PLOT, replace(PLOT, text="<Line at 0x55aa>\nb\na"), "marked"),
        (PLOT, replace(PLOT, text="a\nc\n<Line at 0x7f01>"), "changed"),
        (PLOT, replace(PLOT, source="plot(y)"), "changed"),
        (PHOTO, replace(PHOTO, images=("another",)), "changed"),
    ],
)
def test_a_mark_is_kept_and_flagged_only_if_the_answer_changed(book, first, second, state):
    save(book, "a", result(why=first))
    mark(book, "a", 4, "Good.")
    grade = save(book, "a", result(why=second), files="second")
    assert (grade.written[0].state, grade.final) == (state, 9)
    assert bool(grade.attention) == (state == "changed")
    assert book.queue("why")[0].state == state
    assert mark(book, "a", 4).written[0].state == "marked"


@pytest.mark.parametrize(
    ("files", "before", "now", "changed"),
    [
        ("first", "0.4", "0.40", False),
        ("second", "0.4", "0.4", False),
        ("second", "0.4", "0.7", True),
        ("second", "", "", True),
    ],
)
def test_an_override_is_flagged_when_new_code_gives_a_new_answer(book, files, before, now, changed):
    save(book, "a", result(q1=question("q1", 0, 2, answer=before)))
    override(book, "a", "q1", 1)
    grade = save(book, "a", result(q1=question("q1", 0, 2, answer=now)), files=files)
    assert (grade.questions[0].score, grade.questions[0].override.changed) == (1, changed)


def test_an_override_of_an_unreadable_file_is_flagged_once_a_good_one_comes(book):
    save(book, "a", UNREADABLE)
    override(book, "a", "q1", 0)
    grade = save(book, "a", result(), files="second")
    assert grade.attention == ("Changed since it was overridden: q1.",)


@pytest.mark.parametrize("points", [-1, 5.5, float("nan"), float("inf")])
def test_impossible_points_are_refused(book, points):
    save(book, "a", result())
    with pytest.raises(OttermarkError, match="from 0 to 5"):
        mark(book, "a", points)


def test_an_override_needs_a_reason_and_a_real_question(book):
    save(book, "a", result())
    with pytest.raises(OttermarkError, match="needs a reason"):
        override(book, "a", "q1", 1, " ")
    with pytest.raises(OttermarkError, match="no autograded question why"):
        book.set_override("a", "why", 1, "A reason.", revision=1)


def test_the_queue_has_one_item_for_each_submission(book):
    save(book, "a b", result())
    save(book, "c", result(why=""))
    save(book, "d", UNREADABLE)
    states = [(item.student, item.state) for item in book.queue("why")]
    assert states == [("a", "unmarked"), ("c", "blank"), ("d", "missing")]
    mark(book, "b", 3)
    assert book.grade("a").final == 8
