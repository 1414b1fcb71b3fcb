"""Finds out that output cannot be written before the work of making it is done."""

import tempfile
from pathlib import Path

from ottermark.errors import OttermarkError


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
