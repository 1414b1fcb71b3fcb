"""What the rows and columns of a Canvas or Moodle grade file mean."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from ottermark.errors import OttermarkError
from ottermark.lms.sheet import Row, Sheet

# Headings in the form that ``plain`` gives them, by what they say about a student.
_HEADINGS = {
    "canvas": {"id"},
    "moodle": {"identifier"},
    "sid": {"sisuserid", "idnumber", "studentid", "sid"},
    "login": {"sisloginid", "username", "login"},
    "email": {"emailaddress", "email"},
}
_NAMES = {"student", "fullname", "name", "firstname", "lastname", "surname"}
_NOT_GRADES = _NAMES.union(*_HEADINGS.values(), {"section", "integrationid", "rootaccount"})
_ONLY_ENGLISH = _NOT_GRADES - {"id"}
_ASSIGNMENT_TITLE = re.compile(r"(?:Assignment: )?(.*?)(?: ?\((?:\d+|Real)\))?", re.I | re.DOTALL)
_PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)")
_NUMBER = re.compile(r"-?(?:\d[\d., ']*)?\d|-?[.,]\d+")
_EXPONENT = re.compile(r"-?\d(?:[.,]\d+)?[eE][+-]?\d\d?")
_DECIMAL = re.compile(r"\d+([.,])\d\d?")
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_FEWEST_WORKSHEET_COLUMNS = 7


class GradeFile:
    """The students of an export, and the one column that is to be filled."""

    def __init__(self, path: Path, column: str) -> None:
        wanted = {plain(column)}.union(*_HEADINGS.values())
        self.sheet = Sheet(
            path, lambda cells: not wanted.isdisjoint(filter(None, map(plain, cells)))
        )
        self._headings = [plain(heading) for heading in self.sheet.header.cells]
        self.columns = {
            kind: [index for index, heading in enumerate(self._headings) if heading in headings]
            for kind, headings in _HEADINGS.items()
        }
        rows = self.sheet.rows
        self._points = next((r for r in rows[:3] if "pointspossible" in map(plain, r.cells)), None)
        if not self.columns["moodle"] and self._is_translated():
            self.columns["moodle"] = [0]
        # Canvas's rows of points and posting policies have no id, and nor has a row of totals.
        self.students = [row for row in rows if row is not self._points and any(self._ids(row))]
        if not self.students:
            raise OttermarkError(
                f"{path.name} has no rows with an id, a login or an email address."
            )
        self.column = self._find(column)
        self.heading = printable(self.sheet.header.cells[self.column])
        self.possible = self._possible()

    @property
    def decimal_mark(self) -> str:
        cells = (cell for row in self.sheet.rows[:50] for cell in row.cells)
        marks = Counter(match[1] for cell in cells if (match := _DECIMAL.fullmatch(cell)))
        return "," if marks[","] > marks["."] else "."

    def name(self, row: Row) -> str:
        """The student's name, if the file shows it."""
        columns = [index for index, heading in enumerate(self._headings) if heading in _NAMES]
        if not columns and self.columns["moodle"] and "identifier" not in self._headings:
            columns = [1]
        return " ".join(row.cell(index) for index in columns).strip()

    def participant(self, row: Row) -> tuple[str, str]:
        """Moodle's word for a participant, and this row's number."""
        matches = (_PARTICIPANT.fullmatch(row.cell(index)) for index in self.columns["moodle"])
        return next(((match[1], match[2]) for match in matches if match), ("", ""))

    def team(self, row: Row) -> str:
        """The row's Moodle team. Under translated headings, it is the cell before the grade."""
        if "group" in self._headings:
            return row.cell(self._headings.index("group"))
        return "" if "identifier" in self._headings else row.cell(self.column - 1)

    def label(self, row: Row) -> str:
        return printable(
            f"{self.name(row) or next(filter(None, self._ids(row)))} (line {row.line})"
        )

    def why_closed(self, row: Row) -> str:
        """Why this row's cell must stay as it is, if it must."""
        value = row.cell(self.column)
        if value.upper() == "EX":
            return "is excused"
        if value not in ("", "-") and number(value) is None:
            return f"has {printable(value)!r} in the column"
        lock = "gradecanbechanged"
        if lock in self._headings and plain(row.cell(self._headings.index(lock))) == "no":
            return "has a grade that is locked"
        return ""

    def _ids(self, row: Row) -> Iterator[str]:
        for kind, columns in self.columns.items():
            if kind != "moodle":
                yield from map(row.cell, columns)
        yield self.participant(row)[1]
        yield from addresses(row)

    def _is_translated(self) -> bool:
        """Moodle translates its worksheet's headings, but its rows start "Participant 12"."""
        if len(self._headings) < _FEWEST_WORKSHEET_COLUMNS or self._headings[0] in _ONLY_ENGLISH:
            return False
        matches = (_PARTICIPANT.fullmatch(row.cell(0)) for row in self.sheet.rows)
        words = Counter(match[1] for match in matches if match)
        return 2 * max(words.values(), default=0) > len(self.sheet.rows)

    def _find(self, column: str) -> int:
        headings = self.sheet.header.cells
        titles = [_title(heading) for heading in headings]
        found = [index for index, heading in enumerate(headings) if heading == column.strip()]
        found = found or [
            index
            for index, heading in enumerate(headings)
            if _folded(column) in (_folded(heading), _folded(titles[index]))
        ]
        name = self.sheet.name
        if len(found) != 1:
            shown = [headings[index] for index in found] or [
                heading for heading in headings if heading and plain(heading) not in _NOT_GRADES
            ]
            problem = "several columns" if found else "no column"
            raise OttermarkError(
                f"{name} has {problem} called {column!r}; choose from "
                f"{', '.join(repr(printable(heading)) for heading in shown[:40])}."
            )
        if self._headings[found[0]] in _NOT_GRADES:
            raise OttermarkError(f"The column {column!r} of {name} identifies students.")
        return found[0]

    def _possible(self) -> float | None:
        """The column's points possible, where the file states them."""
        refusal = OttermarkError(
            f"The column {self.heading!r} of {self.sheet.name} does not take a grade in points."
        )
        if self.heading.endswith(("(Percentage)", "(Letter)")):
            raise refusal
        if self._points is not None:
            stated = self._points.cell(self.column)
            if stated and number(stated) is None:
                raise refusal
            return number(stated)
        if not self.columns["moodle"]:
            return None
        # In every language, the worksheet's maximum follows its grade.
        maximum = self.column + 1
        if self._headings[self.column] == "grade" and "scale" not in self._headings:
            if "maximumgrade" not in self._headings:
                return None
            maximum = self._headings.index("maximumgrade")
        possible = number(self.students[0].cell(maximum))
        if possible is None or "scale" in self._headings:
            raise refusal
        return possible


def addresses(row: Row) -> Iterator[str]:
    """A row's email addresses, known by their shape, as their heading may be translated."""
    return filter(_ADDRESS.fullmatch, row.cells)


def plain(text: str) -> str:
    """The letters and digits of a heading or a name, in lower case."""
    return re.sub(r"[\W_]", "", normalize("NFKC", text)).casefold()


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text[:200])


def number(text: str) -> float | None:
    """A cell's number. As in Canvas, the last point or comma is the decimal mark."""
    if _EXPONENT.fullmatch(text):
        return float(text.replace(",", "."))
    if not _NUMBER.fullmatch(text):
        return None
    whole, mark, fraction = re.sub(r"[^\d.-]", "", text.replace(",", ".")).rpartition(".")
    return float(whole.replace(".", "") + mark + fraction)


def _title(heading: str) -> str:
    match = _ASSIGNMENT_TITLE.fullmatch(heading)
    return match[1] if match else heading


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text).split()).casefold()
