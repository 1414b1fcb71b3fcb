"""The gradebook as a grading run uses it: one run at a time, one commit for each result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from msgspec import json
from msgspec.structs import replace

from ottermark.errors import OttermarkError
from ottermark.gradebook import database, variants
from ottermark.gradebook.book import Gradebook
from ottermark.gradebook.derivation import Facts
from ottermark.gradebook.digests import written_digest
from ottermark.gradebook.grades import Grade, Receipt
from ottermark.gradebook.rubrics import follow_master
from ottermark.gradebook.work import put_later_attempt, put_work, read_work
from ottermark.records.late import LatePolicy
from ottermark.records.manifest import Manifest
from ottermark.records.result import Result
from ottermark.records.student import Student
from ottermark.records.work import Work

_NO_WORK = Work()
_PUT_FACTS = "REPLACE INTO facts VALUES ('class', ?)"
# A marking page that runs meanwhile learns from this count that it must read the class again.
_COUNT_WRITE = (
    "INSERT INTO facts VALUES ('writes', 1) ON CONFLICT (name) DO UPDATE SET value = value + 1"
)


class Recorder(Gradebook):
    """A gradebook that also takes results."""

    @classmethod
    @contextmanager
    def start(
        cls, folder: Path, manifest: Manifest, bundle: str, *, unplaced: Sequence[str] = ()
    ) -> Iterator[Self]:
        """Open or create the folder's gradebook for a run with the bundle of this digest."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OttermarkError(f"{folder} cannot be created: {error.strerror}.") from error
        busy = f"Another `ottermark grade` is writing to {folder}: wait until it has finished."
        with (
            database.locked(folder, ".grading.lock", wait=0, busy=busy),
            closing(database.connect(folder, create=True)) as db,
        ):
            with database.explained(folder):
                # This survives a kill; only a power cut can cost the last few results.
                db.execute("PRAGMA synchronous = NORMAL")
                facts = Facts(manifest=manifest, bundle=bundle, late=manifest.settings.late)
                if db.execute("SELECT 1 FROM students").fetchone():
                    facts = cls(folder, db)._facts
                if not _same_assignment(facts.manifest, manifest):
                    raise OttermarkError(
                        f"{folder} holds the grades of another assignment, {facts.manifest.name}: "
                        "give this one an output folder of its own with -o."
                    )
                facts = replace(facts, manifest=manifest, bundle=bundle, unplaced=tuple(unplaced))
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    db.execute(_PUT_FACTS, (_text(facts),))
                    follow_master(db, manifest)
                    variants.index_class(db, manifest)
                    db.execute(_COUNT_WRITE)
            yield cls(folder, db)

    @property
    def course(self) -> Path | None:
        """The folder whose settings gave the late rule, unless the bundle did."""
        return Path(self._facts.course) if self._facts.course else None

    def set_late(self, late: LatePolicy, course: Path | None = None) -> None:
        self._facts = replace(self._facts, late=late, course=str(course or ""))
        with self._recording():
            self._db.execute(_PUT_FACTS, (_text(self._facts),))

    def keep(self, team: Sequence[Student], receipt: Receipt) -> bool:
        """Whether the saved result still holds. If so, bring its names and times up to date."""
        earlier = self._earlier(team)
        if len(earlier) != len(team) or any(g.submission != earlier[0].submission for g in earlier):
            return False
        grade = earlier[0]
        if grade.result.status == "fault" or _inputs(grade.receipt) != _inputs(receipt):
            return False
        # Format 1 kept none of the student's work.
        query = "SELECT 1 FROM work WHERE submission = ?"
        if not self._db.execute(query, (grade.submission,)).fetchone():
            return False
        # Staff may have installed what the student's code was missing.
        failed = grade.result.status == "error" or grade.result.failures
        if failed and receipt.libraries != grade.receipt.libraries:
            return False
        receipt = replace(receipt, code=grade.receipt.code, libraries=grade.receipt.libraries)
        receipt = _after(_dated(receipt, team, grade.receipt), grade.receipt)
        if receipt != grade.receipt or set(_identified(team, earlier)) != set(grade.team):
            with self._recording():
                self._put_receipt(self._seat(team, earlier, grade), receipt)
                self._index(team)
        return True

    def save(
        self, team: Sequence[Student], receipt: Receipt, result: Result, work: Work = _NO_WORK
    ) -> None:
        """Record a result. One without a score never replaces one that had a score."""
        with self._recording():
            earlier = self._earlier(team)
            if result.total is None and len({grade.submission for grade in earlier}) > 1:
                # Students who had grades of their own are not merged by an attempt that failed.
                for student in team:
                    self.save([student], receipt, result, work)
                return
            before = next((g for g in earlier if g.receipt.files == receipt.files), None)
            before = before or next(iter(earlier), None)
            submission = self._seat(team, earlier, before)
            if before is not None:
                receipt = _after(_dated(receipt, team, before.receipt), before.receipt)
                if _is_worse(result, before.result):
                    self._put_receipt(submission, replace(before.receipt, setback=result.cause))
                    put_later_attempt(self._db, submission, work)
                    self._index(team)
                    return
                self._keep_what_staff_saw(submission, receipt, result)
            self._put_result(submission, receipt, result)
            put_work(self._db, submission, work)
            self._index(team)
            self._db.executemany(
                "INSERT OR IGNORE INTO earlier_scores VALUES (?, ?)",
                [
                    (g.student.key, _text({q.name: q.automatic for q in g.questions}))
                    for g in earlier
                ],
            )

    def forget(self, keys: Iterable[str]) -> None:
        """Remove these students' rows, or none of them if one is unknown."""
        with self._recording():
            for key in keys:
                if not self._db.execute("DELETE FROM students WHERE key = ?", (key,)).rowcount:
                    raise OttermarkError(f"{self.folder} has no student {key} to forget.")
                variants.index_students(self._db, self.manifest, [key])

    def take_earlier_scores(self) -> dict[str, dict[str, float | None]]:
        """The automatic scores replaced since the last call, by student and question.

        They wait in the gradebook so that the moves of an interrupted regrade are still shown.
        """
        with self._recording():
            rows = self._db.execute("SELECT student, scores FROM earlier_scores").fetchall()
            self._db.execute("DELETE FROM earlier_scores")
        return {key: json.decode(scores) for key, scores in rows}

    @contextmanager
    def _recording(self) -> Iterator[None]:
        with self._transaction("IMMEDIATE"):
            self._db.execute(_COUNT_WRITE)
            yield

    def _index(self, team: Sequence[Student]) -> None:
        variants.index_students(self._db, self.manifest, (student.key for student in team))

    def _earlier(self, team: Sequence[Student]) -> list[Grade]:
        query = "SELECT 1 FROM students WHERE key = ?"
        known = [s.key for s in team if self._db.execute(query, (s.key,)).fetchone()]
        return [self.grade(key, answers=False) for key in known]

    def _seat(self, team: Sequence[Student], earlier: list[Grade], before: Grade | None) -> int:
        """The submission that the team shares from now on, with the marks that they had."""
        db, keys = self._db, {student.key for student in team}
        if before is None:
            cursor = db.execute("INSERT INTO submissions VALUES (NULL, 0, '', '')")
            submission = cursor.lastrowid or 0
        elif all(member.key in keys for member in before.team):
            submission = before.submission
        else:
            # The group has split, and those who are left keep the old row.
            cursor = db.execute(
                "INSERT INTO submissions SELECT NULL, revision + 1, receipt, result "
                "FROM submissions WHERE id = ?",
                (before.submission,),
            )
            submission = cursor.lastrowid or 0
            for table in ("answers", "work", "files"):
                self._copy(table, before.submission, submission)
        for source in dict.fromkeys(grade.submission for grade in (before, *earlier) if grade):
            if source != submission:
                for table in ("marks", "edits", "earlier_answers"):
                    self._copy(table, source, submission)
        db.executemany(
            "INSERT INTO students (key, submission, student) VALUES (?1, ?2, ?3) "
            "ON CONFLICT (key) DO UPDATE SET submission = ?2, student = ?3",
            [(student.key, submission, _text(student)) for student in _identified(team, earlier)],
        )
        return submission

    def _copy(self, table: str, source: int, submission: int) -> None:
        """Give a submission another's rows, where it has none of its own."""
        names = [row[1] for row in self._db.execute(f"PRAGMA table_info({table})")]
        columns = ", ".join("?2" if name == "submission" else name for name in names)
        self._db.execute(
            f"INSERT OR IGNORE INTO {table} SELECT {columns} FROM {table} WHERE submission = ?1",
            (source, submission),
        )

    def _keep_what_staff_saw(self, submission: int, receipt: Receipt, result: Result) -> None:
        """Keep each marked answer that is about to be replaced, to show what changed."""
        old = self._load(submission, answers=False)
        new = {answer.name: written_digest(answer) for answer in result.written}
        replaced = [
            (name, mark.digest)
            for name, mark in old.marks.items()
            if mark.digest == old.digests.get(name) != new.get(name)
        ] + [
            (name, mark.digest)
            for name, mark in old.overrides.items()
            if old.receipt.code != receipt.code
        ]
        work = read_work(self._db, submission) if replaced else {}
        self._db.executemany(
            "INSERT OR IGNORE INTO earlier_answers VALUES (?, ?, ?, ?)",
            [
                (submission, name, seen, _text(work[name].parts if name in work else ()))
                for name, seen in replaced
            ],
        )

    def _put_receipt(self, submission: int, receipt: Receipt) -> None:
        self._db.execute(
            "UPDATE submissions SET receipt = ? WHERE id = ?", (_text(receipt), submission)
        )

    def _put_result(self, submission: int, receipt: Receipt, result: Result) -> None:
        text = _text(replace(result, written=()))
        # A result that cannot be read back, such as one with a NaN score, would stop every run.
        json.decode(text, type=Result)
        # The new revision turns away a mark from a tab that still shows the earlier answer.
        self._db.execute(
            "UPDATE submissions SET revision = revision + 1, receipt = ?, result = ? WHERE id = ?",
            (_text(receipt), text, submission),
        )
        self._db.execute("DELETE FROM answers WHERE submission = ?", (submission,))
        self._db.executemany(
            "INSERT INTO answers VALUES (?, ?, ?, ?)",
            [(submission, a.name, written_digest(a), _text(a)) for a in result.written],
        )


def _text(record: object) -> str:
    return json.encode(record).decode()


def _same_assignment(old: Manifest, new: Manifest) -> bool:
    if old.name == new.name != "autograder":
        return True
    if all(each.edition or each.otter.assignment_name for each in (old, new)):
        return old.name == new.name
    # A stock bundle may have only its file's name, which people change. Its checks tell.
    before, now = (
        {(question.name, case.source) for question in each.questions for case in question.cases}
        for each in (old, new)
    )
    return 2 * len(before & now) >= max(len(before), len(now))


def _inputs(receipt: Receipt) -> object:
    return receipt.files, receipt.bundle, receipt.version, receipt.cell_timeout


def _dated(receipt: Receipt, team: Sequence[Student], earlier: Receipt) -> Receipt:
    """A file that staff copied out of a download, perhaps to repair it, keeps its lateness."""
    if receipt.submitted_at or receipt.late or any(student.lms for student in team):
        return receipt
    return replace(
        receipt,
        submitted_at=earlier.submitted_at,
        late=earlier.late,
        extended_to=earlier.extended_to,
    )


def _after(receipt: Receipt, earlier: Receipt) -> Receipt:
    """Add this attempt to the student's earlier ones, so that a return to one is noticed."""
    attempts = earlier.attempts or (earlier.files,)
    if receipt.files not in attempts:
        is_older = _was_sent_before(receipt, earlier)
        attempts = (receipt.files, *attempts) if is_older else (*attempts, receipt.files)
    return replace(receipt, attempts=attempts if len(attempts) > 1 else ())


def _was_sent_before(receipt: Receipt, other: Receipt) -> bool:
    """Whether the LMS says so, by its times or by its flag for late work."""
    if receipt.submitted_at and other.submitted_at:
        return receipt.submitted_at.timestamp() < other.submitted_at.timestamp()
    return other.late and not receipt.late


def _identified(team: Sequence[Student], earlier: Sequence[Grade]) -> list[Student]:
    """Such a file has only a key, which must not erase the ids that the export needs."""
    known = {grade.student.key: grade.student for grade in earlier if grade.student.lms}
    return [student if student.lms else known.get(student.key, student) for student in team]


def _is_worse(result: Result, earlier: Result) -> bool:
    """No score is worse than a score, and nothing at all than the scores that a fault spared."""
    if result.total is not None:
        return False
    return earlier.total is not None or (bool(earlier.questions) and not result.questions)
