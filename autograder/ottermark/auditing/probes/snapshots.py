"""A throwaway copy of the worker, in which the audit tries another answer."""

import os
import random
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from json import loads
from typing import Any

from ottermark.channel import Channel, Closed

_OUT_OF_MEMORY = b'{"kind": "outofmemory"}'
# The limit is on the processor's time. One that sleeps is ended after this many limits.
_PATIENCE = 30


def end_after(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, _PATIENCE * seconds)


def relay(judge: Channel, seconds: float, serve: Callable[[Channel], None]) -> dict[str, Any]:
    """Fork a copy that answers the judge through us, until it is discarded or dies.

    Since only whole messages are passed on, its death leaves the judge's connection in order.
    """
    ours, theirs = socket.socketpair()
    state = random.getstate()
    if (pid := os.fork()) == 0:
        try:
            ours.close()
            random.setstate(state)  # Python reseeds it in every new process.
            end_after(seconds)
            serve(Channel(theirs))
        finally:
            os._exit(1)
    theirs.close()
    copy = Channel(ours)
    try:
        with suppress(Closed):
            while (reply := copy.receive()) != _OUT_OF_MEMORY:
                judge.send(reply)
                if loads(request := judge.receive())["op"] == "discard":
                    return {"kind": "done"}
                copy.send(request)
        return {"kind": "lost"}
    finally:
        copy.close()
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
