"""Equal wrong answers to an autograded question, and one decision for them all."""

from collections import defaultdict

from flask import Blueprint, Response, abort
from msgspec import Struct

from ottermark.checks.verdicts import CARRIED
from ottermark.errors import OttermarkError
from ottermark.gradebook import Grade, QuestionGrade, digest
from ottermark.marking.anonymity import handle_of
from ottermark.marking.exchange import (
    autograded_question,
    book,
    done,
    grade_of,
    marker,
    place,
    sent,
    view,
)
from ottermark.marking.points import read_points
from ottermark.marking.standings import standings
from ottermark.records.result import CaseResult
from ottermark.wording import counted

views = Blueprint("groups", __name__, url_prefix="/api/groups/<question>")

_GROUPS_SHOWN = 100
_WORK_SHOWN = 30


class _Decision(Struct, frozen=True):
    points: str
    reason: str
    # Each is a submission's handle and the revision that the marker saw, with a space between.
    chosen: tuple[str, ...] = ()


def group_of(question: QuestionGrade) -> str | None:
    """Answers are equal if each check saw the same value, or kept none and said the same.

    On variants, a named mistake is one answer whatever its value, and so is a right answer.
    """
    result = question.result
    if result is None or result.outcome in ("passed", "blank", "fault"):
        return None
    seen = _across_variants if result.varies else lambda case: case.answer or case.message
    return digest([(c.outcome, c.score, seen(c)) for c in result.cases])[:16]


def _across_variants(case: CaseResult) -> object:
    if case.outcome == "passed":
        return CARRIED in case.message
    # The same value is not the same error for a student who had other numbers.
    return case.mistake or (case.answer or case.message, case.answer and case.variant)


@views.get("/")
def listed(question: str) -> Response:
    groups = sorted(_groups(question).items(), key=lambda pair: -len(pair[1]))
    return view(
        "groups.html",
        place("groups.listed", question=question),
        question=autograded_question(question),
        groups=groups[:_GROUPS_SHOWN],
        more=len(groups[_GROUPS_SHOWN:]),
    )


@views.get("/<group>")
def show(question: str, group: str) -> Response:
    if not (members := _groups(question).get(group)):
        abort(404, "No submission has this answer any more.")
    work = {grade.submission: book().work(grade.submission) for grade, _ in members[:_WORK_SHOWN]}
    return view(
        "group.html",
        place("groups.show", question=question, group=group),
        question=autograded_question(question),
        group=group,
        members=members,
        work={number: each[question] for number, each in work.items() if question in each},
    )


@views.put("/")
def decide(question: str) -> Response:
    form = sent(_Decision)
    points = read_points(form.points, autograded_question(question).possible)
    if not form.chosen or not form.reason.strip():
        raise OttermarkError("Tick at least one submission, and write what its student will read.")
    try:
        pairs = [(handle, int(revision)) for handle, revision in map(str.split, form.chosen)]
    except ValueError:
        abort(400, "The form cannot be read.")
    revisions = {grade_of(handle).submission: revision for handle, revision in pairs}
    book().decide(question, revisions, points, form.reason, marker())
    what = "the comment" if points is None else counted(points, "point")
    return done(f"Gave {what} to {counted(len(revisions), 'submission')}.")


def _groups(question: str) -> dict[str, list[tuple[Grade, QuestionGrade]]]:
    index = book().manifest.questions.index(autograded_question(question))
    groups = defaultdict(list)
    for grade in sorted(standings(), key=lambda grade: handle_of(grade.submission)):
        if group := group_of(grade.questions[index]):
            groups[group].append((grade, grade.questions[index]))
    return groups
