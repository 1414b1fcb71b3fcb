"""Grades submissions by one bundle, on the workers of a Dask scheduler.

Dask decides where each job runs, and runs it again if its worker is lost.
"""

import io
import itertools
import queue
import time
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import msgspec
from distributed import Future, KilledWorker

from ottermark.bundle import Bundle
from ottermark.cluster.connection import connect, noticing_loss
from ottermark.cluster.environment import installed_among, versions
from ottermark.cluster.worker import Reply, Station, Sweeper, Terms, grade_job, greet, ping
from ottermark.engine.local import private_paths
from ottermark.errors import OttermarkError
from ottermark.libraries.installed import library_name, require_libraries
from ottermark.records.job import Job, Limits
from ottermark.records.result import Result

WORKER_SECONDS = 120
_LOOK_SECONDS = 1
# Every submission runs in these, whatever it imports.
_ALWAYS_USED = ("ipython", "numpy")


class ClusterEngine:
    """As ``Engine``. ``announce`` is told the protections of workers that join later."""

    def __init__(
        self,
        bundle: Bundle,
        *,
        scheduler: str,
        announce: Callable[[str], None],
        jobs: int | None = None,
        cell_timeout: float | None = None,
        unconfined: bool = False,
        private: Iterable[Path] = (),
    ) -> None:
        if bundle.manifest.settings.network and not unconfined:
            raise OttermarkError(
                "This assignment lets students' code use the network, where it could reach Dask "
                "and take the answers; grade it without --scheduler."
            )
        self._bundle, self._address, self._announce, self._jobs = bundle, scheduler, announce, jobs
        self._terms = Terms(
            bundle=_packed(bundle.root),
            limits=Limits.of(bundle.manifest, cell_timeout),
            confinement="off" if unconfined else "required",
            private=[str(path.resolve()) for path in private_paths(bundle, private)],
        )
        self._run = f"ottermark-{uuid.uuid4().hex}"
        self._known: set[str] = set()
        self._flying: dict[Future[bytes], str] = {}

    def __enter__(self) -> Self:
        requirements = self._bundle.manifest.requirements
        require_libraries(requirements)
        wanted = versions([*_ALWAYS_USED, *map(library_name, requirements)])
        with ExitStack() as stack:
            self._client = stack.enter_context(connect(self._address))
            with noticing_loss(self._client, self._address):
                self._require_ottermark()
                self._client.register_plugin(Sweeper(self._run, self._client.id), self._run)
                stack.callback(self._withdraw)
                station = Station(wanted, msgspec.msgpack.encode(self._terms))
                self._client.register_plugin(station, self._run)
                answers = self._client.run(greet, self._run, on_error="ignore").values()
                self.protections = self._meet(map(_reply, answers)) or (
                    f"The scheduler has no workers yet; waiting up to {WORKER_SECONDS:g} s for one."
                )
            self._held = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[str, Result]]:
        """Yield each job's key and result as it finishes."""
        waiting, numbers, flying = iter(jobs), itertools.count(), self._flying
        finished: queue.SimpleQueue[Future[bytes]] = queue.SimpleQueue()
        for room in self._room():
            for job in itertools.islice(waiting, max(0, room - len(flying))):
                # Dask shows a task's key on its dashboard and in its logs, so it names no student.
                key, packed = f"{self._run}-{next(numbers)}", msgspec.msgpack.encode(job)
                with noticing_loss(self._client, self._address):
                    future = self._client.submit(grade_job, self._run, packed, key=key)
                    future.add_done_callback(finished.put)
                flying[future] = job.key
            if not flying:
                return
            try:
                future = finished.get(timeout=_LOOK_SECONDS)
            except queue.Empty:
                continue
            if (result := self._result(future)) is None:
                future.add_done_callback(finished.put)
            else:
                yield flying.pop(future), result
                future.release()

    def _room(self) -> Iterator[int]:
        """Yield, again and again, how many jobs may be out on the cluster.

        That is two for each thread that it has now: one at work and one waiting.
        """
        last_manned = time.monotonic()
        while True:
            with noticing_loss(self._client, self._address):
                threads = sum(self._client.nthreads().values())
            looked = time.monotonic()
            if threads:
                last_manned = looked
            elif looked - last_manned > WORKER_SECONDS:
                raise OttermarkError(
                    f"The scheduler at {self._address} has had no workers for {WORKER_SECONDS:g} "
                    "s; start some and run this again, which goes on from what was finished."
                )
            # A cluster that scales on demand starts its first worker only when it has a task.
            room = 2 * max(threads, 1)
            while time.monotonic() - looked < _LOOK_SECONDS:
                yield min(room, self._jobs or room)

    def _result(self, future: "Future[bytes]") -> Result | None:
        """None if the result went with its worker, and Dask is making it again."""
        possible = self._bundle.manifest.possible
        with noticing_loss(self._client, self._address):
            try:
                reply = _reply(future.result(timeout=WORKER_SECONDS))
            except TimeoutError:
                return None
            except KilledWorker:
                return Result.fault(possible, "Each worker that was given this submission died.")
        if news := self._meet([reply]):
            self._announce(news)
        if lacked := ", ".join(installed_among(reply.missed_modules)):
            cause = f"This submission imports {lacked}, which the worker {reply.worker} lacks."
            return Result.fault(possible, cause)
        assert reply.result is not None
        return reply.result

    def _meet(self, replies: Iterable[Reply]) -> str:
        """Stop if any of these workers refuses, and describe those that are new."""
        refusals, protections = defaultdict(list), defaultdict(list)
        for reply in replies:
            if reply.refusal:
                refusals[reply.refusal].append(reply.worker)
            elif reply.protections and reply.worker not in self._known:
                self._known.add(reply.worker)
                protections[reply.protections].append(reply.worker)
        if refusals:
            raise OttermarkError(
                "\n".join(f"{_named(who)} cannot grade. {why}" for why, who in refusals.items())
            )
        return "\n".join(f"{_named(who)}: {what}" for what, who in protections.items())

    def _require_ottermark(self) -> None:
        advice = "lacks this Ottermark; install there what this machine has."
        try:
            self._client.run_on_scheduler(ping)
        except (ImportError, AttributeError) as error:
            raise OttermarkError(f"The scheduler at {self._address} {advice}") from error
        answers = self._client.run(ping, on_error="return").items()
        # A worker's import error comes back as a bare Exception. OSError means that it has gone.
        lacking = [who for who, error in answers if error and not isinstance(error, OSError)]
        self._meet(Reply(worker=who, refusal=f"It {advice}") for who in lacking)

    def _withdraw(self) -> None:
        """Wait for the workers to tidy up. Where that fails, the sweeper or their own end will."""
        if self._client.status == "running":
            with suppress(Exception):
                self._client.cancel(list(self._flying))
                self._client.unregister_worker_plugin(self._run)


def _packed(root: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in root.rglob("*"):
            archive.write(file, file.relative_to(root))
    return content.getvalue()


def _reply(message: bytes) -> Reply:
    return msgspec.msgpack.decode(message, type=Reply)


def _named(workers: list[str]) -> str:
    return f"Worker{'s' if len(workers) > 1 else ''} {', '.join(sorted(workers))}"
