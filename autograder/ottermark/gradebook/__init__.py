"""The gradebook: raw results and staff's marks in SQLite, and the grades derived from them."""

from ottermark.gradebook.book import Comment, Conflict, Gradebook, QueueItem
from ottermark.gradebook.database import FILE_NAME
from ottermark.gradebook.derivation import student_ids
from ottermark.gradebook.digests import digest
from ottermark.gradebook.grades import (
    AnswerState,
    Grade,
    Mark,
    QuestionGrade,
    Receipt,
    WrittenGrade,
)
from ottermark.gradebook.recorder import Recorder

__all__ = [
    "FILE_NAME",
    "AnswerState",
    "Comment",
    "Conflict",
    "Grade",
    "Gradebook",
    "Mark",
    "QuestionGrade",
    "QueueItem",
    "Receipt",
    "Recorder",
    "WrittenGrade",
    "digest",
    "student_ids",
]
