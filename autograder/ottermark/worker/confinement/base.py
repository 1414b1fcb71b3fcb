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
from ottermark.worker.confinement import rights

MAX_FILE_BYTES = 1 << 30
MAX_TASKS = 256
# The judge holds a submission to the memory that it uses. Threads and libraries reserve far more
# than they use, so the kernel's own limit is only a backstop, and lies this much higher.
_RESERVED_MB = 8192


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
        return "that takes Linux"

    def __str__(self) -> str:
        return "Student code is not confined; only its time and memory are limited."

    def prepare(self) -> None:
        """Make the calling process a forker. It may return in another process."""
        if sys.platform == "linux":
            rights.adopt_orphans()  # Orphans of student code become ours to end.
        self._tasks = self._task_limit()

    def hand_over(self, folder: Path) -> None:
        """Get ready to fork a worker that will own ``folder``."""

    def enter(self, folder: Path, memory_mb: int) -> None:
        """Confine the calling worker for good, and move it to its working folder."""
        os.setsid()
        limit_memory(memory_mb + _RESERVED_MB)
        _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        _limit(resource.RLIMIT_NPROC, self._tasks)
        _limit(resource.RLIMIT_CORE, 0)
        with suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
            score.write(b"1000")  # If the machine runs out of memory, this process goes first.
        move_in(folder / scratch.HOME)

    def known_as(self, pid: int) -> int:
        """The id by which the judge knows the forker or its worker."""
        return pid

    def attend(self, judge: socket.socket) -> None:
        """Do for the worker what it may not do itself, until the judge speaks."""

    def clear(self, pid: int, folder: Path) -> int:
        """End the worker and all that it started, remove its files, and return its exit code."""
        self._kill(pid)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with suppress(ChildProcessError):
            while True:
                if os.waitpid(-1, os.WNOHANG)[0] == 0:
                    self._kill_strays()
                    os.waitpid(-1, 0)
        scratch.remove(folder)
        return code

    def _kill(self, pid: int) -> None:
        for kill in (os.kill, os.killpg):
            with suppress(ProcessLookupError, PermissionError):
                kill(pid, signal.SIGKILL)

    def _kill_strays(self) -> None:
        for stray in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                stray.kill()

    def _task_limit(self) -> int:
        """The kernel counts all of a user's threads, and not only the worker's."""
        threads = [each.info["num_threads"] for each in psutil.process_iter(["num_threads"])]
        return sum(filter(None, threads)) + 16 * MAX_TASKS


def move_in(home: Path, temporary: Path | None = None) -> None:
    os.chdir(home / scratch.WORK)
    os.environ.update(dict.fromkeys(("HOME", "MPLCONFIGDIR", "IPYTHONDIR"), str(home)))
    os.environ["TMPDIR"] = str(temporary or home / scratch.TEMPORARY)


def limit_memory(megabytes: int) -> None:
    """Let this process allocate so much more than it already has."""
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb", 0) as statm:
            held = int(statm.read().split()[5]) * resource.getpagesize()
        _limit(resource.RLIMIT_DATA, held + (megabytes << 20))


def _limit(kind: int, value: int) -> None:
    _, hard = resource.getrlimit(kind)
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(kind, (value, value))
