"""The first page: what is left to mark, who needs a person, and finding one student."""

import unicodedata
from collections import Counter

from flask import Blueprint, Response, request

from ottermark.gradebook import Grade
from ottermark.marking.anonymity import handle_of
from ottermark.marking.exchange import book, view

views = Blueprint("overview", __name__, url_prefix="/api")

MOST_FOUND = 20


@views.get("/")
def show() -> Response:
    states = {
        question.name: Counter(item.state for item in book().queue(question.name))
        for question in book().manifest.written
    }
    concerns = {grade.submission: grade for grade in book().grades() if grade.attention}
    # Those with no score come first, as they hold up the export.
    ordered = sorted(
        concerns.values(), key=lambda g: (g.total is not None, handle_of(g.submission))
    )
    return view("overview.html", "/", states=states, concerns=ordered)


@views.get("/find")
def find() -> Response:
    words = _plain(request.args.get("text", "")).replace(",", " ").split()
    found = [grade for grade in book().grades() if _matches(grade, words)]
    return view("found.html", "/", found=found[:MOST_FOUND], more=len(found[MOST_FOUND:]))


def _matches(grade: Grade, words: list[str]) -> bool:
    student = grade.student
    known = (student.key, student.name, student.lms_id, student.sid, student.email, student.group)
    text = _plain(" ".join([*known, handle_of(grade.submission)]))
    return all(word in text for word in words)


def _plain(text: str) -> str:
    """Without case or accents, which a marker's keyboard may lack."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
