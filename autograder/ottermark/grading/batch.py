"""The submissions of one run on their way through intake and the engine into the gradebook."""

import hashlib
import itertools
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import MsgspecError
from msgspec.structs import replace

from ottermark.errors import Unreadable
from ottermark.gradebook import Receipt, Recorder, digest
from ottermark.intake import SentFile, limits, read_with_work, unread_work
from ottermark.intake.files import without_clutter
from ottermark.intake.search import likeliest_first
from ottermark.lms.downloads import Entry
from ottermark.outputs.folder import refresh_students
from ottermark.records.job import Job
from ottermark.records.result import Result
from ottermark.records.submission import Submission
from ottermark.records.work import Work
from ottermark.wording import encodable

# A job is done faster for many students in a row than for each in turn with other jobs. So we read
# submissions ahead, within these bounds, and write students' files a few at a time.
_SECONDS_AHEAD, _BYTES_AHEAD = 0.02, 30_000_000
_SECONDS_BETWEEN_WRITES = 0.25
# The engine's processes take longer than this to start.
_SECONDS_AHEAD_AT_FIRST = 0.4


class Runner(Protocol):
    """All that grading asks of an engine."""

    @property
    def protections(self) -> str: ...

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[str, Result]]: ...


class Batch:
    """The entries whose saved result does not hold for ``template``'s bundle and settings."""

    def __init__(self, book: Recorder, entries: Iterable[Entry], template: Receipt) -> None:
        self._book = book
        self._pending: dict[str, tuple[Entry, Receipt]] = {}
        # The engine may draw jobs in a thread of its own, which must not touch the gradebook.
        self._refused: deque[tuple[str, Result]] = deque()
        self._work: dict[str, Work] = {}
        self._unwritten: list[str] = []
        self._written_at = 0.0
        for entry in entries:
            receipt = replace(
                template,
                files=_files_digest(entry),
                submitted_at=entry.submitted_at,
                late=entry.late,
                extended_to=entry.extended_to,
                notes=tuple(map(encodable, entry.notes)),
            )
            if not book.keep(entry.students, receipt):
                self._pending[entry.students[0].key] = entry, receipt
        self.size = len(self._pending)

    def run(
        self, start_engine: Callable[[], AbstractContextManager[Runner]]
    ) -> Generator[str, None, None]:
        """Grade them, yielding each key once saved. The engine starts only if it has work.

        The last students' files are left for the caller to write.
        """
        jobs = self._jobs()
        if (first := next(jobs, None)) is not None:
            with start_engine() as engine:
                for key, result in engine.run(_read_ahead(itertools.chain([first], jobs))):
                    yield self._save(key, result)
                    yield from self._save_refused()
        yield from self._save_refused()
        for key in list(self._pending):
            yield self._save(key, self._failure(RuntimeError("the engine gave no result")))

    def _jobs(self) -> Iterator[Job]:
        for key, (entry, receipt) in list(self._pending.items()):
            try:
                if entry.problem:
                    raise Unreadable(entry.problem)
                submission, self._work[key] = read_with_work(entry.files, self._book.manifest)
                self._pending[key] = entry, replace(receipt, code=_code_digest(submission))
            except Exception as error:
                self._refused.append((key, self._failure(error)))
            else:
                yield Job(key=key, submission=submission)

    def _failure(self, error: Exception) -> Result:
        possible = self._book.manifest.possible
        if isinstance(error, Unreadable):
            return Result.unreadable(possible, encodable(str(error)))
        cause = f"Ottermark failed with {type(error).__name__}: {error}"[:500]
        trace = "".join(traceback.format_exception(error))
        return Result.fault(possible, encodable(cause), encodable(trace))

    def _save_refused(self) -> Iterator[str]:
        while self._refused:
            yield self._save(*self._refused.popleft())

    def _save(self, key: str, result: Result) -> str:
        entry, receipt = self._pending.pop(key)
        receipt = replace(receipt, code=receipt.code or receipt.files)
        work = self._work.pop(key, None) or unread_work(entry.files)
        try:
            self._book.save(entry.students, receipt, result, work)
        except (UnicodeError, MsgspecError) as error:
            self._book.save(entry.students, receipt, self._failure(error), Work())
        self._unwritten += [student.key for student in entry.students]
        if time.monotonic() > self._written_at + _SECONDS_BETWEEN_WRITES:
            keys, self._unwritten = self._unwritten, []
            refresh_students(self._book, (self._book.grade(k, answers=False) for k in keys))
            self._written_at = time.monotonic()
        return key


def _read_ahead(jobs: Iterator[Job]) -> Iterator[Job]:
    ready: deque[Job] = deque()
    until, size = time.monotonic() + _SECONDS_AHEAD_AT_FIRST, 0
    for job in jobs:
        ready.append(job)
        size += sum(map(len, job.submission.files.values()))
        if time.monotonic() >= until or size >= _BYTES_AHEAD:
            while ready:
                yield ready.popleft()
            until, size = time.monotonic() + _SECONDS_AHEAD, 0
    yield from ready


def _files_digest(entry: Entry) -> str:
    """No more is unpacked for this than intake would unpack. The rest counts by name and size."""
    allowance = 2 * limits.TOTAL_BYTES + limits.ZIP_BYTES
    contents = []
    for file in sorted(without_clutter(entry.files), key=likeliest_first):
        may_be_read = file.size <= limits.FILE_BYTES or file.suffix == ".zip"
        hashed = may_be_read and file.size <= allowance
        allowance -= file.size * hashed
        contents.append((file.name, file.size, _hash(file) if hashed else ""))
    return digest(encodable(repr([entry.problem, sorted(contents)])))


def _hash(file: SentFile) -> str:
    content = hashlib.sha256()
    try:
        for piece in file.pieces():
            content.update(piece)
    except Exception as error:
        # Intake meets the same error, and says what it is.
        return repr(error)
    return content.hexdigest()


def _code_digest(submission: Submission) -> str:
    """The graded file counts by its code alone, so that running it again changes nothing."""
    code = [cell.source.strip() for cell in submission.cells if cell.kind == "code"]
    files = {
        name: hashlib.sha256(data).hexdigest()
        for name, data in submission.files.items()
        if name != submission.file_name
    }
    return digest([list(filter(None, code)), files])
