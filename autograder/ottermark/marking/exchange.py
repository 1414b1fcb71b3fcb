"""What every view takes from its request and gives back."""

from functools import cache
from typing import Any, TypeVar

import msgspec
from flask import Response, abort, g, jsonify, request, url_for
from jinja2 import Environment
from markupsafe import Markup

from ottermark.gradebook import Desk, Grade, digest
from ottermark.marking.anonymity import handle_of, masked, submission_of
from ottermark.outputs.markup import is_image
from ottermark.outputs.templating import environment_of, title_text
from ottermark.records.manifest import Question, WrittenQuestion

_Form = TypeVar("_Form")


class Typed(msgspec.Struct, frozen=True):
    """The form of a mark as the marker left it, and the revision that they were looking at."""

    points: str
    comment: str
    revision: int
    items: tuple[int, ...] = ()
    adjustment: str = ""


def book() -> Desk:
    opened: Desk = g.book
    return opened


def marker() -> str:
    return str(g.marker)


def tab() -> str:
    """A tab holds one answer at a time. Two tabs of one marker are kept apart like two markers."""
    return f"{marker()} {request.headers.get('X-Tab', '')[:40]}"


def sent(form: type[_Form]) -> _Form:
    try:
        return msgspec.json.decode(request.get_data(), type=form, strict=False)
    except (msgspec.DecodeError, UnicodeError) as error:
        abort(400, f"The form cannot be read: {error}.")


def grade_of(handle: str, *, answers: bool = False) -> Grade:
    try:
        return book().grade(submission_of(handle), answers=answers)
    except (KeyError, ValueError):
        abort(404, "There is no such submission in this gradebook.")


def written_question(name: str) -> WrittenQuestion:
    found = next((each for each in book().manifest.written if each.name == name), None)
    return found or abort(404, f"This assignment has no written question {name}.")


def autograded_question(name: str) -> Question:
    found = next((each for each in book().manifest.questions if each.name == name), None)
    return found or abort(404, f"This assignment has no autograded question {name}.")


def place(endpoint: str, submission: int | None = None, **values: Any) -> str:
    """A view's address within the page, where it follows the "#"."""
    handle = None if submission is None else handle_of(submission)
    return url_for(endpoint, handle=handle, **values).removeprefix("/api")


def view(template: str, here: str, **values: object) -> Response:
    """Part of the page, and the address that will show it again."""
    html = _templates().get_template(template).render(manifest=book().manifest, **values)
    return jsonify(
        html=html, place=here, marker=marker(), book=g.book_id, problem=g.refresher.problem
    )


def saved(points: float | None, comment: str, revision: int, **parts: str) -> Response:
    """The answer to a mark's save. ``parts`` are texts on the page that it changed, by id."""
    g.refresher.request()
    return jsonify(
        points=points, comment=comment, revision=revision, parts=parts, problem=g.refresher.problem
    )


def done(notice: str, **more: object) -> Response:
    """The answer to any other change: a sentence, and the address that undoes it."""
    g.refresher.request()
    undo = place("history.undo", number=book().last_change) if book().last_change else None
    return jsonify(notice=notice, undo=undo, **more)


def is_named(submission: int) -> bool:
    """Names are shown when asked for, and for a student who was just found by name."""
    return request.headers.get("X-Names") in ("shown", handle_of(submission))


def _who(grade: Grade) -> str:
    if is_named(grade.submission):
        return ", ".join(f"{s.name} ({s.key})" if s.name else s.key for s in grade.team)
    return f"Submission {handle_of(grade.submission)}"


def _discreet(message: str, grade: Grade) -> str:
    if is_named(grade.submission):
        return message
    if variant := grade.result.variant:
        message = message.replace(f"“{variant.id}”", "“…”")
    return masked(message, grade.team)


def _title(name: str) -> Markup:
    """The handout's title. The history may name a question that the assignment no longer has."""
    return title_text(book().manifest.titles.get(name, name))


def _signed(points: float) -> str:
    return f"{points:+g}".replace("-", "−") if points else "0"


@cache
def _templates() -> Environment:
    own = environment_of("ottermark.marking")
    own.globals = own.globals | {
        "place": place,
        "title": _title,
        "who": _who,
        "discreet": _discreet,
        "handle_of": handle_of,
        "digest": digest,
    }
    own.filters = own.filters | {"signed": _signed}
    own.tests = own.tests | {"image": is_image}
    return own
