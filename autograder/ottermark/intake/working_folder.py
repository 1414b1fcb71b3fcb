"""The student's files in the folder where their work runs: the graded file, and those beside it."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ottermark.archives import MB
from ottermark.errors import Unreadable
from ottermark.intake import limits
from ottermark.intake.document import Document
from ottermark.intake.files import SentFile, folders_above
from ottermark.intake.mentions import Mentions
from ottermark.intake.search import HANDOUT_FOLDERS, Found
from ottermark.records.manifest import Manifest

_ENDINGS = re.compile(r"(?:\.(?:ipynb|py|txt|json|zip)){1,3}\s*$", re.IGNORECASE)
_FILE_NAME = re.compile(r"[^/\\\0]+")
_OUTPUT_KEYS = ("outputs", "attachments", "widgets")
_MOST_NOTES = 5


class WorkingFolder:
    """``files`` holds the graded file as ``work_name``. ``notes`` name what had to be left out.

    ``lacks_needed`` is whether the code could use any of that, and ``has_own_code`` whether it
    names a module or notebook of the student's.
    """

    def __init__(self, found: Found, manifest: Manifest) -> None:
        self.work_name = _work_name(found.document, manifest)
        self.files: dict[str, bytes] = {}
        self._left_out: defaultdict[str, list[str]] = defaultdict(list)
        beside = list(_beside(found, manifest, self.work_name))
        code = found.document.code if beside else ""
        mentions = Mentions(code)
        # Otter allows one notebook, so staff's code takes the first that it finds for the work.
        self._take([f for f in beside if not _is_notebook(f) or mentions.names(f.name)], mentions)
        modules = [name for name in self.files if name.endswith((".py", ".ipynb"))]
        self.has_own_code = any(map(mentions.names, modules))
        if self._left_out:
            scripts = b"\n".join(self.files[name] for name in modules if name.endswith(".py"))
            mentions = Mentions(f"{code}\n{scripts[: limits.SCRIPT_BYTES].decode(errors='ignore')}")
        self.lacks_needed = any(
            mentions.could_use(name) for names in self._left_out.values() for name in names
        )
        if not any(f"{name}/".startswith(f"{self.work_name}/") for name in manifest.files):
            self.files[self.work_name] = _content(found)

    @property
    def notes(self) -> Iterator[str]:
        for reason, names in list(self._left_out.items())[:_MOST_NOTES]:
            more = f" The same goes for {len(names) - 1:,} more." if names[1:] else ""
            yield f"{names[0][:200]} was left out, as it {reason}.{more}"

    def _take(self, files: list[SentFile], mentions: Mentions) -> None:
        """Files that the code names come first, and those of which there are many come last."""
        alike = Counter(map(_kind, files))
        files.sort(key=lambda file: (not mentions.names(file.name), alike[_kind(file)], file.size))
        room = limits.TOTAL_BYTES
        for file in files:
            if file.obstacle:
                reason = file.obstacle
            elif len(self.files) == limits.FILES:
                reason = f"passes the limit of {limits.FILES:,} files"
            elif file.size > room:
                reason = f"passes the limit of {limits.TOTAL_BYTES // MB} MB for all files"
            else:
                room -= file.size
                try:
                    self.files[file.name] = file.read()
                    continue
                except Unreadable:
                    reason = "is damaged or cannot be read"
            self._left_out[reason].append(file.name)


def _work_name(document: Document, manifest: Manifest) -> str:
    """Staff's code knows a notebook by the handout's name, whatever an LMS has made of that."""
    own = _ENDINGS.sub("", document.name)
    if document.is_script:
        stems, ending = [own], ".py"
    else:
        stems, ending = [manifest.name if manifest.handout else document.setup_name, own], ".ipynb"
    usable = (stem for stem in stems if _FILE_NAME.fullmatch(stem) and len(stem.encode()) < 250)
    return next(usable, "submission") + ending


def _content(found: Found) -> bytes:
    if found.document.is_script or found.file.size <= limits.WHOLE_NOTEBOOK_BYTES:
        return found.file.read()
    return json.dumps(_shortened(found.document.saved, is_output=False), indent=1).encode()


def _shortened(value: Any, *, is_output: bool) -> Any:
    """A notebook's JSON with the start of each output. Intake read its integers as floats."""
    most = limits.SHORT_OUTPUT if is_output else None
    if isinstance(value, dict):
        return {
            key: _shortened(each, is_output=is_output or key in _OUTPUT_KEYS)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_shortened(each, is_output=is_output) for each in value[:most]]
    if isinstance(value, str):
        return value[:most]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _beside(found: Found, manifest: Manifest, work_name: str) -> Iterator[SentFile]:
    """The files in and below the document's folder, less any that the staff's would replace."""
    prefix = found.file.name.removesuffix(found.file.base_name)
    taken = {*manifest.files, found.file.base_name, work_name}
    folders = {folder for name in manifest.files for folder in folders_above(name)}
    for file in found.neighbours:
        name = file.name.removeprefix(prefix)
        above = folders_above(name)
        if not file.name.startswith(prefix) or HANDOUT_FOLDERS.intersection(above[:1]):
            continue
        if name not in taken and name not in folders and taken.isdisjoint(above):
            yield file.renamed(name)
            taken.add(name)
            folders.update(above)


def _is_notebook(file: SentFile) -> bool:
    return file.suffix == ".ipynb" and "/" not in file.name


def _kind(file: SentFile) -> tuple[str, str]:
    return posixpath.dirname(file.name), file.suffix
