"""Holds a submission's id against its senders and against the rest of the class.

It is worked out whenever a grade is read, so it holds however few students the last run graded.
"""

import sqlite3
from collections.abc import Sequence

from msgspec.structs import replace

from ottermark.judge.variant_doubts import doubts_about
from ottermark.records.manifest import Manifest
from ottermark.records.result import Result
from ottermark.records.student import Student

# A new submission's row is made before it has a result.
_ID = "(CASE WHEN json_valid(result) THEN json_extract(result, '$.variant.id') END)"
_IN_USE = "EXISTS (SELECT 1 FROM students WHERE submission = submissions.id)"


def index_ids(db: sqlite3.Connection, manifest: Manifest) -> None:
    """Without this index, each grade would read the whole class's results."""
    if manifest.variant_cell:
        db.execute(f"CREATE INDEX IF NOT EXISTS submissions_by_variant ON submissions ({_ID})")


def with_doubts(
    db: sqlite3.Connection,
    manifest: Manifest,
    submission: int,
    team: Sequence[Student],
    result: Result,
) -> Result:
    if result.variant is None:
        return result

    def another(comparison: str, chosen: str) -> bool:
        query = f"SELECT 1 FROM submissions WHERE {_ID} {comparison} ? AND id != ? AND {_IN_USE}"
        return db.execute(f"{query} LIMIT 1", (chosen, submission)).fetchone() is not None

    chosen = result.variant.id
    doubts = doubts_about(
        manifest,
        result,
        _ids_of(team),
        is_shared=bool(chosen) and another("=", chosen),
        # A class in which nobody types an id has done the assignment without variants.
        may_be_blank=not chosen and another("=", "") and not another(">", ""),
    )
    return replace(result, doubts=(*result.doubts, *doubts))


def _ids_of(team: Sequence[Student]) -> list[str]:
    """All their ids, if the download tells one that each of them knows as theirs.

    A student knows their email, their student id and a username, but not an LMS's own number.
    """
    if all(s.email or s.sid or (s.lms_id and not s.lms_id.isdecimal()) for s in team):
        return [name for s in team for name in (s.email, s.sid, s.lms_id) if name]
    return []
