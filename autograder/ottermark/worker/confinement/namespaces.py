"""A machine of the worker's own, made of Linux's namespaces.

It has the Python environment and the system's programs, which cannot be changed, and the worker's
own home, /tmp and /dev/shm. It has no other files or processes, and no network but loopback.
"""

import fcntl
import os
import signal
import socket
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ottermark.worker import scratch
from ottermark.worker.confinement import libc, paths
from ottermark.worker.confinement.base import call_home

HOME = "/student"
OWN_FOLDERS = {HOME: scratch.HOME, **scratch.STAND_INS}

_NEW_MOUNTS, _NEW_USERS, _NEW_PIDS, _NEW_NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
_NO_SUID, _NO_DEVICES, _NO_PROGRAMS = 0x2, 0x4, 0x8
_BIND, _RECURSIVE, _FOLLOWER = 0x1000, 0x4000, 0x80000
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE = 442, -100, 0x8000
_READ_ONLY = struct.pack("4Q", 1, 0, 0, 0)
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1
_DEVICE_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "fd/0",
    "stdout": "fd/1",
    "stderr": "fd/2",
    "ptmx": "pts/ptmx",
}


class Namespaces:
    """``root`` is an empty folder, on which each forker mounts a tree that only it can see."""

    def __init__(self, root: Path, readable: list[Path], network: bool) -> None:
        self._root, self._network = root, network
        self._own = [(own, bytes(self._inside(name))) for name, own in OWN_FOLDERS.items()]
        self._common: list[Path] = []
        # These, such as a Python below /tmp, go into the tree after the worker's own folders.
        self._among_own: list[Path] = []
        for path in [*readable, Path(os.devnull), *paths.links_to(readable)]:
            if any(map(path.is_relative_to, OWN_FOLDERS)):
                self._among_own.append(path)
            elif not path.is_relative_to("/proc"):
                self._common.append(path)

    def make(self) -> None:
        """Return in a new process, which is the first of the new machine."""
        user, group = os.geteuid(), os.getegid()
        kinds = _NEW_MOUNTS | _NEW_PIDS | (0 if self._network else _NEW_NETWORK)
        libc.call("unshare", kinds | (_NEW_USERS if user else 0))
        if user:
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        if first := os.fork():
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            os.waitpid(first, 0)
            os._exit(0)
        # The first process gets from the others only those signals that it has a handler for.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if not self._network:
            _start_loopback()
        _mount("none", Path("/"), flags=_RECURSIVE | _FOLLOWER)
        _mount("tree", self._root, "tmpfs", options="mode=755")
        for name in (*OWN_FOLDERS, "/proc", "/dev/pts"):
            self._inside(name).mkdir(parents=True)
        for name, target in _DEVICE_LINKS.items():
            self._inside(f"/dev/{name}").symlink_to(target)
        self._show(self._common)
        _mount("proc", self._inside("/proc"), "proc", _NO_SUID | _NO_DEVICES | _NO_PROGRAMS)
        _freeze(self._root)
        _mount("devpts", self._inside("/dev/pts"), "devpts", options="ptmxmode=666")
        call_home(HOME, "/tmp")

    def enter(self, folder: str) -> None:
        libc.call("unshare", _NEW_MOUNTS)
        for own, place in self._own:
            libc.call("mount", os.fsencode(f"{folder}/{own}"), place, None, _BIND, None)
        self._show(self._among_own)
        os.chroot(self._root)
        os.chdir(f"{HOME}/{scratch.WORK}")
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def _show(self, shown: Iterable[Path]) -> None:
        for path in shown:
            place = self._inside(path)
            place.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink():
                with suppress(FileExistsError):
                    place.symlink_to(path.readlink())
                continue
            place.mkdir() if path.is_dir() else place.touch()
            _mount(path, place, flags=_BIND | _RECURSIVE)
            _freeze(place)

    def _inside(self, path: Path | str) -> Path:
        return Path(f"{self._root}{path}")


def known_outside_as(pid: int) -> int:
    """The forker still has the real machine's /proc, which goes by that machine's ids."""
    handle = os.pidfd_open(pid)
    try:
        return int(libc.read(f"/proc/self/fdinfo/{handle}").partition(b"Pid:")[2].split()[0])
    finally:
        os.close(handle)


def kill_the_others() -> None:
    """End every process of this machine but its first, which is the caller."""
    if os.getpid() != 1:
        raise RuntimeError("The forker is not the first process of its namespace.")
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)


def _start_loopback() -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # Otherwise a port that one student used would stay taken for the next.
    Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")


def _mount(
    source: Path | str, target: Path, kind: str = "", flags: int = 0, options: str = ""
) -> None:
    libc.call("mount", os.fsencode(source), bytes(target), kind.encode(), flags, options.encode())


def _freeze(top: Path) -> None:
    arguments = _AT_FDCWD, bytes(top), _AT_RECURSIVE, _READ_ONLY, len(_READ_ONLY)
    libc.call("syscall", _MOUNT_SETATTR, *arguments)
