"""From the files that a student sent to the cells that are graded."""

from ottermark.intake.files import SentFile, files_at
from ottermark.intake.keeping import unread_work
from ottermark.intake.reading import read_submission, read_with_work, submission_from_notebook

__all__ = [
    "SentFile",
    "files_at",
    "read_submission",
    "read_with_work",
    "submission_from_notebook",
    "unread_work",
]
