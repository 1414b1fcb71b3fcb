"""The two ways to start one of our processes: as a copy of this one, or as a new interpreter.

A copy already holds the libraries, so Linux forks. On macOS a copy may crash in Accelerate or in
the Objective-C runtime, so there nothing is forked, and each process imports for itself.
"""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NoReturn

AFRESH = sys.platform != "linux"


def start(work: Callable[[], None], unwanted: Iterable[socket.socket]) -> int:
    """Do ``work`` in a new process that does not hold the ``unwanted`` connections.

    It must be a module's function, or a ``partial`` of one with sockets and what can be pickled.
    """
    if AFRESH:
        return start_afresh(work)
    if (pid := os.fork()) == 0:
        for end in unwanted:
            end.close()
        _end_after(work)
    return pid


def start_afresh(work: Callable[[], None]) -> int:
    """The new interpreter holds no connection but those that ``work`` was given."""
    wanted: list[int] = []

    def by_number(end: socket.socket) -> Any:
        wanted.append(end.fileno())
        return _inherited, (end.fileno(),)

    with tempfile.TemporaryFile() as orders:
        pickler = pickle.Pickler(orders)
        pickler.dispatch_table = {socket.socket: by_number}
        pickler.dump(work)
        orders.seek(0)
        command = python_command(__name__, orders.fileno(), sys.path)
        process = subprocess.Popen(command, pass_fds=[orders.fileno(), *wanted])
    process.returncode = 0  # The caller waits for it by its id, so Popen must not.
    return process.pid


def python_command(module: str, descriptor: int, import_path: Iterable[str]) -> list[str]:
    """The command that gives a descriptor to the module's ``main``."""
    # Imports make next to no garbage, and looking for it takes a tenth of their time.
    code = (
        "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
        f"from {module} import main; main(int(sys.argv[1]))"
    )
    return [sys.executable, "-P", "-c", code, str(descriptor), *import_path]


def main(descriptor: int) -> NoReturn:
    with open(descriptor, "rb") as orders:
        work = pickle.load(orders)
    _end_after(work)


def _inherited(descriptor: int) -> socket.socket:
    os.set_inheritable(descriptor, False)
    return socket.socket(fileno=descriptor)


def _end_after(work: Callable[[], None]) -> NoReturn:
    try:
        with suppress(ConnectionError):
            work()
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(0)
