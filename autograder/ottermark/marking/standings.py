"""The whole class's grades, for the views that need them all. Each is derived only once."""

import threading

from flask import current_app

from ottermark.gradebook import Grade
from ottermark.marking.exchange import book

# Markers who arrive together wait for one derivation, and do not each make their own.
_deriving = threading.Lock()


def standings() -> list[Grade]:
    """One grade for each submission, without its written answers."""
    with _deriving:
        known: dict[int, tuple[object, Grade]] = current_app.extensions.get("standings", {})
        fresh = {
            number: known[number]
            if number in known and known[number][0] == version
            else (version, book().grade(number, answers=False))
            for number, version in book().versions().items()
        }
        current_app.extensions["standings"] = fresh
    return [grade for _, grade in fresh.values()]
