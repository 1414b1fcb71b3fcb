"""The Jinja environment that all pages share. It escapes whatever it is given."""

import re
from functools import cache, lru_cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ottermark.records.result import AnswerPart
from ottermark.wording import counted

_QUOTED_CODE = re.compile(r"`([^`\n]+)`")


@cache
def environment() -> Environment:
    shared = Environment(
        loader=PackageLoader("ottermark.outputs"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    shared.filters.update(points=points, counted=counted, message=_message, markdown=_markdown)
    shared.filters.update(title_text=title_text, answer=_answer)
    return shared


def environment_of(package: str) -> Environment:
    """The shared environment, with the package's own templates before the shared ones."""
    loaders = [PackageLoader(package), PackageLoader("ottermark.outputs")]
    return environment().overlay(loader=ChoiceLoader(loaders))


def points(value: float | None, places: int = 2) -> str:
    """A score without trailing zeros, or a dash where there is none."""
    return "–" if value is None else f"{round(value, places) + 0:.12g}"


def _message(text: str) -> Markup:
    """A check's message is plain text, as it quotes students' values, but for `code`."""
    return Markup(_QUOTED_CODE.sub(r"<code>\1</code>", str(escape(text))))


@lru_cache(maxsize=1024)
def title_text(title: str) -> Markup:
    """A question's title, which is one line of Markdown or else its name."""
    if not re.search(r"[$*\\[]", title):
        return _message(title)
    # In a heading, "1." starts no list.
    return Markup(str(_markdown(f"# {title}")).strip().removeprefix("<h1>").removesuffix("</h1>"))


def _answer(part: AnswerPart) -> Markup:
    from ottermark.outputs.markup import render_answer

    return render_answer(part)


def _markdown(source: str, allow_html: bool = False) -> Markup:
    # Importing the parsers takes a tenth of a second, and a first grading run has no comments.
    from ottermark.outputs.markup import render_markdown

    return render_markdown(source, allow_html=allow_html)
