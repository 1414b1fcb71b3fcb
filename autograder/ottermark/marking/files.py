"""A student's own files, to download. The page never opens one."""

from pathlib import PurePosixPath
from typing import NamedTuple

from flask import Blueprint, Response, abort

from ottermark.gradebook import Grade
from ottermark.marking.anonymity import handle_of
from ottermark.marking.exchange import book, grade_of, is_named, place

views = Blueprint("files", __name__, url_prefix="/api/files/<handle>")


class Link(NamedTuple):
    """``place`` is None for a file that was not kept."""

    name: str
    role: str
    place: str | None


@views.get("/<int:index>")
def download(handle: str, index: int) -> Response:
    files = book().files(grade_of(handle).submission)
    if index >= len(files) or files[index].content is None:
        abort(404, "The gradebook does not hold this file.")
    headers = {"Content-Disposition": "attachment"}
    return Response(files[index].content, mimetype="application/octet-stream", headers=headers)


def links(grade: Grade) -> list[Link]:
    """Students name files after themselves, so a file goes by a number while names are hidden."""
    made = []
    for index, file in enumerate(book().files(grade.submission, content=False)):
        number = f"-{index + 1}" if index else ""
        path = PurePosixPath(file.name)
        plain = f"{handle_of(grade.submission)}{number}{path.suffix[:10]}"
        there = place("files.download", grade.submission, index=index)
        name = path.name if is_named(grade.submission) else plain
        made.append(Link(name, file.role, None if file.content is None else there))
    return made
