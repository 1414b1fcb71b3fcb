"""Whole messages over a socket between two of our processes."""

import socket
import struct
from collections.abc import Callable

_LENGTH = struct.Struct("!Q")
_CHUNK = 1 << 20


class Closed(Exception):
    """The other end has gone."""


class Oversized(Exception):
    """The other end announced a message past the limit."""


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self.socket = end
        self._received = bytearray()

    def fileno(self) -> int:
        return self.socket.fileno()

    def close(self) -> None:
        self.socket.close()

    def send(self, message: bytes, wait: Callable[[], None] | None = None) -> None:
        """Send one message. On a non-blocking socket, ``wait`` is called while it is full."""
        rest = memoryview(_LENGTH.pack(len(message)) + message)
        while rest:
            try:
                rest = rest[self.socket.send(rest) :]
            except BlockingIOError:
                if wait is None:
                    raise
                wait()
            except ConnectionError as error:
                raise Closed from error

    def receive(self, wait: Callable[[], None] | None = None, limit: int | None = None) -> bytes:
        """Receive one message. ``wait`` is called before each read, and may raise to give up."""
        self._fill(_LENGTH.size, wait)
        (size,) = _LENGTH.unpack_from(self._received)
        if limit is not None and size > limit:
            raise Oversized
        end = _LENGTH.size + size
        self._fill(end, wait)
        message = bytes(memoryview(self._received)[_LENGTH.size : end])
        del self._received[:end]
        return message

    def _fill(self, size: int, wait: Callable[[], None] | None) -> None:
        while len(self._received) < size:
            if wait is not None:
                wait()
            try:
                chunk = self.socket.recv(min(_CHUNK, max(size - len(self._received), 1 << 14)))
            except BlockingIOError:
                continue
            except ConnectionError as error:
                raise Closed from error
            if not chunk:
                raise Closed
            self._received += chunk
