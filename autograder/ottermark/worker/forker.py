"""The process that forks one worker for each run, and clears up after it.

It is forked before its judge loads any secret, and never hears one, so no worker inherits one.
"""

import os
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from ottermark.channel import Channel
from ottermark.worker.confinement.base import Confinement

# What a worker does once it is confined, given its connection and its other descriptors.
Work = Callable[..., None]
_MOST_DESCRIPTORS = 3


class _Order(msgspec.Struct):
    folder: str
    memory_mb: int


class Abandoned(BaseException):
    """A process that the judge depends on has gone, so the judge must end too."""


class Forker:
    """The judge's end."""

    def __init__(self, end: socket.socket) -> None:
        self._end = end

    def start(self, folder: Path, memory_mb: int, *files: int) -> tuple[int, int]:
        """Fork a worker that is confined to ``folder``. Return the forker's id and the worker's.

        The first descriptor is the worker's connection. Its first message there is empty, or else
        says why it could not be confined.
        """
        order = msgspec.json.encode(_Order(str(folder), memory_mb))
        forker, worker = self._ask(order, files)
        return forker, worker

    def stop(self) -> int:
        """End the worker and all that it started, remove its folder, and return its exit code."""
        return self._ask(b"stop", ())[0]

    def _ask(self, message: bytes, files: tuple[int, ...]) -> list[int]:
        with suppress(ConnectionError):
            if files:
                socket.send_fds(self._end, [message], files)
            else:
                self._end.sendall(message)
            if answer := self._end.recv(32):
                return list(map(int, answer.split()))
        raise Abandoned


def serve(end: socket.socket, confinement: Confinement, work: Work) -> None:
    """Fork workers for the judge at ``end`` until it has gone."""
    confinement.prepare()
    itself = confinement.known_as(os.getpid())
    while True:
        message, files, _, _ = socket.recv_fds(end, 1 << 16, _MOST_DESCRIPTORS)
        if not message:
            return
        order = msgspec.json.decode(message, type=_Order)
        folder = Path(order.folder)
        confinement.hand_over(folder)
        if (pid := os.fork()) == 0:
            end.close()
            _be_worker(confinement, order, work, files)
        try:
            for file in files:
                os.close(file)
            end.sendall(b"%d %d" % (itself, confinement.known_as(pid)))
            confinement.attend(end)
            end.recv(32)
        finally:
            code = confinement.clear(pid, folder)
        end.sendall(b"%d" % code)


def _be_worker(confinement: Confinement, order: _Order, work: Work, files: list[int]) -> NoReturn:
    try:
        for file in files:
            os.set_inheritable(file, False)
        judge = Channel(socket.socket(fileno=files[0]))
        os.dup2(1, 2)  # Standard output is the null device already.
        try:
            confinement.enter(Path(order.folder), order.memory_mb)
        except Exception as error:
            judge.send(ascii(error).encode())
        else:
            judge.send(b"")
            work(judge, *files[1:])
    finally:
        os._exit(1)


def fork(work: Callable[[], None], unwanted: list[socket.socket]) -> int:
    """Do ``work`` in a new process that does not hold the ``unwanted`` connections."""
    if pid := os.fork():
        return pid
    try:
        for end in unwanted:
            end.close()
        with suppress(ConnectionError):
            work()
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(0)
