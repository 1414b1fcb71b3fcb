"""The whole class's grades and queues, kept between requests and renewed where they changed."""

import threading
from typing import Any

from flask import current_app

from ottermark.gradebook import Grade, Moment, QueueItem
from ottermark.marking.anonymity import shuffled
from ottermark.marking.exchange import book

# Markers who arrive together wait for one derivation, and do not each make their own.
_deriving = threading.Lock()
_queueing = threading.Lock()


def standings() -> list[Grade]:
    """One grade for each submission, without its written answers."""
    with _deriving:
        then, grades = _kept("standings")
        now, changed = book().changed_since(then)
        if changed is None:
            grades = {grade.submission: grade for grade in book().grades()}
        for number in grades.keys() & (changed or set()):
            grades[number] = book().grade(number, answers=False)
        current_app.extensions["standings"] = now, grades
        return list(grades.values())


def queue(question: str) -> list[QueueItem]:
    """A written question's answers, in the order in which they are handed out."""
    with _queueing:
        then, items = _kept(f"queue {question}")
        now, changed = book().changed_since(then)
        if changed is None:
            items = {item.submission: item for item in shuffled(book().queue(question), question)}
        elif changed:
            items.update((item.submission, item) for item in book().queue(question, changed))
        current_app.extensions[f"queue {question}"] = now, items
        return list(items.values())


def _kept(name: str) -> tuple[Moment | None, dict[int, Any]]:
    kept: tuple[Moment | None, dict[int, Any]] = current_app.extensions.get(name, (None, {}))
    return kept
