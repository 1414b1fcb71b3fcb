"""The process that starts one worker for each run, and clears up after it.

It starts before its judge loads any secret, and never hears one, so no worker inherits one.

A fork makes the forker and the worker pay for each page of memory that they go on to touch. So
what they do for each run is kept to plain calls on strings, and the judge removes the folder.
"""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from ottermark.channel import Channel
from ottermark.errors import OttermarkError
from ottermark.worker import scratch, starting
from ottermark.worker.confinement.base import Confinement

# What a worker does once it is confined, given its connection and its other descriptors.
Work = Callable[..., None]
_LONGEST_ORDER, _MOST_DESCRIPTORS = 1 << 13, 3


class Abandoned(BaseException):
    """A process that the judge depends on has gone, so the judge must end too."""


class Forker:
    """The judge's end."""

    def __init__(self, end: socket.socket) -> None:
        self._end = end

    def start(self, folder: Path, memory_mb: int, *files: int) -> tuple[int, int]:
        """Start a worker that is confined to ``folder``. Return the forker's id and the worker's.

        The first descriptor is the worker's connection. Its first message there is empty, or else
        says why it could not be confined.
        """
        self._folder = folder
        forker, worker = self._ask(b"%d %s" % (memory_mb, bytes(folder)), files)
        return forker, worker

    def stop(self) -> int:
        """End the worker and all that it started, remove its folder, and return its exit code."""
        (code,) = self._ask(b"stop", ())
        scratch.remove(self._folder)
        return code

    def _ask(self, message: bytes, files: tuple[int, ...]) -> list[int]:
        with suppress(ConnectionError):
            if files:
                socket.send_fds(self._end, [message], files)
            else:
                self._end.sendall(message)
            if answer := self._end.recv(32):
                return list(map(int, answer.split()))
        raise Abandoned


def serve(end: socket.socket, confinement: Confinement, warm_up: Callable[[], Work]) -> None:
    """Start workers for the judge at ``end`` until it has gone.

    ``warm_up`` runs before confinement: once here if workers are forked, or else in each of them.
    """
    confinement.prepare()
    itself = confinement.known_as(os.getpid())
    workers = (
        _Fresh(confinement, warm_up) if starting.AFRESH else _Forked(confinement, warm_up, end)
    )
    while True:
        workers.get_ready()
        order, files = _next_order(end)
        if not order:
            workers.close()
            return
        folder = _read(order)[0]
        confinement.hand_over(folder)
        pid = workers.start(order, files)
        told_to_stop = b""
        try:
            for file in files:
                os.close(file)
            end.sendall(b"%d %d" % (itself, confinement.known_as(pid)))
            confinement.attend(end)
            told_to_stop = end.recv(32)
        finally:
            code = confinement.clear(pid, folder)
            if not told_to_stop:
                scratch.remove(Path(folder))
        if not told_to_stop:
            return
        end.sendall(b"%d" % code)


class _Forked:
    """Each worker is a copy of the forker."""

    def __init__(
        self, confinement: Confinement, warm_up: Callable[[], Work], judge: socket.socket
    ) -> None:
        self._confinement, self._work, self._judge = confinement, warm_up(), judge

    def get_ready(self) -> None:
        pass

    def start(self, order: bytes, files: list[int]) -> int:
        if (pid := os.fork()) == 0:
            self._judge.close()
            _be_worker(self._confinement, order, self._work, files)
        return pid

    def close(self) -> None:
        pass


class _Fresh:
    """Each worker is a new interpreter, which does its imports before it is asked for.

    It starts once the one before has been cleared away, so the forker has one child at a time,
    and all that descends from the forker can be charged to the submission.
    """

    def __init__(self, confinement: Confinement, warm_up: Callable[[], Work]) -> None:
        self._stand_by = partial(_stand_by, confinement, warm_up)

    def get_ready(self) -> None:
        self._end, theirs = socket.socketpair()
        with theirs:
            self._pid = starting.start_afresh(partial(self._stand_by, theirs))

    def start(self, order: bytes, files: list[int]) -> int:
        """Return once it has its order. If it has died, the judge finds the connection closed."""
        with self._end, suppress(ConnectionError):
            socket.send_fds(self._end, [order], files)
            self._end.recv(1)
        return self._pid

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)


def _stand_by(confinement: Confinement, warm_up: Callable[[], Work], end: socket.socket) -> None:
    work = warm_up()
    with end:
        order, files = _next_order(end)
        end.sendall(b".")  # This fails, and so ends the process, if the forker has gone.
    _be_worker(confinement, order, work, files)


def _next_order(end: socket.socket) -> tuple[bytes, list[int]]:
    """It is empty if the other end has gone."""
    try:
        return socket.recv_fds(end, _LONGEST_ORDER, _MOST_DESCRIPTORS)[:2]
    except ConnectionError:
        return b"", []


def _read(order: bytes) -> tuple[str, int]:
    memory_mb, _, folder = order.partition(b" ")
    return os.fsdecode(folder), int(memory_mb)


def _be_worker(confinement: Confinement, order: bytes, work: Work, files: list[int]) -> NoReturn:
    try:
        for file in files:
            os.set_inheritable(file, False)
        judge = Channel(socket.socket(fileno=files[0]))
        os.dup2(1, 2)  # Standard output is the null device already.
        try:
            confinement.enter(*_read(order))
        except Exception as error:
            problem = str(error) if isinstance(error, OttermarkError) else ascii(error)
            judge.send(problem.encode())
        else:
            judge.send(b"")
            work(judge, *files[1:])
    finally:
        os._exit(1)
