"""The gradebook: raw results and staff's marks in SQLite, and the grades derived from them."""

from ottermark.gradebook.book import Comment, Conflict, Gradebook, QueueItem
from ottermark.gradebook.database import FILE_NAME
from ottermark.gradebook.derivation import student_ids
from ottermark.gradebook.desk import Desk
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
from ottermark.gradebook.rubrics import Rubric, RubricItem

__all__ = [
    "FILE_NAME",
    "AnswerState",
    "Comment",
    "Conflict",
    "Desk",
    "Grade",
    "Gradebook",
    "Mark",
    "QuestionGrade",
    "QueueItem",
    "Receipt",
    "Recorder",
    "Rubric",
    "RubricItem",
    "WrittenGrade",
    "digest",
    "student_ids",
]
