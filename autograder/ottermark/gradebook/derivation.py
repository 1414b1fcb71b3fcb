"""The one place where raw results, marks, overrides and the late rule become a grade."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from ottermark.gradebook.digests import (
    BLANK,
    MISSING,
    autograded_changed,
    autograded_digest,
    doubt_digest,
)
from ottermark.gradebook.grades import (
    AnswerState,
    Grade,
    Mark,
    QuestionGrade,
    Receipt,
    WrittenGrade,
)
from ottermark.gradebook.rubrics import Rubric
from ottermark.records.late import LatePolicy, UnknownLateness
from ottermark.records.manifest import Manifest, Question, WrittenQuestion
from ottermark.records.result import Doubt, Result, WrittenAnswer
from ottermark.records.student import Student

# The "question" of a settled doubt is its reason.
Kind = Literal["mark", "override", "doubt"]

# Some downloads tell no times, and a student may choose an earlier attempt, so a person decides.
_WENT_BACK = Doubt(
    "An earlier attempt has taken the place of a later one, perhaps from an old download. "
    "If the later one counts, grade it again.",
    questions=(),
)


class Facts(Struct, frozen=True, kw_only=True):
    """What holds for the whole class, as of the latest run."""

    manifest: Manifest
    bundle: str
    late: LatePolicy = LatePolicy()
    # The folder whose settings gave ``late``; empty where the bundle did.
    course: str = ""
    unplaced: tuple[str, ...] = ()


class StoredMark(Struct, frozen=True):
    """A row of the table of marks. It has typed ``points`` or rubric ``items``, never both."""

    revision: int = 0
    points: float | None = None
    possible: float = 0
    comment: str = ""
    digest: str = ""
    # The items' numbers, with spaces between.
    items: str = ""
    adjustment: float = 0
    marker: str = ""
    change: int = 0

    @property
    def numbers(self) -> list[int]:
        return [int(number) for number in self.items.split()]

    @property
    def substance(self) -> object:
        """What the mark says, whoever gave it. One that says nothing is as good as none."""
        if self.points is None and not (self.items or self.comment):
            return None
        return self.points, self.possible, self.comment, self.digest, self.items, self.adjustment

    def score(self, rubric: Rubric) -> float | None:
        if not self.items:
            return self.points
        return rubric.score(self.numbers, self.adjustment, self.possible)


class Stored(NamedTuple):
    """All that the gradebook holds on one submission. The mappings are by question."""

    id: int
    revision: int
    team: tuple[Student, ...]
    receipt: Receipt
    result: Result
    digests: Mapping[str, str]
    answers: Mapping[str, WrittenAnswer]
    marks: Mapping[str, StoredMark]
    overrides: Mapping[str, StoredMark]
    settled: Mapping[str, StoredMark]
    rubrics: Mapping[str, Rubric]


def derive(facts: Facts, stored: Stored, student: Student) -> Grade:
    manifest, result, receipt = facts.manifest, stored.result, stored.receipt
    questions = tuple(_question_grade(question, stored) for question in manifest.questions)
    written = tuple(_written_grade(question, stored) for question in manifest.written)
    outdated = receipt.bundle != facts.bundle
    waiting = list(_gaps(manifest, questions, written))

    written_total = _sum(grade.score for grade in written)
    earned = _sum(map(_unrounded, questions), digits=12)
    total, possible = None if earned is None else manifest.total(earned), manifest.possible
    overridden = any(grade.override for grade in questions)
    if _on_another_scale(manifest, questions):
        total, possible = None if overridden else result.total, result.possible
    elif result.total is None and not (overridden if questions else written_total is not None):
        # Only staff can give a score where the judge gave none.
        total = None
        waiting = waiting or ["the grader gave no total"]
    written_possible = round(sum(grade.possible for grade in written), 5)
    final_possible = round(manifest.possible + written_possible, 5)

    doubts = tuple(_open_doubts(stored, questions))
    attention = list(_concerns(stored, questions, written, doubts, total, outdated))
    penalty_points: float | None
    try:
        ids = (name for member in stored.team for name in student_ids(member))
        penalty = facts.late.penalty(
            final_possible,
            ids,
            receipt.submitted_at,
            flagged=receipt.late,
            lms_extensions=filter(None, [receipt.extended_to]),
        )
        penalty_points = penalty.points if penalty else 0
    except UnknownLateness as reason:
        penalty = penalty_points = None
        waiting.append("the late penalty is unknown")
        attention.append(f"The late penalty is unknown: {reason}.")

    final = None if waiting else _sum([total, written_total])
    return Grade(
        student=student,
        team=stored.team,
        submission=stored.id,
        revision=stored.revision,
        receipt=receipt,
        result=result,
        questions=questions,
        written=written,
        total=total,
        possible=possible,
        written_total=written_total,
        written_possible=written_possible,
        penalty=penalty,
        penalty_points=penalty_points,
        final=penalty.applied_to(final) if penalty and final is not None else final,
        final_possible=final_possible,
        outdated=outdated,
        waiting=tuple(waiting),
        attention=tuple(attention),
        doubts=doubts,
    )


def student_ids(student: Student) -> list[str]:
    """What the late settings may call a student. Not their name, which two may share."""
    return [name for name in (student.key, student.lms_id, student.sid, student.email) if name]


def answer_state(
    digest: str, mark: StoredMark, score: float | None, possible: float
) -> AnswerState:
    if score is not None:
        return "marked" if (mark.digest, mark.possible) == (digest, possible) else "changed"
    if digest == BLANK:
        return "blank"
    return "missing" if digest == MISSING else "unmarked"


def _question_grade(question: Question, stored: Stored) -> QuestionGrade:
    result = next((r for r in stored.result.questions if r.name == question.name), None)
    row = stored.overrides.get(question.name, StoredMark())
    score, possible = (result.score, result.possible) if result else (None, question.possible)
    override = None
    moved = bool(row.digest) and autograded_changed(
        row.digest, autograded_digest(stored.receipt.code, result)
    )
    if row.points is not None:
        changed = moved or row.possible != question.possible
        override = Mark(points=row.points, comment=row.comment, changed=changed)
        score, possible = row.points, question.possible
    return QuestionGrade(
        name=question.name,
        score=score,
        possible=possible,
        result=result,
        override=override,
        comment="" if override or moved else row.comment,
        revision=stored.revision + row.revision,
    )


def _written_grade(question: WrittenQuestion, stored: Stored) -> WrittenGrade:
    row = stored.marks.get(question.name, StoredMark())
    rubric = stored.rubrics[question.name]
    score = row.score(rubric)
    state = answer_state(stored.digests.get(question.name, MISSING), row, score, question.points)
    items = rubric.applied(row.numbers)
    mark = Mark(
        points=score,
        comment=row.comment,
        changed=state == "changed",
        items=items,
        adjustment=row.adjustment if items else 0,
    )
    return WrittenGrade(
        name=question.name,
        score=0 if state == "blank" else score,
        possible=question.points,
        state=state,
        answer=stored.answers.get(question.name),
        mark=mark if score is not None or row.comment else None,
        revision=stored.revision + row.revision,
    )


def _unrounded(grade: QuestionGrade) -> float | None:
    """Three questions that show 0.33333 make 1, as they do for the judge and for Otter."""
    exact = sum(case.score for case in grade.result.cases) if grade.result else 0
    return exact if round(exact, 5) == grade.score else grade.score


def _sum(scores: Iterable[float | None], digits: int = 5) -> float | None:
    total = 0.0
    for score in scores:
        if score is None:
            return None
        total += score
    return round(total, digits)


def _on_another_scale(manifest: Manifest, questions: Sequence[QuestionGrade]) -> bool:
    """Whether an older bundle gave other points, so that its scores cannot join the class's."""
    return any(
        round(grade.possible, 5) != question.possible
        for question, grade in zip(manifest.questions, questions, strict=True)
    )


def _gaps(
    manifest: Manifest, questions: Sequence[QuestionGrade], written: Sequence[WrittenGrade]
) -> Iterator[str]:
    if names := [grade.name for grade in questions if grade.score is None]:
        every = 1 < len(names) == len(questions)
        yield f"no score for {'any question' if every else ', '.join(names)}"
    if names := [grade.name for grade in written if grade.score is None]:
        yield f"no mark for {', '.join(names)}"
    both: list[QuestionGrade | WrittenGrade] = [*questions, *written]
    if _on_another_scale(manifest, questions) or any(
        grade.score is not None and round(grade.score, 5) > round(grade.possible, 5)
        for grade in both
    ):
        yield "the questions' points have changed since it was scored"


def _open_doubts(stored: Stored, questions: Sequence[QuestionGrade]) -> Iterator[Doubt]:
    looked_at = {grade.name for grade in questions if grade.override}
    receipt = stored.receipt
    went_back = (_WENT_BACK,) if receipt.files in receipt.attempts[:-1] else ()
    for doubt in (*stored.result.doubts, *went_back):
        seen = stored.settled.get(doubt.reason, StoredMark()).digest
        settled = seen == doubt_digest(receipt.code, stored.result, doubt)
        if not settled and looked_at.isdisjoint(doubt.questions):
            yield doubt


def _concerns(
    stored: Stored,
    questions: Sequence[QuestionGrade],
    written: Sequence[WrittenGrade],
    doubts: Sequence[Doubt],
    total: float | None,
    outdated: bool,
) -> Iterator[str]:
    result = stored.result
    if result.total is None and (total is None or any(g.state == "missing" for g in written)):
        what = "Unreadable" if result.status == "unreadable" else "Grader's fault"
        yield f"{what}: {result.cause}"
    yield from (doubt.reason for doubt in doubts)
    if stored.receipt.setback:
        yield f"The earlier grade stands, as a later attempt gave none: {stored.receipt.setback}"
    if outdated:
        yield "Graded with an older bundle."
    if names := [g.name for g in questions if g.override and g.override.changed]:
        yield f"Changed since it was overridden: {', '.join(names)}."
    if names := [g.name for g in written if g.state == "changed"]:
        yield f"Changed since it was marked: {', '.join(names)}."
