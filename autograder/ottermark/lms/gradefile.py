"""What the rows and columns of a grade file mean, and which of them go into an upload."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar
from unicodedata import normalize

from ottermark import wording
from ottermark.errors import OttermarkError
from ottermark.lms.sheet import Row, Sheet

NAME_HEADINGS = {"student", "fullname", "name", "firstname", "lastname", "surname"}
_NUMBER = re.compile(r"-?(?:\d[\d., ']*)?\d|-?[.,]\d+")
_EXPONENT = re.compile(r"-?\d(?:[.,]\d+)?[eE][+-]?\d\d?")
_DECIMAL = re.compile(r"\d+([.,])\d\d?")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


class GradeFile:
    """The students of an export, and the one column that is to be filled.

    This class reads any table of ids and grades. Each LMS has a subclass for what is its own.
    """

    # Headings in the form that ``plain`` gives them, by what they say about a student.
    id_headings: ClassVar[Mapping[str, set[str]]] = {
        "sid": {"idnumber", "studentid", "sid"},
        "login": {"username", "login"},
        "email": {"emailaddress", "email"},
    }
    # What a cell may hold, besides a number, that a grade can replace.
    ungraded: ClassVar[re.Pattern[str]] = re.compile("-?")
    default_column = ""
    # The kind of id by which the LMS addresses feedback, if it is not one in its download.
    feedback_id = ""
    # The headings that an upload must start with, in their order, and those that it must end with.
    first_headings: ClassVar[tuple[str, ...]] = ()
    last_headings: ClassVar[tuple[str, ...]] = ()
    # What the instructor must know when uploading.
    advice = ""

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        self.sheet = sheet
        self.headings = [plain(heading) for heading in sheet.header.cells]
        self.id_columns = self.find_id_columns()
        self.name_columns = self.find_name_columns()
        # Rows of points or of totals have no id.
        self.students = [row for row in sheet.rows if self.is_student(row)]
        if not self.students:
            raise OttermarkError(
                f"{sheet.name} has no rows with an id, a login or an email address."
            )
        self.column = self._find(column or self.default_column)
        self.heading = printable(sheet.header.cells[self.column])
        self.possible = self.points_possible()

    @classmethod
    def recognises(cls, sheet: Sheet) -> bool:
        return True

    def find_id_columns(self) -> dict[int, str]:
        """The kind of id in each column that holds one."""
        return {
            index: kind
            for kind, headings in self.id_headings.items()
            for index in self.columns_called(headings)
        }

    def find_name_columns(self) -> list[int]:
        return self.columns_called(NAME_HEADINGS)

    def is_student(self, row: Row) -> bool:
        return any(value for _, value in self.identities(row))

    def identities(self, row: Row) -> Iterator[tuple[str, str]]:
        """Each kind of id, with the row's value. Addresses are known by shape in any language."""
        yield from ((kind, row.cell(index)) for index, kind in self.id_columns.items())
        yield from (("email", cell) for cell in row.cells if is_address(cell))

    def identity(self, row: Row, kind: str) -> str:
        return next((value for each, value in self.identities(row) if each == kind), "")

    def team(self, row: Row) -> str:
        return row.cell(self.headings.index("group")) if "group" in self.headings else ""

    def title(self, heading: str) -> str:
        """The assignment's title, without what the LMS adds to make a heading of it."""
        return heading

    def points_possible(self) -> float | None:
        """The column's, where the file states them. Raises ``refusal`` if it takes no points."""
        return None

    def why_closed(self, row: Row) -> str:
        """Why this row's cell must stay as it is, if it must."""
        value = row.cell(self.column)
        if self.ungraded.fullmatch(value) or number(value) is not None:
            return ""
        return f"has {printable(value)!r} in the column"

    def warning(self, row: Row) -> str:
        """What the row says of the submission that staff should know before it gets a grade."""
        return ""

    @cached_property
    def decimal_mark(self) -> str:
        cells = (cell for row in self.sheet.rows[:50] for cell in row.cells)
        marks = Counter(match[1] for cell in cells if (match := _DECIMAL.fullmatch(cell)))
        return "," if marks[","] > marks["."] else "."

    def upload_columns(self) -> set[int]:
        """What an upload repeats beside the grade. Any other cell could undo a newer change."""
        required = self.columns_called({*self.first_headings, *self.last_headings})
        return {*self.id_columns, *self.name_columns, *required}

    def in_order(self, columns: Iterable[int]) -> list[int]:
        """Someone may have moved the columns about in a spreadsheet."""
        order = [*self.first_headings, None, *self.last_headings]
        rank = {heading: position for position, heading in enumerate(order)}
        return sorted(
            columns, key=lambda index: (rank.get(self.headings[index], rank[None]), index)
        )

    def comment_columns(self) -> list[int]:
        """What an upload has besides if it carries feedback, where the LMS takes no files."""
        return []

    def comment(self, page: str) -> dict[int, str]:
        """The cells, by column, that carry a feedback page."""
        return {}

    def columns_called(self, headings: set[str]) -> list[int]:
        return [index for index, heading in enumerate(self.headings) if heading in headings]

    def name(self, row: Row) -> str:
        """The student's name, if the file shows it."""
        return " ".join(map(row.cell, self.name_columns)).strip()

    def label(self, row: Row) -> str:
        who = self.name(row) or next(value for _, value in self.identities(row) if value)
        return printable(f"{who} (line {row.line})")

    def refusal(self) -> OttermarkError:
        return OttermarkError(
            f"The column {self.heading!r} of {self.sheet.name} does not take a grade in points."
        )

    def _find(self, column: str) -> int:
        """The index of the column that the user named, by its whole heading or by its title."""
        headings = dict(enumerate(self.sheet.header.cells))
        found = [index for index, heading in headings.items() if heading == column.strip()]
        found = found or [
            index
            for index, heading in headings.items()
            if _folded(column) in (_folded(heading), _folded(self.title(heading)))
        ]
        identifying = GradeFile.upload_columns(self)
        name = self.sheet.name
        if not column or len(found) != 1:
            shown = found if column and found else [i for i in headings if i not in identifying]
            choices = ", ".join(repr(printable(headings[i])) for i in shown[:40] if headings[i])
            if not column:
                raise OttermarkError(f"Name a column of {name} with --column: one of {choices}.")
            problem = "several columns" if found else "no column"
            raise OttermarkError(f"{name} has {problem} called {column!r}; choose from {choices}.")
        if found[0] in identifying:
            raise OttermarkError(f"The column {column!r} of {name} identifies students.")
        return found[0]


def is_address(cell: str) -> bool:
    return "@" in cell and bool(_EMAIL.fullmatch(cell))


def plain(text: str) -> str:
    """The letters and digits of a heading or a name, in lower case."""
    return re.sub(r"[\W_]", "", normalize("NFKC", text)).casefold()


def printable(text: str) -> str:
    return wording.printable(text[:200], "?")


def number(text: str) -> float | None:
    """A cell's number. As in Canvas, the last point or comma is the decimal mark."""
    if _EXPONENT.fullmatch(text):
        return float(text.replace(",", "."))
    if not _NUMBER.fullmatch(text):
        return None
    whole, mark, fraction = re.sub(r"[^\d.-]", "", text.replace(",", ".")).rpartition(".")
    return float(whole.replace(".", "") + mark + fraction)


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text).split()).casefold()
