"""A student's grade as everything else sees it. ``derivation.derive`` makes these records."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from ottermark.gradebook.rubrics import RubricItem
from ottermark.records.late import Penalty
from ottermark.records.result import UNTOUCHED, Doubt, QuestionResult, Result, WrittenAnswer
from ottermark.records.student import Student

# "changed" has a mark that was given to another answer. "missing" is an answer that could not be
# read, which needs a mark where a "blank" one does not.
AnswerState = Literal["unmarked", "changed", "marked", "blank", "missing"]


class Receipt(Struct, frozen=True, kw_only=True):
    """Where a result came from. The first five fields decide whether it must be made again."""

    files: str
    bundle: str
    version: str = ""
    cell_timeout: float | None = None
    libraries: str = ""
    # A digest of the code alone, which saving or running the notebook again does not change.
    code: str = ""
    submitted_at: datetime | None = None
    late: bool = False
    # A later deadline that was given in the LMS.
    extended_to: datetime | None = None
    notes: tuple[str, ...] = ()
    # Why a later attempt gave no score, and so did not replace this result.
    setback: str = ""
    # The ``files`` of each attempt from the earliest to the latest, once there are several.
    attempts: tuple[str, ...] = ()


class Mark(Struct, frozen=True, kw_only=True):
    """Staff's points with a comment, or an override with its reason. Students read the text.

    It has ``changed`` when the answer or the question's points are no longer those that staff saw.
    ``items`` are the rubric items that were applied. ``points`` has them and ``adjustment`` in it.
    """

    points: float | None
    comment: str = ""
    changed: bool = False
    items: tuple[RubricItem, ...] = ()
    adjustment: float = 0


class QuestionGrade(Struct, frozen=True, kw_only=True):
    """An autograded question. ``score`` is the override's points, or else the result's."""

    name: str
    score: float | None
    possible: float
    result: QuestionResult | None = None
    override: Mark | None = None
    # What staff wrote while leaving the automatic score as it is. It lapses if the answer changes.
    comment: str = ""
    revision: int = 0

    @property
    def automatic(self) -> float | None:
        return self.result.score if self.result else None


class WrittenGrade(Struct, frozen=True, kw_only=True):
    """A written question. ``answer`` is None where it is missing or was not asked for."""

    name: str
    score: float | None
    possible: float
    state: AnswerState
    answer: WrittenAnswer | None = None
    mark: Mark | None = None
    revision: int = 0


class Grade(Struct, frozen=True, kw_only=True):
    """One student's standing. A number that does not exist yet is None, never 0.

    ``total`` and ``possible`` are the autograded points, overrides included. ``final`` is
    ``total + written_total`` less the penalty, and ``waiting`` says why there is none.
    ``attention`` is for staff: whatever needs a person, apart from ordinary marking.
    """

    student: Student
    # Everyone who shares the submission, this student included.
    team: tuple[Student, ...]
    submission: int
    # It goes up with each regrade.
    revision: int = 0
    receipt: Receipt
    # The judge's own result. Its written answers are under ``written``.
    result: Result
    questions: tuple[QuestionGrade, ...]
    written: tuple[WrittenGrade, ...]
    total: float | None
    possible: float
    written_total: float | None
    written_possible: float
    penalty: Penalty | None
    # 0 for work that was on time, and None where its lateness cannot be told.
    penalty_points: float | None = 0
    final: float | None
    final_possible: float
    # The result comes from another bundle than the latest.
    outdated: bool = False
    waiting: tuple[str, ...] = ()
    attention: tuple[str, ...] = ()
    # The doubts that nobody has settled. Their reasons are in ``attention`` too.
    doubts: tuple[Doubt, ...] = ()

    @property
    def is_unsettled(self) -> bool:
        """Whether staff have yet to settle a doubt, or a mark that was given to other work.

        The score of an untouched handout is certain, and tells its student to send the right file.
        """
        marks = [*(each.override for each in self.questions), *(each.mark for each in self.written)]
        is_doubted = any(doubt.reason != UNTOUCHED for doubt in self.doubts)
        return is_doubted or any(mark and mark.changed for mark in marks)

    @property
    def notes(self) -> tuple[str, ...]:
        """Remarks on the files and the run, which the student may read."""
        return tuple(dict.fromkeys((*self.receipt.notes, *self.result.notes)))
