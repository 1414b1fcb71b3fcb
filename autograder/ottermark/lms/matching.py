"""Finding each graded student's row in a grade file. A doubtful match is no match."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from ottermark.lms.gradefile import GradeFile, plain
from ottermark.lms.sheet import Row
from ottermark.records.student import Student

# A student's row, or the rows of a group's members, or else the reason that there are none.
Rows = list[Row] | str

NO_ROW = "has no row"


class Roster:
    """The rows of a grade file, by each thing that identifies them."""

    def __init__(self, file: GradeFile) -> None:
        self.file = file
        self._rows: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in file.students:
            values = {(kind, _id(value)) for kind, value in file.identities(row)}
            values |= {("digits", value.lstrip("0")) for kind, value in values if kind == "sid"}
            values |= {("mailbox", v.partition("@")[0]) for kind, v in values if kind == "email"}
            for kind, value in (*values, ("team", plain(file.team(row)))):
                if value:
                    self._rows[kind, value].append(row)

    def find(self, kind: str, value: str) -> list[Row]:
        """The rows with this value, of a kind that ``GradeFile.identities`` gives."""
        return self._rows.get((kind, _id(value)), [])

    def by_sid(self, sid: str) -> list[Row]:
        # A spreadsheet drops an id's leading zeros.
        return self.find("sid", sid) or self.find("digits", sid.lstrip("0"))

    def team(self, name: str) -> list[Row]:
        return self._rows.get(("team", plain(name)), [])


def one_row(rows: Sequence[Row]) -> Rows:
    """The row that all of these are, if there is just one."""
    lines = sorted({row.line for row in rows})
    if len(lines) > 1:
        return f"matches several rows (lines {', '.join(map(str, lines[:5]))})"
    return list(rows[:1]) or NO_ROW


def match_students(
    students: Sequence[Student], file: GradeFile, rows_of: Callable[[Student, Roster], Rows]
) -> dict[str, Rows]:
    """The rows of each student's key. No row is given to two."""
    roster = Roster(file)
    found = {student.key: rows_of(student, roster) for student in students}
    if all(rows == NO_ROW for rows in found.values()):
        # An LMS's ids could collide with the institution's, so they count only where those fail.
        found |= {s.key: one_row(roster.find("user", s.key)) for s in students if not s.lms}
    claims = defaultdict(list)
    for key, rows in found.items():
        for row in [] if isinstance(rows, str) else rows:
            claims[row.line].append(key)
    for rivals in claims.values():
        if len(rivals) > 1:
            for key in rivals:
                found[key] = f"matches the same row as {rivals[key == rivals[0]]}"
    return found


def _id(cell: str) -> str:
    """An id without the marks by which spreadsheets keep it as text or show it as a number."""
    return re.sub(r"""^=?["']|"$|(?<=\d)[.,]0+$""", "", cell.strip()).casefold()
