"""Marking written answers, one question at a time, with no answer handed to two markers."""

from collections import Counter
from collections.abc import Sequence

from flask import Blueprint, Response, jsonify, request

from ottermark.gradebook import Grade, QueueItem, WrittenGrade
from ottermark.marking import overview, standings
from ottermark.marking.differences import difference
from ottermark.marking.exchange import (
    Typed,
    book,
    grade_of,
    marker,
    place,
    saved,
    sent,
    tab,
    view,
    written_question,
)
from ottermark.marking.files import links
from ottermark.marking.points import read_points, read_signed

views = Blueprint("written", __name__, url_prefix="/api/written/<question>")

TO_MARK = ("unmarked", "changed", "missing")
_CHANGES_SHOWN = 10
_COMMENTS_OFFERED = 20


@views.get("/")
def marks(question: str) -> Response:
    """The marks given on a question: all, those with one rubric item, or one marker's."""
    item, by = request.args.get("item", type=int), request.args.get("by")
    rows = [
        (number, each)
        for number, each in enumerate(standings.queue(question), 1)
        if (item is None or item in each.mark.numbers)
        and (by is None or (each.mark.marker == by and each.points is not None))
    ]
    rubric = book().rubric(question)
    return view(
        "marks.html",
        place("written.marks", question=question, item=item, by=by),
        question=written_question(question),
        rows=rows,
        rubric=rubric,
        item=next((each for each in rubric.items if each.number == item), None),
        by=by,
    )


@views.get("/next")
@views.get("/<handle>/next")
def next_to_mark(question: str, handle: str | None = None) -> Response:
    queue = standings.queue(question)
    start = 0 if handle is None else _position(queue, grade_of(handle)) + 1
    taken = book().team.open_answers(question, but_for=tab())
    for item in (*queue[start:], *queue[:start]):
        if item.state not in TO_MARK or item.submission in taken:
            continue
        if book().team.claim(tab(), marker(), item.submission, question) is None:
            # A colleague may have marked it and moved on since the queue was read.
            grade = book().grade(item.submission)
            if _own(grade, question).state in TO_MARK:
                return _show(question, grade, queue, None)
    return overview.show()


@views.get("/<handle>")
def answer(question: str, handle: str) -> Response:
    return opened(question, grade_of(handle, answers=True), stay="stay" in request.args)


@views.put("/<handle>")
def save(question: str, handle: str) -> Response:
    form, possible = sent(Typed), written_question(question).points
    # A bare number there may be meant as the whole mark.
    adjustment = read_signed(form.adjustment, possible, "adjustment", needs_sign=True)
    grade = book().set_mark(
        grade_of(handle).submission,
        question,
        None if form.items else read_points(form.points, possible),
        form.comment,
        revision=form.revision,
        items=form.items,
        adjustment=adjustment,
        marker=marker(),
    )
    own = _own(grade, question)
    return saved(own.mark.points if own.mark else None, form.comment, own.revision)


@views.put("/<handle>/hold")
def hold(question: str, handle: str) -> Response:
    """An open tab says from time to time that its marker is still there."""
    name = written_question(question).name
    return jsonify(other=book().team.renew(tab(), marker(), grade_of(handle).submission, name))


def opened(question: str, grade: Grade, *, stay: bool) -> Response:
    """An answer that was asked for. With ``stay``, Enter leads on within its submission."""
    queue = standings.queue(question)
    other = book().team.claim(tab(), marker(), grade.submission, question)
    return _show(question, grade, queue, other, stay=stay)


def _show(
    question: str, grade: Grade, queue: Sequence[QueueItem], other: str | None, stay: bool = False
) -> Response:
    own, submission = _own(grade, question), grade.submission
    onward = "scores.after_written" if stay else "written.next_to_mark"
    earlier = book().as_marked(submission, "mark", question) if own.state == "changed" else None
    return view(
        "answer.html",
        place("written.answer", submission, question=question, stay=1 if stay else None),
        onward=place(onward, submission, question=question),
        question=written_question(question),
        rubric=book().rubric(question),
        grade=grade,
        written=own,
        stored=book().saved_mark(submission, "mark", question),
        difference=difference(earlier, own.answer.parts if own.answer else ()),
        files=links(grade),
        other=other,
        settling=None if grade.questions else book().settling(submission),
        queue=queue,
        position=_position(queue, grade),
        left=sum(item.state in TO_MARK for item in queue),
        comments=_comments(queue),
        changes=book().history(_CHANGES_SHOWN, submission=submission, question=question),
    )


def _position(queue: Sequence[QueueItem], grade: Grade) -> int:
    return [item.submission for item in queue].index(grade.submission)


def _own(grade: Grade, question: str) -> WrittenGrade:
    return next(written for written in grade.written if written.name == question)


def _comments(queue: Sequence[QueueItem]) -> list[str]:
    uses = Counter(item.mark.comment for item in queue if item.mark.comment)
    return [text for text, _ in uses.most_common(_COMMENTS_OFFERED)]
