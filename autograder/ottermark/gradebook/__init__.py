"""The gradebook: raw results and staff's marks in SQLite, and the grades derived from them."""

from ottermark.gradebook.book import Comment, Conflict, Gradebook, QueueItem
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
]
