"""Marking written answers, one question at a time."""

from collections.abc import Sequence

from flask import Blueprint, Response, abort, current_app

from ottermark.gradebook import Comment, Grade, QueueItem, WrittenGrade
from ottermark.marking import overview
from ottermark.marking.anonymity import shuffled
from ottermark.marking.exchange import book, grade_of, place, saved, typed, view
from ottermark.marking.points import read_points
from ottermark.records.manifest import WrittenQuestion

views = Blueprint("written", __name__, url_prefix="/api/written/<question>")

_TO_MARK = ("unmarked", "changed", "missing")


@views.get("/")
def marks(question: str) -> Response:
    """Every mark given on a question, for going back over them."""
    here = place("written.marks", question=question)
    return view("marks.html", here, question=_question(question), queue=_queue(question))


@views.get("/next")
@views.get("/<handle>/next")
def next_to_mark(question: str, handle: str | None = None) -> Response:
    queue = _queue(question)
    start = 0 if handle is None else _position(queue, grade_of(handle)) + 1
    for item in (*queue[start:], *queue[:start]):
        if item.state in _TO_MARK:
            return _show(question, book().grade(item.submission), queue)
    return overview.show()


@views.get("/<handle>")
def answer(question: str, handle: str) -> Response:
    return _show(question, grade_of(handle, answers=True), _queue(question))


@views.put("/<handle>")
def save(question: str, handle: str) -> Response:
    form = typed()
    points = read_points(form.points, _question(question).points)
    submission = grade_of(handle).submission
    grade = book().set_mark(submission, question, points, form.comment, revision=form.revision)
    return saved(points, _own(grade, question).revision, left=_left(book().queue(question)))


def _show(question: str, grade: Grade, queue: Sequence[QueueItem]) -> Response:
    position = _position(queue, grade)
    return view(
        "answer.html",
        place("written.answer", grade.submission, question=question),
        question=_question(question),
        grade=grade,
        written=_own(grade, question),
        queue=queue,
        position=position,
        left=_left(queue),
        comments=_comments(question),
    )


def _question(name: str) -> WrittenQuestion:
    questions = {question.name: question for question in book().manifest.written}
    if name not in questions:
        abort(404, f"This assignment has no written question {name}.")
    return questions[name]


def _queue(question: str) -> list[QueueItem]:
    return shuffled(book().queue(question), question)


def _position(queue: Sequence[QueueItem], grade: Grade) -> int:
    return [item.submission for item in queue].index(grade.submission)


def _own(grade: Grade, question: str) -> WrittenGrade:
    return next(written for written in grade.written if written.name == question)


def _left(queue: Sequence[QueueItem]) -> str:
    count = sum(item.state in _TO_MARK for item in queue)
    return f"{count:,} left to mark" if count else "All marked"


def _comments(question: str) -> list[Comment]:
    """The commonest comments in the order first offered, so that each keeps its number key."""
    order: dict[object, int] = current_app.extensions.setdefault("comment order", {})
    return sorted(
        book().comments(question),
        key=lambda comment: order.setdefault((question, comment.text, comment.points), len(order)),
    )
