"""A written question's rubric: its items, how they add up, and the master's bullets."""

import re
import sqlite3
from collections.abc import Collection, Iterator
from functools import lru_cache

from msgspec import Struct, json

from ottermark.records.manifest import Manifest

_BULLET = re.compile(r"^ ?(?:[-*+]|\d+[.)])[ \t]+(.*(?:\n(?: {2,}|\t)\S.*|\n[^\W\d].*)*)", re.M)
_NUMBER = r"(?P<points>[-+−–]?(?:\d+(?:[.,]\d+)?|\.\d+))"
_UNIT = r"[ ]*(?:points?|pts?\.?|marks?)"
_WORTH = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"[*_]*[(\[]{_NUMBER}(?:{_UNIT})?[)\]][*_:]*\s+(?P<text>.+)",
        rf"[*_]*{_NUMBER}(?:{_UNIT})?[*_]*(?::|[ ][-–—](?![ ]\d))[*_]*\s+(?P<text>.+)",
        rf"[*_]*{_NUMBER}{_UNIT}[*_]*\s+(?P<text>(?:for|if)\s.+)",
        rf"(?P<text>.+?):?\s[*_]*[(\[]{_NUMBER}{_UNIT}[)\]][*_.]*",
        rf"(?P<text>.+?):\s[*_]*{_NUMBER}{_UNIT}[*_.]*",
    )
]


class RubricItem(Struct, frozen=True):
    """``number`` is the item's for good: one that is removed keeps it, and counts for nothing."""

    number: int
    points: float
    text: str
    removed: bool = False


class Rubric(Struct, frozen=True):
    """Items add to 0, or to the full points. ``source`` is the master's text that began them."""

    items: tuple[RubricItem, ...] = ()
    from_full: bool = False
    source: str = ""

    @property
    def in_use(self) -> tuple[RubricItem, ...]:
        return tuple(item for item in self.items if not item.removed)

    def applied(self, numbers: Collection[int]) -> tuple[RubricItem, ...]:
        return tuple(item for item in self.items if item.number in numbers and not item.removed)

    def score(self, numbers: Collection[int], adjustment: float, possible: float) -> float | None:
        """The points for these items, from 0 to ``possible``. None if none of them counts."""
        if not (applied := self.applied(numbers)):
            return None
        start = possible if self.from_full else 0
        # An adjustment counts from the points that the marker saw, which were within the range.
        earned = min(max(start + sum(item.points for item in applied), 0), possible)
        return round(min(max(earned + adjustment, 0), possible), 5)


def rubric_from(source: str) -> Rubric:
    """An item for each bullet that states its points. Deductions alone come off the full points."""
    items = tuple(RubricItem(number, *pair) for number, pair in enumerate(_bullets(source), 1))
    points = [item.points for item in items]
    return Rubric(items, bool(items) and max(points) <= 0 and min(points) < 0, source)


def _bullets(source: str) -> Iterator[tuple[float, str]]:
    for bullet in _BULLET.findall(source):
        text = " ".join(bullet.split())
        if match := next(filter(None, (pattern.fullmatch(text) for pattern in _WORTH)), None):
            points = float(match["points"].translate(str.maketrans("−–,", "--.")))
            yield points + 0, match["text"]


def read_rubrics(db: sqlite3.Connection) -> dict[str, Rubric]:
    return {name: _decoded(text) for name, text in db.execute("SELECT * FROM rubrics")}


def put_rubric(db: sqlite3.Connection, question: str, rubric: Rubric) -> None:
    db.execute("REPLACE INTO rubrics VALUES (?, ?)", (question, json.encode(rubric).decode()))


def follow_master(db: sqlite3.Connection, manifest: Manifest) -> None:
    """A rubric follows the master until staff use or edit it, so no rebuild changes a mark."""
    rubrics = read_rubrics(db)
    for question in manifest.written:
        if question.name in rubrics and rubrics[question.name].source == question.rubric:
            continue
        touched = db.execute(
            "SELECT 1 FROM edits WHERE question = ? "
            "AND (kind = 'rubric' OR kind = 'mark' AND json_extract(after, '$.items') != '')",
            (question.name,),
        ).fetchone()
        if not touched:
            put_rubric(db, question.name, rubric_from(question.rubric))


@lru_cache(maxsize=256)
def _decoded(text: str) -> Rubric:
    return json.decode(text, type=Rubric)
