"""Reads a master's ``requirements``: pip's format, and the conda pins that stray into it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from ottermark.errors import OttermarkError

_OPTION = re.compile(r"(--[\w-]+|-\w)[= ]*(.*)")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
_CONDA_PIN = re.compile(r"(?:[\w-]+::)?([\w.-]+)(?: *= *(\d[\w.*]*?)(?:\.?\*)?(?:=\w+)?)?")
_NAME_IN_ADDRESS = re.compile(r"[#&]egg=([\w.\[\],-]+)|/([\w.]+)-\d[^/]*\.whl\b")
_REPOSITORY = re.compile(r"\w+\+\w+://[^#]*?/[^#@]*?([\w.-]+?)(?:\.git)?/?(?:[@#].*)?")


@dataclass
class Listed:
    """``indexes`` are the option lines that say where else to look for the libraries."""

    libraries: list[Requirement] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)


def read_listed(entry: str | Iterable[object] | None, folder: Path) -> Listed:
    """``entry`` is a list of lines, or the name of a file of them in ``folder``."""
    listed = Listed()
    lines = [f"-r {entry}"] if isinstance(entry, str) else map(str, entry or ())
    for line in _flattened(lines, folder, seen=set()):
        option, value = _split(line)
        if option in ("", "-e", "--editable"):
            listed.libraries.append(_requirement(value))
        elif option in _INDEX_OPTIONS and value.startswith(("http://", "https://")):
            listed.indexes.append(f"{option} {value}")
    return listed


def _flattened(lines: Iterable[str], folder: Path, seen: set[Path]) -> Iterator[str]:
    for whole in lines:
        line = re.split(r"(?:^|\s)#|\s--hash\b", whole)[0].strip()
        option, value = _split(line)
        if option in ("-r", "--requirement"):
            if (path := (folder / value).resolve()) not in seen:
                seen.add(path)
                yield from _flattened(_lines_of(path, value), path.parent, seen)
        elif line:
            yield line


def _lines_of(path: Path, name: str) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").replace("\\\n", " ").splitlines()
    except OSError:
        raise OttermarkError(
            f"there is no requirements file '{name}'; to name libraries, write a list such as "
            "'requirements: [numpy, pandas]'"
        ) from None
    except UnicodeDecodeError:
        raise OttermarkError(f"the requirements file '{name}' must be saved as UTF-8") from None


def _split(line: str) -> tuple[str, str]:
    option = _OPTION.fullmatch(line)
    return (option[1], option[2]) if option else ("", line)


def _requirement(line: str) -> Requirement:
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
        raise OttermarkError(
            f"the requirement '{line}' does not name one library; write 'NAME', "
            "'NAME==VERSION' or 'NAME @ ADDRESS'"
        ) from None
