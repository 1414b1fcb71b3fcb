"""The files of an output folder, all made from its gradebook and each replaced atomically."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from msgspec import json
from msgspec.structs import replace

from ottermark.disk import replacing
from ottermark.errors import OttermarkError
from ottermark.gradebook import FILE_NAME, Grade, Gradebook, digest
from ottermark.gradescope.results import results_json
from ottermark.outputs.annotated import annotate
from ottermark.outputs.feedback import Feedback, render_feedback
from ottermark.outputs.grades_csv import write_grades_csv
from ottermark.outputs.report import write_report
from ottermark.records.manifest import Manifest
from ottermark.records.result import QuestionResult

GRADES, REPORT, STUDENTS = "grades.csv", "report.html", "students"
_FILES = _RESULTS, _FEEDBACK, _NOTEBOOK = "results.json", "feedback.html", "feedback.ipynb"

_log = logging.getLogger(__name__)


def refresh(book: Gradebook, students: Iterable[str] | None = None) -> None:
    """Bring grades.csv, report.html and the files of these students, or of all, up to date."""
    refresh_grades(book)
    refresh_pages(book, students)


def refresh_grades(book: Gradebook) -> None:
    with _writing(book, "grades"), replacing(book.folder / GRADES) as path:
        write_grades_csv(book.manifest, book.grades(), path)


def refresh_pages(book: Gradebook, students: Iterable[str] | None = None) -> None:
    chosen = (book.grade(key, answers=False) for key in students or ())
    with _writing(book):
        _write_students(book, book.grades() if students is None else chosen)
        with replacing(book.folder / REPORT) as path:
            write_report(book, path)


def refresh_students(book: Gradebook, grades: Iterable[Grade]) -> None:
    """Bring only the own files of the students with these grades up to date."""
    with _writing(book):
        _write_students(book, grades)


def remove_students(book: Gradebook, students: Iterable[str]) -> None:
    """Delete the files that we wrote for these students, and no others."""
    with _writing(book):
        for key in students:
            folder = book.folder / STUDENTS / key
            for name in _FILES:
                (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                folder.rmdir()


def refuse_to_clobber(folder: Path) -> None:
    """Stop where a file that we would replace is someone else's."""
    if (folder / FILE_NAME).exists():
        return
    for name in (GRADES, REPORT, STUDENTS):
        if (folder / name).exists():
            raise OttermarkError(
                f"{folder} already holds a {name} that is not part of a gradebook: "
                "choose another output folder with -o."
            )


@cache
def ottermark_version() -> str:
    return version("ottermark")


def _write_students(book: Gradebook, grades: Iterable[Grade]) -> None:
    shared = digest([ottermark_version(), book.manifest])
    stamps = {}
    for grade in grades:
        key = grade.student.key
        folder = book.folder / STUDENTS / key
        stamp = _stamp(shared, grade, folder)
        if not stamp or stamp != book.outputs_stamp(key):
            _write_student(book, book.grade(key), folder)
            stamps[key] = _stamp(shared, grade, folder)
    book.stamp_outputs(stamps)


def _stamp(shared: str, grade: Grade, folder: Path) -> str:
    """Changes with the grade and when a file is edited or lost. It is empty without the page."""
    if not (folder / _FEEDBACK).exists():
        return ""
    files = [path.stat() for name in _FILES if (path := folder / name).exists()]
    return digest([shared, grade, [(file.st_size, file.st_mtime_ns) for file in files]])


def _write_student(book: Gradebook, grade: Grade, folder: Path) -> None:
    manifest, key = book.manifest, grade.student.key
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / _RESULTS) as path:
        path.write_bytes(json.format(json.encode(_results(manifest, grade))) + b"\n")
    work = book.work(key)
    sent = next((file.content for file in book.files(key) if file.role == "graded"), None)
    pages: dict[str, bytes | None] = {}
    try:
        feedback = Feedback.of(manifest, grade, work)
        pages[_FEEDBACK] = render_feedback(feedback).encode()
        pages[_NOTEBOOK] = sent and annotate(sent, feedback)
    except Exception:
        # One student's odd text must not cost the class its files, nor leave an old page standing.
        _log.exception("The feedback page of %s could not be made.", key)
    for name in (_FEEDBACK, _NOTEBOOK):
        if page := pages.get(name):
            with replacing(folder / name) as path:
                path.write_bytes(page)
        else:
            (folder / name).unlink(missing_ok=True)


def _results(manifest: Manifest, grade: Grade) -> object:
    """The autograded part of the grade, so that it agrees with grades.csv after an override."""
    questions = tuple(
        replace(
            each.result or QuestionResult(name=each.name, outcome="fault", score=None, possible=0),
            score=each.score,
            possible=each.possible,
        )
        for each in grade.questions
        if each.result or each.override
    )
    result = replace(
        grade.result,
        total=grade.total,
        questions=questions,
        written=tuple(each.answer for each in grade.written if each.answer),
        notes=grade.notes,
    )
    reasons = {each.name: each.override.comment for each in grade.questions if each.override}
    penalty = None if grade.total is None else grade.penalty
    return results_json(manifest, result, penalty, overrides=reasons)


@contextmanager
def _writing(book: Gradebook, files: Literal["grades", "outputs"] = "outputs") -> Iterator[None]:
    try:
        with book.writing_outputs(files):
            yield
    except OSError as error:
        raise OttermarkError(
            f"The files in {book.folder} cannot be written ({error.strerror}): mend that and run "
            "`ottermark grade` again, as the grades so far are saved."
        ) from error
