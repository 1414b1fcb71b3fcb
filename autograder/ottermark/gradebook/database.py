"""The SQLite file: opening it, and its errors as sentences."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ottermark.errors import OttermarkError
from ottermark.gradebook.mounts import is_local
from ottermark.gradebook.schema import APPLICATION_ID, FORMAT, bring_up_to_date

FILE_NAME = "gradebook.sqlite"

_LOCK_FAILURES = (
    sqlite3.SQLITE_IOERR_LOCK,
    sqlite3.SQLITE_IOERR_RDLOCK,
    sqlite3.SQLITE_IOERR_SHMLOCK,
    sqlite3.SQLITE_IOERR_SHMMAP,
)


def connect(folder: Path, *, create: bool = False, read_only: bool = False) -> sqlite3.Connection:
    path = folder / FILE_NAME
    missing = OttermarkError(
        f"{folder} holds no gradebook: give the folder that `ottermark grade` wrote."
    )
    if not create and not path.is_file():
        raise missing
    with explained(folder):
        # SQLite cannot make its log in an archived folder, where nothing can change the file.
        archived = read_only and _is_archived(folder)
        address = f"{path.absolute().as_uri()}?immutable=1" if archived else path
        connection = sqlite3.connect(address, timeout=30, isolation_level=None, uri=archived)
        try:
            application, version, tables = connection.execute(
                "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if not tables:
                if not create:
                    raise missing
            elif application != APPLICATION_ID:
                raise OttermarkError(f"{path} is another program's database, not a gradebook.")
            elif version > FORMAT:
                raise OttermarkError(
                    f"{path} has format {version}, but this Ottermark reads format {FORMAT}: "
                    "upgrade Ottermark."
                )
            if read_only:
                return _for_reading(connection, version)
            if not is_local(folder.absolute()):
                _use_rollback_journal(connection, path)
            elif not tables:
                # With a write-ahead log, marking and grading do not block each other's reads.
                connection.execute("PRAGMA journal_mode = WAL")
            if version < FORMAT:
                bring_up_to_date(connection)
        except BaseException:
            connection.close()
            raise
    return connection


def _is_archived(folder: Path) -> bool:
    """Whether we cannot write in the folder, and nobody else has the gradebook open."""
    effective = os.access in os.supports_effective_ids  # Windows has no such ids.
    is_writable = os.access(folder, os.W_OK, effective_ids=effective)
    return not is_writable and not any(folder.glob(f"{FILE_NAME}-*"))


def _for_reading(connection: sqlite3.Connection, version: int) -> sqlite3.Connection:
    if version < FORMAT:
        # With no name, this is a temporary file that ends with the connection.
        copy = sqlite3.connect("", isolation_level=None)
        with closing(connection):
            connection.backup(copy)
        bring_up_to_date(connection := copy)
    connection.execute("PRAGMA query_only = ON")
    return connection


def _use_rollback_journal(connection: sqlite3.Connection, path: Path) -> None:
    """A write-ahead log rests on shared memory, which two machines do not have."""
    try:
        connection.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise OttermarkError(
            f"{path} is open elsewhere in a way that is not safe on a network folder: stop the "
            "other `ottermark` command, and try again."
        ) from error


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
        if getattr(error, "sqlite_errorcode", 0) in _LOCK_FAILURES:
            raise OttermarkError(
                f"{folder} is on a file system that cannot lock files, so marks could be lost "
                "there: move the folder to a local disk, or have it mounted with locking."
            ) from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise OttermarkError(
                f"{path} cannot be written ({error}): free some disk space and try again, "
                "as everything saved so far is kept."
            ) from error
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise OttermarkError(f"{path} cannot be used: {error}.") from error
        raise
