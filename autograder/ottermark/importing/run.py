"""Finds what a source holds, has it converted, and writes the course whole or not at all."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat

from ottermark.building.draft import copy_files
from ottermark.course import OLD_OTTER, notebooks_below, other_format
from ottermark.disk import require_room_for_a_course, require_writable
from ottermark.errors import OttermarkError
from ottermark.importing import nbgrader, old_otter
from ottermark.importing.converted import Converted

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_NAMES = ("assignments", "solutions", "pyproject.toml")


@dataclass(frozen=True)
class Imported:
    """Each master that was written, with what it lacks. ``notes`` are on the rest of the source."""

    masters: dict[Path, list[str]]
    notes: list[str]


def import_course(source: Path, folder: Path) -> Imported:
    """Write a course in ``folder`` from a notebook or a folder of them, which are only read."""
    _check_paths(source, folder)
    notes: list[str] = []
    notebooks = [source] if source.is_file() else notebooks_below(source)
    if old := [path for path in notebooks if other_format(path.read_bytes()) == OLD_OTTER]:
        converted = list(old_otter.convert_all(old, notes))
    else:
        converted = list(nbgrader.convert_all(source, notes))
    converted = list(_with_own_names(converted, notes))
    if not converted:
        problem = f"{source} holds no notebook to import, of nbgrader's or of Otter 3's."
        raise OttermarkError("\n  ".join([problem, *notes]))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".ottermark-", dir=folder) as name:
        _write(converted, Path(name))
        for staged in Path(name).iterdir():
            staged.rename(folder / staged.name)
    return Imported({folder / "assignments" / each.place: each.notes for each in converted}, notes)


def _check_paths(source: Path, folder: Path) -> None:
    if not source.exists():
        raise OttermarkError(f"There is no notebook or folder {source}.")
    if folder.resolve().is_relative_to(source.resolve()):
        raise OttermarkError(f"{folder} is inside {source}, which is left as it is; name another.")
    require_room_for_a_course(folder, _NAMES)
    require_writable(folder)


def _with_own_names(converted: list[Converted], notes: list[str]) -> Iterator[Converted]:
    """A master's name is its assignment's, so two cannot share one."""
    taken: dict[str, Converted] = {}
    for each in converted:
        if (first := taken.setdefault(each.place.stem.casefold(), each)) is each:
            yield each
        else:
            notes.append(f"A second notebook would be {first.place}, and was not imported.")


def _write(converted: list[Converted], folder: Path) -> None:
    settings = "[tool.ottermark]\n"
    for each in converted:
        path = folder / "assignments" / each.place
        path.parent.mkdir(parents=True, exist_ok=True)
        copy_files(each.files, path.parent)
        cells = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(each.cells, 1)]
        notebook = {"cells": cells, "metadata": {"kernelspec": _KERNEL}}
        nbformat.write(nbformat.from_dict(notebook | {"nbformat": 4, "nbformat_minor": 5}), path)
        if each.cell_timeout:
            name = json.dumps(path.stem, ensure_ascii=False)
            settings += f"assignments.{name}.cell-timeout = {each.cell_timeout:g}\n"
    (folder / "pyproject.toml").write_text(settings, encoding="utf-8")
    if solutions := "\n\n".join(dict.fromkeys(c.solutions for c in converted if c.solutions)):
        (folder / "solutions").mkdir()
        (folder / "solutions" / "__init__.py").write_text(solutions, encoding="utf-8")
