"""What a download holds: each submission with its students, and the files that have no student."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from ottermark.intake import SentFile
from ottermark.records.student import Student

# The files that can hold a student's work.
WORK = (".ipynb", ".py", ".zip")


class Entry(Struct, frozen=True, kw_only=True):
    """One submission. It cannot be graded if it has a ``problem``.

    ``submitted_at`` is None unless the LMS states it. Where it has no time zone, the late rule's
    applies.
    """

    students: tuple[Student, ...]
    files: list[SentFile]
    submitted_at: datetime | None = None
    late: bool = False
    # A later deadline that these students were given in the LMS.
    extended_to: datetime | None = None
    notes: tuple[str, ...] = ()
    problem: str = ""


class Download(Struct, frozen=True):
    entries: list[Entry]
    unplaced: list[str]


def if_mostly_placed(entries: list[Entry], strays: Sequence[SentFile]) -> Download | None:
    """The download, unless it is rather a plain folder in which a few names look like an LMS's."""
    other_work = {file.name.partition("/")[0] for file in strays if file.suffix in WORK}
    with_work = sum(any(file.suffix in WORK for file in entry.files) for entry in entries)
    if not entries or len(other_work) > with_work:
        return None
    return Download(entries, [file.name for file in strays])


def latest_attempt(attempts: Sequence[Entry]) -> Entry:
    """The last of one student's attempts that holds work, as a PDF is often sent afterwards."""
    with_work = [one for one in attempts if any(file.suffix in WORK for file in one.files)]
    candidates = with_work or attempts
    last = max(candidates, key=lambda attempt: attempt.submitted_at or datetime.min)
    if len(candidates) > 1 and not all(attempt.submitted_at for attempt in candidates):
        problem = (
            f"The download has {len(candidates)} attempts whose dates cannot be read, so the "
            "latest is unknown. Staff must remove the earlier ones from it."
        )
        return replace(last, submitted_at=None, problem=problem)
    if len(attempts) > 1 and with_work:
        note = f"Of {len(attempts)} attempts, the last that holds code was graded."
        return replace(last, notes=(*last.notes, note))
    return last
