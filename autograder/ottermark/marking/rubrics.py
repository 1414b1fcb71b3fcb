"""Adding, changing and removing a written question's rubric items."""

from collections import Counter

from flask import Blueprint, Response, request
from msgspec import Struct
from msgspec.structs import replace

from ottermark.gradebook import Conflict, RubricItem, digest
from ottermark.marking.exchange import book, done, marker, place, sent, view, written_question
from ottermark.marking.points import BadPoints, read_signed
from ottermark.marking.standings import queue
from ottermark.wording import counted

views = Blueprint("rubrics", __name__, url_prefix="/api/rubric/<question>")


class _Item(Struct, frozen=True):
    """An item as it was typed. ``seen`` is the digest of what the marker saw before."""

    points: str = ""
    text: str = ""
    seen: str = ""
    remove: bool = False


class _Start(Struct, frozen=True):
    full: bool


@views.get("/")
def show(question: str) -> Response:
    back = request.args.get("back")
    return view(
        "rubric.html",
        place("rubrics.show", question=question, back=back),
        question=written_question(question),
        rubric=book().rubric(question),
        uses=_uses(question),
        back=back,
    )


@views.put("/")
def add(question: str) -> Response:
    form = sent(_Item)
    rubric = book().rubric(question)
    points = _points(question, form, needs_sign=rubric.from_full or not rubric.in_use)
    item = book().add_item(question, points, form.text, marker())
    return done(f"Added item {item.number}.", item=item.number)


@views.put("/<int:number>")
def change(question: str, number: int) -> Response:
    form = sent(_Item)
    seen = next((i for i in book().rubric(question).in_use if digest(i) == form.seen), None)
    if seen is None or seen.number != number:
        raise Conflict("This item has just been changed elsewhere, so this was not saved.")
    if form.remove:
        new = replace(seen, removed=True)
    else:
        new = RubricItem(number, _points(question, form, needs_sign=seen.points <= 0), form.text)
    book().change_item(question, seen, new, marker())
    marks = counted(_uses(question)[number], "mark")
    return done(f"Item {number} is {'removed from' if form.remove else 'changed on'} {marks}.")


@views.put("/start")
def start(question: str) -> Response:
    full = sent(_Start).full
    book().count_from(question, marker(), full=full)
    return done(f"Every mark with items now counts from {'full points' if full else '0'}.")


def _points(question: str, form: _Item, *, needs_sign: bool) -> float:
    """A deduction that is typed as a bare number would raise the marks that it should lower."""
    if not form.points.strip():
        raise BadPoints("An item needs points: +1 adds one, -1 takes one, and 0 changes nothing.")
    return read_signed(
        form.points, written_question(question).points, "points", needs_sign=needs_sign
    )


def _uses(question: str) -> Counter[int]:
    return Counter(number for item in queue(question) for number in item.mark.numbers)
