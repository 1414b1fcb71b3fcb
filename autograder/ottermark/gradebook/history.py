"""Every write by staff goes through a Change, which keeps who, when, and what stood before."""

import sqlite3
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from msgspec import json
from msgspec.structs import astuple, replace

from ottermark.errors import OttermarkError
from ottermark.gradebook.derivation import Kind, StoredMark
from ottermark.gradebook.rubrics import Rubric, RubricItem, put_rubric, read_rubrics

Action = Literal["mark", "override", "group", "settle", "clear", "doubt", "rubric", "undo"]


def stored_mark(db: sqlite3.Connection, submission: int, kind: Kind, question: str) -> StoredMark:
    query = "SELECT * FROM marks WHERE submission = ? AND kind = ? AND question = ?"
    row = db.execute(query, (submission, kind, question)).fetchone()
    return StoredMark(*row[3:]) if row else StoredMark()


class Change:
    """One step by one marker, which is undone as one. Make it within a transaction."""

    def __init__(
        self, db: sqlite3.Connection, marker: str, action: Action, undoes: int | None = None
    ) -> None:
        self._db, self._marker = db, marker
        self._row = (datetime.now(UTC).isoformat(timespec="seconds"), marker, action, undoes)
        # It stays 0, and leaves no trace, while nothing has been altered.
        self.id = 0

    def set_mark(self, submission: int, kind: Kind, question: str, mark: StoredMark) -> None:
        """Put a mark in this marker's name, unless it says what the saved one says."""
        before = stored_mark(self._db, submission, kind, question)
        if mark.substance != before.substance:
            mark = replace(mark, marker=self._marker, change=self._begin())
            self.restore_mark(submission, kind, question, mark)

    def restore_mark(self, submission: int, kind: Kind, question: str, mark: StoredMark) -> None:
        before = stored_mark(self._db, submission, kind, question)
        mark = replace(mark, revision=before.revision + 1)
        self._db.execute(
            "REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (submission, kind, question, *astuple(mark)),
        )
        self._note(submission, kind, question, before, mark)

    def set_rubric(self, question: str, rubric: Rubric) -> None:
        if rubric != (before := read_rubrics(self._db)[question]):
            put_rubric(self._db, question, rubric)
            self._note(0, "rubric", question, before, rubric)

    def _begin(self) -> int:
        """The number of this change, which is entered in the history when first needed."""
        if not self.id:
            cursor = self._db.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?)", self._row)
            self.id = cursor.lastrowid or 0
        return self.id

    def _note(self, submission: int, kind: str, question: str, *states: object) -> None:
        self._db.execute(
            "INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?)",
            (self._begin(), submission, kind, question, *(json.encode(s).decode() for s in states)),
        )


class MarkEdit(NamedTuple):
    """It ``stands`` while the mark is still as this edit left it."""

    submission: int
    kind: Kind
    question: str
    before: StoredMark
    after: StoredMark
    stands: bool


class RubricEdit(NamedTuple):
    question: str
    before: Rubric
    after: Rubric
    now: Rubric

    @property
    def items(self) -> list[tuple[RubricItem, RubricItem]]:
        """Each item that differs, before and after. A new one counts as removed before."""
        added = (replace(item, removed=True) for item in self.after.items[len(self.before.items) :])
        pairs = zip((*self.before.items, *added), self.after.items, strict=True)
        return [(old, new) for old, new in pairs if old != new]

    @property
    def stands(self) -> bool:
        if self.items:
            return all(new in self.now.items for _, new in self.items)
        return self.now.from_full == self.after.from_full

    def undone(self) -> Rubric:
        """Today's rubric less this edit. Later edits of other items stay."""
        if not self.items:
            return replace(self.now, from_full=self.before.from_full)
        earlier = {new: old for old, new in self.items}
        return replace(self.now, items=tuple(earlier.get(item, item) for item in self.now.items))


class Entry(NamedTuple):
    """A change as it is read back."""

    number: int
    time: datetime
    marker: str
    action: Action
    undoes: int | None
    marks: list[MarkEdit]
    rubrics: list[RubricEdit]

    @property
    def stands(self) -> bool:
        return any(e.stands for e in self.marks) or any(e.stands for e in self.rubrics)


def entry(db: sqlite3.Connection, number: int) -> Entry:
    if (row := db.execute("SELECT * FROM changes WHERE id = ?", (number,)).fetchone()) is None:
        raise OttermarkError(f"This gradebook has no change {number}.")
    marks, rubrics = [], []
    for _, submission, kind, question, *states in db.execute(
        "SELECT * FROM edits WHERE change = ?", (number,)
    ).fetchall():
        if kind == "rubric":
            old, new = (json.decode(state, type=Rubric) for state in states)
            rubrics.append(RubricEdit(question, old, new, read_rubrics(db)[question]))
        else:
            before, after = (json.decode(state, type=StoredMark) for state in states)
            now = stored_mark(db, submission, kind, question)
            stands = (now.change, now.substance) == (after.change, after.substance)
            marks.append(MarkEdit(submission, kind, question, before, after, stands))
    _, time, marker, action, undoes = row
    return Entry(number, datetime.fromisoformat(time), marker, action, undoes, marks, rubrics)


def latest(
    db: sqlite3.Connection,
    limit: int,
    before: int | None,
    submission: int | None,
    question: str | None,
) -> list[int]:
    """The numbers of the latest changes that meet each condition which is not None."""
    tests = {"change < ?": before, "submission = ?": submission, "question = ?": question}
    asked = {test: value for test, value in tests.items() if value is not None}
    rows = db.execute(
        f"SELECT DISTINCT change FROM edits WHERE {' AND '.join(asked) or 1} "
        "ORDER BY change DESC LIMIT ?",
        (*asked.values(), limit),
    )
    return [number for (number,) in rows]


def last_step(db: sqlite3.Connection, marker: str) -> int | None:
    """The number of the marker's latest change that is neither an undoing nor undone."""
    undone: set[int] = set()
    for number, by, undoes in db.execute("SELECT id, marker, undoes FROM changes ORDER BY id DESC"):
        if number in undone:
            continue
        if undoes:
            undone.add(undoes)
        elif by == marker:
            return int(number)
    return None
