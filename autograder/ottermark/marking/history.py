"""The list of every change, and undoing one."""

from flask import Blueprint, Response, request

from ottermark.errors import OttermarkError
from ottermark.marking.exchange import book, done, marker, place, view
from ottermark.wording import counted

views = Blueprint("history", __name__, url_prefix="/api/history")

_PAGE = 100


@views.get("/")
def show() -> Response:
    before = request.args.get("before", type=int)
    changes = book().history(_PAGE + 1, before=before)
    return view(
        "history.html",
        place("history.show", before=before),
        changes=changes[:_PAGE],
        more=len(changes) > _PAGE,
    )


@views.put("/<int:number>")
def undo(number: int) -> Response:
    return done(_undone(number))


@views.put("/last")
def undo_last() -> Response:
    """Undo the marker's own latest step, and lead them to where it was."""
    if (last := book().last_step(marker())) is None:
        raise OttermarkError("You have made no change that is left to undo.")
    there = None
    if len(last.marks) == 1 and (edit := last.marks[0]).kind != "doubt":
        endpoint = "written.answer" if edit.kind == "mark" else "scores.score"
        there = place(endpoint, edit.submission, question=edit.question)
    return done(_undone(last.number), place=there)


def _undone(number: int) -> str:
    entry = book().undo(number, marker())
    left = sum(not edit.stands for edit in entry.marks)
    rest = f", but for {counted(left, 'mark')} that had been changed again" if left else ""
    return f"Change {number} is undone{rest}."
