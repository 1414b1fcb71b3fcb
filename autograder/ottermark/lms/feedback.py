"""Packing the students' feedback pages into a zip for the LMS's bulk upload."""

import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from ottermark.errors import OttermarkError
from ottermark.gradebook import Grade, Gradebook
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
from ottermark.lms.interface import Lms, Undeliverable
from ottermark.lms.known import lms_called

_SIGNATURE = b"Feedback from Ottermark"


class Packed(Struct, kw_only=True):
    """What ``pack_feedback`` did. ``left`` has a line for each student who is not in the zip."""

    files: int = 0
    left: list[str] = []
    advice: str = ""


def pack_feedback(
    graded: Path,
    output: Path,
    into: Path | None = None,
    column: str | None = None,
    *,
    unsettled: bool = False,
) -> Packed:
    """Write the zip ``output``, for the LMS that the work came from.

    Moodle needs its worksheet as ``into``, and then takes feedback on work from anywhere. The
    feedback on a grade that still needs a person is left out, unless ``unsettled`` is true.
    """
    protect_inputs(output, graded, into)
    _protect_other_zips(output)
    with Gradebook.open(graded) as book:
        grades = all_grades(book)
        lms, found = _destination(grades, into, column)
        folder_of = feedback_folders(book, grades)
    packed = Packed(advice=lms.feedback_advice)
    with (
        writing(output) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.comment = _SIGNATURE
        for grade in grades:
            try:
                if grade.final is not None and grade.is_unsettled and not unsettled:
                    raise Undeliverable(why_held(grade))
                files = _files(lms, grade, found.get(grade.student.key, []), folder_of)
            except Undeliverable as reason:
                packed.left.append(f"{label(grade)} {reason}")
                continue
            for name, content in files.items():
                archive.writestr(name, content)
            packed.files += len(files)
        if not packed.files:
            raise OttermarkError(f"Nobody's feedback can be sent yet: {packed.left[0]}.")
    return packed


def _destination(
    grades: list[Grade], into: Path | None, column: str | None
) -> tuple[Lms, dict[str, list[str] | str]]:
    """The LMS, and any ids by which it addresses each student, or else why there are none."""
    [(key, _)] = Counter(grade.student.lms for grade in grades).most_common(1)
    source = lms_called(key)
    if into is not None:
        lms, file = open_grade_file(into, column)
        if lms is not None and (kind := file.feedback_id):
            return lms, {
                key: rows if isinstance(rows, str) else [file.identity(row, kind) for row in rows]
                for key, rows in rows_in(file, grades).items()
            }
    if source.feedback_needs:
        raise OttermarkError(source.feedback_needs)
    return source, {}


def _files(
    lms: Lms, grade: Grade, ids: list[str] | str, folder_of: Callable[[Grade], Path]
) -> dict[str, bytes]:
    if isinstance(ids, str):
        raise Undeliverable(ids)
    # The page of an unreadable submission tells the student what to send again.
    if grade.final is None and grade.result.status != "unreadable":
        raise Undeliverable(f"has no final grade: {'; '.join(grade.waiting)}")
    return lms.feedback(grade.student, folder_of(grade), ids)


def _protect_other_zips(output: Path) -> None:
    """The download and the bundle are zips that lie close by."""
    if output.exists():
        with output.open("rb") as file:
            file.seek(max(0, output.stat().st_size - len(_SIGNATURE)))
            if file.read() not in (_SIGNATURE, b""):
                raise OttermarkError(
                    f"{output} exists and is not a zip of feedback; name another file to write."
                )
