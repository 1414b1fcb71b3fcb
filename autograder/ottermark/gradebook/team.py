"""The markers who have a link, and the answer that each open tab holds."""

import hashlib
import secrets
import sqlite3
import time
import unicodedata
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Literal

from ottermark.errors import OttermarkError

# Browsers run a background tab's timers about once a minute.
CLAIM_SECONDS = 180
_LONGEST_NAME = 60

Transaction = Callable[[Literal["DEFERRED", "IMMEDIATE"]], AbstractContextManager[None]]


class Team:
    """Links and claims are kept in the gradebook, so that they outlast a restart of the server."""

    def __init__(self, db: sqlite3.Connection, transaction: Transaction) -> None:
        self._db, self._transaction = db, transaction

    def markers(self) -> dict[str, bool]:
        """Everyone who was ever given a link, and whether theirs still works."""
        with self._transaction("DEFERRED"):
            rows = self._db.execute("SELECT * FROM markers ORDER BY name")
            return {name: token is not None for name, token in rows}

    def invite(self, name: str) -> tuple[str, str]:
        """The name as it is kept, and a token that replaces any earlier one of theirs."""
        name = " ".join(unicodedata.normalize("NFC", name).split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise OttermarkError(f"A marker needs a name, of at most {_LONGEST_NAME} characters.")
        token = secrets.token_urlsafe(24)
        with self._transaction("IMMEDIATE"):
            name = next((n for n in self.markers() if n.casefold() == name.casefold()), name)
            self._db.execute("REPLACE INTO markers VALUES (?, ?)", (name, _digest(token)))
        return name, token

    def withdraw(self, name: str) -> None:
        """End a marker's link and free their answers. Their marks stay."""
        with self._transaction("IMMEDIATE"):
            self._db.execute("UPDATE markers SET token_digest = NULL WHERE name = ?", (name,))
            self._db.execute("DELETE FROM claims WHERE marker = ?", (name,))

    def holder_of(self, token: str) -> str | None:
        with self._transaction("DEFERRED"):
            query = "SELECT name FROM markers WHERE token_digest = ?"
            row = self._db.execute(query, (_digest(token),)).fetchone()
        return row[0] if row else None

    def open_answers(self, question: str, but_for: str = "") -> dict[int, str]:
        """Who has each submission's answer open, leaving out one tab."""
        with self._transaction("DEFERRED"):
            rows = self._db.execute(
                "SELECT submission, marker FROM claims "
                "WHERE question = ? AND tab != ? AND expires > ?",
                (question, but_for, time.time()),
            )
            return dict(rows)

    def claim(self, tab: str, marker: str, submission: int, question: str) -> str | None:
        """Hold this answer in place of the tab's last. If somebody else has it, say who."""
        with self._transaction("IMMEDIATE"):
            now = time.time()
            self._db.execute("DELETE FROM claims WHERE tab = ? OR expires <= ?", (tab, now))
            if (other := self.open_answers(question).get(submission)) is None:
                self._db.execute(
                    "INSERT INTO claims VALUES (?, ?, ?, ?, ?)",
                    (tab, marker, submission, question, now + CLAIM_SECONDS),
                )
        return other

    def renew(self, tab: str, marker: str, submission: int, question: str) -> str | None:
        """Like ``claim``, but one that comes after the tab has moved on changes nothing."""
        with self._transaction("IMMEDIATE"):
            query = "SELECT submission, question FROM claims WHERE tab = ? AND expires > ?"
            held = self._db.execute(query, (tab, time.time())).fetchone()
            if held not in (None, (submission, question)):
                return None
            return self.claim(tab, marker, submission, question)

    def release(self, tab: str) -> None:
        with self._transaction("IMMEDIATE"):
            self._db.execute("DELETE FROM claims WHERE tab = ?", (tab,))


def _digest(token: str) -> str:
    """Only this digest of a token is stored, so a copy of the gradebook gives nobody a link."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
