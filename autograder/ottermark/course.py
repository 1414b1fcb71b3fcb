"""Finds a course's masters and its ``solutions`` package, which is never installed."""

import importlib
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from types import ModuleType

from ottermark.errors import OttermarkError

_QUESTION = re.compile(rb"#\s*begin\s+question", re.IGNORECASE)
_CONFIG = re.compile(rb"#\s*assignment\s+config", re.IGNORECASE)
# Jupytext's formats, each known by its header or by how it writes the cell of a marker.
TEXT_SUFFIXES = (".md", ".py")
_TEXT_MASTER = re.compile(
    rb"^(?:# ?%%.*\[raw\].*|<!-- #raw.*|```+ ?(?:otter|\{raw-cell\}.*))\s+(?:# )?#\s*begin question"
    rb"|^(?:# )?\s*jupytext:\r?$",
    re.IGNORECASE | re.MULTILINE,
)
NBGRADER = "an nbgrader source"
OLD_OTTER = "in the format of Otter 3 and earlier"
_OTHER_FORMATS = {
    OLD_OTTER: re.compile(rb'```\w*(?:\\r)?\\n(?:",\s*")? *BEGIN (?:QUESTION|ASSIGNMENT)'),
    NBGRADER: re.compile(rb'"nbgrader":\s*\{[^{}]*"(?:grade|solution|task)":\s*true'),
}

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


def find_masters(given: Paths = ()) -> list[Path]:
    """The given notebooks and the masters in the given folders, by default ``assignments``."""
    paths = [Path(given)] if isinstance(given, str | PathLike) else [*map(Path, given)]
    if not paths and not Path("assignments").is_dir():
        raise OttermarkError(
            "There is no assignments folder here: name a master notebook, or go to the course's "
            "folder ('ottermark new FOLDER' makes one)."
        )
    masters: dict[str, Path] = {}
    for path in paths or [Path("assignments")]:
        for master in _masters_at(path):
            other = masters.setdefault(master.stem, master)
            if not other.samefile(master):
                raise OttermarkError(f"{other} and {master} have the same name: rename one.")
    return list(masters.values())


def _masters_at(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise OttermarkError(f"There is no notebook or folder {path}.")
    notebooks = notebooks_below(path)
    found = [notebook for notebook in notebooks if _QUESTION.search(notebook.read_bytes())]
    found += [
        text
        for text in notebooks_below(path, TEXT_SUFFIXES)
        if text.with_suffix(".ipynb") not in found and is_text_master(text)
    ]
    if found:
        return sorted(found)
    for notebook in notebooks:
        if kind := other_format(notebook.read_bytes()):
            raise OttermarkError(f"{path} holds no master. {to_import(notebook, kind, path)}")
    raise OttermarkError(f"{path} holds no master: no notebook in it has a '# BEGIN QUESTION'.")


def notebooks_below(folder: Path, suffixes: tuple[str, ...] = (".ipynb",)) -> list[Path]:
    return sorted(
        path
        for suffix in suffixes
        for path in folder.rglob(f"*{suffix}")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def is_text_master(path: Path) -> bool:
    text = path.read_bytes()
    return bool(_QUESTION.search(text) and _TEXT_MASTER.search(text))


def other_format(notebook: bytes) -> str:
    """What a notebook is, if it is a source for another tool and no master of ours."""
    if _QUESTION.search(notebook) or _CONFIG.search(notebook):
        return ""
    return next((kind for kind, sign in _OTHER_FORMATS.items() if sign.search(notebook)), "")


def to_import(notebook: Path, kind: str, source: Path) -> str:
    """The sentence that tells a user to convert a notebook of another tool's."""
    command = shlex.join(["ottermark", "import", str(source), "-o", "FOLDER"])
    return f"{notebook} is {kind}: convert it with `{command}`, and build in that folder."


def find_solutions(start: Path) -> Path:
    """The nearest ``solutions`` package in ``start`` or a folder above it."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if any((folder / "solutions").glob("*.py")):
            return folder / "solutions"
    raise OttermarkError(f"There is no solutions package in {start} or any folder above it.")


def import_solutions() -> ModuleType:
    """The package above the working folder, for an author at work in Jupyter."""
    if "solutions" not in sys.modules:
        home = str(find_solutions(Path.cwd()).parent)
        sys.path.insert(0, home)
        try:
            importlib.import_module("solutions")
        finally:
            sys.path.remove(home)
    return sys.modules["solutions"]


@contextmanager
def importing_from(*folders: Path) -> Iterator[None]:
    """Import an unpacked bundle's modules for a while, and leave no trace of them."""
    entries = [str(folder) for folder in folders]
    names = {path.name.removesuffix(".py") for folder in folders for path in folder.glob("*")}
    others = _forget({"solutions"})
    known = {name.partition(".")[0] for name in sys.modules}
    sys.path[:0] = entries
    wrote, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote
        for entry in entries:
            sys.path.remove(entry)
            sys.path_importer_cache.pop(entry, None)
        _forget(names - known)
        sys.modules.update(others)


def _forget(packages: set[str]) -> dict[str, ModuleType]:
    """Take these packages' modules out of ``sys.modules``, and return them."""
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
