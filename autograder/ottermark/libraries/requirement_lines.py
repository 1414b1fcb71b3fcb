"""Reads a master's ``requirements``: pip's format, and the conda pins that stray into it."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from ottermark.errors import OttermarkError

_OPTION = re.compile(r"(--[\w-]+|-\w)[= ]*(.*)")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
_CONDA_PIN = re.compile(r"(?:[\w-]+::)?([\w.-]+)(?: *= *(\d[\w.*]*?)(?:\.?\*)?(?:=\w+)?)?")
_EXPORTED = re.compile(
    r"(?:[\w/-]+::)?[\w.-]+=[^=\s]+=[^=\s]+|[\w.-]+ *@ *file:.*"
    r"|@EXPLICIT|\S+\.(?:conda|tar\.bz2)(?:#\w+)?"
)
_NAME_IN_ADDRESS = re.compile(r"[#&]egg=([\w.\[\],-]+)|/([\w.]+)-\d[^/]*\.whl\b")
_REPOSITORY = re.compile(r"\w+\+\w+://[^#]*?/[^#@]*?([\w.-]+?)(?:\.git)?/?(?:[@#].*)?")


@dataclass
class Listed:
    """``indexes`` are the option lines that say where else to look for the libraries.

    ``exported`` are lines as conda's export or ``pip freeze`` writes them. They tell what one
    machine had, and not what is needed. ``unread`` has a sentence on each line that is neither.
    """

    libraries: list[Requirement] = field(default_factory=list)
    exported: list[Requirement] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def read_listed(
    entry: str | Iterable[object] | None, folder: Path, origin: str = "the ASSIGNMENT CONFIG"
) -> Listed:
    """``entry`` is a list of lines from ``origin``, or the name of a file of them in ``folder``."""
    listed = Listed()
    lines = [f"-r {entry}"] if isinstance(entry, str) else map(str, entry or ())
    for line, file in _flattened(lines, folder, origin, seen=set()):
        option, value = _split(line)
        if option in _INDEX_OPTIONS and value.startswith(("http://", "https://")):
            listed.indexes.append(f"{option} {value}")
        elif option in ("", "-e", "--editable"):
            is_exported = _EXPORTED.fullmatch(value)
            if requirement := _requirement(value):
                (listed.exported if is_exported else listed.libraries).append(requirement)
            elif not is_exported:
                listed.unread.append(
                    f"The requirement '{line}' in {file} does not name one library, as 'NAME', "
                    "'NAME==VERSION' or 'NAME @ ADDRESS' does."
                )
    return listed


def _flattened(
    lines: Iterable[str], folder: Path, origin: str, seen: set[Path]
) -> Iterator[tuple[str, str]]:
    """Each line, with the name of the file that it is in."""
    for whole in lines:
        line = re.split(r"(?:^|\s)#|\s--hash\b", whole)[0].strip()
        option, value = _split(line)
        if option in ("-r", "--requirement"):
            name = value.removeprefix("file:")
            if (path := (folder / name).resolve()) not in seen:
                seen.add(path)
                yield from _flattened(_lines_of(path, name, origin), path.parent, name, seen)
        elif line:
            yield line, origin


def _lines_of(path: Path, name: str, origin: str) -> list[str]:
    try:
        data = path.read_bytes()
    except OSError:
        raise OttermarkError(
            f"there is no requirements file '{name}', which {origin} names; to name libraries, "
            "write a list such as 'requirements: [numpy, pandas]'"
        ) from None
    # PowerShell saves what `pip freeze` prints as UTF-16. Only a comment can be other than ASCII.
    text = data.decode(json.detect_encoding(data), errors="replace")
    return re.sub(r"\\\r?\n", " ", text).splitlines()


def _split(line: str) -> tuple[str, str]:
    option = _OPTION.fullmatch(line)
    return (option[1], option[2]) if option else ("", line)


def _requirement(line: str) -> Requirement | None:
    if conda := _CONDA_PIN.fullmatch(line):
        text = f"{conda[1]}=={conda[2]}.*" if conda[2] else conda[1]
    elif re.match(r"[\w+]+://|\.{0,2}/", line) and (
        named := _NAME_IN_ADDRESS.search(line) or _REPOSITORY.fullmatch(line)
    ):
        text = f"{named[named.lastindex or 1]} @ {line}"
    else:
        text = line
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None
