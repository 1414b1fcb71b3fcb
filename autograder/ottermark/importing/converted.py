"""A master as a converter hands it over, and the cells of which it is made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml

Cell = dict[str, Any]


@dataclass
class Converted:
    """``place`` is the master's path below ``assignments``, and ``files`` go beside it.

    ``notes`` say what was not carried over. ``solutions`` is code that its checks need.
    """

    place: Path
    cells: list[Cell]
    files: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    solutions: str = ""
    cell_timeout: float | None = None


def text_of(cell: Cell) -> str:
    return "".join(cell["source"]).replace("\r\n", "\n")


def new_cell(kind: str, source: str, like: Cell | None = None) -> Cell:
    """A cell with no outputs. It keeps the tags of ``like``, and the pictures that it shows."""
    like = like or {}
    tags = like.get("metadata", {}).get("tags")
    cell: Cell = {"cell_type": kind, "metadata": {"tags": tags} if tags else {}, "source": source}
    if kind == "code":
        return cell | {"execution_count": None, "outputs": []}
    pictures = like.get("attachments") or {}
    shown = {name: data for name, data in pictures.items() if name in unquote(source)}
    return cell | {"attachments": shown} if shown else cell


def marker(title: str, settings: dict[str, Any] | None = None) -> Cell:
    lines = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True) if settings else ""
    return new_cell("raw", f"# {title}\n{lines}".rstrip())


def block(name: str, cells: list[Cell], settings: dict[str, Any] | None = None) -> list[Cell]:
    """The cells between their markers, or nothing if there are neither cells nor settings."""
    if not cells and not settings:
        return []
    return [marker(f"BEGIN {name}", settings), *cells, marker(f"END {name}")]
