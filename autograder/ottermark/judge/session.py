"""The judge's hold on one worker, from its start to its end."""

import json
import os
import select
import signal
import socket
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

from ottermark.channel import Channel, Closed, Oversized
from ottermark.judge import replies
from ottermark.judge.budget import Budget, Overran, Stopped
from ottermark.judge.stays import Stays
from ottermark.judge.watch import Crowded, Watch, out_of_memory
from ottermark.records.manifest import OtterConfig
from ottermark.records.submission import Cell
from ottermark.worker import scratch
from ottermark.worker.child import PROGRESS
from ottermark.worker.forker import Abandoned, Forker
from ottermark.worker.whereabouts import INTERRUPT

R = TypeVar("R", bound=replies.Reply)
_SECONDS_TO_OBEY = 0.25


@dataclass(frozen=True)
class Bench:
    """What a judge has for running workers. ``client`` becomes readable when that one has gone."""

    forker: Forker
    scratch: Path
    client: int


class Session:
    REPLIES: Any = replies.REPLIES

    def __init__(
        self,
        bench: Bench,
        budget: Budget,
        memory_mb: int,
        own_files: Mapping[str, bytes],
        staff_files: Mapping[str, Path],
    ) -> None:
        self._bench, self._budget, self._memory_mb = bench, budget, memory_mb
        folder = scratch.make(bench.scratch, own_files, staff_files)
        self._progress = tempfile.TemporaryFile(dir=bench.scratch, buffering=0)  # noqa: SIM115
        ours, theirs = socket.socketpair()
        self._samples, from_worker = os.pipe()
        with theirs, open(from_worker, "wb", 0):
            descriptors = theirs.fileno(), self._progress.fileno(), from_worker
            forker, self._worker = bench.forker.start(folder, memory_mb, *descriptors)
        ours.setblocking(False)
        self._channel = Channel(ours)
        self._watch = Watch(forker, self._worker, folder, memory_mb)
        self._stays = Stays(self._worker, self._samples)
        self._files = list(dict.fromkeys([*staff_files, *own_files]))
        self._exit_code: int | None = None
        self._last_asked: tuple[dict[str, Any], dict[str, Any]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._channel.close()
        self._progress.close()
        os.close(self._samples)

    def begin(self, seed: int, libraries: Sequence[str] = ()) -> None:
        """Wait for the worker. Until this returns, no student code has run to take the blame.

        It loads those of the ``libraries`` that it has not inherited.
        """
        try:
            try:
                if problem := self._channel.receive(self._wait):
                    raise RuntimeError(f"A worker could not be confined: {problem.decode()}")
            except Closed:
                raise self._death() from None
            self.request(replies.Done, "begin", seed=seed, files=self._files, libraries=libraries)
        except Stopped as stopped:
            if self._budget.left <= 0:
                raise
            raise RuntimeError(f"A new worker {stopped.reason}.") from None

    def run_cell(
        self,
        cell: Cell,
        config: OtterConfig,
        *,
        index: int,
        stop: int | None = None,
        show: bool = False,
        last: bool = True,
    ) -> replies.Reply:
        os.pwrite(self._progress.fileno(), PROGRESS.pack(0, 0), 0)
        return self.exchange(
            "cell",
            source=cell.source,
            label=cell.label,
            first_line=cell.first_line,
            index=index,
            count=cell.count,
            stop=stop,
            show=show,
            last=last,
            seed=None if cell.continues else config.seed,
            seed_variable=config.seed_variable,
        )

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Pass on a check's request. A question's checks mostly begin with the same one."""
        if request.get("ask") == "names" and self._last_asked and self._last_asked[0] == request:
            return self._last_asked[1]
        answer = self.request(replies.Answer, "ask", request=request).answer
        self._last_asked = request, answer
        return answer

    def request(self, kind: type[R], op: str, **fields: Any) -> R:
        """Send a request, and return a reply of the given kind."""
        reply = self.exchange(op, **fields)
        if not isinstance(reply, kind):
            self.garbled()
        return reply

    def exchange(self, op: str, **fields: Any) -> replies.Reply:
        self._last_asked = None
        self._stays.forget()
        try:
            self._channel.send(json.dumps({"op": op, **fields}).encode(), self._wait_to_send)
            message = self._channel.receive(self._wait, replies.MAX_BYTES)
            reply = replies.decode(message, self.REPLIES)
        except Closed:
            raise self._death() from None
        except (Oversized, replies.Garbled):
            self.garbled()
        if isinstance(reply, replies.OutOfMemory):
            raise Stopped("error", out_of_memory(self._memory_mb))
        return reply

    def inspect(self) -> None:
        """Hold the worker to its limits now, rather than at the next regular look."""
        self._budget.charge(self._watch.look(replied=True, thoroughly=True))
        self._budget.enforce({})

    def interrupt(self, stopped: Stopped) -> bool:
        """Stop a function that ran out of time. True if the worker can then go on.

        That saves running the notebook again. A loop in the cell itself is never stopped in this
        way, since the names that it had set would depend on how far it had come.
        """
        stay = stopped.stay if isinstance(stopped, Overran) else None
        if stay is None or not stay.call or stay.function == "<module>":
            return False
        deadline = time.monotonic() + _SECONDS_TO_OBEY

        def wait() -> None:
            if not select.select([self._channel], [], [], max(0, deadline - time.monotonic()))[0]:
                raise Closed

        try:
            os.kill(self._worker, INTERRUPT)
            reply = replies.decode(self._channel.receive(wait, replies.MAX_BYTES), self.REPLIES)
        except (Closed, Oversized, replies.Garbled, ProcessLookupError):
            return False
        return isinstance(reply, replies.Interrupted) and self._watch.comes_to_rest()

    def garbled(self) -> NoReturn:
        raise Stopped("error", "wrote to the grader's own connection and was stopped")

    def progress(self) -> tuple[int, int | None]:
        """The index and line of the statement that the worker last began."""
        noted = os.pread(self._progress.fileno(), PROGRESS.size, 0)
        if len(noted) < PROGRESS.size:
            return 0, None
        statement, line = PROGRESS.unpack(noted)
        return max(0, statement), line or None

    def _wait_to_send(self) -> None:
        self._wait(select.POLLOUT)

    def _wait(self, event: int = select.POLLIN) -> None:
        poll = select.poll()
        poll.register(self._channel, event)
        poll.register(self._bench.client, select.POLLIN)
        while True:
            interval = self._budget.shortest_stay / 2
            ready = dict(poll.poll(1000 * self._watch.due_in(interval)))
            if self._bench.client in ready:
                raise Abandoned
            if not ready and not self._watch.child_alive:
                raise Closed  # A process that it started still holds the connection open.
            if not self._watch.due_in(interval):
                budget = self._budget
                budget.charge(self._watch.look(replied=bool(ready)))
                asking = budget.needs_stays and not ready
                budget.enforce(self._stays.look(budget.step_spent) if asking else {})
            if ready:
                return

    def _stop(self) -> int:
        if self._exit_code is None:
            self._exit_code = self._bench.forker.stop()
        return self._exit_code

    def _death(self) -> Stopped:
        code = self._stop()
        if code >= 0:
            return Stopped("error", "ended the Python process")
        if code == -signal.SIGKILL:
            # The kernel does this when the whole machine is short, so it gets another try.
            return Crowded("was killed, perhaps for want of memory")
        return Stopped("error", f"crashed Python ({signal.strsignal(-code)})")
