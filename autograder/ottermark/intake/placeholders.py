"""Telling an unanswered handout by Otter's placeholders, where the bundle holds no handout."""

import re
from collections.abc import Iterator

from ottermark.intake.document import Document, SentCell
from ottermark.intake.text import code_lines
from ottermark.loose_data import as_dict, as_list

ANSWER_HERE = "Type your answer here, replacing this text."

_ASSIGNMENT = re.compile(r"([^=(]{1,200})=(?!=)(.*)")
# In a string or a subscript, `...` is no placeholder.
_STRING = re.compile(r'''""".*?(?:"""|\Z)|"[^"\n]*+"|'[^'\n]*+\'''', re.DOTALL)
_SUBSCRIPT = re.compile(r"(?<=[\w)\]])\[[^\[\]\n]*+\]")
# With fewer questions than this, to have left a part of each undone is a likely attempt.
_SEVERAL = 3


def is_unanswered(document: Document, tested: set[str]) -> bool:
    """Whether every question still has a ``...`` to fill in, and no written answer is begun.

    ``tested`` holds the words in the tests.
    """
    if any(
        cell.kind == "markdown" and _is_answer(cell) and cell.source.strip("_* \n") != ANSWER_HERE
        for cell in document.cells
    ):
        return False
    # Students leave a `...` that has a line to itself, and write below it. Such work gets run.
    was_run = document.is_script or any(c.saved.get("execution_count") for c in document.cells)
    questions = list(_code_by_question(document))
    for lines in questions:
        last = {m[1].strip(): m[2].strip() for line in lines if (m := _ASSIGNMENT.match(line))}
        others = [line for line in lines if not _ASSIGNMENT.match(line)]
        counted = [line for line in others if line != "..." or not was_run]
        if not any("..." in text for text in (*counted, *last.values())):
            return False
        begun = any(name in tested and "..." not in value for name, value in last.items())
        if begun and len(questions) < _SEVERAL:
            return False
    return bool(questions)


def _code_by_question(document: Document) -> Iterator[list[str]]:
    """The lines of code above each check or, where there is no check, in each answer cell."""
    has_checks = bool(document.checks)
    lines: list[str] = []
    for cell in document.cells:
        if cell.kind == "code" and (has_checks or _is_answer(cell)):
            code = _SUBSCRIPT.sub("[]", _STRING.sub("''", cell.source))
            lines += [line for line in code_lines(code) if ".check(" not in line]
        if lines and (cell.checks or not has_checks):
            yield lines
            lines = []


def _is_answer(cell: SentCell) -> bool:
    return "otter_answer_cell" in as_list(as_dict(cell.saved.get("metadata")).get("tags"))
