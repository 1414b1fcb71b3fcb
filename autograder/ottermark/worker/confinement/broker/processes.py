"""Lets a worker signal its own processes and no others, where Landlock is too old to."""

import errno
import os
from contextlib import suppress

import psutil

from ottermark.worker.confinement.broker.calls import Call, refusal


def is_ours(pid: int) -> bool:
    """Whether a process or thread descends from this forker."""
    with suppress(psutil.Error):
        while pid > 1:
            if (pid := psutil.Process(pid).ppid()) == os.getpid():
                return True
    return False


def signal(call: Call) -> None:
    # 0 and a negative number stand for a process group, which no stranger can have joined.
    if (target := call.integer(0)) and not is_ours(abs(target)):
        raise refusal(errno.ESRCH)
