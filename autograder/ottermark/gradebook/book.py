"""Reading grades, and saving staff's marks and overrides."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, Self

from msgspec import json

from ottermark.errors import OttermarkError
from ottermark.gradebook import database
from ottermark.gradebook.derivation import Facts, Stored, StoredMark, answer_state, derive
from ottermark.gradebook.digests import MISSING, autograded_digest
from ottermark.gradebook.grades import AnswerState, Grade, Receipt
from ottermark.records.manifest import Manifest
from ottermark.records.result import Result, WrittenAnswer
from ottermark.records.student import Student

MAX_COMMENT = 20_000


class Conflict(OttermarkError):
    """A mark or its answer changed after the revision that the writer had seen."""


class QueueItem(NamedTuple):
    """One submission's answer to a written question. ``student`` is its first sender's key."""

    submission: int
    student: str
    state: AnswerState
    points: float | None


class Comment(NamedTuple):
    text: str
    points: float | None
    uses: int


class Gradebook:
    """The gradebook of an output folder. Opening is cheap: give each thread its own.

    with Gradebook.open(Path("graded")) as book:
        for grade in book.grades():
            print(grade.student.key, grade.final)
    """

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self._db = connection
        self._facts = self._read_facts()

    @classmethod
    def open(cls, folder: Path) -> Self:
        connection = database.connect(folder)
        try:
            with database.explained(folder):
                return cls(folder, connection)
        except BaseException:
            connection.close()
            raise

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def manifest(self) -> Manifest:
        return self._facts.manifest

    @property
    def unplaced(self) -> tuple[str, ...]:
        """The files of the latest download that belong to no student."""
        return self._facts.unplaced

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM students").fetchone()[0])

    def grades(self, *, answers: bool = False) -> Iterator[Grade]:
        """Every student's grade, one at a time in order of key; written answers only if asked."""
        with self._transaction():
            keys = self._db.execute("SELECT key FROM students ORDER BY key").fetchall()
        for (key,) in keys:
            yield self.grade(key, answers=answers)

    def grade(self, student: str | int, *, answers: bool = True) -> Grade:
        """The grade for a student's key, or for a submission's first sender. KeyError if none."""
        column = "key" if isinstance(student, str) else "submission"
        with self._transaction():
            query = f"SELECT key, submission FROM students WHERE {column} = ? ORDER BY key"
            if (row := self._db.execute(query, (student,)).fetchone()) is None:
                raise KeyError(student)
            stored = self._load(row[1], answers=answers)
        return derive(self._facts, stored, next(s for s in stored.team if s.key == row[0]))

    def queue(self, question: str) -> list[QueueItem]:
        """The state of each submission's answer to a written question, in a stable order."""
        possible = self._possible("mark", question)
        rows = self._db.execute(
            """
            SELECT s.submission, s.key, coalesce(a.digest, ?), m.points, m.possible, m.digest
            FROM (SELECT submission, min(key) AS key FROM students GROUP BY submission) s
            LEFT JOIN answers a INDEXED BY answer_digests
                ON a.submission = s.submission AND a.question = ?
            LEFT JOIN marks m ON m.submission = s.submission AND m.kind = 'mark' AND m.question = ?
            ORDER BY s.submission
            """,
            (MISSING, question, question),
        )
        queue = []
        for submission, key, digest, points, out_of, seen in rows:
            mark = StoredMark(points=points, possible=out_of, digest=seen)
            queue.append(QueueItem(submission, key, answer_state(digest, mark, possible), points))
        return queue

    def comments(self, question: str, limit: int = 50) -> list[Comment]:
        """The comments given so far on a written question, the most used first."""
        rows = self._db.execute(
            "SELECT comment, points, count(*) FROM marks "
            "WHERE kind = 'mark' AND question = ? AND comment != '' "
            "GROUP BY comment, points ORDER BY count(*) DESC, min(rowid) LIMIT ?",
            (question, limit),
        )
        return [Comment(*row) for row in rows]

    def set_mark(
        self,
        student: str | int,
        question: str,
        points: float | None,
        comment: str = "",
        *,
        revision: int,
    ) -> Grade:
        """Mark a written answer for everyone who shares it. None takes the points away.

        ``revision`` is that of the WrittenGrade that the marker saw. If the mark or the submission
        has changed since, this raises Conflict and saves nothing.
        """
        return self._write("mark", student, question, points, comment, revision)

    def set_override(
        self,
        student: str | int,
        question: str,
        points: float | None,
        reason: str = "",
        *,
        revision: int,
    ) -> Grade:
        """Replace an automatic score, or restore it with None. Otherwise like ``set_mark``."""
        if points is not None and not reason.strip():
            raise OttermarkError("An override needs a reason.")
        return self._write("override", student, question, points, reason, revision)

    @contextmanager
    def writing_outputs(self) -> Iterator[None]:
        """Take turns, so that `mark` and `grade` never put older files over newer ones."""
        busy = f"Another process has long been writing the files in {self.folder}: try again."
        with database.locked(self.folder, ".outputs.lock", wait=120, busy=busy):
            self._facts = self._read_facts()
            yield

    def outputs_stamp(self, key: str) -> str:
        """What was last noted about the student's output files, to tell whether they are stale."""
        row = self._db.execute("SELECT outputs FROM students WHERE key = ?", (key,)).fetchone()
        return str(row[0])

    def stamp_outputs(self, stamps: dict[str, str]) -> None:
        with self._transaction("IMMEDIATE"):
            self._db.executemany("UPDATE students SET outputs = ?2 WHERE key = ?1", stamps.items())

    def _write(
        self,
        kind: Literal["mark", "override"],
        student: str | int,
        question: str,
        points: float | None,
        text: str,
        revision: int,
    ) -> Grade:
        if len(text) > MAX_COMMENT:
            raise OttermarkError(f"A comment can have at most {MAX_COMMENT:,} characters.")
        with self._transaction("IMMEDIATE"):
            self._facts = self._read_facts()
            possible = self._possible(kind, question)
            if points is not None and not 0 <= points <= possible:
                raise OttermarkError(f"The points for {question} must be from 0 to {possible:g}.")
            stored = self._load(self.grade(student, answers=False).submission, answers=False)
            if kind == "mark":
                row, digest = stored.marks.get(question), stored.digests.get(question, MISSING)
            else:
                result = next((r for r in stored.result.questions if r.name == question), None)
                row = stored.overrides.get(question)
                digest = autograded_digest(stored.receipt.code, result)
            own_revision = row.revision if row else 0
            if revision != stored.revision + own_revision:
                raise Conflict(
                    f"The answer or mark for {question} has changed elsewhere since it was opened, "
                    "so this was not saved."
                )
            new = StoredMark(own_revision + 1, points, possible, text.strip(), digest)
            self._db.execute(
                "REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (stored.id, kind, question, *new),
            )
            return self.grade(student)

    def _possible(self, kind: str, question: str) -> float:
        if kind == "mark":
            points = {written.name: written.points for written in self.manifest.written}
        else:
            points = {each.name: each.possible for each in self.manifest.questions}
        if question not in points:
            sort = "written" if kind == "mark" else "autograded"
            raise OttermarkError(f"{self.manifest.name} has no {sort} question {question}.")
        return points[question]

    def _read_facts(self) -> Facts:
        if (row := self._db.execute("SELECT value FROM facts").fetchone()) is None:
            raise OttermarkError(f"Nothing has been graded into {self.folder} yet.")
        return json.decode(row[0], type=Facts)

    def _load(self, submission: int, *, answers: bool) -> Stored:
        def rows(query: str) -> sqlite3.Cursor:
            return self._db.execute(query, (submission,))

        revision, receipt, result = rows(
            "SELECT revision, receipt, result FROM submissions WHERE id = ?"
        ).fetchone()
        team = rows("SELECT student FROM students WHERE submission = ? ORDER BY key")
        texts = rows("SELECT question, answer FROM answers WHERE submission = ?") if answers else ()
        marks: dict[str, dict[str, StoredMark]] = {"mark": {}, "override": {}}
        for _, kind, question, *fields in rows("SELECT * FROM marks WHERE submission = ?"):
            marks[kind][question] = StoredMark(*fields)
        return Stored(
            id=submission,
            revision=revision,
            team=tuple(json.decode(text, type=Student) for (text,) in team),
            receipt=json.decode(receipt, type=Receipt),
            result=json.decode(result, type=Result),
            digests=dict(rows("SELECT question, digest FROM answers WHERE submission = ?")),
            answers={name: json.decode(text, type=WrittenAnswer) for name, text in texts},
            marks=marks["mark"],
            overrides=marks["override"],
        )

    @contextmanager
    def _transaction(self, mode: Literal["DEFERRED", "IMMEDIATE"] = "DEFERRED") -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        with database.explained(self.folder), self._db:
            self._db.execute(f"BEGIN {mode}")
            yield
