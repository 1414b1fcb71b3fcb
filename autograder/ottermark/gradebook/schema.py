"""The gradebook's tables, as the steps that lead from an empty file to today's format."""

import sqlite3

from msgspec import json

from ottermark.gradebook.derivation import Facts
from ottermark.gradebook.rubrics import follow_master

APPLICATION_ID = int.from_bytes(b"OtMk")

# A released step is never edited: a change of format is one more step.
_STEPS = (
    f"""
    PRAGMA application_id = {APPLICATION_ID};
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE submissions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        revision INTEGER NOT NULL,
        receipt TEXT NOT NULL,
        result TEXT NOT NULL
    );
    CREATE TABLE students (
        key TEXT PRIMARY KEY,
        submission INTEGER NOT NULL REFERENCES submissions,
        student TEXT NOT NULL,
        outputs TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX students_by_submission ON students (submission);
    CREATE TABLE answers (
        submission INTEGER NOT NULL REFERENCES submissions,
        question TEXT NOT NULL,
        digest TEXT NOT NULL,
        answer TEXT NOT NULL,
        PRIMARY KEY (submission, question)
    );
    CREATE INDEX answer_digests ON answers (submission, question, digest);
    CREATE TABLE marks (
        submission INTEGER NOT NULL REFERENCES submissions,
        kind TEXT NOT NULL CHECK (kind IN ('mark', 'override')),
        question TEXT NOT NULL,
        revision INTEGER NOT NULL,
        points REAL,
        possible REAL NOT NULL,
        comment TEXT NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (submission, kind, question)
    );
    CREATE TABLE earlier_scores (student TEXT PRIMARY KEY, scores TEXT NOT NULL)
    """,
    """
    ALTER TABLE marks RENAME TO old_marks;
    CREATE TABLE marks (
        submission INTEGER NOT NULL REFERENCES submissions,
        kind TEXT NOT NULL,
        question TEXT NOT NULL,
        revision INTEGER NOT NULL,
        points REAL,
        possible REAL NOT NULL,
        comment TEXT NOT NULL,
        digest TEXT NOT NULL,
        items TEXT NOT NULL,
        adjustment REAL NOT NULL,
        marker TEXT NOT NULL,
        change INTEGER NOT NULL,
        PRIMARY KEY (submission, kind, question)
    );
    INSERT INTO marks SELECT *, '', 0, '', 0 FROM old_marks ORDER BY rowid;
    DROP TABLE old_marks;
    CREATE TABLE work (submission INTEGER PRIMARY KEY REFERENCES submissions, cells TEXT NOT NULL);
    CREATE TABLE files (
        submission INTEGER NOT NULL REFERENCES submissions,
        name TEXT NOT NULL,
        size INTEGER NOT NULL,
        role TEXT NOT NULL,
        content BLOB
    );
    CREATE INDEX files_by_submission ON files (submission);
    CREATE TABLE earlier_answers (
        submission INTEGER NOT NULL REFERENCES submissions,
        question TEXT NOT NULL,
        digest TEXT NOT NULL,
        parts TEXT NOT NULL,
        PRIMARY KEY (submission, question, digest)
    );
    CREATE TABLE rubrics (question TEXT PRIMARY KEY, rubric TEXT NOT NULL);
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time TEXT NOT NULL,
        marker TEXT NOT NULL,
        action TEXT NOT NULL,
        undoes INTEGER REFERENCES changes
    );
    CREATE TABLE edits (
        change INTEGER NOT NULL REFERENCES changes,
        submission INTEGER NOT NULL,
        kind TEXT NOT NULL,
        question TEXT NOT NULL,
        before TEXT NOT NULL,
        after TEXT NOT NULL,
        PRIMARY KEY (change, submission, kind, question)
    );
    CREATE INDEX edits_by_submission ON edits (submission, question);
    CREATE TABLE markers (name TEXT PRIMARY KEY, token_digest TEXT UNIQUE);
    CREATE TABLE claims (
        tab TEXT PRIMARY KEY,
        marker TEXT NOT NULL,
        submission INTEGER NOT NULL REFERENCES submissions,
        question TEXT NOT NULL,
        expires REAL NOT NULL
    )
    """,
)
FORMAT = len(_STEPS)


def bring_up_to_date(db: sqlite3.Connection) -> None:
    """Take the missing steps in one transaction, so that an interruption leaves the old format."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Another process may have done it while this one waited.
        (version,) = db.execute("PRAGMA user_version").fetchone()
        for number, step in enumerate(_STEPS[version:], version + 1):
            for statement in step.split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {number}")
        for (facts,) in db.execute("SELECT value FROM facts").fetchall():
            follow_master(db, json.decode(facts, type=Facts).manifest)
