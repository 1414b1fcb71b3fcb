"""One submission: its work beside its automatic scores, overrides, and settling it."""

from flask import Blueprint, Response, request
from msgspec import Struct

from ottermark.gradebook import Grade, QuestionGrade, WrittenGrade, digest
from ottermark.marking import overview, written
from ottermark.marking.differences import difference
from ottermark.marking.exchange import (
    Typed,
    autograded_question,
    book,
    done,
    grade_of,
    marker,
    place,
    saved,
    sent,
    view,
)
from ottermark.marking.files import links
from ottermark.marking.groups import group_of
from ottermark.marking.points import read_percentage, read_points
from ottermark.outputs.templating import points as shown

views = Blueprint("scores", __name__, url_prefix="/api/scores/<handle>")
steps = Blueprint("settling", __name__, url_prefix="/api/settle/<handle>")

_CHANGES_SHOWN = 10


class _Step(Struct, frozen=True):
    revision: int
    reason: str = ""
    percent: str = ""
    # The digest of a doubt, whose words may hold the student's name.
    doubt: str = ""


@views.get("/")
def first(handle: str) -> Response:
    """The first question that needs a person, if any does."""
    grade = grade_of(handle, answers=True)
    return _next_gap(grade, 0) or automatic(handle)


@views.get("/-/automatic")
def automatic(handle: str) -> Response:
    """The first question that a doubt bears on, or else the first that lost points."""
    grade = grade_of(handle, answers=True)
    doubts = [each for each in grade.doubts if digest(each) == request.args.get("doubt")]
    doubted = {name for each in doubts or grade.doubts for name in each.questions}
    if grade.questions:
        chosen = min(grade.questions, key=lambda q: (q.name not in doubted, q.score == q.possible))
        return _show(grade, chosen)
    if grade.written:
        return written.opened(grade.written[0].name, grade, stay=True)
    return overview.show()


@views.get("/<question>")
def score(handle: str, question: str) -> Response:
    grade = grade_of(handle)
    return _show(grade, _own(grade, question))


@views.get("/<question>/next")
def next_to_settle(handle: str, question: str) -> Response:
    """The next gap in this submission's grade. With none left, the same question again."""
    grade = grade_of(handle, answers=True)
    current = _own(grade, question)
    return _next_gap(grade, grade.questions.index(current) + 1) or _show(grade, current)


@views.get("/<question>/written-next")
def after_written(handle: str, question: str) -> Response:
    grade = grade_of(handle, answers=True)
    after = next((n for n, each in enumerate(grade.written, 1) if each.name == question), 0)
    return _next_gap(grade, len(grade.questions) + after) or first(handle)


@views.put("/<question>")
def save(handle: str, question: str) -> Response:
    form, grade = sent(Typed), grade_of(handle)
    points = read_points(form.points, autograded_question(question).possible)
    override, reason = _own(grade, question).override, form.comment
    if points is None and override and reason.strip() == override.comment:
        # The reason for an override would mislead once the override is gone.
        reason = ""
    grade = book().set_override(
        grade.submission, question, points, reason, revision=form.revision, marker=marker()
    )
    own = _own(grade, question)
    return saved(points, reason, own.revision, score=shown(own.score), total=shown(grade.total))


@steps.put("/gaps")
def gaps(handle: str) -> Response:
    form, submission = sent(_Step), grade_of(handle).submission
    share = read_percentage(form.percent) / 100
    book().settle(submission, share, form.reason, marker(), revision=form.revision)
    return done(f"Each question without a score now has {share * 100:g}% of its points.")


@steps.put("/changed")
def changed(handle: str) -> Response:
    book().clear_changed(grade_of(handle).submission, marker(), revision=sent(_Step).revision)
    return done("The marks and overrides on the earlier work are cleared.")


@steps.put("/doubt")
def doubt(handle: str) -> Response:
    form, grade = sent(_Step), grade_of(handle)
    reason = next((each.reason for each in grade.doubts if digest(each) == form.doubt), "")
    book().settle_doubt(grade.submission, reason, marker(), revision=form.revision)
    return done("The doubt is settled, and the scores stand.")


def _show(grade: Grade, question: QuestionGrade) -> Response:
    submission, name = grade.submission, question.name
    work = book().work(submission).get(name)
    changed = question.override and question.override.changed
    earlier = book().as_marked(submission, "override", name) if changed else None
    return view(
        "score.html",
        place("scores.score", submission, question=name),
        grade=grade,
        question=question,
        possible=autograded_question(name).possible,
        stored=book().saved_mark(submission, "override", name),
        work=work,
        difference=difference(earlier, work.parts if work else ()),
        files=links(grade),
        settling=book().settling(submission),
        group=group_of(question),
        reasons=[*dict.fromkeys(q.override.comment for q in grade.questions if q.override)],
        changes=book().history(_CHANGES_SHOWN, submission=submission),
    )


def _next_gap(grade: Grade, start: int) -> Response | None:
    """The next of its questions, from ``start`` and round again, that only staff can settle."""
    both: list[QuestionGrade | WrittenGrade] = [*grade.questions, *grade.written]
    for each in (*both[start:], *both[:start]):
        if isinstance(each, QuestionGrade):
            if each.score is None or (each.override and each.override.changed):
                return _show(grade, each)
        elif each.state in ("missing", "changed"):
            return written.opened(each.name, grade, stay=True)
    return None


def _own(grade: Grade, name: str) -> QuestionGrade:
    return grade.questions[book().manifest.questions.index(autograded_question(name))]
