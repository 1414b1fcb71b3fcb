"""Writing the final grades as an upload for one column of the instructor's own grade file."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from msgspec import Struct

from ottermark.errors import OttermarkError
from ottermark.gradebook.book import Gradebook
from ottermark.lms.gradefile import GradeFile, number
from ottermark.lms.handing_back import (
    all_grades,
    feedback_folders,
    label,
    open_grade_file,
    protect_inputs,
    rows_in,
    why_held,
    writing,
)
from ottermark.lms.interface import Undeliverable
from ottermark.lms.page_formats import page_in
from ottermark.lms.sheet import Row
from ottermark.lms.typed_ids import id_warnings
from ottermark.outputs.spreadsheet import defused
from ottermark.wording import encodable


class Summary(Struct, kw_only=True):
    """What ``export`` did. Each list has one line for each student."""

    column: str
    filled: int = 0
    # Filled, over a different grade.
    replaced: list[str] = []
    # Filled, though the gradebook has a warning for staff.
    to_check: list[str] = []
    # Not filled: there is no final grade yet, it needs a person, or the cell is excused or locked.
    left: list[str] = []
    # Graded, but with no row of their own in the file.
    unmatched: list[str] = []
    # Rows of the file that no submission matches.
    absent: list[str] = []
    notes: list[str] = []


def export(
    graded: Path,
    into: Path,
    column: str | None,
    output: Path,
    *,
    scale: bool | None = None,
    comments: bool = False,
    unsettled: bool = False,
) -> Summary:
    """Write ``output``, which gives the LMS the grades from ``graded`` for one column of ``into``.

    It has a row only for a student who has a final grade. Where the column is out of other points
    than the assignment, ``scale`` must say whether to rescale the grades. ``comments`` adds the
    text of each student's feedback, where the LMS takes it in this way and not as files. A grade
    that still needs a person is left out, unless ``unsettled`` is true.
    """
    protect_inputs(output, graded, into)
    _, file = open_grade_file(into, column)
    summary = Summary(column=file.heading)
    filled: list[tuple[Row, dict[int, str]]] = []
    with Gradebook.open(graded) as book:
        grades = all_grades(book)
        found = rows_in(file, grades)
        factor = _factor(grades[0].final_possible, file, scale, summary.notes)
        folder_of = feedback_folders(book, grades) if comments and file.comment_columns() else None
    about_ids = id_warnings(file, grades, found)
    for grade in grades:
        who, rows = label(grade), found[grade.student.key]
        if isinstance(rows, str):
            summary.unmatched.append(f"{who} {rows}")
            continue
        if grade.final is None:
            summary.left.append(f"{who}: {'; '.join(grade.waiting)}")
            continue
        if grade.is_unsettled and not unsettled:
            summary.left.append(f"{who} {why_held(grade)}")
            continue
        points = Decimal(f"{grade.final * factor:.7f}").quantize(Decimal("0.01"), ROUND_HALF_UP)
        new = str(points).replace(".", file.decimal_mark)
        comment: dict[int, str] = {}
        with suppress(Undeliverable):  # The zip of feedback lists these students, with the reason.
            comment = file.comment(page_in(folder_of(grade))) if folder_of else {}
        warnings: list[str] = []
        for row in rows:
            if reason := file.why_closed(row):
                summary.left.append(f"{file.label(row)} {reason}, and would have had {points}")
                continue
            filled.append((row, {file.column: new} | comment))
            if number(old := row.cell(file.column)) not in (None, float(points)):
                summary.replaced.append(f"{file.label(row)}: {old} becomes {new}")
            warnings += [*grade.attention, about_ids.get(grade.student.key, ""), file.warning(row)]
        if any(warnings):
            summary.to_check.append(f"{who}: {' '.join(filter(None, dict.fromkeys(warnings)))}")
    summary.filled = len(filled)
    taken = {row.line for rows in found.values() if not isinstance(rows, str) for row in rows}
    summary.absent = [file.label(row) for row in file.students if row.line not in taken]
    columns = {*file.upload_columns(), file.column, *(file.comment_columns() if folder_of else ())}
    text = _as_csv(file, file.in_order(columns), sorted(filled, key=lambda each: each[0].line))
    if file.advice:
        summary.notes.append(file.advice)
    if text != encodable(text):
        summary.notes.append(
            f"Like {into.name}, {output.name} is not in UTF-8; save it as CSV UTF-8 to upload it."
        )
    with writing(output) as partial:
        partial.write_bytes(text.encode(errors="surrogateescape"))
    return summary


def _as_csv(file: GradeFile, columns: list[int], filled: list[tuple[Row, dict[int, str]]]) -> str:
    def cells(row: Row, new: Mapping[int, str]) -> Iterator[str]:
        for index in columns:
            cell = row.written[index].strip() if index < len(row.written) else ""
            # Students may choose their own names, so a name may be a formula.
            yield new.get(index, defused(cell) if index in file.name_columns else cell)

    text = io.StringIO()
    csv.writer(text).writerows(cells(*each) for each in [(file.sheet.header, {}), *filled])
    return text.getvalue()


def _factor(ours: float, file: GradeFile, scale: bool | None, notes: list[str]) -> float:
    """The number by which grades are multiplied to suit the column's points."""
    theirs = file.possible
    if theirs is None:
        if scale:
            raise OttermarkError(f"{file.sheet.name} states no points possible to scale to.")
        notes.append(f"The file states no points possible; these grades are out of {ours:g}.")
        return 1
    if math.isclose(ours, theirs, abs_tol=0.005):
        return 1
    differ = f"The assignment is out of {ours:g} points and {file.heading!r} is out of {theirs:g}"
    if scale is None:
        raise OttermarkError(
            f"{differ}; give --scale to rescale the grades, or --no-scale to keep them as they are."
        )
    if not scale:
        notes.append(f"{differ}; the grades were not rescaled.")
        return 1
    if ours <= 0 or theirs <= 0:
        raise OttermarkError(f"{differ}, so the grades cannot be rescaled.")
    notes.append(f"{differ}; the grades were rescaled.")
    return theirs / ours
