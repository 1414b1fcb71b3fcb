from datetime import UTC, datetime

import pytest

from ottermark.gradebook import Conflict, Desk
from ottermark.records.result import Doubt
from results import UNREADABLE, question, result, save

DOUBT = Doubt("The code could not reach the network.", ("q1",))


@pytest.fixture
def desk(book):
    with Desk.open(book.folder) as desk:
        yield desk


def give(desk, key, points, marker, comment=""):
    revision = desk.grade(key).written[0].revision
    desk.set_mark(key, "why", points, comment, revision=revision, marker=marker)
    return desk.last_change


def decide(desk, keys, points):
    seen = {g.submission: g.questions[0].revision for g in map(desk.grade, keys)}
    desk.decide("q1", seen, points, "Rounded too soon.", "A")
    return desk.last_change


def test_each_change_is_kept_with_who_when_and_what_it_replaced(book, desk):
    save(book, "a", result())
    start = datetime.now(UTC).replace(microsecond=0)
    give(desk, "a", 4, "A", "Good.")
    assert give(desk, "a", 4, "B", "Good.") == 0
    give(desk, "a", 1, "B")
    second, first = desk.history(10)
    assert (first.marker, first.stands, second.marker, second.stands) == ("A", False, "B", True)
    assert (second.marks[0].before.comment, second.marks[0].after.points) == ("Good.", 1)
    assert start <= first.time <= datetime.now(UTC)


def test_undoing_walks_back_through_a_markers_own_steps_and_can_be_undone(book, desk):
    save(book, "a", result())
    save(book, "b", result())
    give(desk, "a", 4, "A")
    give(desk, "a", 3, "A")
    give(desk, "b", 5, "B")
    for left in (4, None):
        desk.undo(desk.last_step("A").number, "A")
        assert [item.points for item in desk.queue("why")] == [left, 5]
    assert desk.last_step("A") is None
    desk.undo(desk.last_change, "B")
    assert (desk.queue("why")[0].points, desk.queue("why")[0].mark.marker) == (4, "A")


def test_undoing_never_erases_a_later_mark_and_turns_an_open_tab_away(book, desk):
    save(book, "a", result())
    first, second = give(desk, "a", 4, "A"), give(desk, "a", 2, "B")
    with pytest.raises(Conflict):
        desk.undo(first, "A")
    seen = desk.grade("a").written[0].revision
    desk.undo(second, "A")
    with pytest.raises(Conflict):
        desk.set_mark("a", "why", 1, revision=seen)


def test_a_decision_for_many_survives_a_regrade_and_is_undone_as_one(book, desk):
    wrong = result(q1=question("q1", 0, 2, answer="0.49"))
    save(book, "a b", wrong)
    save(book, "c", wrong)
    save(book, "d", wrong)
    decision = decide(desk, "acd", 1.5)
    decide(desk, "d", 1)
    # One member leaves the group, and takes a copy of its marks.
    for key in "acd":
        save(book, key, wrong, version="later")
    assert [(g.total, g.attention) for g in desk.grades()] == [(4.5, ())] * 3 + [(4, ())]
    desk.undo(decision, "A")
    assert [grade.total for grade in desk.grades()] == [3, 3, 3, 4]


def test_a_comment_for_many_leaves_the_automatic_score_free_to_move(book, desk):
    save(book, "a", result(q1=0))
    decide(desk, "a", None)
    own = save(book, "a", result(q1=2), version="later").questions[0]
    assert (own.score, own.override, own.comment) == (2, None, "Rounded too soon.")
    another = result(q1=question("q1", 2, 2, answer="0.7"))
    assert save(book, "a", another, files="second").questions[0].comment == ""


def test_a_decision_for_many_is_saved_for_all_or_for_none(book, desk):
    seen = {g.submission: g.questions[0].revision for g in (save(book, k, result(0)) for k in "ab")}
    save(book, "b", result(q1=2), files="second")
    with pytest.raises(Conflict):
        desk.decide("q1", seen, 1, "Nearly.", "A")
    assert (desk.grade("a").total, desk.history(1)) == (3, [])


def test_settling_fills_only_the_gaps_and_not_once_a_good_file_has_come(book, desk):
    faulty = save(book, "a", result(q1=None))
    desk.settle(faulty.submission, 1, "Our fault.", "A", revision=faulty.revision)
    assert [bool(each.override) for each in desk.grade("a").questions] == [True, False]
    assert (desk.grade("a").total, desk.grade("a").written_total) == (5, None)
    unread = save(book, "b", UNREADABLE)
    save(book, "b", result(), files="second")
    with pytest.raises(Conflict):
        desk.settle(unread.submission, 0, "A PDF.", "A", revision=unread.revision)


@pytest.mark.parametrize(
    ("files", "q1", "open_again"), [("first", 0, 0), ("first", 1, 1), ("2", 0, 1)]
)
def test_a_doubt_stays_settled_until_the_code_or_its_score_changes(
    book, desk, files, q1, open_again
):
    grade = save(book, "a", result(q1=0, doubts=(DOUBT,)))
    desk.settle_doubt(grade.submission, DOUBT.reason, "A", revision=grade.revision)
    assert (desk.grade("a").attention, desk.grade("a").total) == ((), 3)
    assert len(save(book, "a", result(q1=q1, doubts=(DOUBT,)), files=files).attention) == open_again
