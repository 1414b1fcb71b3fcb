"""The folder that one run of a submission may write in."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 2 << 30
MAX_ENTRIES = 50_000
# The folder holds the worker's home, with its working folder inside, and the folders that stand in
# for the ones that all users share.
HOME, WORK, TEMPORARY = "home", "work", ".tmp"
STAND_INS = {"/tmp": "tmp", "/var/tmp": "tmp", "/dev/shm": "shm"}
# Student code can make folders without permissions, or nest them past Python's reach. On macOS it
# can also lock a file, or give it an access list.
_UNLOCK = [["chmod", "-R", "--", "u+rwX"]]
if sys.platform == "darwin":
    _UNLOCK += [["chflags", "-R", "--", "nouchg,nouappnd"], ["chmod", "-RN", "--"], *_UNLOCK]


def make(parent: Path, own: Mapping[str, bytes], staff: Mapping[str, Path]) -> Path:
    """A new folder whose working folder holds the student's own files and copies of the staff's."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    work = folder / HOME / WORK
    for name in (HOME, f"{HOME}/{TEMPORARY}", *set(STAND_INS.values())):
        os.mkdir(f"{folder}/{name}")
    work.mkdir()
    for name in (*own, *staff):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
    for name, content in own.items():
        (work / name).write_bytes(content)
    for name, path in staff.items():
        shutil.copy(path, work / name)
    return folder


def hand_over(folder: str, user: int) -> None:
    """Call it before any student code has run there, while the folder holds no link."""
    os.chown(folder, user, user)
    with os.scandir(folder) as listing:
        for entry in listing:
            hand_over(entry.path, user) if entry.is_dir() else os.chown(entry.path, user, user)


def overfull(folder: Path) -> bool:
    size = entries = 0
    waiting = [str(folder)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as listing:
            for entry in listing:
                entries += 1
                size += entry.stat(follow_symlinks=False).st_blocks * 512
                if size > MAX_BYTES or entries > MAX_ENTRIES:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
    return False


def remove(path: Path) -> None:
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        for command in (*([] if path.is_symlink() else _UNLOCK), ["rm", "-rf", "--"]):
            subprocess.run([*command, path], stderr=subprocess.DEVNULL, check=False)


def sweep(folders: Iterable[str], user: int) -> None:
    """Remove what ``user`` left in folders that anyone may write in."""
    for folder in folders:
        with suppress(OSError):
            for path in Path(folder).iterdir():
                with suppress(OSError):
                    if path.lstat().st_uid == user:
                        remove(path)
