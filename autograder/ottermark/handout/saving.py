"""Finds the file of the notebook that is running, with all that the student has typed saved in it.

A kernel is not told its notebook's name, and never sees a written answer. So the export shows a
fresh code, and waits for a file that holds it: that file is this notebook, saved just now.
"""

import json
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from IPython.display import display

WAIT_SECONDS = 60
_ASK_AGAIN_SECONDS = 10
_LOOK_SECONDS = 0.25
_BY_HAND = "Or save the notebook and hand in its .ipynb file, which does as well as a zip."


class NotExported(Exception):
    """Its text says what to do."""

    def _render_traceback_(self) -> list[str]:
        return [f"Nothing was exported. {self}"]


def saved_just_now(folders: Iterable[Path], ask_to_save: Callable[[Path], object]) -> Path:
    """The running notebook, once the editor or the student has saved it in one of these folders."""
    folders = list(folders)
    before = last = _notebooks(folders)
    code = secrets.token_hex(6)
    waiting = f"Waiting for the notebook to be saved: press Ctrl+S, or ⌘S on a Mac. [{code}]"
    line = display({"text/plain": waiting}, raw=True, display_id=True)
    start = time.monotonic()
    ask_at = start + _LOOK_SECONDS
    while (now := time.monotonic()) < start + WAIT_SECONDS:
        if now >= ask_at and before:
            ask_to_save(next(iter(before)))
            ask_at = now + _ASK_AGAIN_SECONDS
        time.sleep(_LOOK_SECONDS)
        current = _notebooks(folders)
        for path, state in current.items():
            has_settled = before.get(path) != state == last.get(path)
            if has_settled and code in repr(read_cells(path.read_bytes())):
                line.update({"text/plain": f"Exporting {path.name}, saved just now."}, raw=True)
                return path
        last = current
    line.update({"text/plain": ""}, raw=True)
    raise NotExported(
        f"This notebook was not saved in {folders[0]} within {WAIT_SECONDS} seconds. Run this "
        f"cell again, and save while it waits. {_BY_HAND}"
    )


def holding_what_ran(folders: Iterable[Path], history: Iterable[str]) -> Path:
    """The notebook that a program such as nbconvert is running. Nobody is there to save it."""
    ran = {source.strip() for source in history} - {""}
    found = [path for path in _notebooks(folders) if ran <= set(_sources(path))]
    if not found:
        raise NotExported(f"No saved notebook holds the code that was run. {_BY_HAND}")
    if len({tuple(_sources(path)) for path in found}) > 1:
        names = " and ".join(path.name for path in found)
        raise NotExported(
            f"{names} hold the same code, but differ. Move the copy that you do not want to "
            f"another folder. {_BY_HAND}"
        )
    return found[0]


def read_cells(content: bytes) -> list[Any]:
    """A notebook's cells. One that is half written, or damaged, has none."""
    try:
        return list(json.loads(content)["cells"])
    except (ValueError, LookupError, TypeError):
        return []


def _sources(path: Path) -> Iterator[str]:
    return ("".join(cell["source"]).strip() for cell in read_cells(path.read_bytes()))


def _notebooks(folders: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    """Each notebook's time and size. Editors give their temporary copies a leading dot."""
    found = {}
    for path in (path for folder in folders for path in sorted(folder.glob("[!.]*.ipynb"))):
        try:
            state = path.stat()
        except OSError:
            continue  # It is being replaced.
        found[path.resolve()] = state.st_mtime_ns, state.st_size
    return found
