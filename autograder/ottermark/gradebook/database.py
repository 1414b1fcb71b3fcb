"""The SQLite file: opening it, and its errors as sentences."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ottermark.errors import OttermarkError
from ottermark.gradebook.schema import APPLICATION_ID, FORMAT, bring_up_to_date

FILE_NAME = "gradebook.sqlite"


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
            elif application != APPLICATION_ID:
                raise OttermarkError(f"{path} is another program's database, not a gradebook.")
            elif version > FORMAT:
                raise OttermarkError(
                    f"{path} has format {version}, but this Ottermark reads format {FORMAT}: "
                    "upgrade Ottermark."
                )
            if version < FORMAT:
                bring_up_to_date(connection)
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
