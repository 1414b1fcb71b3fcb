"""Brightspace: a download of ``user-folder - name - time``, and the export of its grades."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from ottermark.intake import SentFile
from ottermark.lms.entries import Download, Entry, if_mostly_placed, latest_attempt
from ottermark.lms.gradefile import GradeFile, number, plain
from ottermark.lms.interface import Lms, Undeliverable
from ottermark.lms.matching import Roster, Rows, one_row
from ottermark.lms.names import words
from ottermark.lms.page_formats import FORMATS
from ottermark.lms.sheet import Row, Sheet
from ottermark.records.student import Student

_IN_TIME = r"(?:(?! ?- )[^/])"
# An attempt's name is a folder's, or else stands before each of its files' names.
_NAME = re.compile(
    r"(?P<attempt>(?P<ids>(?P<user>\d+)-\d+) - (?P<name>[^/]+?) ?- "
    rf"(?P<time>{_IN_TIME}{{0,30}}?(?<!\d)20\d\d\D{_IN_TIME}{{0,30}}?\d{_IN_TIME}{{0,8}})"
    r"(?:/| - ))(?P<file>.+)",
    re.DOTALL,
)
_TIME = re.compile(r"(?P<date>.+) (?P<hour>\d\d?)[_:.]?(?P<minute>\d\d) ?(?P<half>[AP]M)?", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_HEADING = re.compile(r"(?P<title>.*?) Points Grade(?: ?<(?P<details>.*)>)?", re.I | re.DOTALL)
_MAXIMUM = re.compile(r"MaxPoints: ?([\d.,]+)")
_END = "endoflineindicator"


class Export(GradeFile):
    id_headings: ClassVar = {**GradeFile.id_headings, "sid": {"orgdefinedid"}}
    last_headings = (_END,)

    @classmethod
    def recognises(cls, sheet: Sheet) -> bool:
        return not {_END, "orgdefinedid"}.isdisjoint(map(plain, sheet.header.cells))

    def identities(self, row: Row) -> Iterator[tuple[str, str]]:
        yield from ((kind, value.removeprefix("#")) for kind, value in super().identities(row))
        if name := self.name(row):
            yield "name", _sorted_words(name)
        # Each category of groups is a column, under whatever heading the course gave it.
        for index, cell in enumerate(row.cells):
            if index not in self.id_columns and index not in self.name_columns and cell:
                yield "group", plain(cell) if number(cell) is None else ""

    def is_student(self, row: Row) -> bool:
        return any(row.cell(index).removeprefix("#") for index in self.id_columns)

    def title(self, heading: str) -> str:
        return match["title"] if (match := _HEADING.fullmatch(heading)) else heading

    def points_possible(self) -> float | None:
        if not (heading := _HEADING.fullmatch(self.sheet.header.cell(self.column))):
            raise self.refusal()
        maximum = _MAXIMUM.search(heading["details"] or "")
        return number(maximum[1]) if maximum else None


class Brightspace(Lms):
    key = "brightspace"
    grade_files = (Export,)
    match_needs = "this course's Brightspace export, with first and last names and any groups"
    feedback_advice = (
        "Give it to Add Feedback Files, on the assignment's list of submissions in Brightspace, "
        "and then publish the feedback."
    )

    def read(self, files: Sequence[SentFile]) -> Download | None:
        sent = defaultdict(list)
        strays = []
        for file in files:
            if match := _NAME.fullmatch(file.name):
                sent[match["attempt"]].append((file.renamed(match["file"]), match))
            elif file.name != "index.html":
                strays.append(file)
        attempts = defaultdict(list)
        for attempt, own in sent.items():
            _, match = own[0]
            student = Student(
                key=f"brightspace-{match['ids']}",
                name=match["name"],
                lms=self.key,
                lms_id=match["user"],
                upload=attempt,
            )
            attempts[student.key].append(
                Entry(
                    students=(student,),
                    files=[file for file, _ in own],
                    submitted_at=_time(match["time"]),
                )
            )
        return if_mostly_placed([latest_attempt(own) for own in attempts.values()], strays)

    def rows_of(self, student: Student, roster: Roster) -> Rows:
        """The export lacks the download's numbers, so only a whole name that is unique will do.

        Some sites put a username or a student id before the name, and a group's name may be there.
        """
        if named := roster.find("name", _sorted_words(student.name)):
            return one_row(named)
        first, _, rest = student.name.partition(" - " if " - " in student.name else " ")
        named = roster.find("name", _sorted_words(rest))
        by_id = roster.find("login", first) + roster.by_sid(first)
        if rows := [row for row in by_id if row in named]:
            return one_row(rows)
        return _members(first if " - " in student.name else student.name, named, roster)

    def feedback(self, student: Student, folder: Path, ids: Sequence[str]) -> dict[str, bytes]:
        if student.lms != self.key:
            raise Undeliverable("was not downloaded from Brightspace")
        return {f"{student.upload}feedback.html": FORMATS[".html"](folder)}


def _members(group: str, senders: list[Row], roster: Roster) -> Rows:
    """The rows of a group's members. ``senders`` are the rows with the uploader's name."""
    rows = roster.find("group", plain(group))
    columns = {i for row in rows for i, cell in enumerate(row.cells) if plain(cell) == plain(group)}
    if len(columns) > 1:
        return "is a group in several columns; delete all but this assignment's from the file"
    if not rows or (senders and not any(row in rows for row in senders)):
        return one_row([])
    return rows


def _sorted_words(name: str) -> str:
    return " ".join(sorted(words(name)))


def _time(text: str) -> datetime | None:
    """The time, where the date names its month in English, in either order."""
    match = _TIME.fullmatch(" ".join(text.split()))
    if match is None:
        return None
    months = [_MONTHS.index(w[:3]) + 1 for w in words(match["date"]) if w[:3] in _MONTHS]
    numbers = sorted(map(int, re.findall(r"\d+", match["date"])))
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    with suppress(ValueError):
        [month], [day, year] = months, numbers
        return datetime(year, month, day, hour, int(match["minute"]))
    return None
