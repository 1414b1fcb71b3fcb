"""Keeps a number of judges busy, and replaces any that dies."""

import os
import selectors
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from ottermark.bundle import read_manifest
from ottermark.channel import Channel, Closed
from ottermark.disk import real_path
from ottermark.engine.launch import Launch
from ottermark.engine.plan import GOODBYE, Greeting, Plan, Roles
from ottermark.errors import OttermarkError
from ottermark.records.job import ConfinementMode, Order, Report
from ottermark.records.result import Result
from ottermark.worker.starting import AFRESH


def available_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    """Starting one returns at once; its processes warm up while the caller gets ready."""

    def __init__(
        self,
        *,
        preload: Iterable[str],
        size: int | None = None,
        confinement: ConfinementMode = "required",
        network: bool = False,
        alone: bool = False,
        private: Iterable[Path] = (),
        leftovers: Iterable[Path] = (),
        roles: Roles | None = None,
        launch: Launch | None = None,
    ) -> None:
        self.size = size or available_cores()
        self._idle: list[Channel] = []
        self._busy = selectors.DefaultSelector()
        self._greeting: Greeting | None = None
        hidden = [real_path(path) for path in private]
        self._launch = launch or Launch(hidden)
        plan = Plan(
            preload=list(preload),
            roles=roles or Roles(),
            confinement=confinement,
            network=network,
            alone=alone,
            private=list(map(str, hidden)),
            leftovers=list(map(str, leftovers)),
        )
        self._control = self._launch.control
        with suppress(Closed):  # Its death is noticed when its greeting is due.
            self._control.send(msgspec.json.encode(plan))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        busy = [key.data[0] for key in self._busy.get_map().values()]
        self._busy.close()
        with suppress(OSError):
            self._control.socket.send(GOODBYE)
        for channel in (*self._idle, *busy):
            channel.close()
        self._launch.close()

    @property
    def protections(self) -> str:
        """One sentence on the confinement in force. Raises if what was required cannot be had."""
        if self._greeting is None:
            try:
                self._greeting = msgspec.json.decode(self._control.receive(), type=Greeting)
            except Closed:
                self._greeting = Greeting(False, "The grading processes could not be started.")
        if not self._greeting.ready:
            raise OttermarkError(self._greeting.text)
        return self._greeting.text

    def run(self, orders: Iterable[Order]) -> Iterator[tuple[Order, Report]]:
        """Judge the orders, and yield each report as it comes."""
        _ = self.protections
        waiting = iter(orders)
        self._hand_out(waiting)
        while self._busy.get_map():
            finished = [self._collect(*key.data) for key, _ in self._busy.select()]
            try:
                self._hand_out(waiting)  # The judges work on while the caller saves these.
            finally:
                yield from finished

    def _hand_out(self, waiting: Iterator[Order]) -> None:
        while len(self._busy.get_map()) < self.size and (order := next(waiting, None)):
            self._assign(order)

    def _assign(self, order: Order) -> Channel:
        judge = self._idle.pop() if self._idle else self._new_judge()
        self._busy.register(judge, selectors.EVENT_READ, (judge, order))
        with suppress(Closed):  # Its death is noticed when its report is due.
            judge.send(msgspec.msgpack.encode(order))
        return judge

    def _new_judge(self) -> Channel:
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self._control.socket, [b"+"], [theirs.fileno()])
                if AFRESH:  # macOS may lose a descriptor that is closed before it has arrived.
                    self._control.socket.recv(1)
        except ConnectionError:
            ours.close()
            raise OttermarkError("The grading processes have ended unexpectedly.") from None
        return Channel(ours)

    def _collect(self, judge: Channel, order: Order) -> tuple[Order, Report]:
        self._busy.unregister(judge)
        try:
            report = msgspec.msgpack.decode(judge.receive(), type=Report)
        except Closed:
            judge.close()
            possible = read_manifest(Path(order.bundle)).possible
            cause = "The grader's own process ended while it was checking this submission."
            return order, Report(result=Result.fault(possible, cause))
        self._idle.append(judge)
        return order, report
