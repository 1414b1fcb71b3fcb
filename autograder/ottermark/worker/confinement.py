"""Finds which protections this machine offers, and puts a child under them."""

import os
import pwd
import resource
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import psutil

from ottermark.errors import OttermarkError
from ottermark.worker import paths

if TYPE_CHECKING:
    from ottermark.worker.syscalls import Filter

# "required" refuses to run without confinement; "best" takes what there is, for trusted code.
Mode = Literal["required", "best", "off"]

MAX_FILE_BYTES = 1 << 30
MAX_TASKS = 256
# Above ordinary accounts, below systemd's own ranges, and within what a container can map.
_SPARE_IDS = range(60600, 61100)
_FIRST_LANDLOCK_WITH_SIGNALS = 6


class Confinement:
    """The protections for one run. Make it once, before any child is forked."""

    def __init__(self, mode: Mode, private: list[Path], scratch: Path, network: bool) -> None:
        self._network = network
        self._landlock = 0
        self._syscalls: Filter | None = None
        self.spare_user = False
        self._override_modes = False
        if mode != "off" and sys.platform == "linux":
            self._find_protections(private, scratch, mode)
        if mode == "required" and (lack := self._lack()):
            raise OttermarkError(
                f"Student code cannot be confined on this machine ({lack}); "
                "pass --unconfined to run it with your own rights."
            )

    def _find_protections(self, private: list[Path], scratch: Path, mode: Mode) -> None:
        import landlockpy

        from ottermark.worker.file_rules import FileRules

        if landlockpy.supported():
            self._landlock = landlockpy.abi_version()
            self._files = FileRules(paths.readable(private))
        with suppress(RuntimeError):  # libseccomp is not installed
            from ottermark.worker import syscalls

            rules = syscalls.general_filter(network=self._network)
            self._syscalls = rules if _works(rules.load) else None
        if os.geteuid() != 0:
            return
        needed = [*paths.environment(), scratch]
        self._barrier = next(filter(None, map(paths.closed_to_others, needed)), None)
        # A spare user cannot reach an interpreter under a private home folder. Under Landlock,
        # which alone decides what can be opened, it is safe to let it past file modes.
        self._override_modes = bool(self._barrier and self._landlock)
        if self._landlock or not self._barrier:
            self.spare_user = _works(lambda: self._leave_root(_SPARE_IDS[0]))
        if self.spare_user and not self._landlock and (mode == "required" or private):
            paths.close_to_others(private, keep=needed)

    def _lack(self) -> str:
        if sys.platform != "linux":
            return "that takes Linux"
        if not self._landlock and not self.spare_user:
            if os.geteuid() == 0 and self._barrier:
                return f"it has no Landlock, and {self._barrier} keeps a spare user from Python"
            return "it has no Landlock, and only root can use a spare user instead"
        return "" if self._syscalls else "seccomp or libseccomp is missing"

    def __str__(self) -> str:
        found = []
        if self._landlock:
            found.append("Landlock (files)")
        if self.spare_user:
            found.append("a spare user" if self._landlock else "a spare user and file modes")
        if self._syscalls:
            found.append("seccomp (network allowed)" if self._network else "seccomp (no network)")
        if not found:
            return "Student code is not confined; only its time and memory are limited."
        return f"Student code is confined by {', '.join(found)} and limits on time and memory."

    @property
    def shares_folders(self) -> bool:
        """Whether a child can write where every user can."""
        return self.spare_user and not self._landlock

    @property
    def forbids_signals(self) -> bool:
        """Whether only seccomp can keep a child's signals from other processes."""
        scoped = self.spare_user or self._landlock >= _FIRST_LANDLOCK_WITH_SIGNALS
        return self._syscalls is not None and not scoped

    def claim_user(self) -> tuple[int, socket.socket]:
        """A user id that no other worker has, for as long as the socket stays open."""
        claim = socket.socket(socket.AF_UNIX)
        taken = {account.pw_uid for account in pwd.getpwall()}
        for user in (each for each in _SPARE_IDS if each not in taken):
            with suppress(OSError):
                claim.bind(f"\0ottermark-user-{user}")
                return user, claim
        raise OttermarkError("Every spare user id is in use.")

    def task_limit(self) -> int:
        """The kernel counts all of a user's threads, and only a spare user starts with none."""
        if self.spare_user:
            return MAX_TASKS
        threads = [each.info["num_threads"] for each in psutil.process_iter(["num_threads"])]
        return sum(filter(None, threads)) + 16 * MAX_TASKS

    def enter(self, folder: Path, user: int | None, memory_mb: int, tasks: int) -> None:
        """Confine the calling process to ``folder``, for good."""
        limit_memory(memory_mb)
        _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        _limit(resource.RLIMIT_NPROC, tasks)
        _limit(resource.RLIMIT_CORE, 0)
        with suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
            score.write(b"1000")  # If the machine runs out of memory, this process goes first.
        if self._landlock:
            self._files.restrict_to(folder)
        if os.geteuid() == 0 and (self.spare_user or self._landlock):
            self._leave_root(user)
        if self._syscalls:
            if self.forbids_signals:
                from ottermark.worker import syscalls

                syscalls.signal_filter().load()
            self._syscalls.load()

    def _leave_root(self, user: int | None) -> None:
        import pyprctl

        kept = {pyprctl.Cap.DAC_OVERRIDE} if self._override_modes else set()
        pyprctl.set_no_new_privs()
        if user is not None:
            if kept:
                pyprctl.set_securebits(pyprctl.Secbits.NO_SETUID_FIXUP)
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
            pyprctl.set_dumpable(True)  # or the process could not read its own /proc/self
        pyprctl.CapState(effective=kept, permitted=kept, inheritable=kept).set_current()
        for capability in kept:
            pyprctl.cap_ambient_raise(capability)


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


def _works(step: Callable[[], None]) -> bool:
    """Try in a throwaway process a step that cannot be undone."""
    if (pid := os.fork()) == 0:
        try:
            step()
        except BaseException:
            os._exit(1)
        os._exit(0)
    return os.waitpid(pid, 0)[1] == 0
