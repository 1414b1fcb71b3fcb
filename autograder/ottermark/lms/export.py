"""Filling one column of the instructor's own Canvas or Moodle export with the final grades."""

import math
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from msgspec import Struct

from ottermark.disk import replacing, require_writable
from ottermark.errors import OttermarkError
from ottermark.gradebook.book import Gradebook
from ottermark.gradebook.grades import Grade
from ottermark.lms.gradefile import GradeFile, number, printable
from ottermark.lms.matching import match_students


class Summary(Struct, kw_only=True):
    """What ``export`` did. Each list has one line for each student."""

    column: str
    filled: int = 0
    # Filled, over a different grade.
    replaced: list[str] = []
    # Filled, though the gradebook has a warning for staff.
    to_check: list[str] = []
    # Not filled: there is no final grade yet, or the cell is excused or locked.
    left: list[str] = []
    # Graded, but with no row of their own in the file.
    unmatched: list[str] = []
    # Rows of the file that no submission matches.
    absent: list[str] = []
    notes: list[str] = []


def export(
    graded: Path, into: Path, column: str, output: Path, *, scale: bool | None = None
) -> Summary:
    """Write ``output``: a copy of ``into`` with the grades from ``graded`` in one column.

    A cell changes only for a student who has a final grade. Where the column is out of other
    points than the assignment, ``scale`` must say whether to rescale the grades.
    """
    _protect_inputs(output, into, graded)
    file = GradeFile(into, column)
    with Gradebook.open(graded) as book:
        grades = list(book.grades())
    if not grades:
        raise OttermarkError(f"{graded} holds no grades yet.")
    matched, reasons = match_students([grade.student for grade in grades], file)
    if not matched:
        raise OttermarkError(_why_none_match(grades[0], reasons, into))
    summary = Summary(column=file.heading)
    factor = _factor(grades[0].final_possible, file, scale, summary.notes)
    mark = file.decimal_mark
    values = {}
    for grade in grades:
        who = _label(grade)
        if grade.student.key in reasons:
            summary.unmatched.append(f"{who} {reasons[grade.student.key]}")
            continue
        if grade.final is None:
            summary.left.append(f"{who}: {'; '.join(grade.waiting)}")
            continue
        points = Decimal(f"{grade.final * factor:.7f}").quantize(Decimal("0.01"), ROUND_HALF_UP)
        filled_before = summary.filled
        for row in matched[grade.student.key]:
            old = row.cell(file.column)
            if reason := file.why_closed(row):
                summary.left.append(f"{file.label(row)} {reason}, and would have had {points}")
                continue
            summary.filled += 1
            if number(old) != float(points):
                values[row.line] = str(points).replace(".", mark)
                if number(old) is not None:
                    summary.replaced.append(f"{file.label(row)}: {old} becomes {values[row.line]}")
        if grade.attention and summary.filled > filled_before:
            summary.to_check.append(f"{who}: {' '.join(grade.attention)}")
    taken = {row.line for rows in matched.values() for row in rows}
    summary.absent = [file.label(row) for row in file.students if row.line not in taken]
    if file.sheet.delimiter not in ",;" or not file.sheet.encoding.startswith("utf-8"):
        summary.notes.append(
            f"Like {into.name}, {output.name} is not plain CSV; save it as CSV UTF-8 to upload it."
        )
    _write(output, file.sheet.filled(file.column, values))
    return summary


def _factor(ours: float, file: GradeFile, scale: bool | None, notes: list[str]) -> float:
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


def _label(grade: Grade) -> str:
    key, name = grade.student.key, grade.student.name
    return printable(f"{name} ({key})" if name and name != key else key)


def _why_none_match(example: Grade, reasons: dict[str, str], into: Path) -> str:
    needed = {
        "canvas": "this course's Canvas gradebook export, and a download that is not anonymous",
        "moodle": "this assignment's Moodle grading worksheet",
        "gradescope": "a file with their student ids or email addresses",
        "": "files or folders named by student id, login or email address",
    }[example.student.lms]
    return (
        f"No graded student matches a row of {into.name} ({_label(example)} "
        f"{reasons[example.student.key]}); it takes {needed}."
    )


def _protect_inputs(output: Path, into: Path, graded: Path) -> None:
    if not output.exists():
        return
    if into.exists() and output.samefile(into):
        raise OttermarkError(f"{output} is the export itself; name another file to write.")
    ours = [*graded.glob("gradebook.*"), *graded.glob("grades.csv"), *graded.glob("report.html")]
    if any(output.samefile(path) for path in ours):
        raise OttermarkError(f"{output} belongs to the gradebook; name another file to write.")


def _write(output: Path, content: bytes) -> None:
    """Write whole or not at all: half a grade file would still upload."""
    if output.exists() and not output.is_file():
        raise OttermarkError(f"{output} is not an ordinary file; name a file to write.")
    require_writable(output.parent)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as partial:
            partial.write_bytes(content)
    except OSError as error:
        raise OttermarkError(f"{output} cannot be written: {error.strerror}.") from error
