"""One submission's automatic scores, and overriding them."""

from flask import Blueprint, Response, abort

from ottermark.gradebook import Comment, Grade, QuestionGrade
from ottermark.marking import overview, written
from ottermark.marking.exchange import book, grade_of, place, saved, typed, view
from ottermark.marking.points import BadPoints, read_points
from ottermark.outputs.templating import points as shown

views = Blueprint("scores", __name__, url_prefix="/api/scores/<handle>")


@views.get("/")
def first(handle: str) -> Response:
    """The first question that needs a person, or else the first that lost points."""
    grade = grade_of(handle)
    if not grade.questions:
        return _to_written(handle, grade) or overview.show()
    chosen = min(grade.questions, key=lambda q: (not _unsettled(q), q.score == q.possible))
    return _show(grade, chosen)


@views.get("/<question>")
def score(handle: str, question: str) -> Response:
    grade = grade_of(handle)
    return _show(grade, _own(grade, question))


@views.get("/<question>/next")
def next_to_settle(handle: str, question: str) -> Response:
    """The next gap in this submission's grade. With none left, the same question again."""
    grade = grade_of(handle)
    current = _own(grade, question)
    start = grade.questions.index(current) + 1
    for each in (*grade.questions[start:], *grade.questions[:start]):
        if _unsettled(each):
            return _show(grade, each)
    return _to_written(handle, grade, only_missing=True) or _show(grade, current)


@views.put("/<question>")
def save(handle: str, question: str) -> Response:
    form, grade = typed(), grade_of(handle)
    points = read_points(form.points, _possible(question))
    if points is None and form.comment.strip() and not _own(grade, question).override:
        raise BadPoints("An override needs points as well as a reason.")
    reason = "" if points is None else form.comment
    grade = book().set_override(grade.submission, question, points, reason, revision=form.revision)
    own = _own(grade, question)
    return saved(points, own.revision, score=shown(own.score), total=shown(grade.total))


def _show(grade: Grade, question: QuestionGrade) -> Response:
    reasons = dict.fromkeys(each.override.comment for each in grade.questions if each.override)
    return view(
        "score.html",
        place("scores.score", grade.submission, question=question.name),
        grade=grade,
        question=question,
        possible=_possible(question.name),
        reasons=[Comment(reason, None, 0) for reason in reasons],
    )


def _to_written(handle: str, grade: Grade, *, only_missing: bool = False) -> Response | None:
    names = [each.name for each in grade.written if each.state == "missing" or not only_missing]
    return written.answer(names[0], handle) if names else None


def _unsettled(question: QuestionGrade) -> bool:
    return question.score is None or bool(question.override and question.override.changed)


def _own(grade: Grade, name: str) -> QuestionGrade:
    return grade.questions[_index(name)]


def _possible(name: str) -> float:
    return book().manifest.questions[_index(name)].possible


def _index(name: str) -> int:
    names = [question.name for question in book().manifest.questions]
    if name not in names:
        abort(404, f"This assignment has no autograded question {name}.")
    return names.index(name)
