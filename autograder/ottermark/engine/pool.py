"""Keeps a number of judges busy, and replaces any that dies."""

import os
import selectors
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import msgspec

from ottermark.bundle import read_manifest
from ottermark.channel import Channel, Closed
from ottermark.disk import real_path
from ottermark.engine.plan import GOODBYE, Greeting, Plan, Roles
from ottermark.errors import OttermarkError
from ottermark.records.job import Order, Report
from ottermark.records.result import Result
from ottermark.worker.starting import AFRESH, python_command

# Some machines cannot load Python or its libraries without these.
_NEEDED_TO_LOAD = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
# A submission has one core's worth of threads unless it asks for more, on any machine. Threads
# that wait must sleep and not spin, or a busy machine would use up the student's time.
THREADS = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "RAYON")},
    "LOKY_MAX_CPU_COUNT": "1",
    "POLARS_MAX_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "16",  # This is the most that code may ask numba for.
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_THREAD_TIMEOUT": "4",
}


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
        confinement: Literal["required", "best", "off"] = "required",
        network: bool = False,
        alone: bool = False,
        private: Iterable[Path] = (),
        leftovers: Iterable[Path] = (),
        roles: Roles | None = None,
    ) -> None:
        self.size = size or available_cores()
        self._idle: list[Channel] = []
        self._busy = selectors.DefaultSelector()
        self._greeting: Greeting | None = None
        hidden = [real_path(path) for path in private]
        # macOS's own folder has so long a name that no socket in a worker's folder would fit.
        parent = "/tmp" if tempfile.gettempdir().startswith("/var/folders/") else None
        scratch = real_path(Path(tempfile.mkdtemp(prefix="ottermark-", dir=parent)))
        scratch.chmod(0o711)
        plan = Plan(
            preload=list(preload),
            roles=roles or Roles(),
            confinement=confinement,
            network=network,
            alone=alone,
            private=list(map(str, hidden)),
            scratch=str(scratch),
            leftovers=list(map(str, leftovers)),
        )
        ours, theirs = socket.socketpair()
        with theirs:
            self._nursery = subprocess.Popen(
                python_command("ottermark.engine.nursery", theirs.fileno(), _import_path(hidden)),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd=scratch,
                env=_environment(scratch),
                umask=0o022,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for us. The others end when we do.
            )
        self._control = Channel(ours)
        self._control.send(msgspec.json.encode(plan))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        busy = [key.data[0] for key in self._busy.get_map().values()]
        self._busy.close()
        with suppress(OSError):
            self._control.socket.send(GOODBYE)
        for channel in (*self._idle, *busy, self._control):
            channel.close()
        self._nursery.wait()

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


def _import_path(private: list[Path]) -> list[str]:
    """Our import path, less the folders that are on it only because we were started in them."""
    unwanted = {Path.cwd(), *(folder for path in private for folder in (path, *path.parents))}
    if not sys.flags.safe_path and sys.argv[0] not in ("", "-c", "-m"):
        unwanted.add(real_path(Path(sys.argv[0])).parent)
    folders = [real_path(Path(entry)) for entry in sys.path]
    framework = real_path(Path(__file__)).parents[2]
    return [
        str(folder)
        for folder in folders
        if folder == framework or not (folder in unwanted or (folder / "solutions").is_dir())
    ]


def _environment(scratch: Path) -> dict[str, str]:
    """An environment made from nothing, since student code can read it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        "PATH": os.pathsep.join(
            [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
        ),
        "HOME": str(scratch),
        "IPYTHONDIR": str(scratch),
        "USER": "student",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        # Without its list of fonts, Matplotlib takes seconds to start.
        "MPLCONFIGDIR": str(cache / "ottermark"),
        # Without this, macOS ends many a process that a student's code has forked.
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
        **THREADS,
        **{name: os.environ[name] for name in _NEEDED_TO_LOAD if name in os.environ},
    }
