"""What a download holds: each submission with its students, and the files that have no student."""

from datetime import datetime

from msgspec import Struct

from ottermark.intake import SentFile
from ottermark.records.student import Student


class Entry(Struct, frozen=True, kw_only=True):
    """One submission. It cannot be graded if it has a ``problem``.

    ``submitted_at`` has a time zone, and is None unless the LMS states it.
    """

    students: tuple[Student, ...]
    files: list[SentFile]
    submitted_at: datetime | None = None
    late: bool = False
    notes: tuple[str, ...] = ()
    problem: str = ""


class Download(Struct, frozen=True):
    entries: list[Entry]
    unplaced: list[str]
