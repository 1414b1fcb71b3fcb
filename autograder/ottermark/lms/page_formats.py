"""A feedback page in the other formats that an LMS may call for."""

import html
import io
import json
import re
import zipfile
from collections.abc import Callable

_MAIN = re.compile(r"<main\b[^>]*>(.*)</main>", re.DOTALL)
_PREFORMATTED = re.compile(r"""(<pre\b.*?</pre>|<\w+ class="text">[^<]*)""", re.DOTALL)
_LINE_END = re.compile(r"</(?:p|div|li|tr|pre|summary|h[12])>|<br\s*/?>")
_SECTION = re.compile(r"<(?:h2|details|section)\b")
_CELL = re.compile(r"(?<=</h3>)|(?<=</th>)|(?<=</td>)|(?<=</span>)(?=<span)")
# A check's sign stands beside its text on the page, and must not get a line of its own.
_SIGN = re.compile(r"""(<span class="sign"[^>]*>.</span>)\s*<div>""")
# The page is our own, in which all text is escaped, so a "<" always starts a tag.
_TAG = re.compile(r"<[^>]*>")


def as_text(page: str) -> str:
    """The page's words, a line for each block. Code and messages keep their own lines."""
    parts = _PREFORMATTED.split(_main(page))
    parts[::2] = [part.replace("\n", " ") for part in parts[::2]]
    parts[1::2] = [f"\n{part.replace(' ', '&#32;')}\n" for part in parts[1::2]]
    text = _SECTION.sub(r"\f\g<0>", _LINE_END.sub("\n", "".join(parts)))
    sections = (
        "\n".join(" ".join(words) for line in section.splitlines() if (words := line.split()))
        for section in _TAG.sub("", text).split("\f")
    )
    return html.unescape("\n\n".join(filter(None, sections))) + "\n"


def _main(page: str) -> str:
    """The page's content, with spaces where only its style sheet keeps words apart."""
    main = match[1] if (match := _MAIN.search(page)) else page
    return _CELL.sub(" ", _SIGN.sub(r"<div>\1 ", main))


def _as_notebook(page: str) -> bytes:
    # On one line, the whole of it is one block of HTML, in which Markdown changes nothing.
    content = _main(page).replace("\r", "").replace("\n", "&#10;")
    # Jupyter would set what lies between two dollar signs as mathematics.
    content = content.replace("$", "<span>&#36;</span>")
    source = f"<div>{content}</div>"
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": source}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False).encode()


def _as_zip(page: str) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("feedback.html", page)
    return content.getvalue()


def _as_script(page: str) -> bytes:
    return "".join(f"# {line}\n" for line in as_text(page).splitlines()).encode()


# By the suffix of the name under which the student will open it.
FORMATS: dict[str, Callable[[str], bytes]] = {
    ".ipynb": _as_notebook,
    ".zip": _as_zip,
    ".py": _as_script,
    ".html": str.encode,
    ".txt": lambda page: as_text(page).encode(),
}
