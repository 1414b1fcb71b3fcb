"""What the uploads of grades and of feedback have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from ottermark.disk import replacing, require_writable
from ottermark.errors import OttermarkError
from ottermark.gradebook import Grade, Gradebook, student_ids
from ottermark.lms.gradefile import GradeFile, plain, printable
from ottermark.lms.interface import Lms, Undeliverable
from ottermark.lms.known import KNOWN, lms_called
from ottermark.lms.matching import Rows, match_students
from ottermark.lms.page_formats import PAGE
from ottermark.lms.sheet import Sheet


def open_grade_file(path: Path, column: str | None) -> tuple[Lms | None, GradeFile]:
    """The file, and the LMS that exported it, if its headings tell."""
    kinds = [(lms, kind) for lms in KNOWN for kind in lms.grade_files]
    headings = {name for _, kind in kinds for names in kind.id_headings.values() for name in names}
    headings |= {plain(column or "")} - {""}
    sheet = Sheet(path, lambda cells: not headings.isdisjoint(map(plain, cells)))
    for lms, kind in kinds:
        if kind.recognises(sheet):
            return lms, kind(sheet, column)
    return None, GradeFile(sheet, column)


def all_grades(book: Gradebook) -> list[Grade]:
    if grades := list(book.grades()):
        return grades
    raise OttermarkError(f"{book.folder} holds no grades yet.")


def rows_in(file: GradeFile, grades: Sequence[Grade]) -> dict[str, Rows]:
    """The rows of each student's key. A file in which nobody is found is refused."""
    found = match_students(
        [grade.student for grade in grades],
        file,
        lambda student, roster: lms_called(student.lms).rows_of(student, roster),
    )
    if all(isinstance(rows, str) for rows in found.values()):
        example = grades[0].student
        raise OttermarkError(
            f"No graded student matches a row of {file.sheet.name} ({label(grades[0])} "
            f"{found[example.key]}); it takes {lms_called(example.lms).match_needs}."
        )
    return found


def feedback_folders(book: Gradebook, grades: Sequence[Grade]) -> Callable[[Grade], Path]:
    """Bring the students' files up to date. The function gives a folder, or is Undeliverable."""
    from ottermark.outputs.folder import STUDENTS, refresh_students

    refresh_students(book, grades)

    late, now = book.late, datetime.now(UTC)

    def folder_of(grade: Grade) -> Path:
        ids = (name for member in grade.team for name in student_ids(member))
        if grade.total is not None and late.is_extended_past(now, ids, grade.receipt.extended_to):
            raise Undeliverable("may still resubmit, and the feedback shows the hidden checks")
        folder = book.folder / STUDENTS / grade.student.key
        if not (folder / PAGE).exists():
            raise Undeliverable("has no feedback page, as it could not be made")
        return folder

    return folder_of


def why_held(grade: Grade) -> str:
    """Why an unsettled grade, or its feedback, is not handed back."""
    return printable(f"needs a person, in 'ottermark mark': {' '.join(grade.attention)}")


def label(grade: Grade) -> str:
    key, name = grade.student.key, grade.student.name
    return printable(f"{name} ({key})" if name and name != key else key)


def protect_inputs(output: Path, graded: Path, into: Path | None) -> None:
    if not output.exists():
        return
    if into and into.exists() and output.samefile(into):
        raise OttermarkError(f"{output} is the export itself; name another file to write.")
    ours = [*graded.glob("gradebook.*"), *graded.glob("grades.csv"), *graded.glob("report.html")]
    if any(output.samefile(path) for path in ours):
        raise OttermarkError(f"{output} belongs to the gradebook; name another file to write.")
    if not output.is_file():
        raise OttermarkError(f"{output} is not an ordinary file; name a file to write.")


@contextmanager
def writing(output: Path) -> Iterator[Path]:
    """Write whole or not at all: half a grade file would still upload."""
    require_writable(output.parent)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as partial:
            yield partial
    except OSError as error:
        raise OttermarkError(f"{output} cannot be written: {error.strerror}.") from error
