"""What every view takes from its request and gives back."""

from collections.abc import Iterable
from functools import cache

import msgspec
from flask import Response, abort, g, jsonify, request, url_for
from jinja2 import ChoiceLoader, Environment, PackageLoader

from ottermark.gradebook import Grade, Gradebook
from ottermark.marking.anonymity import handle_of, masked, submission_of
from ottermark.outputs.markup import is_image
from ottermark.outputs.templating import environment
from ottermark.records.student import Student


class Typed(msgspec.Struct, frozen=True):
    """The form as the marker left it, and the revision that they were looking at."""

    points: str
    comment: str
    revision: int


def book() -> Gradebook:
    opened: Gradebook = g.book
    return opened


def typed() -> Typed:
    try:
        return msgspec.json.decode(request.get_data(), type=Typed)
    except (msgspec.DecodeError, UnicodeError) as error:
        abort(400, f"The mark cannot be read: {error}.")


def grade_of(handle: str, *, answers: bool = False) -> Grade:
    try:
        return book().grade(submission_of(handle), answers=answers)
    except (KeyError, ValueError):
        abort(404, "There is no such submission in this gradebook.")


def place(endpoint: str, submission: int | None = None, **values: str) -> str:
    """A view's address within the page, where it follows the "#"."""
    handle = None if submission is None else handle_of(submission)
    return url_for(endpoint, handle=handle, **values).removeprefix("/api")  # type: ignore[arg-type]


def view(template: str, here: str, **values: object) -> Response:
    """Part of the page, and the address that will show it again."""
    html = _templates().get_template(template).render(manifest=book().manifest, **values)
    return jsonify(html=html, place=here, problem=g.refresher.problem)


def saved(points: float | None, revision: int, **parts: str) -> Response:
    """The answer to a save. ``parts`` are texts on the page that it changed, by element id."""
    g.refresher.request()
    return jsonify(points=points, revision=revision, parts=parts, problem=g.refresher.problem)


def _names_shown() -> bool:
    return request.headers.get("X-Names") == "shown"


def _who(grade: Grade) -> str:
    if _names_shown():
        return ", ".join(f"{s.name} ({s.key})" if s.name else s.key for s in grade.team)
    return f"Submission {handle_of(grade.submission)}"


def _discreet(message: str, team: Iterable[Student]) -> str:
    return message if _names_shown() else masked(message, team)


@cache
def _templates() -> Environment:
    loaders = [PackageLoader("ottermark.marking"), PackageLoader("ottermark.outputs")]
    own = environment().overlay(loader=ChoiceLoader(loaders))
    own.globals = own.globals | {"place": place, "who": _who, "discreet": _discreet}
    own.tests = own.tests | {"image": is_image}
    return own
