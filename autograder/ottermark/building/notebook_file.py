"""Reads a master's file. It imports no Otter, so that workers can warm up while Otter loads."""

import json
from pathlib import Path
from typing import Any

import msgspec

from ottermark.archives import MB
from ottermark.course import TEXT_SUFFIXES, is_text_master, other_format, to_import
from ottermark.errors import OttermarkError
from ottermark.intake.document import decode
from ottermark.intake.notebooks import why_not_json

MAX_BYTES = 200 * MB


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
    """A master, from a notebook or from a Jupytext file."""
    if path.suffix.lower() in (".rmd", ".qmd"):
        raise NotAMaster(
            f"{path} cannot be used: a master is a notebook, not R Markdown or Quarto."
        )
    if path.suffix not in TEXT_SUFFIXES:
        notebook = read_ipynb(path)
        if kind := other_format(path.read_bytes()):
            raise NotAMaster(to_import(path, kind, path))
    elif is_text_master(path):
        notebook = _read_text(path)
    else:
        raise NotAMaster(
            f"{path} is not a Jupyter notebook, nor a Jupytext file with a '# BEGIN QUESTION': "
            "give the master's own file."
        )
    notebook = _from_pair(path, notebook)
    # With this, a student's Jupyter would keep a text file beside the handout.
    notebook["metadata"].pop("jupytext", None)
    return notebook


def read_ipynb(path: Path) -> dict[str, Any]:
    try:
        notebook: dict[str, Any] = json.loads(_content(path))
        msgspec.convert(notebook, _Notebook)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        if path.suffix.lower() != ".ipynb":
            raise NotAMaster(
                f"{path} is not a Jupyter notebook: give the master's .ipynb file."
            ) from error
        if isinstance(error, json.JSONDecodeError) and error.doc.lstrip().startswith("{"):
            raise NotAMaster(why_not_json(str(path), error)) from error
        raise NotAMaster(f"{path} is not a Jupyter notebook of format 4 ({error}).") from error
    return _in_python(path, notebook)


def _read_text(path: Path) -> dict[str, Any]:
    import jupytext

    text = decode(_content(path)).replace("\r\n", "\n")
    try:
        notebook: dict[str, Any] = jupytext.reads(text, {"extension": path.suffix})
    except Exception as error:
        raise NotAMaster(f"Jupytext cannot read {path}: {error}") from error
    for cell in notebook["cells"]:
        cell.pop("id", None)  # It is random, and a build must come out the same each time.
    return _in_python(path, notebook)


def _from_pair(path: Path, notebook: dict[str, Any]) -> dict[str, Any]:
    """The notebook to build, where Jupytext keeps a master both as a notebook and as text.

    Only the notebook has outputs, so it is used. Either may have been edited last, so they must
    agree.
    """
    ipynb = path.with_suffix(".ipynb")
    if path.suffix in TEXT_SUFFIXES:
        return read_notebook(ipynb) if ipynb.is_file() else notebook
    for text in map(path.with_suffix, TEXT_SUFFIXES):
        is_pair = text.is_file() and is_text_master(text)
        if is_pair and _lines(_read_text(text)) != _lines(notebook):
            raise NotAMaster(
                f"{path} and {text.name} are one master, but their cells differ. Bring them "
                "together with `jupytext --sync`, or delete the older."
            )
    return notebook


def _lines(notebook: dict[str, Any]) -> list[str]:
    """The lines of the cells. Markdown does not record every border between two cells."""
    sources = ("".join(cell["source"]) for cell in notebook["cells"])
    return [line.rstrip() for source in sources for line in source.splitlines() if line.strip()]


def _content(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise NotAMaster(f"{path} is larger than the limit of {MAX_BYTES // MB} MB.")
    return path.read_bytes()


def _in_python(path: Path, notebook: dict[str, Any]) -> dict[str, Any]:
    """The notebook itself. One in another language is refused."""
    kernel = notebook["metadata"].get("kernelspec") or {}
    if (language := kernel.get("language", "python")).lower() != "python":
        raise NotAMaster(f"Ottermark grades Python only, and {path} is in {language}.")
    return notebook


def code_of(notebook: dict[str, Any]) -> list[str]:
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
