"""Compares a submission's id and answers with its senders and with the rest of the class.

It is worked out whenever a grade is read, so it holds however few students the last run graded.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import json
from msgspec.structs import replace

from ottermark.checks.variants.ids import canonical
from ottermark.checks.verdicts import CARRIED
from ottermark.gradebook.derivation import student_ids
from ottermark.judge.variant_doubts import doubts_about, why_not_theirs
from ottermark.records.manifest import Manifest
from ottermark.records.result import CaseResult, Doubt, Result
from ottermark.records.student import Student

# A new submission's row is made before it has a result.
_ID = "(CASE WHEN json_valid(result) THEN json_extract(result, '$.variant.id') END)"
_IN_USE = "EXISTS (SELECT 1 FROM students WHERE submission = submissions.id)"
# Without these, each grade would read the whole class's results. They hold nothing of their own.
_INDEXES = (
    f"CREATE INDEX IF NOT EXISTS submissions_by_variant ON submissions ({_ID})",
    "CREATE TABLE IF NOT EXISTS variant_index (kind TEXT, value, key TEXT, "
    "PRIMARY KEY (kind, value, key)) WITHOUT ROWID",
    "CREATE INDEX IF NOT EXISTS variant_index_by_key ON variant_index (key)",
)
# The kinds of row: a name that a student is filed under, and whether they typed such a name. Any
# other kind is a check, and has the student's right answer to it.
_FILED, _TYPED_OWN = "<filed>", "<typed own>"
_CARRIED_FROM_ANOTHER = (
    "An error was carried forward, but the answers are also a classmate's right ones, for other "
    "numbers. A slip can do that by chance. The carried points were given."
)


def index_class(db: sqlite3.Connection, manifest: Manifest) -> None:
    if manifest.variant_cell:
        for statement in _INDEXES:
            db.execute(statement)
        db.execute("DELETE FROM variant_index")
        index_students(db, manifest, [key for (key,) in db.execute("SELECT key FROM students")])


def index_students(db: sqlite3.Connection, manifest: Manifest, keys: Iterable[str]) -> None:
    """To be called when these students' rows or results have changed, or are gone."""
    for key in keys if manifest.variant_cell else ():
        db.execute("DELETE FROM variant_index WHERE key = ?", (key,))
        query = "SELECT id, result FROM submissions, students WHERE id = submission AND key = ?"
        for submission, text in db.execute(query, (key,)).fetchall():
            members = db.execute("SELECT student FROM students WHERE submission = ?", (submission,))
            team = [json.decode(member, type=Student) for (member,) in members]
            rows = _rows(key, team, json.decode(text, type=Result))
            db.executemany("REPLACE INTO variant_index VALUES (?, ?, ?)", [(*r, key) for r in rows])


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

    def count(kind: str, value: object) -> int:
        query = "SELECT count(*) FROM variant_index WHERE kind = ? AND value = ?"
        return int(db.execute(query, (kind, value)).fetchone()[0])

    chosen, told, unlike = result.variant.id, told_ids(team), ""
    # A gradebook opens without the index, which the next run of `grade` makes again.
    is_indexed = db.execute("PRAGMA table_info(variant_index)").fetchall()
    if is_indexed and chosen and not told and chosen not in _filed_under(team):
        own = count(_TYPED_OWN, True)
        most_match = own > 0 and own > count(_TYPED_OWN, False)
        unlike = why_not_theirs(is_anothers=count(_FILED, chosen) > 0, most_match=most_match)
    doubts = doubts_about(
        manifest,
        result,
        told,
        unlike=unlike,
        is_shared=bool(chosen) and another("=", chosen),
        # A class in which nobody types an id has done the assignment without variants.
        may_be_blank=not chosen and another("=", "") and not another(">", ""),
    )
    carried = _carried_from_another(db, result) if is_indexed else ()
    return replace(result, doubts=(*result.doubts, *doubts, *carried))


def told_ids(team: Sequence[Student]) -> list[str]:
    """All their ids, if the download tells one that each of them knows as theirs.

    A student knows their email, their student id and a username, but not an LMS's own number.
    """
    if all(s.email or s.sid or (s.lms_id and not s.lms_id.isdecimal()) for s in team):
        return [name for s in team for name in (s.email, s.sid, s.lms_id) if name]
    return []


def _filed_under(team: Iterable[Student]) -> set[str]:
    return {canonical(name) for s in team for name in student_ids(s)} - {""}


def _rows(key: str, team: Sequence[Student], result: Result) -> Iterator[tuple[str, object]]:
    yield from ((_FILED, name) for name in _filed_under(s for s in team if s.key == key))
    if result.variant and result.variant.id:
        yield _TYPED_OWN, result.variant.id in _filed_under(team)
    yield from ((check, number) for _, check, case, number in _numbers(result) if _is_right(case))


def _carried_from_another(db: sqlite3.Connection, result: Result) -> Iterator[Doubt]:
    """A carried answer and one more that is not right, if both are one classmate's right ones.

    In a large class, nearly any one number is right for somebody.
    """
    strays = [each for each in _numbers(result) if not _is_right(each[2]) and not each[2].mistake]
    if len(strays) < 2 or not any(case.outcome == "passed" for _, _, case, _ in strays):
        return
    query = "SELECT key FROM variant_index WHERE kind = ? AND value BETWEEN ? AND ?"
    fitting: dict[str, list[tuple[str, CaseResult]]] = defaultdict(list)
    for question, check, case, number in strays:
        slack = _rounding_of(number)
        for (key,) in db.execute(query, (check, number - slack, number + slack)):
            fitting[key].append((question, case))
    fits = (fit for fit in fitting.values() if len(fit) > 1)
    if names := {name for fit in fits for name, case in fit if case.outcome == "passed"}:
        ordered = (question.name for question in result.questions if question.name in names)
        yield Doubt(_CARRIED_FROM_ANOTHER, tuple(ordered))


def _numbers(result: Result) -> Iterator[tuple[str, str, CaseResult, float]]:
    """Each answer to a check that varies, if it is a number other than 0, with where it is."""
    for question in result.questions:
        for case in (case for case in question.cases if case.variant is not None):
            try:
                number = float(case.answer)
            except ValueError:
                continue
            if number and math.isfinite(number):
                yield question.name, f"{question.name}/{case.name}", case, number


def _is_right(case: CaseResult) -> bool:
    return case.outcome == "passed" and CARRIED not in case.message


def _rounding_of(number: float) -> float:
    """Right answers are kept to four figures, and a copy of one may be rounded to three."""
    figures = 3 if float(f"{number:.3g}") == number else 4
    return 0.55 * 10.0 ** (math.floor(math.log10(abs(number))) + 1 - figures)
