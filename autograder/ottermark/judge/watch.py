"""Measures a running submission from outside: its time, memory, processes and files."""

import os
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from ottermark.judge.budget import Stopped
from ottermark.worker import scratch
from ottermark.worker.confinement.base import MAX_TASKS
from ottermark.worker.starting import AFRESH

if sys.platform == "darwin":
    from ottermark.judge import libproc

INTERVAL = 0.1
# Even a submission that seems always to be waiting for a core is charged this share of the clock.
_LEAST_SHARE = 1 / 50
_LOOKS_PER_SURVEY = 5


class Crowded(Stopped):
    """There is too much of something. It may have been left by a cell before the one running."""

    def __init__(self, reason: str) -> None:
        super().__init__("error", reason)


def out_of_memory(memory_mb: int) -> str:
    return f"ran out of memory (the limit is {memory_mb} MB) and was stopped"


class Watch:
    def __init__(self, forker: int, child: int, folder: Path, memory_mb: int) -> None:
        self._forker_pid, self._child = forker, child
        self._folder, self._memory_mb = folder, memory_mb
        self._looked = time.monotonic()
        self._looks = 0
        self._cpu = 0.0
        self.child_alive = True
        # A new interpreter has paid for its own libraries, which are not the student's doing.
        self._libraries = 0
        if AFRESH:
            with suppress(psutil.Error):
                self._cpu, self._libraries = _seconds(self._family[0]), _memory(self._family[0])

    @cached_property
    def _forker(self) -> psutil.Process:
        return psutil.Process(self._forker_pid)

    @cached_property
    def _family(self) -> list[psutil.Process]:
        return [psutil.Process(self._child)]

    def due_in(self, interval: float) -> float:
        return max(0, self._looked + min(interval, INTERVAL) - time.monotonic())

    def comes_to_rest(self) -> bool:
        """Whether no process or thread of the worker goes on computing."""
        self._family = self._forker.children(recursive=True)
        for _ in range(_LOOKS_PER_SURVEY):
            with suppress(psutil.Error):
                if not any(map(_wants_a_core, self._family)):
                    return True
            time.sleep(INTERVAL / 10)
        return False

    def look(self, *, replied: bool, thoroughly: bool = False) -> float:
        """The seconds to charge since the last look. Raises ``Stopped`` past another limit.

        Computing is charged by the processor's time and sleeping by the clock. Waiting for a core
        is free, so that a busy machine changes no grade.
        """
        now = time.monotonic()
        elapsed, self._looked = now - self._looked, now
        self._looks += 1
        if thoroughly or self._looks % _LOOKS_PER_SURVEY == 0:
            self._survey()
        cpu, tasks, resident, ready = 0.0, 0, 0, replied
        for process in self._family:
            with suppress(psutil.Error), process.oneshot():
                if process.pid == self._child:
                    self.child_alive = False  # macOS may refuse to describe one that has ended.
                    self.child_alive = process.status() != psutil.STATUS_ZOMBIE
                cpu += _seconds(process)
                tasks += process.num_threads()
                resident += _memory(process)
                ready = ready or _wants_a_core(process)
        # The forker may be making a system call for it.
        ready = ready or _wants_a_core(self._forker)
        self._check_room(tasks, resident)
        used, self._cpu = max(0, cpu - self._cpu), cpu
        asleep = 0 if ready else min(elapsed, 2 * INTERVAL)
        return max(used, asleep, min(elapsed, 1) * _LEAST_SHARE)

    def _survey(self) -> None:
        """Listing processes and files is dear, and most submissions end before it is needed."""
        self._family = self._forker.children(recursive=True)
        if scratch.overfull(self._folder):
            limit = f"{scratch.MAX_BYTES >> 30} GB or {scratch.MAX_ENTRIES:,} files"
            raise Crowded(f"wrote more than {limit} and was stopped")

    def _check_room(self, tasks: int, resident: int) -> None:
        if tasks >= MAX_TASKS:
            raise Crowded(f"started {MAX_TASKS} processes or threads and was stopped")
        # Forked processes share most of their pages, which must count once.
        allowed = (self._memory_mb << 20) + (self._libraries or _memory(self._forker))
        if resident > allowed and sum(map(_share_of_memory, self._family)) > allowed:
            raise Crowded(out_of_memory(self._memory_mb))


def _seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:4])


def _memory(process: psutil.Process) -> int:
    if sys.platform == "darwin":
        return libproc.footprint(process.pid)
    return process.memory_info().rss


def _wants_a_core(process: psutil.Process) -> bool:
    if sys.platform == "darwin":
        return libproc.running_threads(process.pid) > 0
    threads = [process]
    if sys.platform == "linux" and process.num_threads() > 1:
        threads = [psutil.Process(thread.id) for thread in process.threads()]
    busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return any(thread.status() in busy for thread in threads)


def _share_of_memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        if sys.platform != "linux":
            return _memory(process)
        from ottermark.worker.confinement.users import acting_as

        owner = process.uids().real if os.geteuid() == 0 else 0
        with suppress(psutil.AccessDenied), acting_as(owner or None, past_modes=True):
            return process.memory_full_info().pss
        return process.memory_info().rss
    return 0
