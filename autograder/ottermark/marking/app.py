"""The Flask application: its guards, and its errors as sentences."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, abort, g, jsonify, request
from flask.typing import ResponseReturnValue
from jinja2 import PackageLoader
from werkzeug.exceptions import HTTPException, SecurityError

from ottermark.errors import OttermarkError
from ottermark.gradebook import Conflict, Desk, digest
from ottermark.marking import files, groups, history, markers, overview, rubrics, scores, written
from ottermark.marking.access import Access
from ottermark.marking.points import BadPoints
from ottermark.marking.refresher import Refresher

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(folder: Path, access: Access, refresher: Refresher) -> Flask:
    """An empty shell that anyone may load, and under /api the views that fill it."""
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=access.hosts, MAX_CONTENT_LENGTH=2**20)
    for part in (files, groups, history, markers, overview, rubrics, scores, written):
        app.register_blueprint(part.views)
    app.register_blueprint(scores.steps)
    app.wsgi_app = _under(access.path, app.wsgi_app)  # type: ignore[method-assign,assignment]
    book_id = digest(os.fsencode(folder.resolve()))

    @app.get("/")
    def shell() -> Response:
        return app.send_static_file("index.html")

    @app.get("/base.css")
    def stylesheet() -> Response:
        source, _, _ = PackageLoader("ottermark.outputs").get_source(app.jinja_env, "base.css")
        return Response(source, mimetype="text/css")

    @app.post("/token")
    def token() -> Response:
        if not access.redeem(request.get_data(as_text=True)):
            abort(403, "This address was good for one visit. Open the one in the terminal.")
        return jsonify(token=access.token)

    @app.before_request
    def admit() -> None:
        if not request.blueprint:
            return
        token = request.headers.get("X-Token", "")
        g.book, g.is_host = Desk.open(folder), access.admits(token)
        g.marker = access.name if g.is_host else g.book.team.holder_of(token)
        if g.marker is None:
            abort(
                403,
                "This link does not work, or no longer does. Open the address that "
                "`ottermark mark` printed, or ask whoever runs it for a new link.",
            )
        if request.headers.get("X-Book", book_id) != book_id:
            abort(403, "This address now serves another assignment: reload the page.")
        g.access, g.refresher, g.book_id = access, refresher, book_id

    @app.teardown_request
    def close(_error: BaseException | None) -> None:
        if "book" in g:
            g.book.close()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> ResponseReturnValue:
        return jsonify(error=error.description), error.code or 500

    @app.errorhandler(SecurityError)
    def unknown_host(_error: SecurityError) -> ResponseReturnValue:
        advice = "To use this page through a proxy, give its address to `ottermark mark --url`."
        return Response(advice, 400, mimetype="text/plain")

    @app.errorhandler(OttermarkError)
    def explain(error: OttermarkError) -> ResponseReturnValue:
        field = error.field if isinstance(error, BadPoints) else "comment"
        return jsonify(error=str(error), field=field), 409 if isinstance(error, Conflict) else 422

    return app


def _under(path: str, app: WSGIApplication) -> WSGIApplication:
    """Some proxies pass their own path on and some strip it. The page's links are relative."""
    prefix = unquote(path, "latin-1")

    def stripped(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if prefix and environ["PATH_INFO"] == prefix:
            start("308 Permanent Redirect", [("Location", f"{path}/")])
            return []
        if environ["PATH_INFO"].startswith(f"{prefix}/"):
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix)
        return app(environ, start)

    return stripped
