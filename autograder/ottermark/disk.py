"""Writing output: whole or not at all, and refused before the work where it cannot be done."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ottermark.errors import OttermarkError


def real_path(path: Path) -> Path:
    """The path without links, and spelt as the disk spells it, so that two can be compared."""
    path = path.resolve()
    if sys.platform == "darwin":  # There Course and course are usually one folder.
        import fcntl

        with suppress(OSError):
            file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                spelt = fcntl.fcntl(file, fcntl.F_GETPATH, bytes(1024))
            finally:
                os.close(file)
            return Path(os.fsdecode(spelt.partition(b"\0")[0]))
    return path


def require_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in. Nothing is left behind."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir():
            raise OttermarkError(f"{nearest} is a file, but the output must go in a folder.")
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OttermarkError(
            f"Nothing can be written in {folder} ({error.strerror}): choose another folder."
        ) from error


def require_room_for_a_course(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder that already holds any of the names that a new course would write."""
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise OttermarkError(
            f"{folder} already holds {', '.join(taken)}, so nothing was written; "
            "name a new folder for the course."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of ``path`` only once it is complete."""
    # Writers take turns, so one fixed name will do, and the next run clears what a kill left.
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
