"""The files that a student sent, from a disk or from a zip, and the clutter among them."""

import os
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct

from ottermark.archives import MB, BadArchive, Member
from ottermark.errors import OttermarkError, Unreadable
from ottermark.intake import limits

_CLUTTER = frozenset(
    {
        *("__macosx", ".ds_store", "thumbs.db", "desktop.ini"),
        *(".ipynb_checkpoints", ".virtual_documents", "__pycache__"),
        *(".git", ".idea", ".vscode", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
        *(".venv", "site-packages", "node_modules"),
        *(".otter_log", "__zip_filename__"),
    }
)
_CLUTTER_ENDINGS = (".pyc", ".otter", ":zone.identifier")
_ENVIRONMENT_SIGNS = ("/pyvenv.cfg", "/conda-meta/history")


class SentFile(Struct, frozen=True):
    """One file that a student sent, read lazily.

    ``name`` is a relative POSIX path. ``load`` gives the content in pieces. ``hazard`` ends a
    sentence on why the file will not be read.
    """

    name: str
    size: int
    load: Callable[[], Iterable[bytes]]
    hazard: str = ""

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name.rstrip())[1].lower()

    def renamed(self, name: str) -> "SentFile":
        return SentFile(name, self.size, self.load, self.hazard)

    @property
    def obstacle(self) -> str:
        """The end of a sentence on why the file cannot be read whole, if it cannot."""
        if not self.hazard and self.size > limits.FILE_BYTES:
            return f"is larger than the limit of {limits.FILE_BYTES // MB} MB for a file"
        return self.hazard

    def read(self) -> bytes:
        """The content. Raises Unreadable if the file is unsafe, too large or damaged."""
        if self.obstacle:
            raise Unreadable(f"{self.name} {self.obstacle}.")
        return b"".join(self.pieces())

    def pieces(self) -> Iterator[bytes]:
        """The content, however large. Raises Unreadable if the file is unsafe or damaged."""
        if self.hazard:
            raise Unreadable(f"{self.name} {self.hazard}.")
        try:
            yield from self.load()
        except BadArchive as error:
            raise Unreadable(str(error)) from error
        except OSError as error:
            raise Unreadable(f"{self.name} cannot be read: {error.strerror}.") from error


def files_at(path: Path) -> list[SentFile]:
    """One file, or all the files below a folder. Links below a folder are not followed."""
    try:
        if not path.is_dir():
            return [_on_disk(str(path), path.name, path.stat())]
        found = []
        folders = [(list(os.scandir(path)), "")]
    except OSError as error:
        raise OttermarkError(f"{path} cannot be read: {error.strerror}.") from error
    while folders:
        entries, prefix = folders.pop()
        for entry in entries:
            name = prefix + entry.name
            try:
                if not entry.is_dir(follow_symlinks=False):
                    found.append(_on_disk(entry.path, name, entry.stat(follow_symlinks=False)))
                elif entry.name.lower() not in _CLUTTER:
                    folders.append((list(os.scandir(entry.path)), name + "/"))
            except OSError as error:
                hazard = f"cannot be read: {error.strerror}"
                found.append(SentFile(_printable(name), 0, tuple, hazard))
    return sorted(found, key=lambda file: file.name)


def subfolders(path: Path) -> list[str]:
    """The names of the visible folders in a folder, less clutter and Python environments."""
    return [
        _printable(child.name)
        for child in os.scandir(path)
        if child.is_dir(follow_symlinks=False)
        and not (child.name.startswith(".") or _is_clutter(child.name.lower()))
        and not any(os.path.exists(child.path + sign) for sign in _ENVIRONMENT_SIGNS)
    ]


def files_in(members: Iterable[Member]) -> list[SentFile]:
    """The files of an open zip."""
    return [SentFile(each.name, each.size, each.pieces, each.hazard) for each in members]


def without_clutter(files: Iterable[SentFile]) -> list[SentFile]:
    """The files less what systems, editors and Otter leave about, and less Python environments."""
    files = list(files)
    environments = {
        file.name.removesuffix(sign)
        for file in files
        for sign in _ENVIRONMENT_SIGNS
        if file.name.endswith(sign)
    }
    # Some students make the environment in the very folder that holds their work.
    environments -= {file.name.rpartition("/")[0] for file in files if file.suffix == ".ipynb"}
    return [
        file
        for file in files
        if not _is_clutter(file.name.lower())
        and not (environments and environments.intersection(folders_above(file.name)))
    ]


def folders_above(name: str) -> list[str]:
    """For "a/b/c", the folders "a" and "a/b"."""
    return [name[:position] for position, character in enumerate(name) if character == "/"]


def _is_clutter(name: str) -> bool:
    parts = name.split("/")
    return (
        not _CLUTTER.isdisjoint(parts)
        or parts[-1].startswith(("._", "~$"))
        or name.endswith(_CLUTTER_ENDINGS)
    )


def _on_disk(path: str, name: str, status: os.stat_result) -> SentFile:
    hazard = ""
    if stat.S_ISLNK(status.st_mode):
        hazard = "is a link, and links are not followed"
    elif not stat.S_ISREG(status.st_mode):
        hazard = "is not an ordinary file"
    return SentFile(_printable(name), status.st_size, partial(_load, path), hazard)


def _load(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while piece := file.read(MB):
            yield piece


def _printable(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))
