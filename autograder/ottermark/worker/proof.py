"""Chooses a confinement by trying it, before any student depends on it."""

import importlib
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from ottermark.channel import Channel, Closed
from ottermark.errors import OttermarkError
from ottermark.worker import forker, scratch
from ottermark.worker.confinement.base import Confinement, Site

# "required" refuses to run without confinement; "best" takes what there is, for trusted code.
Mode = Literal["required", "best", "off"]

# Nothing has imported these yet: a Python module, a compiled one, and an installed library.
_LATE_IMPORTS = ("colorsys", "cmath", "pygments")
_MEMORY_MB = 256
_SOUND, _OPEN = "sound", "a confined process could still read a private file"


def proven_confinement(mode: Mode, site: Site) -> Confinement:
    """The best one under which a worker can import a module and cannot read a private file."""
    if mode == "off":
        return Confinement()
    (canary := site.scratch / "canary").write_text("No worker may read this.")
    usable: list[Confinement] = []
    reasons = []
    for confinement in _arrangements(replace(site, private=[*site.private, canary])):
        finding = _trial(confinement, site.scratch, canary)
        if finding == _SOUND and not confinement.lack:
            return confinement
        if finding in (_SOUND, _OPEN):
            usable.append(confinement)
        if finding:
            reasons.append(confinement.lack or finding)
    if mode == "best":
        return next(iter(usable), Confinement())
    raise OttermarkError(
        f"Student code cannot be confined on this machine ({next(iter(reasons), _OPEN)}); "
        "pass --unconfined to run it with your own rights."
    )


def _arrangements(site: Site) -> Iterator[Confinement]:
    if sys.platform == "linux":
        from ottermark.worker.confinement import linux

        yield from linux.arrangements(site)
    yield Confinement()


def _trial(confinement: Confinement, parent: Path, canary: Path) -> str:
    """What a worker finds under this confinement, or nothing if the machine does not allow it."""

    def serve() -> None:
        with suppress(OSError):
            forker.serve(forker_end, confinement, partial(_look_around, canary))

    our_end, forker_end = socket.socketpair()
    with forker_end:
        pid = forker.fork(serve, [our_end])
    ours, theirs = socket.socketpair()
    try:
        with our_end, ours, suppress(forker.Abandoned, Closed):
            with theirs:
                folder = scratch.make(parent, {}, {})
                forker.Forker(our_end).start(folder, _MEMORY_MB, theirs.fileno())
            worker = Channel(ours)
            return "" if worker.receive() else worker.receive().decode()
    finally:
        os.waitpid(pid, 0)
    return ""


def _look_around(canary: Path, judge: Channel) -> None:
    try:
        for folder in filter(os.path.isdir, sys.path):
            os.listdir(folder)
        for name in _LATE_IMPORTS:
            importlib.import_module(name)
    except (OSError, ImportError) as error:
        problem = f"a confined process cannot load Python's modules from {sys.prefix}: {error}"
        return judge.send(f"{problem}; install Python on another disk".encode(errors="replace"))
    try:
        canary.read_bytes()
    except OSError:
        return judge.send(_SOUND.encode())
    return judge.send(_OPEN.encode())
