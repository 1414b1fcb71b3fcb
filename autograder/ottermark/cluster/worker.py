"""The parts of a run that Dask carries to its workers and its scheduler."""

import asyncio
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import msgspec
from distributed import Reschedule, Scheduler, SchedulerPlugin, Worker, WorkerPlugin, get_worker
from distributed.core import Status

from ottermark import archives
from ottermark.bundle import MAX_BYTES, MAX_FILES, read_manifest
from ottermark.cluster.environment import missed_modules, require_versions
from ottermark.cluster.pool import SharedPool
from ottermark.errors import OttermarkError
from ottermark.records.job import Job, Limits, Order
from ottermark.records.result import Result


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """All that a worker needs for a run. ``bundle`` is a zip of the unpacked bundle."""

    bundle: bytes
    limits: Limits
    confinement: Literal["required", "off"]
    # The client's private paths, in case the worker shares its disk.
    private: list[str]


class Reply(msgspec.Struct, frozen=True, kw_only=True):
    """A worker's protections or why it will not grade, and the result of a job if it had one."""

    worker: str
    protections: str = ""
    refusal: str = ""
    result: Result | None = None
    missed_modules: list[str] = []


class Station(WorkerPlugin):
    """Keeps a copy of the bundle and a warm pool on one worker, for the length of a run.

    Its terms stay encoded until the versions are known to match, so that a worker with another
    Ottermark can still say so.
    """

    def __init__(self, versions: dict[str, str], terms: bytes) -> None:
        self._versions, self._terms = versions, terms

    async def setup(self, worker: Worker) -> None:
        self._turn = threading.Lock()
        self._held = ExitStack()
        self._removed = False
        name = worker.address
        if worker.name != name:
            name = f"{worker.name} ({name})"
        self.greeting = Reply(worker=name)
        await asyncio.to_thread(self._start, worker)

    async def teardown(self, worker: Worker) -> None:
        await asyncio.to_thread(self._stop)

    def _start(self, worker: Worker) -> None:
        with self._turn:
            if self._removed:
                return
            try:
                protections = self._open(worker)
            except Exception as error:  # Raised from here, it would end a worker that is joining.
                self._held.close()
                self.greeting = Reply(worker=self.greeting.worker, refusal=_sentence(error))
            else:
                self.greeting = Reply(worker=self.greeting.worker, protections=protections)

    def _open(self, worker: Worker) -> str:
        require_versions(self._versions)
        terms = msgspec.msgpack.decode(self._terms, type=Terms)
        self._terms, self._limits = b"", terms.limits
        temporary = tempfile.TemporaryDirectory(prefix="ottermark-", ignore_cleanup_errors=True)
        folder = Path(self._held.enter_context(temporary)).resolve()
        self._root = folder / "bundle"
        (packed := folder / "bundle.zip").write_bytes(terms.bundle)
        archives.extract(packed, self._root, max_files=MAX_FILES + 1, max_bytes=MAX_BYTES)
        packed.unlink()
        manifest = read_manifest(self._root)
        private = [folder, Path(worker.local_directory), *map(Path, terms.private)]
        pool = SharedPool(
            preload=manifest.preload,
            size=worker.state.nthreads,
            confinement=terms.confinement,
            network=manifest.settings.network,
            private=private,
            leftovers=[folder],
        )
        self._pool = self._held.enter_context(pool)
        return pool.protections

    def _stop(self) -> None:
        with self._turn:
            self._removed = True
            self._held.close()

    def grade(self, job: Job) -> Reply:
        report = self._pool.judge(Order(job=job, bundle=str(self._root), limits=self._limits))
        if report is None:
            raise Reschedule
        missed = missed_modules(msgspec.json.encode(report.result).decode())
        return msgspec.structs.replace(self.greeting, result=report.result, missed_modules=missed)


class Sweeper(SchedulerPlugin):
    """Clears up after a run, also when its client goes without doing so."""

    def __init__(self, run: str, client: str) -> None:
        self._run, self._client = run, client

    async def start(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler

    def transition(self, key: object, start: str, finish: str, *_: object, **__: object) -> None:
        if finish == "forgotten" and str(key).startswith(self._run):
            self._forget_messages()

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._run)
            scheduler.loop.add_callback(self._sweep)

    async def _sweep(self) -> None:
        try:
            if self._run in self._scheduler.worker_plugins:
                await self._scheduler.unregister_worker_plugin(None, self._run)
        finally:
            self._forget_messages()

    def _forget_messages(self) -> None:
        """The scheduler would keep its last thousand messages to each worker, jobs included."""
        for stream in self._scheduler.stream_comms.values():
            stream.recent_message_log.clear()


def greet(run: str, dask_worker: Worker) -> bytes:
    """A worker that is only now joining has neither protections nor a refusal yet."""
    station = dask_worker.plugins.get(run)
    greeting = station.greeting if isinstance(station, Station) else Reply(worker="")
    return msgspec.msgpack.encode(greeting)


def ping() -> None:
    """Fails to load wherever this module is not installed."""


def grade_job(run: str, job: bytes) -> bytes:
    """Problems are returned, since Dask would write a failed task's arguments to its logs."""
    worker = get_worker()
    if not isinstance(station := worker.plugins.get(run), Station):
        if worker.status in (Status.closing, Status.closed):
            raise Reschedule
        refusal = "Its copy of the assignment was withdrawn; run this again."
        return msgspec.msgpack.encode(Reply(worker=worker.address, refusal=refusal))
    reply = station.greeting
    if not reply.refusal:
        try:
            reply = station.grade(msgspec.msgpack.decode(job, type=Job))
        except (OttermarkError, OSError) as error:
            reply = Reply(worker=reply.worker, refusal=_sentence(error))
    return msgspec.msgpack.encode(reply)


def _sentence(error: Exception) -> str:
    if isinstance(error, OttermarkError):
        return str(error)
    return f"It failed with {type(error).__name__}: {error}."
