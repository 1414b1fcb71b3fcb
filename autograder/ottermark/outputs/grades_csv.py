"""grades.csv: one row for each student."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from ottermark.gradebook import Grade
from ottermark.records.manifest import Manifest

_FIRST = ("student", "status")
_TOTALS = ("total", "possible")
_LAST = (
    *("penalty", "final", "final_possible", "cause", "notes"),
    *("name", "lms_id", "sid", "email", "group", "submitted_at", "days_late"),
)
# Excel holds 32,767 characters in a cell, and spills the rest into the rows below.
_MAX_TEXT = 8_000


def write_grades_csv(manifest: Manifest, grades: Iterable[Grade], path: Path) -> None:
    table = io.StringIO(newline="")
    writer = csv.writer(table)
    writer.writerow(map(_text, _header(manifest)))
    writer.writerows(map(_row, grades))
    text = table.getvalue()
    # Excel needs a byte-order mark to read anything but ASCII, and scripts are better off without.
    path.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _header(manifest: Manifest) -> list[str]:
    taken = {*_FIRST, *_TOTALS, *_LAST}

    def column(name: str, kind: str) -> str:
        while name in taken:
            name = f"{name} ({kind})"
        taken.add(name)
        return name

    questions = [column(question.name, "question") for question in manifest.questions]
    written = [column(question.name, "written") for question in manifest.written]
    return [*_FIRST, *questions, *_TOTALS, *written, *_LAST]


def _row(grade: Grade) -> list[str]:
    student, receipt, penalty = grade.student, grade.receipt, grade.penalty
    numbers = [
        *(question.score for question in grade.questions),
        grade.total,
        grade.possible,
        *(question.score for question in grade.written),
        grade.penalty_points,
        grade.final,
        grade.final_possible,
    ]
    texts = [
        grade.result.cause,
        " ".join(_remarks(grade)),
        student.name,
        student.lms_id,
        student.sid,
        student.email,
        student.group,
        receipt.submitted_at.isoformat(timespec="seconds") if receipt.submitted_at else "",
    ]
    return [
        _text(student.key),
        grade.result.status,
        *map(_number, numbers),
        *map(_text, texts),
        _number(penalty.days if penalty else None),
    ]


def _remarks(grade: Grade) -> Iterable[str]:
    yield from grade.attention
    if grade.waiting:
        yield f"No final grade: {'; '.join(grade.waiting)}."
    if names := [question.name for question in grade.questions if question.override]:
        yield f"Overridden: {', '.join(names)}."
    if grade.receipt.late:
        yield "Flagged late by the LMS."
    yield from grade.notes


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.5f}".rstrip("0").rstrip(".")


def _text(value: str) -> str:
    """One line that no spreadsheet takes for a formula."""
    line = " ".join(value[:_MAX_TEXT].replace("\0", "").splitlines())
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line
