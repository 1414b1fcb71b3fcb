"""Gives a worker a /tmp and a /dev/shm of its own, and its own files' modes and dates."""

import ctypes
import errno
import os
import platform
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ottermark.worker import scratch
from ottermark.worker.confinement import libc
from ottermark.worker.confinement.broker.calls import Call, Handler, refusal
from ottermark.worker.confinement.broker.processes import is_ours

_AT_FDCWD, _NO_FOLLOW = -100, 0x100
# The mode of /tmp, and the one that marks an empty folder as made here.
_SHARED, _EMPTY = 0o1777, 0o1711
# Each letter is an argument: a folder's descriptor, a path, a plain value, or room for a result.
_REPEATED = {
    "access": "p-",
    "faccessat": "dp-",
    "faccessat2": "dp--",
    "link": "pp",
    "linkat": "dpdp-",
    "lstat": "pS",
    "mkdir": "p-",
    "mkdirat": "dp-",
    "newfstatat": "dpS-",
    "rename": "pp",
    "renameat": "dpdp",
    "renameat2": "dpdp-",
    "rmdir": "p",
    "stat": "pS",
    "statfs": "pF",
    "statx": "dp--X",
    "unlink": "p",
    "unlinkat": "dp-",
}
_ROOM = {"S": 144 if platform.machine() == "x86_64" else 128, "F": 120, "X": 256}
# The last name must be no link, so this leads neither into a process's root nor to its files.
_OF_A_PROCESS = re.compile(r"/proc(?:/(self|\d+)((?:/task/\d+)?(?:/\w+)?))?")


class Files:
    """``real`` are the paths that stay what they are, such as that of a Python below /tmp."""

    def __init__(self, real: Iterable[Path], *, under_landlock: bool) -> None:
        self.folder = ""
        self._empty_folders: list[Path] = []
        self._under_landlock = under_landlock
        self._stand_ins = {f"{name}/": own for name, own in scratch.STAND_INS.items()}
        self._real = tuple(f"{p}/" for p in real if f"{p}/".startswith(tuple(self._stand_ins)))

    def handlers(self) -> dict[str, Handler]:
        return {
            **{name: partial(self._repeat, form) for name, form in _REPEATED.items()},
            "chdir": self._enter,
            "creat": self._create,
            "open": partial(self._open, 0),
            "openat": partial(self._open, 1),
            "readlink": partial(self._find_none, 0, errno.EINVAL),
            "readlinkat": partial(self._find_none, 1, errno.EINVAL),
            **dict.fromkeys(
                ("getxattr", "lgetxattr", "listxattr", "llistxattr"),
                partial(self._find_none, 0, errno.ENOTSUP),
            ),
            "chmod": partial(self._set_mode, "p"),
            "fchmod": partial(self._set_mode, "d"),
            "fchmodat": partial(self._set_mode, "dp"),
            "fchmodat2": partial(self._set_mode, "dp"),
            "truncate": self._truncate,
            "utimensat": self._set_dates,
        }

    def _stand_in(self, path: str) -> str | None:
        """The worker's own file for a whole path. Landlock lets no link lie on the way to it."""
        path += "/"
        for shared, own in self._stand_ins.items():
            if path.startswith(shared) and not path.startswith(self._real):
                if path != shared and any(real.startswith(path) for real in self._real):
                    return None
                return f"{self.folder}/{own}/{path.removeprefix(shared)}".rstrip("/")
        return None

    def _repeat(self, form: str, call: Call) -> int | None:
        """Make the same call on the worker's own files, if it names a shared folder."""
        own = {
            place: self._stand_in(_whole_path(call, place, form[place - 1 : place] == "d"))
            for place, kind in enumerate(form)
            if kind == "p"
        }
        if not any(own.values()):
            return None
        if not all(own.values()):
            raise refusal(errno.EXDEV)
        arguments: list[object] = [call.integer(place) for place in range(len(form))]
        for place, path in own.items():
            arguments[place] = os.fsencode(path or "")
        results = {
            n: ctypes.create_string_buffer(_ROOM[k]) for n, k in enumerate(form) if k in _ROOM
        }
        libc.call("syscall", call.number, *(results.get(n, a) for n, a in enumerate(arguments)))
        for place, result in results.items():
            call.write(place, result.raw)
        return 0

    def _open(self, place: int, call: Call) -> int | None:
        path, flags = _whole_path(call, place, bool(place)), call.integer(place + 1)
        if self._under_landlock and (about := _OF_A_PROCESS.fullmatch(path)):
            return _describe_process(call, about, flags)
        return self._give(call, path, flags, call.integer(place + 2))

    def _enter(self, call: Call) -> None:
        """Only a process can move itself, so it gets an empty real folder of the same name.

        What it does from there is diverted like everything else under that name.
        """
        path = _whole_path(call, 0, False)
        if own := self._stand_in(path):
            os.close(os.open(own, os.O_DIRECTORY))
            for folder in (*reversed(Path(path).parents), Path(path)):
                if not os.path.lexists(folder):
                    if stat.S_IMODE(folder.parent.lstat().st_mode) not in (_SHARED, _EMPTY):
                        raise refusal()
                    folder.mkdir()
                    folder.chmod(_EMPTY)
                    self._empty_folders.append(folder)

    def clear(self) -> None:
        while self._empty_folders:
            with suppress(OSError):
                self._empty_folders.pop().rmdir()

    def _create(self, call: Call) -> int | None:
        flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
        return self._give(call, _whole_path(call, 0, False), flags, call.integer(1))

    def _give(self, call: Call, path: str, flags: int, mode: int) -> int | None:
        own = self._stand_in(path)
        return _give(call, own, flags, mode) if own else None

    def _find_none(self, place: int, reason: int, call: Call) -> None:
        """The worker's own files there are no links, and have no extended attributes."""
        if own := self._stand_in(_whole_path(call, place, bool(place))):
            os.lstat(own)
            raise refusal(reason)

    def _set_mode(self, form: str, call: Call) -> int:
        with self._target(call, form) as handle:
            os.chmod(handle, call.integer(len(form)) & 0o1777)
        return 0

    def _truncate(self, call: Call) -> int:
        with self._target(call, "p") as handle:
            os.truncate(handle, call.arguments[1])
        return 0

    def _set_dates(self, call: Call) -> int:
        with self._target(call, "dp", follow=not call.integer(3) & _NO_FOLLOW) as handle:
            dates = call.read(2, 32).ljust(32) if call.arguments[2] else None
            return libc.call("utimensat", _AT_FDCWD, os.fsencode(handle), dates, 0)

    @contextmanager
    def _target(self, call: Call, form: str, *, follow: bool = True) -> Iterator[str]:
        path = call.path(len(form) - 1) if "p" in form else ""
        start = call.integer(0) if "d" in form else None
        own = path and self._stand_in(_whole_path(call, len(form) - 1, "d" in form))
        with own_file(self.folder, call, start, own or path, follow=follow) as handle:
            yield handle


@contextmanager
def own_file(
    folder: str, call: Call, start: int | None, path: str, *, follow: bool = True
) -> Iterator[str]:
    """A name for a file in ``folder`` that the worker cannot point elsewhere. Refuses any other."""
    path = re.sub("^/proc/self/", f"/proc/{call.thread}/", path)
    whole = os.path.join(_start(call, start), path) if path else _start(call, start)
    handle = os.open(whole, os.O_PATH | (0 if follow or not path else os.O_NOFOLLOW))
    try:
        if not os.readlink(name := f"/proc/self/fd/{handle}").startswith(f"{folder}/"):
            raise refusal()
        yield name
    finally:
        os.close(handle)


def _start(call: Call, folder: int | None) -> str:
    return f"/proc/{call.thread}/" + ("cwd" if folder in (None, _AT_FDCWD) else f"fd/{folder}")


def _whole_path(call: Call, place: int, after_folder: bool) -> str:
    """The absolute path in an argument, or nothing where the kernel must say what is wrong."""
    try:
        path = call.path(place)
        if path and not path.startswith("/"):
            start = _start(call, call.integer(place - 1) if after_folder else None)
            path = os.path.join(os.readlink(start).removesuffix(" (deleted)"), path)
    except (OSError, OverflowError):
        return ""
    return path and os.path.normpath(path)


def _describe_process(call: Call, about: re.Match[str], flags: int) -> int | None:
    """Landlock opens /proc/self to the worker's first process alone. Its others need it too."""
    pid = call.thread if about[1] in (None, "self") else int(about[1])
    if not is_ours(pid):
        raise refusal(errno.ENOENT)
    if (path := f"/proc/{pid}{about[2]}" if about[1] else "/proc").endswith(("/exe", "/cwd")):
        return None
    return _give(call, path, os.O_RDONLY | os.O_NOFOLLOW | flags & os.O_CLOEXEC, 0)


def _give(call: Call, path: str, flags: int, mode: int) -> int:
    # Opening a named pipe must not keep the forker waiting, and a bare path cannot be passed on.
    file = os.open(path, (flags | os.O_NONBLOCK) & ~os.O_PATH, mode & 0o777)
    try:
        os.set_blocking(file, not flags & os.O_NONBLOCK)
        return call.give(file, flags)
    finally:
        os.close(file)
