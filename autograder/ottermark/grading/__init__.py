"""Grading a class: from a download, through the engine and the gradebook, to the output files."""

from ottermark.grading.run import grade
from ottermark.grading.summary import Move, Summary

__all__ = ["Move", "Summary", "grade"]
