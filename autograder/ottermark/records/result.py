"""What the judge found. Fields called ``detail`` are for staff; students may read the rest."""

from typing import Literal

from msgspec import Struct

# "error" is the student's: an exception, a crash or exhausted memory. "fault" is ours or a check's.
Outcome = Literal["passed", "wrong", "blank", "error", "timeout", "fault"]
Status = Literal["ok", "error", "timeout", "unreadable", "fault"]

# The one doubt that is about what the student sent, and not about how it was graded.
UNTOUCHED = "The file looks like the handout with no answer filled in, so it may be the wrong copy."


class Failure(Struct, frozen=True, kw_only=True):
    """A cell that did not finish."""

    outcome: Literal["error", "timeout"]
    cell: str
    line: int | None = None
    code: str = ""
    message: str

    def __str__(self) -> str:
        where = self.cell if self.line is None else f"{self.cell}, line {self.line}"
        return f"{where}: {self.message}"


class CaseResult(Struct, frozen=True, kw_only=True):
    """One check's verdict. A hidden check's ``message`` waits until grades are published."""

    name: str
    hidden: bool
    outcome: Outcome
    score: float
    possible: float
    message: str = ""
    detail: str = ""
    # The student's value in a short standard form, and the named mistake that it matched.
    answer: str = ""
    mistake: str = ""
    # A plain test was reported as passed, and ``detail`` says why the judge does not believe it.
    unconfirmed: bool = False
    # The id whose given values the check read, if it read any. The standard numbers' id is empty.
    variant: str | None = None
    fits_standard: bool = False


class QuestionResult(Struct, frozen=True, kw_only=True):
    """``score`` is None after a fault. ``cause`` is the first failed cell that it depends on."""

    name: str
    outcome: Outcome
    score: float | None
    possible: float
    cases: tuple[CaseResult, ...] = ()
    cause: Failure | None = None

    @property
    def varies(self) -> bool:
        """Whether any of its checks followed the student's variant."""
        return any(case.variant is not None for case in self.cases)


class AnswerPart(Struct, frozen=True, kw_only=True):
    """One cell of an answer, with its printed output and its images as data: URLs."""

    kind: Literal["markdown", "code"]
    source: str
    text: str = ""
    images: tuple[str, ...] = ()
    # For each "*(picture)*" in Markdown, the index of its image, or -1 where that was not kept.
    pasted: tuple[int, ...] = ()
    # Where an autograded question's cell is in the student's file, counted from 1.
    cell: int = 0


class WrittenAnswer(Struct, frozen=True):
    """An answer for staff to mark. It has no parts where it was left blank."""

    name: str
    parts: tuple[AnswerPart, ...] = ()


class Doubt(Struct, frozen=True):
    """Why a person should look at these questions' scores. It is for staff, and changes no score.

    The reason names no cell, so that the report can group the students who share it.
    """

    reason: str
    questions: tuple[str, ...]


class Variant(Struct, frozen=True, kw_only=True):
    """The id that a notebook entered last, and a short form of each value that it was given.

    ``others`` are further ids that the run entered, and ``saved`` those that only its saved
    outputs show. The empty id is that of the standard numbers.
    """

    id: str
    given: dict[str, str] = {}
    others: tuple[str, ...] = ()
    saved: tuple[str, ...] = ()


class Result(Struct, frozen=True, kw_only=True):
    """One submission's grading.

    The status is "ok" when every lost point was a wrong or blank answer. ``total`` is None for an
    unreadable file or a fault, which is not the same as 0. ``cause`` explains any other status
    in one line.
    """

    status: Status
    total: float | None
    possible: float
    cause: str = ""
    detail: str = ""
    questions: tuple[QuestionResult, ...] = ()
    written: tuple[WrittenAnswer, ...] = ()
    failures: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    seconds: float = 0
    variant: Variant | None = None

    @classmethod
    def unreadable(cls, possible: float, cause: str) -> "Result":
        return cls(status="unreadable", total=None, possible=possible, cause=cause)

    @classmethod
    def fault(cls, possible: float, cause: str, detail: str = "") -> "Result":
        return cls(status="fault", total=None, possible=possible, cause=cause, detail=detail)
