"""A notebook or a script as it was written, before it is compared with the assignment."""

import json
import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ottermark.errors import Unreadable
from ottermark.intake import limits
from ottermark.records.manifest import CellKind

# In a handout's first cell, this starts the text in which its checks are packed.
PACKED = "ottermark-checks:"

_PACKED = re.compile(f"{PACKED}[A-Za-z0-9+/=]+")
_CHECK = re.compile(r"""(?:grader|\(\))\.check\(\s*(?:question\s*=\s*)?["']([^"'\n]{1,200})["']""")
_OTTER_SETUP = re.compile(r"""(?:otter\.Notebook|_set_up)\(\s*["']([^"'\n]{1,200})\.ipynb["']""")
_COMMENT = re.compile(r"#.*")
_SURROGATE = re.compile("[\ud800-\udfff]")


class SentCell(Struct, frozen=True, kw_only=True):
    """``saved`` is the cell's own JSON, whose outputs are read only for an answer."""

    kind: CellKind
    source: str
    id: str = ""
    first_line: int = 1
    continues: bool = False
    skipped: bool = False
    # The questions that are checked in this cell or straight after it.
    checks: tuple[str, ...] = ()
    saved: dict[str, Any] = {}


class Document(Struct, frozen=True, kw_only=True):
    """``assignments``, ``edition`` and ``tests`` are what the file's metadata claims.

    ``tests`` has Otter's public tests by question, and ``saved`` is a notebook's whole JSON.
    """

    name: str
    cells: tuple[SentCell, ...]
    is_script: bool = False
    assignments: tuple[str, ...] = ()
    edition: str = ""
    tests: dict[str, Any] = {}
    saved: dict[str, Any] = {}

    @property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")

    @property
    def setup_name(self) -> str:
        """The notebook that the first cell names, less its ending."""
        setup = _OTTER_SETUP.search(self.code)
        return setup[1] if setup else ""

    @property
    def checks(self) -> set[str]:
        return {name for cell in self.cells for name in cell.checks}


def checks_called(code: str) -> tuple[str, ...]:
    """The questions for which the code calls ``grader.check``."""
    return tuple(_CHECK.findall(_COMMENT.sub("", code))) if ".check(" in code else ()


def decode(data: bytes) -> str:
    """A file's text, in UTF-8 or whichever Unicode encoding its first bytes show."""
    return data.decode(json.detect_encoding(data), errors="replace")


def normalised(text: str) -> str:
    """The text with plain line ends, and without the lone surrogates that UTF-8 cannot hold.

    A handout's packed checks are left out too, since grading has no use for them.
    """
    if PACKED in text:
        text = _PACKED.sub(PACKED, text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def require_cell_count(name: str, count: int) -> None:
    if count > limits.CELLS:
        raise Unreadable(f"{name} has more than the limit of {limits.CELLS:,} cells.")


def require_line_count(name: str, sources: Sequence[str]) -> None:
    if sum(source.count("\n") for source in sources) > limits.LINES:
        raise Unreadable(f"{name} has more than the limit of {limits.LINES:,} lines.")
