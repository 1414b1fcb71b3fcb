"""The Flask application: its guards, and its errors as sentences."""

from pathlib import Path

from flask import Flask, Response, abort, g, jsonify, request
from flask.typing import ResponseReturnValue
from jinja2 import PackageLoader
from werkzeug.exceptions import HTTPException

from ottermark.errors import OttermarkError
from ottermark.gradebook import Conflict, Gradebook
from ottermark.marking import overview, scores, written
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
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**20)
    for part in (overview, scores, written):
        app.register_blueprint(part.views)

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
        if request.blueprint:
            if not access.admits(request.headers.get("Authorization", "")):
                abort(403, "Open the address that `ottermark mark` printed, with its token.")
            g.book = Gradebook.open(folder)
            g.refresher = refresher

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

    @app.errorhandler(OttermarkError)
    def explain(error: OttermarkError) -> ResponseReturnValue:
        field = "points" if isinstance(error, BadPoints) else "comment"
        return jsonify(error=str(error), field=field), 409 if isinstance(error, Conflict) else 422

    return app
