"""Giving markers their links and withdrawing them, which only the server's own user may do."""

from flask import Blueprint, Response, abort, g, jsonify
from msgspec import Struct

from ottermark.marking.exchange import book, sent

views = Blueprint("markers", __name__, url_prefix="/api/markers")


class _Marker(Struct, frozen=True):
    name: str


@views.before_request
def only_the_host() -> None:
    if not g.is_host:
        abort(403, "Only the person who started `ottermark mark` can give or withdraw a link.")


@views.put("/")
def invite() -> Response:
    name, token = book().team.invite(sent(_Marker).name)
    return jsonify(
        notice=f"Send this link to {name} alone. It is shown only now.",
        link=f"{g.access.url}#token={token}",
    )


@views.put("/withdraw")
def withdraw() -> Response:
    name = sent(_Marker).name
    book().team.withdraw(name)
    return jsonify(notice=f"The link of {name} no longer works. Their marks stay.")
