"""Reading a notebook's JSON, in format 3 or 4. What grading does not need may be malformed."""

import json
import re
from typing import Any

from ottermark.errors import Unreadable
from ottermark.intake import limits
from ottermark.intake.diagnosis import conflict_line
from ottermark.intake.document import (
    Document,
    SentCell,
    checks_called,
    require_cell_count,
    require_line_count,
    tidy,
)
from ottermark.loose_data import as_dict, as_list
from ottermark.records.manifest import CellKind

_KINDS: dict[str, CellKind] = {"code": "code", "markdown": "markdown", "heading": "markdown"}
# What is left of a number, a word such as `null` or an escape, when the file ends within it.
_BROKEN_OFF = re.compile(r"[\w.+\\-]{0,12}")


def parse_notebook(name: str, text: str) -> Document:
    if len(text) > limits.JSON_VALUES and sum(map(text.count, ",[{")) > limits.JSON_VALUES:
        raise Unreadable(
            f"{name} holds more than the limit of {limits.JSON_VALUES:,} JSON values; "
            "clear its outputs."
        )
    too_deep = f"{name} is nested deeper than the limit of {limits.JSON_DEPTH} levels."
    try:
        # Python refuses very long integers, and no number in a notebook bears on its grade.
        notebook = json.loads(text, strict=False, parse_int=float)
    except json.JSONDecodeError as error:
        raise Unreadable(why_not_json(name, error)) from error
    except RecursionError as error:
        raise Unreadable(too_deep) from error
    if _is_too_deep(notebook):
        raise Unreadable(too_deep)
    return notebook_document(name, notebook)


def notebook_document(name: str, notebook: object) -> Document:
    top = as_dict(notebook)
    cells = top.get("cells")
    if cells is None and "worksheets" in top:
        sheets = as_list(top["worksheets"])
        cells = [cell for sheet in sheets for cell in as_list(as_dict(sheet).get("cells"))]
    if not isinstance(cells, list):
        raise Unreadable(f"{name} is JSON but not a notebook: it has no list of cells.")
    require_cell_count(name, len(cells))
    read = tuple(_cell(name, number, cell) for number, cell in enumerate(cells, 1))
    require_line_count(name, [cell.source for cell in read])
    metadata = as_dict(top.get("metadata"))
    ours, otters = as_dict(metadata.get("ottermark")), as_dict(metadata.get("otter"))
    claimed = (as_text(ours.get("name")), as_text(otters.get("assignment_name")))
    return Document(
        name=name,
        cells=read,
        assignments=tuple(filter(None, claimed)),
        edition=as_text(ours.get("edition")),
        tests={as_text(name): test for name, test in as_dict(otters.get("tests")).items()},
        saved=top,
    )


def as_text(value: object) -> str:
    """A notebook's text, which is stored whole or as a list of lines."""
    if isinstance(value, list):
        value = "".join([line for line in value if isinstance(line, str)])
    return tidy(value) if isinstance(value, str) else ""


def _cell(name: str, number: int, cell: Any) -> SentCell:
    cell_type = as_dict(cell).get("cell_type")
    if not isinstance(cell_type, str):
        raise Unreadable(f"{name} is damaged: cell {number} does not say what kind of cell it is.")
    kind = _KINDS.get(cell_type, "raw")
    stored = cell.get("source", cell.get("input"))
    if not isinstance(stored, str | list | None):
        raise Unreadable(f"{name} is damaged: the source of cell {number} is not text.")
    source = as_text(stored)
    if "input" in cell and isinstance(stored, list) and "\n" not in source:
        # Early notebooks stored lines without their ends.
        source = "\n".join(map(as_text, stored))
    metadata = as_dict(cell.get("metadata"))
    otter, tags = as_dict(metadata.get("otter")), as_list(metadata.get("tags"))
    ignored = "otter_ignore" in tags or bool(otter.get("ignore"))
    skipped = kind == "code" and (ignored or "skip-execution" in tags)
    checks = checks_called(source) if kind == "code" and not skipped else ()
    if "tests" in otter and not ignored:
        checks += tuple(map(as_text, as_list(otter["tests"])))
    return SentCell(
        kind=kind,
        source=source,
        id=as_text(cell.get("id") or metadata.get("id")),
        skipped=skipped,
        checks=checks,
        saved=cell,
    )


def _is_too_deep(notebook: object) -> bool:
    level: list[Any] = [notebook] if type(notebook) in (dict, list) else []
    for _ in range(limits.JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def why_not_json(name: str, error: json.JSONDecodeError) -> str:
    """A sentence, which starts with ``name``, on what is wrong with a notebook's text."""
    text = error.doc
    if line := conflict_line(text):
        return f"{name} holds Git's merge-conflict markers, from line {line}."
    if not text.lstrip().startswith("{"):
        return f"{name} is not a notebook or a Python script."
    before, rest = text[: error.pos].rstrip(), text[error.pos :].rstrip("\0 \t\r\n")
    if error.msg == "Extra data":
        return f"{name} is damaged: more follows the end of its JSON, from line {error.lineno}."
    if error.msg.startswith("Unterminated") or _BROKEN_OFF.fullmatch(rest):
        return f"{name} is cut short at line {error.lineno}, as by an unfinished save or upload."
    # Python points at such a comma from version 3.13 on, and at the bracket before that.
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("]", "}"))):
        comma = error.pos if "trailing comma" in error.msg else len(before) - 1
        line, column = text.count("\n", 0, comma) + 1, comma - text.rfind("\n", 0, comma)
        return (
            f"{name} is damaged: its JSON has a comma before a closing bracket, at line {line}, "
            f"column {column}. Delete that comma in a text editor."
        )
    return f"{name} is damaged: its JSON breaks at line {error.lineno}, column {error.colno}."
