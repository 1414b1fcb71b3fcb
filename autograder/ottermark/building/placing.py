"""Puts a finished build in its place, and removes only what an earlier build put there."""

import json
from contextlib import suppress
from pathlib import Path

import msgspec

from ottermark.errors import OttermarkError

_RECORD = ".ottermark-build"


def require_ours(target: Path) -> None:
    """Refuse to build into a folder that holds something and that no build made."""
    occupied = target.exists() and (not target.is_dir() or any(target.iterdir()))
    if occupied and not (target / _RECORD).is_file():
        raise OttermarkError(
            f"{target} is in the way and no build made it: move it, or build elsewhere with -o."
        )


def put_in_place(staged: Path, target: Path) -> None:
    new = sorted(
        path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()
    )
    record = target / _RECORD
    old = _recorded(record)
    for name in set(new).difference(old):
        _require_room(target, name, old)
    target.mkdir(exist_ok=True)
    _note(staged, record, sorted({*old, *new}))  # An interrupted build is still known as ours.
    for name in old.difference(new):
        stale = target / name
        if stale.resolve().is_relative_to(target.resolve()):
            stale.unlink(missing_ok=True)
            with suppress(OSError):
                for folder in stale.parents[: len(Path(name).parts) - 1]:
                    folder.rmdir()
    for name in new:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(target / name)
    _note(staged, record, new)


def _recorded(record: Path) -> set[str]:
    try:
        return msgspec.json.decode(record.read_bytes(), type=set[str])
    except FileNotFoundError:
        return set()
    except msgspec.DecodeError as error:
        raise OttermarkError(f"{record} is damaged: move or delete {record.parent}.") from error


def _require_room(target: Path, name: str, ours: set[str]) -> None:
    """Refuse to write over a file that someone else has put among a build's files."""
    path = target / name
    for each in (*path.parents[: name.count("/")], path, *path.rglob("*")):
        if each.is_file() and each.relative_to(target).as_posix() not in ours:
            raise OttermarkError(f"{each} is in the way and no build made it: move it.")


def _note(staged: Path, record: Path, names: list[str]) -> None:
    """Replace the record of which files are the build's, in one step."""
    (staged / _RECORD).write_text(json.dumps(names, indent=0))
    (staged / _RECORD).replace(record)
