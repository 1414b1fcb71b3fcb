"""Searching what a student sent, zips included, for notebooks and scripts."""

import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from ottermark.archives import MB, BadArchive, open_zip
from ottermark.errors import Unreadable
from ottermark.intake import limits
from ottermark.intake.diagnosis import true_format
from ottermark.intake.document import Document, decode
from ottermark.intake.files import SentFile, files_in, without_clutter
from ottermark.intake.notebooks import parse_notebook
from ottermark.intake.scripts import parse_script
from ottermark.records.manifest import Manifest

# The handout's own folders, which the grader never takes from a student.
HANDOUT_FOLDERS = frozenset({"ottermark_checks", "tests"})

_NAMED = (".ipynb", ".zip", ".py")
# Browsers and editors add such endings to a notebook's name, or drop its own.
_DISGUISES = frozenset({"", ".json", ".txt"})
_ZIP_START = b"PK\x03\x04"
_CODE_LINE = re.compile(r"^(?:import \w|from \S+ import |def \w|# In ?\[|# ?%%)", re.MULTILINE)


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
        self._spent: Counter[str] = Counter()

    def add(
        self, files: Sequence[SentFile], around: Sequence[SentFile] = (), zips: tuple[str, ...] = ()
    ) -> None:
        files = without_clutter(files)
        neighbours = [*files, *around]
        for file in sorted(files, key=likeliest_first):
            if f"/{file.name}".endswith(self._staff_files) and len(files) > 1:
                continue
            try:
                self._look_at(file, neighbours, zips)
            except (Unreadable, BadArchive) as error:
                (self.script_failures if file.suffix == ".py" else self.failures).append(str(error))

    def _spend(self, file: SentFile, amount: int, limit: int, unit: str) -> None:
        """Count towards a limit on the whole submission. What would pass it is not read."""
        if self._spent[unit] + amount > limit:
            shown = limit // MB if unit.startswith("MB") else limit
            raise Unreadable(f"{file.name} passes the limit of {shown:,} {unit}.")
        self._spent[unit] += amount

    def _read(self, file: SentFile) -> bytes:
        if not file.obstacle:
            self._spend(file, file.size, limits.TOTAL_BYTES, "MB for the files that are searched")
        return file.read()

    def _look_at(
        self, file: SentFile, neighbours: Sequence[SentFile], zips: tuple[str, ...]
    ) -> None:
        suffix = file.suffix
        if suffix == ".py" and not HANDOUT_FOLDERS.isdisjoint(file.name.split("/")):
            return
        if suffix == ".zip" and file.size > limits.ZIP_IN_MEMORY_BYTES:
            self._unpack(file, self._on_disk(file), neighbours, zips)
            return
        is_named = suffix in _NAMED or file.name.lower().endswith(".py.txt")
        data = b""
        if is_named or ".ipynb" in file.base_name.lower():
            data = self._read(file)
        elif suffix in _DISGUISES:
            # This is most likely data, which is no failure however large or unsafe it is.
            with suppress(Unreadable):
                data = self._read(file)
        is_notebook = b'"cell_type"' in data
        is_zip = suffix == ".zip" and bool(data) and (data.startswith(b"PK") or not is_notebook)
        if is_zip or (data.startswith(_ZIP_START) and suffix in (".ipynb", "")):
            self._unpack(file, data, neighbours, zips)
        elif is_named or is_notebook:
            self._spend(file, 1, limits.DOCUMENTS, "notebooks and scripts")
            self.found.append(Found(self._parse(file, data), file, neighbours, zips))
        else:
            self.others.append(file.name)

    def _on_disk(self, file: SentFile) -> Path:
        self._spend(file, file.size, limits.ZIP_BYTES, "MB for zips")
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="ottermark-zip-"))
        with (path := Path(folder, "sent.zip")).open("wb") as copy:
            copy.writelines(file.pieces())
        return path

    def _unpack(
        self,
        file: SentFile,
        source: bytes | Path,
        neighbours: Sequence[SentFile],
        zips: tuple[str, ...],
    ) -> None:
        if len(zips) == limits.ZIP_DEPTH:
            raise Unreadable(
                f"{file.name} is nested deeper than the limit of {limits.ZIP_DEPTH} zips."
            )
        # Each zip sees all that lies around it, so their number is limited too.
        self._spend(file, 1, limits.ZIPS, "zips")
        with ExitStack() as opened:
            members = opened.enter_context(open_zip(source, file.name, limits.ZIP_ENTRIES))
            self._spend(file, len(members), limits.ZIP_ENTRIES, "entries in zips")
            self._stack.push(opened.pop_all())
        folder = posixpath.dirname(file.name)
        inside = [one.renamed(posixpath.join(folder, one.name)) for one in files_in(members)]
        around = [other for other in neighbours if other is not file]
        self.add(inside, around, (*zips, file.base_name))

    def _parse(self, file: SentFile, data: bytes) -> Document:
        """Read a file as what it holds, whatever it is called."""
        name = file.base_name
        text = decode(data)
        if not text or text.isspace():
            raise Unreadable(f"{name} is empty.")
        if kind := true_format(data, text):
            raise Unreadable(f"{name} is {kind}, not a notebook or script.")
        if _is_script(file, text):
            self._spend(file, len(data), limits.SCRIPT_BYTES, "MB for scripts")
            document = parse_script(name, text)
        else:
            document = parse_notebook(name, text)
        if not any(cell.source.strip() for cell in document.cells):
            raise Unreadable(f"{name} is empty: nothing is written in it.")
        return document


def likeliest_first(file: SentFile) -> tuple[int, int]:
    """An order in which the work is reached before other files have used up a limit."""
    suffix = ".ipynb" if ".ipynb" in file.base_name.lower() else file.suffix
    return _NAMED.index(suffix) if suffix in _NAMED else len(_NAMED), file.name.count("/")


def _is_script(file: SentFile, text: str) -> bool:
    start = text[:1000].lstrip()
    if ".py" in file.base_name.lower() and file.suffix != ".ipynb":
        return not (start.startswith("{") and '"cell_type"' in text)
    return not start.startswith(("{", "<<<<<<<")) and bool(_CODE_LINE.search(text))
