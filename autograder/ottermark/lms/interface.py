"""What Ottermark asks of an LMS."""

from collections.abc import Sequence
from pathlib import Path

from ottermark.intake import SentFile
from ottermark.lms.entries import Download
from ottermark.lms.gradefile import GradeFile
from ottermark.lms.matching import Roster, Rows
from ottermark.lms.page_formats import FORMATS
from ottermark.records.student import Student


class Undeliverable(Exception):
    """The LMS cannot take this student's feedback. The text follows the student's name."""


class Lms:
    """One LMS. The defaults suit one that has no grade file and takes no feedback in bulk."""

    # What ``Student.lms`` holds.
    key = ""
    # Its download flags late work, though it may give no times.
    flags_late = False
    # The kinds of grade file that it exports.
    grade_files: tuple[type[GradeFile], ...] = ()
    # Ends the sentence "It takes ...", for a grade file in which no student is found.
    match_needs = ""
    # The refusal to pack feedback without a grade file, where only that can address it.
    feedback_needs = ""
    # What to do with the zip of feedback.
    feedback_advice = (
        "It holds one page for each student, to send by mail or to attach by hand. "
        "Do not give students the whole zip."
    )

    def read(self, files: Sequence[SentFile]) -> Download | None:
        """The download, or None if these files are not this LMS's."""
        return None

    def rows_of(self, student: Student, roster: Roster) -> Rows:
        """The rows of a student from this LMS's download, in any LMS's grade file."""
        raise NotImplementedError

    def feedback(self, student: Student, folder: Path, ids: Sequence[str]) -> dict[str, bytes]:
        """The files, by their names in the zip, that bring a student the feedback in ``folder``.

        ``ids`` are those of the student or the team's members, in a file with a ``feedback_id``.
        """
        return {f"{student.key}.html": FORMATS[".html"](folder)}
