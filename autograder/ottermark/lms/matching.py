"""Finding each graded student's row in a grade file. A doubtful match is no match."""

import re
from collections import defaultdict
from collections.abc import Sequence
from unicodedata import normalize

from ottermark.lms.gradefile import GradeFile, addresses, plain
from ottermark.lms.sheet import Row
from ottermark.records.student import Student

_NO_ROW = "has no row"


def match_students(
    students: Sequence[Student], file: GradeFile
) -> tuple[dict[str, list[Row]], dict[str, str]]:
    """The rows of each student's key, and for the other keys the reason that there are none."""
    index = _Index(file)
    found = {student.key: index.rows_of(student) for student in students}
    if all(rows == _NO_ROW for rows in found.values()):
        # Canvas's ids could collide with the institution's, so they count only where those fail.
        found |= {s.key: index.find("canvas", s.key) or _NO_ROW for s in students if not s.lms}
    claims = defaultdict(list)
    for key, rows in found.items():
        for row in [] if isinstance(rows, str) else rows:
            claims[row.line].append(key)
    matched, reasons = {}, {}
    for key, rows in found.items():
        if isinstance(rows, str):
            reasons[key] = rows
        elif shared := [row for row in rows if len(claims[row.line]) > 1]:
            other = next(rival for rival in claims[shared[0].line] if rival != key)
            reasons[key] = f"matches the same row as {other}"
        else:
            matched[key] = rows
    return matched, reasons


class _Index:
    def __init__(self, file: GradeFile) -> None:
        self._file = file
        self._rows: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in file.students:
            values = {
                (kind, _id(row.cell(column)))
                for kind, columns in file.columns.items()
                for column in columns
            }
            values |= {("digits", value.lstrip("0")) for kind, value in values if kind == "sid"}
            for address in map(_id, addresses(row)):
                values |= {("email", address), ("mailbox", address.partition("@")[0])}
            if participant := file.participant(row)[1]:
                values |= {("participant", participant), ("team", plain(file.team(row)))}
            for kind, value in values:
                if value:
                    self._rows[kind, value].append(row)

    def find(self, kind: str, value: str) -> list[Row]:
        return self._rows.get((kind, _id(value)), [])

    def rows_of(self, student: Student) -> list[Row] | str:
        if student.lms == "canvas":
            return self.find("canvas", student.lms_id) or _NO_ROW
        if student.lms == "moodle":
            return self._moodle_rows(student)
        if student.lms == "gradescope":
            rows = self._by_sid(student.sid) + self.find("email", student.email)
            mailbox = self.find("login", student.email.partition("@")[0])
            rows += [row for row in mailbox if _agree(student.name, self._file.name(row))]
        else:
            name = student.name or student.key
            rows = self._by_sid(name) + self.find("login", name) + self.find("email", name)
            rows = rows or self.find("mailbox", name)
        lines = sorted({row.line for row in rows})
        if len(lines) > 1:
            return f"matches several rows (lines {', '.join(map(str, lines[:5]))})"
        if rows and student.lms and not self._is_confirmed(student, rows[0]):
            return f"has the id of {self._file.label(rows[0])}, but another name and address"
        return rows[:1] or _NO_ROW

    def _is_confirmed(self, student: Student, row: Row) -> bool:
        """Ids are typed into Gradescope by hand, and a slip may give a classmate's."""
        by_address = self.find("email", student.email)
        by_address = by_address + self.find("login", student.email.partition("@")[0])
        # One word is enough beside the id, as many go by a short first name.
        return row in by_address or _agree(student.name, self._file.name(row), share=0)

    def _by_sid(self, sid: str) -> list[Row]:
        # A spreadsheet drops an id's leading zeros.
        return self.find("sid", sid) or self.find("digits", sid.lstrip("0"))

    def _moodle_rows(self, student: Student) -> list[Row] | str:
        """A team's folder carries the team's id, which may also be some participant's."""
        if team := self.find("team", plain(student.name)):
            return team
        rows = self.find("participant", student.lms_id)
        if not rows:
            return _NO_ROW
        is_blind = plain(student.name) == plain(self._file.participant(rows[0])[0])
        if is_blind or _agree(student.name, self._file.name(rows[0])):
            return rows
        return f"has the number of {self._file.label(rows[0])}, but another name"


def _id(cell: str) -> str:
    """An id without the marks by which spreadsheets keep it as text or show it as a number."""
    return re.sub(r"""^=?["']|"$|(?<=\d)[.,]0+$""", "", cell.strip()).casefold()


def _agree(first: str, second: str, share: float = 0.5) -> bool:
    """Whether more than this share of the shorter name's words are in the other, in any order.

    Accents are left out, as a spreadsheet may mangle them.
    """
    words = [
        set(re.findall(r"[a-z0-9]+", name.encode("ascii", "ignore").decode().lower()))
        for name in (normalize("NFKC", first), normalize("NFKC", second))
    ]
    return not all(words) or len(words[0] & words[1]) > share * min(map(len, words))
