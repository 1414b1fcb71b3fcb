"""Lets a worker end its own processes, as a multiprocessing pool must, before Linux 6.12.

There seccomp forbids every signal to another process, since it cannot tell whose that is. The
forker can, and so it sends them on the worker's behalf.
"""

import os
import select
import socket
import struct
from contextlib import suppress

import psutil

_REQUEST = struct.Struct("!ii")


def send_through(pipe: int) -> None:
    """In the worker: have ``os.kill`` ask the forker when it may not signal a child itself."""
    kill = os.kill

    def kill_or_ask(pid: int, number: int, /) -> None:
        try:
            kill(pid, number)
        except PermissionError:
            if not _is_child(pid):
                raise
            os.write(pipe, _REQUEST.pack(pid, number))

    os.kill = kill_or_ask


def relay(pipe: int, judge: socket.socket) -> None:
    """In the forker: send what is asked for, to descendants alone, until the judge speaks."""
    while select.select([pipe, judge.fileno()], [], [])[0] == [pipe]:
        if len(request := os.read(pipe, _REQUEST.size)) < _REQUEST.size:
            return
        pid, number = _REQUEST.unpack(request)
        for process in psutil.Process().children(recursive=True):
            if process.pid == pid:
                with suppress(psutil.Error, OSError):
                    process.send_signal(number)


def _is_child(pid: int) -> bool:
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except OSError:
        return False
    return True
