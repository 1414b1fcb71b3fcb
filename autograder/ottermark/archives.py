"""Reading zips that nobody has vouched for."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ottermark.errors import OttermarkError

MB = 1_000_000

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    OverflowError,
)
_ENTRY = b"PK\x01\x02"
_DRIVE = re.compile(r"[A-Za-z]:/")


class BadArchive(OttermarkError):
    """A zip that is damaged, unsafe or too large. The message names it."""


class Member:
    """A file in an open zip.

    If it is not safe to read, ``hazard`` says why, in words that follow its name.
    """

    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, label: str) -> None:
        self._archive, self._info, self._label = archive, info, label
        written = _name(info)
        self.name = "/".join(part for part in written.split("/") if part not in ("", "."))
        self.size = info.file_size
        self.hazard = _hazard(written, info)

    def pieces(self) -> Iterator[bytes]:
        """The content, a little at a time. In all it is never longer than ``size``."""
        if self.hazard:
            raise BadArchive(f"In {self._label}, {self.name} {self.hazard}.")
        try:
            with self._archive.open(self._info) as stream:
                # Asked for everything at once, zipfile would inflate it all before it checks the
                # stated size.
                while piece := stream.read(MB):
                    yield piece
        except _DAMAGE as error:
            raise BadArchive(f"In {self._label}, {self.name} is damaged.") from error


class _Listing(io.BufferedReader):
    """A zip's file, which raises when its list of entries is longer than ``limit``.

    zipfile reads that list in one piece, and would then make an object for every entry.
    """

    limit: int | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if self.limit is not None and data.count(_ENTRY) > self.limit:
            raise _TooMany
        return data


class _TooMany(Exception):
    pass


@contextmanager
def open_zip(source: Path | bytes, label: str, max_entries: int) -> Iterator[list[Member]]:
    """The files of a zip, unread. Messages call the zip ``label``."""
    with ExitStack() as stack:
        try:
            raw: Any = io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source)
            stream = stack.enter_context(_Listing(raw))
            stream.limit = max_entries
            archive = stack.enter_context(zipfile.ZipFile(stream))
            stream.limit = None
        except _TooMany:
            message = f"{label} lists more than the limit of {max_entries:,} entries."
            raise BadArchive(message) from None
        except _DAMAGE as error:
            raise BadArchive(f"{label} is not a zip file, or is damaged or cut short.") from error
        members = (
            Member(archive, info, label)
            for info in archive.infolist()
            if not info.filename.endswith(("/", "\\"))
        )
        yield [member for member in members if member.name]


def extract(path: Path, folder: Path, *, max_files: int, max_bytes: int) -> None:
    """Unpack a zip into an empty folder. Nothing is written if it is unsafe or past a limit."""
    with open_zip(path, str(path), max_files) as members:
        if sum(member.size for member in members) > max_bytes:
            raise BadArchive(f"{path} unpacks to more than the limit of {max_bytes // MB:,} MB.")
        for member in members:
            if member.hazard:
                raise BadArchive(f"In {path}, {member.name} {member.hazard}.")
        for member in members:
            target = folder / member.name
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    file.writelines(member.pieces())
            except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
                raise BadArchive(f"In {path}, {member.name} clashes with another name.") from error


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:
        # macOS writes UTF-8 names without saying so, and zipfile then reads them as code page 437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _hazard(name: str, info: zipfile.ZipInfo) -> str:
    parts = name.split("/")
    if name.startswith("/") or _DRIVE.match(name) or ".." in parts:
        return "would be unpacked outside its folder"
    if len(name) > 1000 or any(len(part.encode()) > 255 for part in parts):
        return "has a name too long for a disk"
    if stat.S_ISLNK(info.external_attr >> 16):
        return "is a link, and links are not followed"
    if info.flag_bits & _ENCRYPTED:
        return "needs a password"
    # zipfile puts no bound on what one block of bzip2 or LZMA inflates to.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is not compressed by the usual method, Deflate"
    return ""
