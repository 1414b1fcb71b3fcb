"""Searching what a student sent, zips included, for notebooks and scripts."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import ExitStack

from msgspec import Struct

from ottermark.archives import MB, BadArchive, open_zip
from ottermark.errors import Unreadable
from ottermark.intake import limits
from ottermark.intake.diagnosis import other_format
from ottermark.intake.document import Document, decode
from ottermark.intake.files import SentFile, files_in, without_clutter
from ottermark.intake.notebooks import parse_notebook
from ottermark.intake.scripts import parse_script
from ottermark.records.manifest import Manifest

# The handout's own folders, which the grader never takes from a student.
HANDOUT_FOLDERS = frozenset({"ottermark_checks", "tests"})

# Browsers and editors add such endings to a notebook's name, or drop its own.
_DISGUISES = frozenset({"", ".json", ".txt"})
_ZIP_START = b"PK\x03\x04"
_CODE_LINE = re.compile(r"^(?:import \w|from \S+ import |def \w|# In ?\[|# ?%%)", re.MULTILINE)


class _Spent(Unreadable):
    """A limit on the whole submission has been reached, so that the search must end."""


class Found(Struct, frozen=True):
    """A document, the files that lie around it, and the zips that it was in."""

    document: Document
    file: SentFile
    neighbours: Sequence[SentFile]
    zips: tuple[str, ...]

    @property
    def depth(self) -> int:
        return len(self.zips)

    @property
    def path(self) -> str:
        return "/".join([*self.zips, self.file.name])


class Search:
    """Reads every document. Zips stay open, for their other files, until ``stack`` closes."""

    def __init__(self, manifest: Manifest, stack: ExitStack) -> None:
        self.found: list[Found] = []
        # Why a notebook or zip, or else a script, could not be read.
        self.failures: list[str] = []
        self.script_failures: list[str] = []
        self.others: list[str] = []
        self._stack = stack
        self._staff_files = tuple(f"/{name}" for name in manifest.files)
        self._files = self._bytes = self._entries = self._documents = self._script_bytes = 0

    def add(
        self, files: Sequence[SentFile], around: Sequence[SentFile] = (), zips: tuple[str, ...] = ()
    ) -> None:
        files = without_clutter(files)
        self._admit(files)
        neighbours = [*files, *around]
        for file in files:
            if f"/{file.name}".endswith(self._staff_files) and len(files) > 1:
                continue
            try:
                self._look_at(file, neighbours, zips)
            except _Spent:
                raise
            except (Unreadable, BadArchive) as error:
                (self.script_failures if file.suffix == ".py" else self.failures).append(str(error))

    def _admit(self, files: Sequence[SentFile]) -> None:
        count, size = self._files + len(files), self._bytes + sum(file.size for file in files)
        for file in files:
            if file.hazard:
                raise Unreadable(f"{file.name} {file.hazard}.")
        if count > limits.FILES:
            raise Unreadable(f"The submission holds more than the limit of {limits.FILES:,} files.")
        if size > limits.TOTAL_BYTES:
            raise Unreadable(
                f"The submission unpacks to more than the limit of {limits.TOTAL_BYTES // MB} MB."
            )
        self._files, self._bytes = count, size

    def _count_document(self, file: SentFile) -> None:
        self._documents += 1
        if self._documents > limits.DOCUMENTS:
            raise _Spent(
                f"The submission holds more than the limit of {limits.DOCUMENTS:,} notebooks "
                "and scripts."
            )

    def _look_at(
        self, file: SentFile, neighbours: Sequence[SentFile], zips: tuple[str, ...]
    ) -> None:
        suffix = file.suffix
        is_named = suffix in (".ipynb", ".py", ".zip")
        if suffix == ".py" and not HANDOUT_FOLDERS.isdisjoint(file.name.split("/")):
            return
        if not is_named and suffix not in _DISGUISES and ".ipynb" not in file.base_name.lower():
            self.others.append(file.name)
            return
        data = file.read()
        if suffix == ".zip" or (data.startswith(_ZIP_START) and suffix in (".ipynb", "")):
            self._unpack(file, data, [other for other in neighbours if other is not file], zips)
        elif is_named or b'"cell_type"' in data or file.name.lower().endswith(".py.txt"):
            self._count_document(file)
            self.found.append(Found(self._parse(file, data), file, neighbours, zips))
        else:
            self.others.append(file.name)

    def _unpack(
        self, file: SentFile, data: bytes, around: list[SentFile], zips: tuple[str, ...]
    ) -> None:
        if not data.startswith(b"PK") and (b'"cell_type"' in data or not data):
            self.found.append(Found(self._parse(file, data), file, around, zips))
            return
        if len(zips) == limits.ZIP_DEPTH:
            raise Unreadable(
                f"{file.name} is nested deeper than the limit of {limits.ZIP_DEPTH} zips."
            )
        members = self._stack.enter_context(open_zip(data, file.name, limits.ZIP_ENTRIES))
        self._entries += len(members)
        if self._entries > limits.ZIP_ENTRIES:
            raise _Spent(f"The zips list more than the limit of {limits.ZIP_ENTRIES:,} entries.")
        folder = posixpath.dirname(file.name)
        inside = [one.renamed(posixpath.join(folder, one.name)) for one in files_in(members)]
        try:
            self.add(inside, around, (*zips, file.base_name))
        except Unreadable as error:
            raise type(error)(f"{file.name} is refused. {error}") from error

    def _parse(self, file: SentFile, data: bytes) -> Document:
        """Read a file as what it holds, whatever it is called."""
        name = file.base_name
        text = decode(data)
        if not text or text.isspace():
            raise Unreadable(f"{name} is empty.")
        if kind := other_format(data, text):
            raise Unreadable(f"{name} is {kind}, not a notebook or script.")
        if _is_script(file, text):
            self._script_bytes += len(data)
            if self._script_bytes > limits.SCRIPT_BYTES:
                raise _Spent(
                    f"{name} passes the limit of {limits.SCRIPT_BYTES // MB} MB for scripts."
                )
            document = parse_script(name, text)
        else:
            document = parse_notebook(name, text)
        if not any(cell.source.strip() for cell in document.cells):
            raise Unreadable(f"{name} is empty: nothing is written in it.")
        return document


def _is_script(file: SentFile, text: str) -> bool:
    start = text[:1000].lstrip()
    if ".py" in file.base_name.lower() and file.suffix != ".ipynb":
        return not (start.startswith("{") and '"cell_type"' in text)
    return not start.startswith(("{", "<<<<<<<")) and bool(_CODE_LINE.search(text))
