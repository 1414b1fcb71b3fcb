"""Reading grades, and saving staff's marks and overrides."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, Self

from msgspec import json
from msgspec.structs import replace

from ottermark.errors import OttermarkError
from ottermark.gradebook import database, variants
from ottermark.gradebook.derivation import Facts, Kind, Stored, StoredMark, answer_state, derive
from ottermark.gradebook.digests import MISSING, autograded_digest
from ottermark.gradebook.grades import AnswerState, Grade, Receipt
from ottermark.gradebook.history import Action, Change
from ottermark.gradebook.rubrics import Rubric, read_rubrics
from ottermark.gradebook.work import read_files, read_work
from ottermark.records.late import LatePolicy
from ottermark.records.manifest import Manifest
from ottermark.records.result import Result, WrittenAnswer
from ottermark.records.student import Student
from ottermark.records.work import OwnFile, QuestionWork

MAX_COMMENT = 20_000


class Conflict(OttermarkError):
    """A mark or its answer changed after the revision that the writer had seen."""


class QueueItem(NamedTuple):
    """One submission's answer to a written question. ``student`` is its first sender's key."""

    submission: int
    student: str
    state: AnswerState
    points: float | None
    mark: StoredMark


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
        # The number in the history of the last change that was made through this object.
        self.last_change = 0

    @classmethod
    def open(cls, folder: Path, *, read_only: bool = False) -> Self:
        """With ``read_only`` the file stays as it is, even if its format is an earlier one."""
        connection = database.connect(folder, read_only=read_only)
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
    def late(self) -> LatePolicy:
        return self._facts.late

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
        with self._transaction():
            key, submission = self._find(student)
            stored = self._load(submission, answers=answers)
        return derive(self._facts, stored, next(s for s in stored.team if s.key == key))

    def work(self, student: str | int) -> dict[str, QuestionWork]:
        """The student's cells by question, autograded or written, with their outputs and plots.

        An autograded question's outputs are those saved in the file. A question is absent where
        the file was unreadable, and an autograded one also where format 1 recorded the result.
        """
        with self._transaction():
            return read_work(self._db, self._find(student)[1])

    def files(self, student: str | int, *, content: bool = True) -> tuple[OwnFile, ...]:
        """The student's own files as they were sent, the graded one first. Format 1 kept none.

        Without ``content``, each file that is kept has empty bytes in its place.
        """
        with self._transaction():
            return read_files(self._db, self._find(student)[1], content=content)

    def rubric(self, question: str) -> Rubric:
        """The whole rubric of a written question, which is for staff alone."""
        self._possible("mark", question)
        with self._transaction():
            return read_rubrics(self._db)[question]

    def queue(self, question: str, only: Collection[int] | None = None) -> list[QueueItem]:
        """The state of each submission's answer to a written question, in a stable order."""
        possible = self._possible("mark", question)
        among = "" if only is None else f"WHERE submission IN ({', '.join(f'{n:d}' for n in only)})"
        with self._transaction():
            rubric = self.rubric(question)
            rows = self._db.execute(
                f"""
                SELECT s.submission, s.key, coalesce(a.digest, ?2), m.*
                FROM (SELECT submission, min(key) AS key FROM students {among} GROUP BY 1) s
                LEFT JOIN answers a INDEXED BY answer_digests
                    ON a.submission = s.submission AND a.question = ?1
                LEFT JOIN marks m
                    ON m.submission = s.submission AND m.kind = 'mark' AND m.question = ?1
                ORDER BY s.submission
                """,
                (question, MISSING),
            ).fetchall()
        queue = []
        for submission, key, digest, marked, _, _, *fields in rows:
            mark = StoredMark(*fields) if marked else StoredMark()
            score = mark.score(rubric)
            state = answer_state(digest, mark, score, possible)
            queue.append(QueueItem(submission, key, state, score, mark))
        return queue

    def set_mark(
        self,
        student: str | int,
        question: str,
        points: float | None,
        comment: str = "",
        *,
        revision: int,
        items: Collection[int] = (),
        adjustment: float = 0,
        marker: str = "",
    ) -> Grade:
        """Mark a written answer for everyone who shares it, with points or with rubric items.

        ``revision`` is that of the WrittenGrade that the marker saw. If the mark or the submission
        has changed since, this raises Conflict and saves nothing.
        """
        with self._changing(marker, "mark") as change:
            if items and points is not None:
                raise OttermarkError("A mark has points or rubric items, not both.")
            if set(items) - {item.number for item in self.rubric(question).in_use}:
                raise Conflict("A rubric item was removed after this answer was opened.")
            if not abs(adjustment) <= (possible := self._possible("mark", question)):
                raise OttermarkError(f"An adjustment can be at most {possible:g} either way.")
            mark = StoredMark(
                points=points,
                comment=comment,
                items=" ".join(map(str, sorted(set(items)))),
                adjustment=adjustment if items else 0,
            )
            self._write(change, student, "mark", question, mark, revision)
            return self.grade(student)

    def set_override(
        self,
        student: str | int,
        question: str,
        points: float | None,
        reason: str = "",
        *,
        revision: int,
        marker: str = "",
    ) -> Grade:
        """Replace an automatic score. With None it counts, and ``reason`` is only a comment."""
        with self._changing(marker, "override") as change:
            mark = StoredMark(points=points, comment=reason)
            self._write(change, student, "override", question, mark, revision)
            return self.grade(student)

    @contextmanager
    def writing_outputs(self, files: Literal["grades", "outputs"] = "outputs") -> Iterator[None]:
        """Take turns, so that `mark` and `grade` never put older files over newer ones."""
        busy = f"Another process has long been writing the files in {self.folder}: try again."
        with database.locked(self.folder, f".{files}.lock", wait=120, busy=busy):
            self._facts = self._read_facts()
            yield

    def outputs_stamp(self, key: str) -> str:
        """What was last noted about the student's output files, to tell whether they are stale."""
        row = self._db.execute("SELECT outputs FROM students WHERE key = ?", (key,)).fetchone()
        return str(row[0])

    def stamp_outputs(self, stamps: dict[str, str]) -> None:
        with self._transaction("IMMEDIATE"):
            self._db.executemany("UPDATE students SET outputs = ?2 WHERE key = ?1", stamps.items())

    @contextmanager
    def _changing(self, marker: str, action: Action, undoes: int | None = None) -> Iterator[Change]:
        with self._transaction("IMMEDIATE"):
            self._facts = self._read_facts()
            yield (change := Change(self._db, marker, action, undoes))
        self.last_change = change.id

    def _write(
        self,
        change: Change,
        student: str | int,
        kind: Kind,
        question: str,
        mark: StoredMark,
        revision: int,
    ) -> None:
        """Save a mark or an override, tied to the answer that is there now."""
        possible = self._possible(kind, question)
        if len(mark.comment) > MAX_COMMENT:
            raise OttermarkError(f"A comment can have at most {MAX_COMMENT:,} characters.")
        if mark.points is not None and not 0 <= mark.points <= possible:
            raise OttermarkError(f"The points for {question} must be from 0 to {possible:g}.")
        stored = self._load(self._find(student)[1], answers=False)
        if kind == "mark":
            row, digest = stored.marks.get(question), stored.digests.get(question, MISSING)
        elif mark.points is not None and not mark.comment.strip():
            raise OttermarkError("An override needs a reason.")
        else:
            result = next((r for r in stored.result.questions if r.name == question), None)
            row = stored.overrides.get(question)
            digest = autograded_digest(stored.receipt.code, result)
        if revision != stored.revision + (row.revision if row else 0):
            raise Conflict(
                f"The answer or mark for {question} has changed elsewhere since it was opened, "
                "so this was not saved."
            )
        mark = replace(mark, possible=possible, comment=mark.comment.strip(), digest=digest)
        change.set_mark(stored.id, kind, question, mark)

    def _find(self, student: str | int) -> tuple[str, int]:
        column = "key" if isinstance(student, str) else "submission"
        query = f"SELECT key, submission FROM students WHERE {column} = ? ORDER BY key"
        if (row := self._db.execute(query, (student,)).fetchone()) is None:
            raise KeyError(student)
        return row[0], row[1]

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
        query = "SELECT value FROM facts WHERE name = 'class'"
        if (row := self._db.execute(query).fetchone()) is None:
            raise OttermarkError(f"Nothing has been graded into {self.folder} yet.")
        return json.decode(row[0], type=Facts)

    def _load(self, submission: int, *, answers: bool) -> Stored:
        def rows(query: str) -> sqlite3.Cursor:
            return self._db.execute(query, (submission,))

        revision, receipt, result = rows(
            "SELECT revision, receipt, result FROM submissions WHERE id = ?"
        ).fetchone()
        members = rows("SELECT student FROM students WHERE submission = ? ORDER BY key")
        team = tuple(json.decode(text, type=Student) for (text,) in members)
        judged = json.decode(result, type=Result)
        texts = rows("SELECT question, answer FROM answers WHERE submission = ?") if answers else ()
        marks: dict[str, dict[str, StoredMark]] = defaultdict(dict)
        for _, kind, question, *fields in rows("SELECT * FROM marks WHERE submission = ?"):
            marks[kind][question] = StoredMark(*fields)
        return Stored(
            id=submission,
            revision=revision,
            team=team,
            receipt=json.decode(receipt, type=Receipt),
            result=variants.with_doubts(self._db, self.manifest, submission, team, judged),
            digests=dict(rows("SELECT question, digest FROM answers WHERE submission = ?")),
            answers={name: json.decode(text, type=WrittenAnswer) for name, text in texts},
            marks=marks["mark"],
            overrides=marks["override"],
            settled=marks["doubt"],
            rubrics=read_rubrics(self._db),
        )

    @contextmanager
    def _transaction(self, mode: Literal["DEFERRED", "IMMEDIATE"] = "DEFERRED") -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        with database.explained(self.folder), self._db:
            self._db.execute(f"BEGIN {mode}")
            yield
