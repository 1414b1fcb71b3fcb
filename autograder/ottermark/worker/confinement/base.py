"""What every system's confinement provides. Used as it is, it sets limits and nothing more."""

import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ottermark.worker import scratch
from ottermark.worker.confinement import libc, rights

MAX_FILE_BYTES = 1 << 30
MAX_TASKS = 256
# The judge holds a submission to the memory that it uses. Threads and libraries reserve far more
# than they use, so the kernel's own limit is only a backstop, and lies this much higher.
_RESERVED_MB = 8192
# Linux allows this many by default, and macOS only 256.
_OPEN_FILES = 1024
_MOST_SEARCHES = 20


@dataclass(frozen=True)
class Site:
    """What to protect. ``alone`` says that the machine is made afresh for one submission."""

    private: list[Path]
    scratch: Path
    network: bool
    alone: bool


class Confinement:
    """A forker calls ``prepare`` once, and the other methods in their order for each worker."""

    @property
    def lack(self) -> str:
        """Why this is too weak for students' code. It is empty where it is enough."""
        return "that takes Linux or macOS"

    def __str__(self) -> str:
        return "Student code is not confined; only its time and memory are limited."

    def prepare(self) -> None:
        """Make the calling process a forker. It may return in another process."""
        if sys.platform == "linux":
            rights.adopt_orphans()  # Orphans of student code become ours to end.
        self._tasks = self._task_limit()
        # Workers inherit these.
        _limit(resource.RLIMIT_CORE, 0)
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (_at_most(hard, _OPEN_FILES), hard))

    def hand_over(self, folder: str) -> None:
        """Get ready to start a worker that will own ``folder``."""

    def enter(self, folder: str, memory_mb: int) -> None:
        """Confine the calling worker for good, and move it to its working folder."""
        os.setsid()
        limit_memory(memory_mb + _RESERVED_MB)
        _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        _limit(resource.RLIMIT_NPROC, self._tasks)
        self._move_in(folder)

    def known_as(self, pid: int) -> int:
        """The id by which the judge knows the forker or its worker."""
        return pid

    def attend(self, judge: socket.socket) -> None:
        """Do for the worker what it may not do itself, until the judge speaks."""

    def clear(self, pid: int, folder: str) -> int:
        """End the worker and all that it started, and return its exit code."""
        if sys.platform != "linux":
            _kill(psutil.Process().children(recursive=True))
        for kill in (os.kill, os.killpg):
            with suppress(ProcessLookupError, PermissionError):
                kill(pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        # One of them may start another while they are being listed, so we look again.
        for _ in range(0 if sys.platform == "linux" else _MOST_SEARCHES):
            if not (detached := _working_in(folder)):
                break
            _kill(detached)
        with suppress(ChildProcessError):
            while True:
                if os.waitpid(-1, os.WNOHANG)[0] == 0:
                    self._kill_strays()
                    os.waitpid(-1, 0)
        return code

    def _move_in(self, folder: str) -> None:
        home = f"{folder}/{scratch.HOME}"
        os.chdir(f"{home}/{scratch.WORK}")
        call_home(home, f"{home}/{scratch.TEMPORARY}")

    def _kill_strays(self) -> None:
        _kill(psutil.Process().children(recursive=True))

    def _task_limit(self) -> int:
        """Linux counts all of a user's threads, and macOS all of a user's processes."""
        if sys.platform == "linux":
            threads = [each.info["num_threads"] for each in psutil.process_iter(["num_threads"])]
            return sum(filter(None, threads)) + 16 * MAX_TASKS
        return len(psutil.pids()) + 4 * MAX_TASKS


def _working_in(folder: str) -> list[psutil.Process]:
    """macOS gives orphans to launchd, so they are known only by working in the folder.

    One with a terminal is a person's shell, and is left out.
    """
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if f"{process.cwd()}/".startswith(f"{folder}/") and process.terminal() is None:
                found += [process, *process.children(recursive=True)]
    return found


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def call_home(home: str, temporary: str) -> None:
    os.environ.update(HOME=home, MPLCONFIGDIR=home, IPYTHONDIR=home, TMPDIR=temporary)


def limit_memory(megabytes: int) -> None:
    """Let this process allocate so much more than it already has. macOS has no such limit."""
    if sys.platform == "linux":
        held = int(libc.read("/proc/self/statm").split()[5]) * resource.getpagesize()
        _limit(resource.RLIMIT_DATA, held + (megabytes << 20))


def _limit(kind: int, value: int) -> None:
    value = _at_most(resource.getrlimit(kind)[1], value)
    resource.setrlimit(kind, (value, value))


def _at_most(hard: int, value: int) -> int:
    return value if hard == resource.RLIM_INFINITY else min(value, hard)
