"""Paths that lead somewhere on the student's own machine, and nowhere here.

There are two rules, and both apply only to a path that cannot be used as it is:

- A path that ends in the name of a file in the working folder reads that file.
- A person's own folders, such as /content or C:/Users, can be written in and moved to.

They are laid over Python's own file functions, which nearly every library uses.
"""

import builtins
import functools
import io
import os
import pkgutil
import re
import shlex
import shutil
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

_COLAB = "/content"
_PERSONAL = re.compile(r"(/(content|gdrive|kaggle|Users|home|media|mnt|Volumes)|/[A-Za-z]:)(/|$)")
_DRIVE = re.compile(r"[A-Za-z]:/")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(?P<bare>(?:\\ |[^\s;|&<>()"'=])+)""")
_TEMPORARY = ("/tmp/", "/var/tmp/", "/dev/", "/proc/", "/sys/")
# macOS cannot give a worker a /tmp of its own, so its temporary folder stands in for that.
_SHARED = re.compile(r"(/private)?(/var)?/tmp(/|$)|/dev/shm(/|$)")
_MOST_NOTES = 20
_searching = threading.local()

# "either" is for where a library may go on to read the file or to write it.
Use = Literal["read", "look", "write", "either", "list", "enter"]


def file_meant(path: str, names: Iterable[str]) -> str | None:
    """The one name that shares the longest ending with ``path``, in whole parts."""
    parts = path.replace("\\", "/").split("/")
    shared = {
        name: sum(own[-count:] == parts[-count:] for count in range(1, len(own) + 1))
        for name in names
        if (own := name.split("/"))[-1] == parts[-1]
    }
    best = [name for name, count in shared.items() if count == max(shared.values())]
    return best[0] if len(best) == 1 else None


class Elsewhere:
    """``read_instead`` maps each path that was asked for to the file that stood in for it."""

    current: "Elsewhere | None" = None

    def __init__(self, names: list[str]) -> None:
        self.read_instead: dict[str, str] = {}
        self._names = names
        self._work, self._home = os.getcwd(), os.environ["HOME"]
        self._temporary = os.environ["TMPDIR"]
        self._python = tuple(f"{each}/" for each in (sys.prefix, sys.base_prefix))
        # Folders of the student's machine that are known to be the working folder.
        self._aliases = [_COLAB]

    def files(self) -> list[Path]:
        """The files that the working folder held at the start."""
        return [Path(self._work, name) for name in self._names]

    def stand_in(self, asked: object, use: Use) -> str | None:
        """The path to try in place of one that failed."""
        if not isinstance(asked, str | os.PathLike) or not isinstance(
            text := os.fspath(asked), str
        ):
            return None
        path = text.replace("\\", "/")
        path = os.path.abspath(f"/{path}" if _DRIVE.match(path) else path)
        if _is_below(path, self._work):
            # Code that asks whether a file is in its own folder is told the truth.
            wanted = use == "read" or (use == "either" and not os.path.isdir(os.path.dirname(path)))
            return self._by_name(text, path) if wanted else None
        # Libraries look for their own files and settings in these.
        if "/." in path.removeprefix(self._home) or path.startswith(self._python):
            return None
        if _is_below(path, self._home) or _PERSONAL.match(path):
            return self._personal(text, path, use)
        if sys.platform == "darwin" and (shared := _SHARED.match(path)):
            own = f"{self._temporary}/{path[shared.end() :]}"
            if use != "read" or os.path.lexists(own):
                return own
        if use == "read" or (use in ("look", "either") and not path.startswith(_TEMPORARY)):
            return self._by_name(text, path)
        return None

    def _personal(self, text: str, path: str, use: Use) -> str | None:
        own = self._mirror(path)
        if use in ("list", "enter"):
            folders = {os.path.dirname(name) for name in self._names}
            if meant := file_meant(path, folders - {""}):
                return f"{self._work}/{meant}"
            if use == "enter" and not os.path.isdir(own):
                self._aliases.append(path)
            return own if os.path.isdir(own) else self._work
        if path == _COLAB and use == "look":  # Notebooks ask this to learn if they are on Colab.
            return None
        if use != "write" and (found := self._by_name(text, path)):
            return found
        if use == "write" or (use == "either" and os.path.splitext(path)[1]):
            os.makedirs(os.path.dirname(own), exist_ok=True)
            return own
        return None

    def _by_name(self, text: str, path: str) -> str | None:
        """A copy stands in for the file, so that writing to it leaves the original alone."""
        own = self._mirror(path)
        if os.path.lexists(own):
            name = own.removeprefix(f"{self._work}/")
        elif name := file_meant(path, self._names) or "":
            os.makedirs(os.path.dirname(own), exist_ok=True)
            shutil.copyfile(f"{self._work}/{name}", own)
        else:
            return None
        is_another = name in self._names and path != f"{self._work}/{name}"
        if is_another and len(self.read_instead) < _MOST_NOTES:
            self.read_instead[text] = name
        return own

    def _mirror(self, path: str) -> str:
        """Where a path of the student's machine is kept here."""
        for alias in reversed(self._aliases):
            if _is_below(path, alias):
                return self._work + path.removeprefix(alias)
        if _is_below(path, self._home) and not _is_below(path, self._work):
            return path
        return f"{self._home}/.elsewhere{path}"


def _is_below(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _find(path: Any, use: Use) -> str | None:
    # The search itself uses the file functions, and must see things as they are.
    if Elsewhere.current is None or getattr(_searching, "now", False):
        return None
    _searching.now = True
    try:
        exists = use == "either" and os.path.lexists(path)
        return None if exists else Elsewhere.current.stand_in(path, use)
    except (OSError, ValueError):
        return None
    finally:
        _searching.now = False


def in_command(line: str) -> str:
    """A shell command with each path of the student's machine replaced."""

    def replaced(word: re.Match[str]) -> str:
        path = word[word.lastindex or 0].replace("\\ ", " ")
        if not _PERSONAL.match(path) or os.access(path, os.F_OK):
            return word[0]
        if (other := _find(path, "look") or _find(path, "write")) is None:
            return word[0]
        return other.replace(" ", "\\ ") if word["bare"] else shlex.quote(other)

    return _WORD.sub(replaced, line)


class _SecondTry:
    """A file function that tries again elsewhere. Like the original, it never becomes a method."""

    def __init__(self, function: Callable[..., Any], use: Callable[..., Use]) -> None:
        functools.update_wrapper(self, function)
        self._function, self._use = function, use

    def __call__(self, *args: Any, **options: Any) -> Any:
        try:
            return self._function(*args, **options)
        except OSError as error:
            usable = isinstance(error, FileExistsError | IsADirectoryError) or not args
            if usable or options.get("dir_fd") is not None:
                raise
            if (other := _find(args[0], self._use(*args, **options))) is None:
                raise
        return self._function(other, *args[1:], **options)

    def __reduce__(self) -> tuple[Any, ...]:
        name = self._function.__name__
        return pkgutil.resolve_name, (f"{'io' if name == 'open' else 'os'}:{name}",)


def _use_of_open(file: object, mode: str = "r", *_: Any, **__: Any) -> Use:
    return "read" if "r" in mode else "write"


def install() -> None:
    """Do this before any library is imported, since some keep the functions that they find."""
    builtins.open = io.open = _SecondTry(io.open, _use_of_open)
    uses: dict[Use, str] = {
        "look": "stat lstat remove unlink",
        "list": "listdir scandir",
        "write": "mkdir",
        "enter": "chdir",
    }
    for use, names in uses.items():
        for name in names.split():
            original = getattr(os, name)
            setattr(os, name, tried := _SecondTry(original, lambda *_, use=use, **__: use))
            for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                if original in able:
                    able.add(tried)
    expand = os.path.expanduser

    # Libraries that open files in compiled code, such as polars and Arrow, call this first.
    @functools.wraps(expand)
    def expanduser(path: Any) -> Any:
        return _find(expanded := expand(path), "either") or expanded

    os.path.expanduser = expanduser
