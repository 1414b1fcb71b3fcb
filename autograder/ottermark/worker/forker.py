"""The process that forks one child for each run, and clears up after it.

It is forked before its judge loads any secret, and never hears one, so no child inherits one.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
import psutil

from ottermark.channel import Channel
from ottermark.worker import paths, scratch, signals
from ottermark.worker.child import Child
from ottermark.worker.confinement import Confinement
from ottermark.worker.shell import Shell, describe


class _Order(msgspec.Struct):
    folder: str
    memory_mb: int


class Abandoned(BaseException):
    """A process that the judge depends on has gone, so the judge must end too."""


class Forker:
    """The judge's end."""

    def __init__(self, end: socket.socket, pid: int) -> None:
        self._end = end
        self.pid = pid

    def start(self, folder: Path, memory_mb: int, channel: int, progress: int) -> int:
        """Fork a child that is confined to ``folder``, and return its process id."""
        order = msgspec.json.encode(_Order(str(folder), memory_mb))
        return self._ask(order, [channel, progress])

    def stop(self) -> int:
        """End the child and all that it started, remove its folder, and return its exit code."""
        return self._ask(b"stop", [])

    def _ask(self, message: bytes, files: list[int]) -> int:
        try:
            if files:
                socket.send_fds(self._end, [message], files)
            else:
                self._end.sendall(message)
            return int(self._end.recv(32))
        except (ConnectionError, ValueError):
            raise Abandoned from None


def serve(end: socket.socket, shell: Shell, confinement: Confinement) -> None:
    """Fork children for the judge at ``end`` until it has gone."""
    if sys.platform == "linux":
        import pyprctl

        pyprctl.set_child_subreaper(True)  # Orphans of student code become ours to end.
    user, claim = confinement.claim_user() if confinement.spare_user else (None, None)
    tasks = confinement.task_limit()
    while True:
        message, (*files,), _, _ = socket.recv_fds(end, 1 << 16, 2)
        if not message:
            return
        order = msgspec.json.decode(message, type=_Order)
        folder = Path(order.folder)
        if user is not None:
            scratch.hand_over(folder, user)
        requests, to_forker = os.pipe()
        if (pid := os.fork()) == 0:
            os.close(requests)
            if confinement.forbids_signals:
                signals.send_through(to_forker)
            else:
                os.close(to_forker)
            for inherited in filter(None, (end, claim)):
                inherited.close()
            _be_child(shell, confinement, order, user, tasks, *files)
        try:
            for file in (*files, to_forker):
                os.close(file)
            end.sendall(b"%d" % pid)
            if confinement.forbids_signals:
                signals.relay(requests, end)
            end.recv(32)
        finally:
            code = _end_all(pid)
            os.close(requests)
            scratch.remove(folder)
            if user is not None and confinement.shares_folders:
                scratch.sweep(paths.SHARED_FOLDERS, user)
        end.sendall(b"%d" % code)


def _be_child(
    shell: Shell,
    confinement: Confinement,
    order: _Order,
    user: int | None,
    tasks: int,
    channel: int,
    progress: int,
) -> NoReturn:
    try:
        for file in (channel, progress):
            os.set_inheritable(file, False)
        judge = Channel(socket.socket(fileno=channel))
        child = Child(shell, judge, progress)
        try:
            os.setsid()
            os.dup2(1, 2)  # Standard output is the null device already.
            child.settle(Path(order.folder))
            confinement.enter(Path(order.folder), user, order.memory_mb, tasks)
        except Exception as error:
            judge.receive()
            child.send({"kind": "done", "error": {"message": describe(error), "trail": []}})
        else:
            child.serve()
    finally:
        os._exit(1)


def _end_all(pid: int) -> int:
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for stray in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        stray.kill()
                os.waitpid(-1, 0)
    return code
