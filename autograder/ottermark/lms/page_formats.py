"""A student's feedback in each of the formats that an LMS may call for."""

import html
import io
import json
import re
import zipfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

PAGE = "feedback.html"
_MAIN = re.compile(r"<main\b[^>]*>(.*)</main>", re.DOTALL)
_PREFORMATTED = re.compile(r"""(<pre\b.*?</pre>|<\w+ class="text">[^<]*)""", re.DOTALL)
_LINE_END = re.compile(r"</(?:p|div|li|tr|pre|summary|h[12])>|<br\s*/?>")
_SECTION = re.compile(r"<(?:h2|details|section)\b")
_CELL = re.compile(r"</(?:h3>|th>|td>|span>(?=<span))")
# A check's sign stands beside its text on the page, and must not get a line of its own.
_SIGN = re.compile(r"""(<span class="sign"[^>]*>.</span>)\s*<div>""")
# The page is our own, in which all text is escaped, so a "<" always starts a tag.
_TAG = re.compile(r"<[^>]*>")
_FORMULA = re.compile(r"<math\b.*?</math>", re.DOTALL)
# Without these signs, x squared would read "x2".
_IN_A_LINE = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
}


def page_in(folder: Path) -> str:
    """The feedback page in a student's folder."""
    return (folder / PAGE).read_text(encoding="utf-8")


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
    main = _FORMULA.sub(lambda match: _formula(match[0]), main)
    return _CELL.sub(r"\g<0> ", _SIGN.sub(r"<div>\1 ", main))


@lru_cache(maxsize=1024)
def _formula(markup: str) -> str:
    """MathML as a line of text, since Jupyter draws it no more than a text file does."""

    def line(node: ElementTree.Element) -> str:
        parts = [line(child) for child in node]
        tag = node.tag.rpartition("}")[2]
        if (form := _IN_A_LINE.get(tag, "")).count("{}") == len(parts) > 0:
            return form.format(*(part if len(part) == 1 else f"({part})" for part in parts))
        inner = (node.text or "") + {"mtable": "; ", "mtr": " "}.get(tag, "").join(parts)
        return f"√({inner})" if tag == "msqrt" else inner

    try:
        return html.escape(line(ElementTree.fromstring(markup.replace("&nbsp;", " "))))
    except (ElementTree.ParseError, RecursionError):
        return markup


def _as_notebook(folder: Path) -> bytes:
    """The student's own notebook with the feedback in it, if there is one, and else the page."""
    if (annotated := folder / "feedback.ipynb").exists():
        return annotated.read_bytes()
    content = re.sub(r"<(/?)(?:details|summary)\b", r"<\1div", _main(page_in(folder)))
    content = content.replace(' class="text"', ' style="white-space: pre-wrap"')
    # On one line, the whole of it is one block of HTML, in which Markdown changes nothing.
    content = content.replace("\r", "").replace("\n", "&#10;")
    # Jupyter would set what lies between two dollar signs as mathematics.
    content = content.replace("$", "<span>&#36;</span>")
    source = f"<div>{content}</div>"
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": source}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False).encode()


def _as_zip(folder: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(PAGE, page_in(folder))
    return content.getvalue()


def _as_script(folder: Path) -> bytes:
    return "".join(f"# {line}\n" for line in as_text(page_in(folder)).splitlines()).encode()


# The file for a student's folder, by the suffix of the name under which it will be opened.
FORMATS: dict[str, Callable[[Path], bytes]] = {
    ".ipynb": _as_notebook,
    ".zip": _as_zip,
    ".py": _as_script,
    ".html": lambda folder: (folder / PAGE).read_bytes(),
    ".txt": lambda folder: as_text(page_in(folder)).encode(),
}
