"""The process that imports the libraries once, and forks a judge and a forker for each core.

    pool ── nursery ─┬─ forker ── one worker at a time
                     └─ judge     (loads the bundle only after both have been forked)

Each process ends when the connection to the one that it serves closes, so nothing outlives the
pool, however that ends. On macOS nothing is forked, and each judge and worker warms itself up.
"""

import os
import socket
import sys
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import msgspec

from ottermark.channel import Channel, Closed
from ottermark.engine.plan import GOODBYE, SCRATCH_PREFIX, Greeting, Plan, Roles
from ottermark.errors import OttermarkError
from ottermark.worker import elsewhere, forker, scratch, starting
from ottermark.worker.confinement.base import Confinement, Site, limit_memory
from ottermark.worker.proof import proven_confinement

_JUDGE_MEMORY_MB = 4096


def main(descriptor: int) -> None:
    control = socket.socket(fileno=descriptor)
    pool, folder = Channel(control), Path.cwd()
    if not folder.name.startswith(SCRATCH_PREFIX):  # It is removed at the end.
        raise RuntimeError("The nursery must be started in a scratch folder of its own.")
    leftovers: list[str] = []
    try:
        if not starting.AFRESH:
            _load_ottermark()
        plan = msgspec.json.decode(pool.receive(), type=Plan)
        leftovers = plan.leftovers
        site = Site([Path(path) for path in plan.private], folder, plan.network, plan.alone)
        confinement = proven_confinement(plan.confinement, site)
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
        for path in (folder, *map(Path, leftovers)):
            scratch.remove(path)
    os._exit(0)


def _serve(control: socket.socket, plan: Plan, confinement: Confinement) -> bool:
    """Start a judge for each connection that the pool sends. True if it then says goodbye."""
    warm_up = partial(_warm_up, tuple(plan.preload), plan.roles)
    if not starting.AFRESH:
        warm_up()
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if not descriptors:
            return message == GOODBYE
        if starting.AFRESH:
            control.sendall(message)
        judge_end, forker_end = socket.socketpair()
        with socket.socket(fileno=descriptors[0]) as client, judge_end, forker_end:
            serve = partial(forker.serve, forker_end, confinement, warm_up)
            starting.start(serve, [control, client, judge_end])
            starting.start(partial(_judge, client, judge_end, plan), [control, forker_end])


@cache
def _load_ottermark() -> None:
    """This is the part of warming up that needs no plan, so it is done while that is awaited."""
    elsewhere.install()
    import_module("ottermark.judge.service")


@cache
def _warm_up(preload: tuple[str, ...], roles: Roles) -> forker.Work:
    """Bring this process to the state in which every judge and every worker begins."""
    _load_ottermark()
    from ottermark.worker.warming import warm_shell

    resolve_name(roles.judge)
    child = resolve_name(roles.worker)
    shell = warm_shell(preload)
    sys.dont_write_bytecode = True

    def work(judge: Channel, progress: int, samples: int) -> None:
        child(shell, judge, progress, samples).serve()

    return work


def _judge(client: socket.socket, to_forker: socket.socket, plan: Plan) -> None:
    _warm_up(tuple(plan.preload), plan.roles)
    from ottermark.judge import service
    from ottermark.judge.session import Bench

    limit_memory(_JUDGE_MEMORY_MB)
    bench = Bench(forker.Forker(to_forker), Path.cwd(), client.fileno())
    service.serve(Channel(client), bench, resolve_name(plan.roles.judge))
