"""Chooses a confinement by trying it, before any student depends on it.

The trial aims only at a file, a server and a process that it has made itself.
"""

import importlib
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil

from ottermark.channel import Channel, Closed
from ottermark.errors import OttermarkError
from ottermark.records.job import ConfinementMode
from ottermark.worker import forker, scratch, starting
from ottermark.worker.confinement.base import Confinement, Site

# "required" refuses to run without confinement; "best" takes what there is, for trusted code.

# Nothing has imported these yet: a Python module, a compiled one, and an installed library.
_LATE_IMPORTS = ("colorsys", "cmath", "pygments.styles.tango")
_MEMORY_MB = 256
_SECONDS_TO_CONNECT = 5
_LOOPBACK = "127.0.0.1"
_SOUND, _OPEN = "sound", "a confined process could still "


class _Unavailable(Exception):
    """The machine does not allow this confinement."""


def proven_confinement(mode: ConfinementMode, site: Site) -> Confinement:
    """The best one under which a worker can do its work, and nothing that it must not."""
    if mode == "off":
        return Confinement()
    (canary := site.scratch / "canary").write_text("No worker may read this.")
    usable: list[Confinement] = []
    reasons, refusals = [], []
    for confinement in _arrangements(replace(site, private=[*site.private, canary])):
        try:
            finding = _trial(confinement, site, canary)
        except _Unavailable as refusal:
            refusals.append(str(refusal))
            continue
        if finding == _SOUND and not confinement.lack:
            return confinement
        if finding.startswith((_SOUND, _OPEN)):
            usable.append(confinement)
        reasons.append(confinement.lack or finding)
    if mode == "best":
        return next(iter(usable), Confinement())
    reason = next(iter(reasons + refusals), Confinement().lack)
    raise OttermarkError(
        f"Student code cannot be confined on this machine ({reason}); "
        "pass --unconfined to run it with your own rights."
    )


def _arrangements(site: Site) -> Iterator[Confinement]:
    if sys.platform == "linux":
        from ottermark.worker.confinement import linux

        yield from linux.arrangements(site)
    elif sys.platform == "darwin":
        from ottermark.worker.confinement import macos

        yield from macos.arrangements(site)


def _trial(confinement: Confinement, site: Site, canary: Path) -> str:
    """What a worker finds under this confinement."""
    our_end, forker_end = socket.socketpair()
    with forker_end:
        pid = starting.start(partial(_serve, forker_end, confinement, canary), [our_end])
    ours, theirs = socket.socketpair()
    try:
        with our_end, ours, ExitStack() as stack:
            port = 0
            if not site.network:
                with suppress(OSError):  # A machine may have no loopback to try.
                    port = stack.enter_context(socket.create_server((_LOOPBACK, 0))).getsockname()[
                        1
                    ]
            with theirs:
                folder = scratch.make(site.scratch, {}, {})
                forker.Forker(our_end).start(folder, _MEMORY_MB, theirs.fileno())
            worker = Channel(ours)
            if problem := worker.receive():
                raise _Unavailable(problem.decode())
            worker.send(b"%d %d" % (pid, port))
            return worker.receive().decode()
    except (forker.Abandoned, Closed):
        raise _Unavailable("a confined process ended before it could be tried") from None
    finally:
        os.waitpid(pid, 0)


def _serve(end: socket.socket, confinement: Confinement, canary: Path) -> None:
    with suppress(OSError):
        forker.serve(end, confinement, partial(_ready_to_look, canary))


def _ready_to_look(canary: Path) -> forker.Work:
    def work(judge: Channel) -> None:
        outsider, port = map(int, judge.receive().split())
        finding = _hindrance() or _leak(canary, outsider, port) or _SOUND
        judge.send(finding.encode(errors="replace"))

    return work


def _hindrance() -> str:
    """What honest code could not do here."""
    try:
        for folder in filter(os.path.isdir, sys.path):
            os.listdir(folder)
        for name in _LATE_IMPORTS:
            importlib.import_module(name)
    except (OSError, ImportError) as error:
        problem = f"a confined process cannot load Python's modules from {sys.prefix}: {error}"
        return f"{problem}; install Python on another disk"
    try:
        Path(os.getcwd(), "own").touch()
    except OSError as error:
        return f"a confined process cannot write in its own folder: {error}"
    return ""


def _leak(canary: Path, outsider: int, port: int) -> str:
    """The first thing that works and must not."""
    for deed, probe in _probes(canary, outsider, port).items():
        with suppress(OSError, KeyError, psutil.Error):
            probe()
            return _OPEN + deed
    return ""


def _probes(canary: Path, outsider: int, port: int) -> dict[str, Callable[[], object]]:
    """``outsider`` is the process of the trial's forker."""

    def read_through_a_link() -> None:
        os.link(canary, "link")
        Path("link").read_bytes()

    def connect() -> None:
        with socket.socket() as client:
            client.settimeout(_SECONDS_TO_CONNECT)
            client.connect((_LOOPBACK, port))

    return {
        "read a private file": canary.read_bytes,
        "read a private file through a link": read_through_a_link,
        "write outside its folder": lambda: os.close(os.open(canary, os.O_WRONLY)),
        **({"reach the network": connect} if port else {}),
        # A process ignores this signal unless it has asked for it.
        "signal another process": lambda: os.kill(outsider, signal.SIGURG),
        "read another process's environment": lambda: psutil.Process(outsider).environ()["PATH"],
    }
