"""Hearing and answering the calls that seccomp holds up."""

import ctypes
import errno
import fcntl
import os
import select
import socket
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress

import psutil

_RECEIVE, _SEND, _STILL_WAITING, _ADD_FILE = 0xC0502100, 0xC0182101, 0x80082102, 0x40182103
_SET_FLAGS, _ON_THE_SAME_CORE = 0x40082104, 1
_NOTICE = struct.Struct("QIIiIQ6Q")
_ANSWER = struct.Struct("QqiI")
_NEW_FILE = struct.Struct("QIIII")
_GO_ON = _IN_PLACE = 1
_LONGEST_PATH = 4096


class Call:
    """One system call that a thread of the worker is waiting in."""

    def __init__(self, listener: int, notice: bytes) -> None:
        self._listener = listener
        self.id, self.thread, _, self.number, _, _, *self.arguments = _NOTICE.unpack(notice)
        self._memory: int | None = None

    def integer(self, position: int) -> int:
        return ctypes.c_int(self.arguments[position]).value

    def read(self, position: int, size: int) -> bytes:
        """The bytes to which an argument points."""
        return os.pread(self._open_memory(), size, self.arguments[position])

    def path(self, position: int) -> str:
        if not self.arguments[position]:
            return ""
        return os.fsdecode(self.read(position, _LONGEST_PATH).partition(b"\0")[0])

    def write(self, position: int, data: bytes) -> None:
        os.pwrite(self._open_memory(), data, self.arguments[position])

    def give(self, file: int, flags: int, place: int | None = None) -> int:
        """Give the worker a copy of a descriptor, and return the number that it has there."""
        how = 0 if place is None else _IN_PLACE
        request = _NEW_FILE.pack(self.id, how, file, place or 0, flags & os.O_CLOEXEC)
        return int(fcntl.ioctl(self._listener, _ADD_FILE, bytearray(request)))

    def close(self) -> None:
        if self._memory is not None:
            os.close(self._memory)

    def _open_memory(self) -> int:
        if self._memory is None:
            self._memory = os.open(f"/proc/{self.thread}/mem", os.O_RDWR)
            # If the thread has died meanwhile, its id may now be another process's.
            fcntl.ioctl(self._listener, _STILL_WAITING, struct.pack("Q", self.id))
        return self._memory


# It returns the call's result, or None to let the call go on. An OSError becomes the call's error.
Handler = Callable[[Call], int | None]


def answer_calls(listener: int, handlers: Mapping[int, Handler], judge: socket.socket) -> None:
    """Answer until the judge speaks or the worker has gone."""
    with suppress(OSError):  # From Linux 6.6 this saves a switch of cores for every call.
        fcntl.ioctl(listener, _SET_FLAGS, _ON_THE_SAME_CORE)
    waiting = select.poll()
    for source in (listener, judge):
        waiting.register(source, select.POLLIN)
    while waiting.poll() == [(listener, select.POLLIN)]:
        with suppress(FileNotFoundError):  # The caller was killed or interrupted.
            call = Call(listener, fcntl.ioctl(listener, _RECEIVE, bytes(_NOTICE.size)))
            fcntl.ioctl(listener, _SEND, _answer(call, handlers[call.number]))


def _answer(call: Call, handler: Handler) -> bytes:
    try:
        result = handler(call)
    except OSError as error:
        return _ANSWER.pack(call.id, 0, -(error.errno or errno.EIO), 0)
    except (ValueError, OverflowError, psutil.Error):
        return _ANSWER.pack(call.id, 0, -errno.EINVAL, 0)
    finally:
        call.close()
    return _ANSWER.pack(call.id, result or 0, 0, _GO_ON if result is None else 0)


def refusal(number: int = errno.EACCES) -> OSError:
    return OSError(number, os.strerror(number))
