"""The first page: what is left, who marks how, who needs a person, and finding a student."""

import unicodedata
from collections import Counter, defaultdict
from statistics import fmean
from typing import NamedTuple

from flask import Blueprint, Response, g, jsonify, request

from ottermark.gradebook import Grade
from ottermark.marking.anonymity import handle_of
from ottermark.marking.exchange import book, tab, view
from ottermark.marking.standings import queue, standings
from ottermark.records.student import Student

views = Blueprint("overview", __name__, url_prefix="/api")

MOST_FOUND = 20
_MOST_CONCERNS = 200


class _Progress(NamedTuple):
    states: Counter[str]
    # Each marker's number of marks and their mean, and then everyone's mean.
    markers: dict[str, tuple[int, float]]
    mean: float | None
    # Who has the answers open that still need a mark.
    open: list[str]


@views.get("/")
def show() -> Response:
    book().team.release(tab())
    grades = standings()
    # Those with no score come first, as they need the most from staff.
    concerns = sorted(
        (grade for grade in grades if grade.attention),
        key=lambda grade: (grade.total is not None, handle_of(grade.submission)),
    )
    return view(
        "overview.html",
        "/",
        progress={each.name: _progress(each.name) for each in book().manifest.written},
        concerns=concerns[:_MOST_CONCERNS],
        more=len(concerns[_MOST_CONCERNS:]),
        links=book().team.markers() if g.is_host else None,
    )


@views.put("/leave")
def leave() -> Response:
    book().team.release(tab())
    return jsonify()


@views.get("/find")
def find() -> Response:
    words = _plain(request.args.get("text", "").replace(",", " ")).split()
    found = [(s, grade) for grade in standings() for s in grade.team if _matches(s, grade, words)]
    found.sort(key=lambda pair: pair[0].key)
    return view("found.html", "/", found=found[:MOST_FOUND], more=len(found[MOST_FOUND:]))


def _progress(question: str) -> _Progress:
    items, held = queue(question), book().team.open_answers(question)
    given = defaultdict(list)
    for item in items:
        if item.points is not None:
            given[item.mark.marker].append(item.points)
    left = (item.submission for item in items if item.state not in ("marked", "blank"))
    return _Progress(
        Counter(item.state for item in items),
        {name: (len(points), fmean(points)) for name, points in sorted(given.items())},
        fmean(each for points in given.values() for each in points) if given else None,
        [held[submission] for submission in left if submission in held],
    )


def _matches(student: Student, grade: Grade, words: list[str]) -> bool:
    known = (student.key, student.name, student.lms_id, student.sid, student.email, student.group)
    text = _plain(" ".join([*known, handle_of(grade.submission)]))
    return all(word in text for word in words)


def _plain(text: str) -> str:
    """Only letters, digits and spaces: keyboards and rosters differ in accents and apostrophes."""
    # The modifier letters that are written for an apostrophe count as letters in Unicode.
    letters = unicodedata.normalize("NFKD", text.casefold().replace("´", ""))
    return "".join(each for each in letters if each not in "ʻʼ" and (each.isalnum() or each == " "))
