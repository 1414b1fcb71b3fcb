"""What a student sent, as it is kept for the pages that show it. The judge never sees this."""

from typing import Literal

from msgspec import Struct

from ottermark.records.result import AnswerPart


class OwnFile(Struct, frozen=True, kw_only=True):
    """One of a student's files. ``content`` is None where it was too large or could not be read.

    The role is "graded" for the notebook or script that was graded, "other" for a module beside
    it or a file of an unreadable submission, and "later" for a later attempt that gave no score.
    """

    name: str
    size: int
    role: Literal["graded", "other", "later"]
    content: bytes | None = None


class QuestionWork(Struct, frozen=True):
    """A student's cells for one question, which ends after the first ``after`` of their file."""

    parts: tuple[AnswerPart, ...]
    after: int


class Cells(Struct, frozen=True):
    """Each kept cell once, since questions may share one. All are counted from 1 in the file."""

    parts: dict[int, AnswerPart] = {}
    # The cells of each autograded question. A written answer's come with the result.
    numbers: dict[str, tuple[int, ...]] = {}
    ends: dict[str, int] = {}


class Work(Struct, frozen=True):
    files: tuple[OwnFile, ...] = ()
    cells: Cells = Cells()
