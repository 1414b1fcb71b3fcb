"""The SQLite file: its format, and its errors as sentences."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ottermark.errors import OttermarkError

FILE_NAME = "gradebook.sqlite"
FORMAT = 1

_APPLICATION_ID = int.from_bytes(b"OtMk")
_SCHEMA = f"""
BEGIN IMMEDIATE;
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
CREATE TABLE earlier_scores (student TEXT PRIMARY KEY, scores TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def connect(folder: Path, *, create: bool = False) -> sqlite3.Connection:
    path = folder / FILE_NAME
    missing = OttermarkError(
        f"{folder} holds no gradebook: give the folder that `ottermark grade` wrote."
    )
    if not create and not path.is_file():
        raise missing
    with explained(folder):
        connection = sqlite3.connect(path, timeout=30, isolation_level=None)
        try:
            application, version, tables = connection.execute(
                "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if not tables:
                if not create:
                    raise missing
                # With a write-ahead log, marking and grading do not block each other's reads.
                connection.execute("PRAGMA journal_mode = WAL")
                connection.executescript(_SCHEMA)
            elif application != _APPLICATION_ID:
                raise OttermarkError(f"{path} is another program's database, not a gradebook.")
            elif version > FORMAT:
                raise OttermarkError(
                    f"{path} has format {version}, but this Ottermark reads format {FORMAT}: "
                    "upgrade Ottermark."
                )
        except BaseException:
            connection.close()
            raise
    return connection


@contextmanager
def locked(folder: Path, name: str, *, wait: float, busy: str) -> Iterator[None]:
    """Hold a lock that ends with the process, however that ends, and that no child inherits."""
    with explained(folder):
        lock = sqlite3.connect(folder / name, timeout=wait, isolation_level=None)
    with closing(lock):
        with explained(folder):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise OttermarkError(busy) from error
                raise
        yield


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn the failures of the disk or the file, as opposed to our own slips, into sentences."""
    path = folder / FILE_NAME
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise OttermarkError(
                f"{path} is damaged ({error}): restore it from a backup, or use another folder."
            ) from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise OttermarkError(
                f"{path} cannot be written ({error}): free some disk space and try again, "
                "as everything saved so far is kept."
            ) from error
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise OttermarkError(f"{path} cannot be used: {error}.") from error
        raise
