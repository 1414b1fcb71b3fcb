"""The process that imports the libraries once, and forks a judge and a forker for each core.

    pool ── nursery ─┬─ forker ── one worker at a time
                     └─ judge     (loads the bundle only after both have been forked)

Each process ends when the connection to the one that it serves closes, so nothing outlives the
pool, however that ends.
"""

import os
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from ottermark.channel import Channel, Closed
from ottermark.engine.plan import GOODBYE, NEEDED_TO_LOAD, Greeting, Plan
from ottermark.errors import OttermarkError
from ottermark.worker import scratch
from ottermark.worker.confinement import Confinement, limit_memory

_JUDGE_MEMORY_MB = 4096


def main(descriptor: int) -> None:
    control = socket.socket(fileno=descriptor)
    pool = Channel(control)
    plan = msgspec.json.decode(pool.receive(), type=Plan)
    leftovers = plan.leftovers
    try:
        private = [Path(path) for path in plan.private]
        confinement = Confinement(plan.confinement, private, Path(plan.scratch), plan.network)
        pool.send(msgspec.json.encode(Greeting(True, str(confinement))))
        if _serve(control, plan, confinement):
            leftovers = []
    except OttermarkError as error:
        pool.send(msgspec.json.encode(Greeting(False, str(error))))
        leftovers = []
    except (Closed, ConnectionError):
        pass
    finally:
        with suppress(ChildProcessError):
            while True:
                os.wait()
        for folder in (plan.scratch, *leftovers):
            scratch.remove(Path(folder))
    os._exit(0)


def _serve(control: socket.socket, plan: Plan, confinement: Confinement) -> bool:
    """Start a judge for each connection that the pool sends. True if it then says goodbye."""
    from ottermark.judge import service
    from ottermark.judge.session import Bench
    from ottermark.worker import forker
    from ottermark.worker.warming import warm_shell

    shell = warm_shell(plan.preload)
    for name in NEEDED_TO_LOAD:
        os.environ.pop(name, None)
    sys.dont_write_bytecode = True

    def start_judge(client: socket.socket) -> None:
        judge_end, forker_end = socket.socketpair()

        def judge() -> None:
            limit_memory(_JUDGE_MEMORY_MB)
            bench = Bench(forker.Forker(judge_end, pid), Path(plan.scratch), client.fileno())
            service.serve(Channel(client), bench)

        with client, judge_end, forker_end:
            pid = _fork(
                lambda: forker.serve(forker_end, shell, confinement), [control, client, judge_end]
            )
            _fork(judge, [control, forker_end])

    while True:
        message, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if not descriptors:
            return message == GOODBYE
        start_judge(socket.socket(fileno=descriptors[0]))


def _fork(work: Callable[[], None], unwanted: list[socket.socket]) -> int:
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
