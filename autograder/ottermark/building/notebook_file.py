"""Reads a master's file. It imports no Otter, so that workers can warm up while Otter loads."""

import json
from pathlib import Path
from typing import Any

import msgspec

from ottermark.errors import OttermarkError
from ottermark.intake.notebooks import why_not_json

MAX_BYTES = 200_000_000


class NotAMaster(OttermarkError):
    """A file of the wrong kind. The message names it."""


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str]
    metadata: dict[str, Any]


class _Notebook(msgspec.Struct):
    nbformat: int
    metadata: dict[str, Any]
    cells: list[_Cell]


def read_notebook(path: Path) -> dict[str, Any]:
    if path.suffix.lower() in (".rmd", ".qmd"):
        raise NotAMaster(
            f"{path} cannot be used: a master is a notebook, not R Markdown or Quarto."
        )
    if path.stat().st_size > MAX_BYTES:
        raise NotAMaster(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        notebook: dict[str, Any] = json.loads(path.read_bytes())
        kernel = msgspec.convert(notebook, _Notebook).metadata.get("kernelspec") or {}
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        if path.suffix.lower() != ".ipynb":
            raise NotAMaster(
                f"{path} is not a Jupyter notebook: give the master's .ipynb file."
            ) from error
        if isinstance(error, json.JSONDecodeError) and error.doc.lstrip().startswith("{"):
            raise NotAMaster(why_not_json(str(path), error)) from error
        raise NotAMaster(f"{path} is not a Jupyter notebook of format 4 ({error}).") from error
    if (language := kernel.get("language", "python")).lower() != "python":
        raise NotAMaster(f"Ottermark grades Python only, and {path} is in {language}.")
    return notebook


def code_of(notebook: dict[str, Any]) -> list[str]:
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
