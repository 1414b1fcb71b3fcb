"""Storing and reading what a student sent: their files, and their cells for each question."""

import sqlite3
from collections.abc import Iterable

from msgspec import json
from msgspec.structs import replace

from ottermark.records.result import WrittenAnswer
from ottermark.records.work import Cells, OwnFile, QuestionWork, Work


def put_work(db: sqlite3.Connection, submission: int, work: Work) -> None:
    db.execute("REPLACE INTO work VALUES (?, ?)", (submission, json.encode(work.cells).decode()))
    db.execute("DELETE FROM files WHERE submission = ?", (submission,))
    _add_files(db, submission, work.files)


def put_later_attempt(db: sqlite3.Connection, submission: int, work: Work) -> None:
    """Keep the files of an attempt that gave no score, beside those whose score stands."""
    db.execute("DELETE FROM files WHERE submission = ? AND role = 'later'", (submission,))
    _add_files(db, submission, (replace(file, role="later") for file in work.files))


def read_work(db: sqlite3.Connection, submission: int) -> dict[str, QuestionWork]:
    row = db.execute("SELECT cells FROM work WHERE submission = ?", (submission,)).fetchone()
    cells = json.decode(row[0], type=Cells) if row else Cells()
    work = {
        name: QuestionWork(tuple(cells.parts[number] for number in numbers), cells.ends[name])
        for name, numbers in cells.numbers.items()
    }
    for (text,) in db.execute("SELECT answer FROM answers WHERE submission = ?", (submission,)):
        answer = json.decode(text, type=WrittenAnswer)
        work[answer.name] = QuestionWork(answer.parts, cells.ends.get(answer.name, 0))
    return work


def read_files(db: sqlite3.Connection, submission: int, *, content: bool) -> tuple[OwnFile, ...]:
    column = "content" if content else "CASE typeof(content) WHEN 'blob' THEN x'' END"
    rows = db.execute(
        f"SELECT name, size, role, {column} FROM files WHERE submission = ? ORDER BY rowid",
        (submission,),
    )
    return tuple(
        OwnFile(name=n, size=size, role=role, content=data) for n, size, role, data in rows
    )


def _add_files(db: sqlite3.Connection, submission: int, files: Iterable[OwnFile]) -> None:
    db.executemany(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?)",
        [(submission, file.name, file.size, file.role, file.content) for file in files],
    )
