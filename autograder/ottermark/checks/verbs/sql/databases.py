"""Opens an author's database so that a query can only read it, and only for so long."""

import functools
import os
import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ... import limits
from ...kinds import translated
from ...kinds.values import is_table
from ...verdicts import CheckFault
from .results import Result
from .text import LONGEST

# Time is counted in SQLite's own steps, so that a busy machine changes no verdict.
_TICK = 1_000
_LEAST_TICKS = 100_000
_TIMES_THE_REFERENCE = 100
# This stops a query whose steps are few but each very slow.
_SECONDS = 20
_LONGEST_VALUE = 100_000
_LEAST_BYTES = 256 << 20
_TIMES_THE_DATABASE = 10
_SECONDS_BETWEEN_LOOKS = 0.005
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_BARRED = ("load_extension", "fts3_tokenizer", "random", "randomblob", "zeroblob")
_FILES = (".db", ".sqlite", ".sqlite3", ".sql")


class QueryFailed(Exception):
    """The message follows the query's name."""


class _Growth:
    """How far this process's memory has grown. A quick query ends before the first look.

    SQLite's own limit on its heap would bind every connection of the process, for good.
    """

    def __init__(self) -> None:
        self._looked = time.process_time()
        self._first = self._last = 0

    def at(self, now: float) -> int:
        if now - self._looked > _SECONDS_BETWEEN_LOOKS:
            import psutil

            self._looked, self._last = now, psutil.Process().memory_info().rss
            self._first = self._first or self._last
        return self._last - self._first


class Database:
    def __init__(self, source: Any) -> None:
        try:
            self._connection = connection = _open(source)
            listed = connection.execute("SELECT lower(name) FROM sqlite_master")
            self._tables = {name for (name,) in listed}
            sized = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            (self._bytes,) = connection.execute(sized).fetchone()
        except (sqlite3.Error, OSError) as error:
            raise CheckFault(f"A database in `on` cannot be opened: {error}") from None
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("PRAGMA query_only = ON")
        # Rows that wait to be sorted then count as memory, and cannot fill a disk.
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        connection.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, LONGEST)

    def close(self) -> None:
        self._connection.close()

    def run(self, query: str, like: Result | None = None) -> Result:
        """The query's result. It may take longer where the result ``like`` it took long."""
        allowed = _LEAST_TICKS + _TIMES_THE_REFERENCE * (like.ticks if like else 0)
        result, deadline, refused = Result(), time.process_time() + _SECONDS, []
        memory, room = _Growth(), _LEAST_BYTES + _TIMES_THE_DATABASE * self._bytes

        def authorise(action: int, table: str | None, name: str | None, *_: Any) -> int:
            if action == sqlite3.SQLITE_FUNCTION and name in _BARRED:
                refused.append(f"calls {name}(), which a query that is checked may not.")
            elif action not in _READING:
                refused.append("should only read the database: give one SELECT statement.")
            elif action == sqlite3.SQLITE_READ and str(table).lower() in self._tables:
                result.reads_a_table = True
            return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK

        def is_overdue() -> bool:
            result.ticks += 1
            now = time.process_time()
            if result.ticks > allowed or now > deadline:
                refused.append("takes too long. Look for a join without its condition.")
            elif memory.at(now) > room:
                refused.append("takes too much memory. Look for a join without its condition.")
            return bool(refused)

        self._connection.set_authorizer(authorise)
        self._connection.set_progress_handler(is_overdue, _TICK)
        allowance = limits.Allowance()
        try:
            cursor = self._connection.execute(query)
            result.names = [column[0] for column in cursor.description or ()]
            for row in cursor:
                allowance.numbers(len(row))
                allowance.bytes(sum(len(each) for each in row if isinstance(each, str | bytes)))
                result.rows.append(row)
                if like is not None and len(result.rows) > len(like.rows) + _TICK:
                    break  # It is wrong already.
        except limits.TooLarge as excess:
            raise QueryFailed(f"gives a result that is too large: it has {excess}.") from None
        except (sqlite3.Error, ValueError) as error:
            reason = f"failed in SQLite: {str(error)[:300].rstrip('.')}."
            raise QueryFailed(refused[0] if refused else reason) from None
        return result


def _open(source: Any) -> sqlite3.Connection:
    """A connection of our own, so that nothing is left changed on one of the author's."""
    if isinstance(source, os.PathLike) or (isinstance(source, str) and source.endswith(_FILES)):
        if (path := Path(source)).suffix != ".sql":
            address = f"{path.resolve(strict=True).as_uri()}?mode=ro&immutable=1"
            return sqlite3.connect(address, uri=True, cached_statements=0)
        source = path.read_text(encoding="utf-8-sig")
    connection = sqlite3.connect(":memory:", cached_statements=0)
    if isinstance(source, str):
        connection.deserialize(_made_by(source))
    elif isinstance(source, sqlite3.Connection):
        connection.deserialize(source.serialize())
    elif isinstance(source, Mapping) and all(is_table(translated(t)) for t in source.values()):
        for name, table in source.items():
            translated(table).to_sql(name, connection, index=False)
    else:
        raise CheckFault(
            "A database is a file, a script of SQL, a dictionary of DataFrames, or a connection "
            "that `solutions` opened."
        )
    return connection


@functools.lru_cache(maxsize=16)
def _made_by(script: str) -> bytes:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()
