"""Moodle: a download of ``name_id_assignsubmission_file``, and the offline grading worksheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from ottermark.intake import SentFile
from ottermark.lms.entries import Download, Entry
from ottermark.lms.gradefile import NAME_HEADINGS, GradeFile, is_address, number, plain, printable
from ottermark.lms.interface import Lms
from ottermark.lms.matching import Roster, Rows, one_row
from ottermark.lms.names import agree
from ottermark.lms.page_formats import FORMATS
from ottermark.lms.sheet import Row, Sheet
from ottermark.records.student import Student

# The default team has no id.
_NAME = re.compile(
    r"(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_?/|_)(?P<file>.+)", re.DOTALL
)
_PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)")
_FEWEST_WORKSHEET_COLUMNS = 7
_NOT_TRANSLATED = NAME_HEADINGS.union(
    {"sisuserid", "sisloginid", "section"}, *GradeFile.id_headings.values()
)
_DATE_OR_NONE = re.compile(r"-|.{0,60}\d[:h]\d\d.{0,30}")
_ITEM = re.compile(r"(?:Assignment: )?(.*?) ?\((Real|Percentage|Letter)\)", re.I | re.DOTALL)


class Worksheet(GradeFile):
    """Moodle translates the headings, so in other languages columns are known by their places."""

    id_headings: ClassVar = {"participant": {"identifier"}, **GradeFile.id_headings}
    default_column = "Grade"
    feedback_id = "participant"
    advice = (
        "Moodle skips a row whose grade or feedback has changed since the worksheet was "
        'downloaded. To upload a regrade, download the worksheet again, or tick "Allow updating '
        'records that have been modified more recently in Moodle than in the spreadsheet".'
    )

    @classmethod
    def recognises(cls, sheet: Sheet) -> bool:
        headings = [plain(heading) for heading in sheet.header.cells]
        if "identifier" in headings:
            return True
        if len(headings) < _FEWEST_WORKSHEET_COLUMNS or headings[0] in _NOT_TRANSLATED:
            return False
        matches = (_PARTICIPANT.fullmatch(row.cell(0)) for row in sheet.rows)
        words = Counter(match[1] for match in matches if match)
        return 2 * max(words.values(), default=0) > len(sheet.rows)

    @cached_property
    def _is_english(self) -> bool:
        return "identifier" in self.headings

    def find_id_columns(self) -> dict[int, str]:
        return super().find_id_columns() | ({} if self._is_english else {0: "participant"})

    def find_name_columns(self) -> list[int]:
        return super().find_name_columns() or ([] if self._is_english else [1])

    def identities(self, row: Row) -> Iterator[tuple[str, str]]:
        for kind, value in super().identities(row):
            if kind != "participant":
                yield kind, value
            elif match := _PARTICIPANT.fullmatch(value):
                yield kind, match[2]
                yield "blind name", match[1]

    def team(self, row: Row) -> str:
        return super().team(row) if self._is_english else row.cell(self.column - 1)

    def points_possible(self) -> float | None:
        # In every language, the maximum follows the grade.
        maximum = self.column + 1
        if self.headings[self.column] == "grade" and "scale" not in self.headings:
            if "maximumgrade" not in self.headings:
                return None
            maximum = self.headings.index("maximumgrade")
        [(possible, _)] = Counter(number(row.cell(maximum)) for row in self.students).most_common(1)
        if possible is None or "scale" in self.headings:
            raise self.refusal()
        return possible

    def why_closed(self, row: Row) -> str:
        if any(plain(row.cell(i)) == "no" for i in self.columns_called({"gradecanbechanged"})):
            return "has a grade that is locked"
        return super().why_closed(row)

    def warning(self, row: Row) -> str:
        """The status is the submission's state, and then how late it is, with " - " between."""
        status = row.cell(self._status_column)
        if self._is_english:
            odd = bool(re.search(r"draft|reopened|no submission|overdue|\blate\b", status, re.I))
        else:
            odd = status.split(" - ")[0] != self._usual_state or bool(re.search(r"\d", status))
        return f"Moodle's status is {printable(status)!r}." if odd else ""

    @cached_property
    def _status_column(self) -> int:
        if "status" in self.headings or self._is_english:
            return next(iter(self.columns_called({"status"})), len(self.headings))
        before = self.students[0].cells[: self.column]
        return 1 + max((i for i, cell in enumerate(before) if is_address(cell)), default=1)

    @cached_property
    def _usual_state(self) -> str:
        states = Counter(row.cell(self._status_column).split(" - ")[0] for row in self.students)
        return states.most_common(1)[0][0]

    @cached_property
    def decimal_mark(self) -> str:
        """Moodle in English cuts a number off at a comma, which a spreadsheet may have put in."""
        return "." if self._is_english else super().decimal_mark

    def upload_columns(self) -> set[int]:
        """Moodle needs the time of each grade's last change, to tell whether a row is stale."""
        if self._is_english:
            return {*super().upload_columns(), *self.columns_called({"lastmodifiedgrade"})}
        return super().upload_columns() | {
            index
            for index in range(self.column + 2, len(self.headings))
            if "(" in self.sheet.header.cell(index)
            or all(_DATE_OR_NONE.fullmatch(row.cell(index)) for row in self.students)
        }


class GradebookExport(GradeFile):
    """The export of a whole course's grades. It has no participant numbers."""

    @classmethod
    def recognises(cls, sheet: Sheet) -> bool:
        return any(map(_ITEM.fullmatch, sheet.header.cells))

    def title(self, heading: str) -> str:
        return match[1] if (match := _ITEM.fullmatch(heading)) else heading

    def points_possible(self) -> float | None:
        if (match := _ITEM.fullmatch(self.heading)) and match[2].lower() != "real":
            raise self.refusal()
        return None


class Moodle(Lms):
    key = "moodle"
    grade_files = (Worksheet, GradebookExport)
    match_needs = "this assignment's Moodle grading worksheet"
    feedback_needs = (
        "Feedback for Moodle needs the assignment's grading worksheet: give it with --into. In the "
        "download a team looks like a student, so without it a page could reach a stranger."
    )
    feedback_advice = (
        'Upload the grades first, and then give it to "Upload multiple feedback files in a zip". '
        'The assignment needs the feedback type "Feedback files".'
    )

    def read(self, files: Sequence[SentFile]) -> Download | None:
        """A team's folder looks like one student's, so it becomes one row under the team's name."""
        students: dict[str, Student] = {}
        sent = defaultdict(list)
        unplaced = []
        for file in files:
            if match := _NAME.fullmatch(file.name):
                key = f"moodle-{match['id'] or match['name']}"
                students[key] = Student(
                    key=key, name=match["name"], lms=self.key, lms_id=match["id"] or ""
                )
                sent[key].append(file.renamed(match["file"]))
            else:
                unplaced.append(file.name)
        entries = [Entry(students=(students[key],), files=sent[key]) for key in sent]
        return Download(entries, unplaced) if entries else None

    def rows_of(self, student: Student, roster: Roster) -> Rows:
        """A team's folder carries the team's id, which may also be some participant's."""
        if team := roster.team(student.name):
            return team
        rows = one_row(roster.find("participant", student.lms_id))
        if isinstance(rows, str):
            return rows
        is_blind = plain(student.name) == plain(roster.file.identity(rows[0], "blind name"))
        if is_blind or agree(student.name, roster.file.name(rows[0])):
            return rows
        return f"has the number of {roster.file.label(rows[0])}, but another name"

    def feedback(self, student: Student, folder: Path, ids: Sequence[str]) -> dict[str, bytes]:
        """Moodle reads only the number in a folder's name, and never as a team's."""
        name = "Participant_{}_assignsubmission_file_/feedback.html"
        return {name.format(participant): FORMATS[".html"](folder) for participant in ids}
