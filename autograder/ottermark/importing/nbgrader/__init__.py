"""nbgrader's courses. Each graded cell becomes a question, named by its ``grade_id``."""

from ottermark.importing.nbgrader.course import convert_all

__all__ = ["convert_all"]
