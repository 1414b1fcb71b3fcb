"""grades.csv: one row for each student."""

from collections.abc import Iterable
from pathlib import Path

from ottermark.gradebook import Grade
from ottermark.outputs.spreadsheet import as_text, write_table
from ottermark.records.manifest import Manifest

_FIRST = ("student", "status")
_TOTALS = ("total", "possible")
_LAST = (
    *("penalty", "final", "final_possible", "cause", "notes"),
    *("name", "lms_id", "sid", "email", "group", "submitted_at", "days_late"),
)


def write_grades_csv(manifest: Manifest, grades: Iterable[Grade], path: Path) -> None:
    write_table(path, map(as_text, _header(manifest)), map(_row, grades))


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
        as_text(student.key),
        grade.result.status,
        *map(_number, numbers),
        *map(as_text, texts),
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
