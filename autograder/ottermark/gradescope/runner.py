"""Grades one submission in Gradescope's folders."""

import faulthandler
import json
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ottermark.bundle import SOLUTION, read_manifest
from ottermark.disk import replacing
from ottermark.engine.pool import Pool
from ottermark.errors import Unreadable
from ottermark.gradescope.attempts import Attempts
from ottermark.gradescope.metadata import Metadata
from ottermark.gradescope.results import details, results_json
from ottermark.judge.variant_doubts import doubts_about, with_advice
from ottermark.libraries.installed import require_libraries
from ottermark.records.job import DEFAULT_MEMORY_MB, Job, Limits, Order, Report, Solved
from ottermark.records.manifest import Manifest
from ottermark.records.result import Result
from ottermark.records.submission import Submission

# A run that overshoots Gradescope's time scores nothing. At these shares of it, we stop waiting
# for the run that the student is shown, for the student's code, for the judge, and for ourselves.
_FOR_PUBLIC, _FOR_STUDENT, _FOR_JUDGE, _FOR_US = 0.3, 0.9, 0.95, 0.98
_LEAST_MARGIN = 10
_SAVING_INTERVAL = 1
_CONTAINER_MB = 768
_OUR_OWN_MB = 300
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_UNLIMITED_MB = 1 << 20


class _OutOfTime(BaseException):
    """No ``except Exception`` on the way may swallow this."""


def run(root: Path) -> None:
    """Grade ``root/submission`` by ``root/source``, and write ``root/results/results.json``."""
    started = time.time()
    manifest = read_manifest(root / "source")
    allowed = manifest.settings.gradescope_timeout
    last_moment = max(_FOR_US * allowed, _FOR_JUDGE * allowed + _LEAST_MARGIN)
    faulthandler.dump_traceback_later(last_moment, exit=True)
    metadata = Metadata(None)
    with suppress(OSError, ValueError):
        metadata = Metadata(json.loads((root / "submission_metadata.json").read_bytes()))
    attempts = Attempts(manifest, metadata)
    if refusal := attempts.refusal():
        _write(root, refusal)
        return
    interim = root / "results" / "interim"
    interim.unlink(missing_ok=True)

    def publish(report: Report) -> None:
        penalty, notice = metadata.penalty(manifest), attempts.notice()
        doubts = (*report.result.doubts, *doubts_about(manifest, report.result, metadata.ids))
        result = with_advice(replace(report.result, doubts=doubts), metadata.ids)
        public = report.public and with_advice(report.public, metadata.ids)
        results = results_json(manifest, result, penalty, public=public, notice=notice)
        results["extra_data"] |= attempts.record() | metadata.extension(manifest)
        if report.result.status == "unreadable":
            results = attempts.in_place_of(results)
        _write(root, results)

    def save_so_far() -> None:
        if time.time() > started + _FOR_JUDGE * allowed:
            raise _OutOfTime("The grader was still at work when Gradescope's time ran out.")
        if interim.exists():
            publish(_salvage(manifest, interim, "The grader was ended before it had finished."))

    with _pool(manifest, private=[root]) as pool:
        try:
            with _every(_SAVING_INTERVAL, save_so_far):
                report = _grade(root, manifest, pool, interim, started)
        except Unreadable as error:
            report = Report(result=Result.unreadable(manifest.possible, str(error)))
        except (Exception, _OutOfTime) as error:
            report = _salvage(manifest, interim, str(error), traceback.format_exc())
        if report.result.status == "fault" and not report.result.questions:
            report = _salvage(manifest, interim, report.result.cause, report.result.detail)
        publish(report)
        interim.unlink(missing_ok=True)
        if not manifest.otter.show_stdout:  # Only staff can then read what is printed.
            print(details(report.result))
        if report.result.status == "fault":
            _end_our_processes()


def rehearse(source: Path) -> None:
    """Grade the solution while the image is built, so that no student meets a broken one."""
    manifest = read_manifest(source)
    solved = msgspec.msgpack.decode((source / SOLUTION).read_bytes(), type=Solved)
    order = _order(source, manifest, solved.submission, time.time())
    with _pool(manifest, private=[source]) as pool:
        print(pool.protections)
        ((_, report),) = pool.run([order])
    result = report.result
    if result.total is None or result.total < solved.total:
        sys.exit(
            f"The solution does not earn its {solved.total:g} points in this image. If it lacks a "
            "library, list that under the master's 'requirements'; if time or memory, raise "
            f"gradescope-timeout or memory-mb in the course's settings.\n{_losses(result)}"
        )
    if report.public and report.public.status != "ok":
        print(
            "Students will not be shown that the public checks pass. Those run first, in "
            f"{_FOR_PUBLIC:.0%} of gradescope-timeout, and without the 'autograder_files' that "
            f"neither they nor the solution name.\n{_losses(report.public)}"
        )
    print(f"The solution earns its {solved.total:g} points in this image.")


def _losses(result: Result) -> str:
    cases = (case for question in result.questions for case in question.cases)
    reasons = [result.cause, result.detail, *map(str, result.failures)]
    reasons += [f"{c.name}: {c.detail or c.message}" for c in cases if c.outcome != "passed"]
    return "\n".join(dict.fromkeys(filter(None, reasons)))


def _pool(manifest: Manifest, private: list[Path]) -> Pool:
    # Here nobody could answer a refusal, so the best confinement that there is must do.
    return Pool(
        preload=manifest.preload,
        size=1,
        confinement="best",
        network=manifest.settings.network,
        alone=True,
        private=private,
    )


def _grade(root: Path, manifest: Manifest, pool: Pool, interim: Path, started: float) -> Report:
    # Imported while the pool warms up.
    from ottermark.intake import files_at, read_submission

    require_libraries(manifest.requirements)
    submission = read_submission(files_at(root / "submission"), manifest)
    order = replace(_order(root / "source", manifest, submission, started), interim=str(interim))
    print(pool.protections, flush=True)
    ((_, report),) = pool.run([order])
    return report


def _order(source: Path, manifest: Manifest, submission: Submission, started: float) -> Order:
    allowed = manifest.settings.gradescope_timeout
    return Order(
        job=Job(key="", submission=submission),
        bundle=str(source),
        limits=_limits(manifest, started + _FOR_STUDENT * allowed),
        public=_limits(manifest, started + _FOR_PUBLIC * allowed),
    )


def _limits(manifest: Manifest, deadline: float) -> Limits:
    """The usual limits, held within the container's."""
    wanted, container = manifest.settings.memory_mb, _container_mb()
    if wanted is None or container is not None:
        container = container or _CONTAINER_MB
        wanted = min(wanted or DEFAULT_MEMORY_MB, max(container - _OUR_OWN_MB, container // 2))
    return replace(Limits.of(manifest), deadline=deadline, memory_mb=wanted)


def _container_mb() -> int | None:
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            if (megabytes := int(Path(path).read_text()) >> 20) < _UNLIMITED_MB:
                return megabytes
    return None


def _salvage(manifest: Manifest, interim: Path, cause: str, detail: str = "") -> Report:
    """A fault that keeps the questions that were checked before it."""
    if not interim.exists():
        return Report(result=Result.fault(manifest.possible, cause, detail))
    so_far = msgspec.msgpack.decode(interim.read_bytes(), type=Report)
    fault = replace(so_far.result, status="fault", total=None, cause=cause, detail=detail)
    return replace(so_far, result=fault)


def _write(root: Path, results: dict[str, Any]) -> None:
    with replacing(root / "results" / "results.json") as fresh:
        fresh.write_text(json.dumps(results, indent=1))


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    def act(*_: object) -> None:
        action()
        signal.setitimer(signal.ITIMER_REAL, seconds)

    signal.signal(signal.SIGALRM, act)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)


def _end_our_processes() -> None:
    """A pool waits for its judge, which after a fault may never finish."""
    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
