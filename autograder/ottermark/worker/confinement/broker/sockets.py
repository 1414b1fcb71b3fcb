"""Lets a worker's processes connect to one another, and to nothing else."""

import errno
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ottermark.worker.confinement.broker.calls import Call, refusal
from ottermark.worker.confinement.broker.files import own_file

_LONGEST_ADDRESS = 110
_PATIENCE = 1


def create(call: Call) -> int | None:
    """A TCP socket is tied to loopback, which only the network's administrator could undo."""
    if call.integer(0) == socket.AF_UNIX:
        return None
    with socket.socket(socket.AF_INET) as made:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        made.setblocking(not call.integer(1) & socket.SOCK_NONBLOCK)
        return call.give(made.fileno(), call.integer(1))


def connect(folder: str, call: Call) -> int:
    """The worker's socket is replaced by one that is connected to the address that we checked."""
    address = call.read(1, min(call.integer(2), _LONGEST_ADDRESS)).ljust(8, b"\0")
    (family,) = struct.unpack_from("H", address)
    if family == socket.AF_UNIX and address[2]:
        path = os.fsdecode(address[2:].partition(b"\0")[0])
        with own_file(folder, call, None, path) as handle:
            return _replace(call, socket.AF_UNIX, handle)
    port, host = struct.unpack_from("!H4s", address, 2)
    if family != socket.AF_INET or host[0] not in (0, 127):
        raise refusal()
    for listening in _listening():
        if listening[1] == port:
            return _replace(call, socket.AF_INET, listening)
    raise refusal(errno.ECONNREFUSED)


def _listening() -> Iterator[tuple[str, int]]:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            for each in process.net_connections("tcp4"):
                if each.status == psutil.CONN_LISTEN:
                    yield each.laddr


def _replace(call: Call, family: int, address: str | tuple[str, int]) -> int:
    place = call.integer(0)
    facts = Path(f"/proc/{call.thread}/fdinfo/{place}").read_text()
    flags = int(facts.partition("flags:")[2].split()[0], 8)
    with socket.socket(family) as made:
        if family == socket.AF_INET:
            made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        made.settimeout(_PATIENCE)
        made.connect(address)
        made.setblocking(not flags & os.O_NONBLOCK)
        call.give(made.fileno(), flags, place)
    return 0
