"""Grades one submission in Gradescope's folders. The bundle's ``run_autograder`` starts this."""

import json
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ottermark.bundle import read_manifest
from ottermark.engine.libraries import require_libraries
from ottermark.engine.pool import Pool
from ottermark.errors import Unreadable
from ottermark.records.job import DEFAULT_MEMORY_MB, Job, Limits, Order
from ottermark.records.manifest import Manifest
from ottermark.records.result import Result
from ottermark.records.submission import Submission

# Gradescope's defaults are ten minutes and 768 MB, and a run that overshoots either scores nothing.
SECONDS = 540
MEMORY_MB = 768
_OUR_OWN_MB = 300
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def run(root: Path) -> None:
    """Grade ``root/submission`` by ``root/source``, and write ``root/results/results.json``."""
    started = time.time()
    manifest = read_manifest(root / "source")

    def read() -> Submission:
        from ottermark.intake import files_at, read_submission

        return read_submission(files_at(root / "submission"), manifest)

    def write(result: Result) -> None:
        from ottermark.reporting.gradescope_json import results_json
        from ottermark.reporting.gradescope_metadata import penalty_from_metadata

        late = penalty_from_metadata(manifest.settings.late, _metadata(root), manifest, result)
        report = results_json(manifest, result, late)
        report["execution_time"] = round(time.time() - started)
        fresh = root / "results" / "results.new"
        fresh.write_text(json.dumps(report, indent=1))
        fresh.replace(fresh.with_suffix(".json"))

    _grade(root / "source", manifest, read, write, started, private=[root])


def rehearse(source: Path) -> None:
    """Grade the blank handout while the image is built, so that a broken one is never used."""
    from ottermark.intake import submission_from_notebook

    manifest = read_manifest(source)
    require_libraries(manifest.requirements)
    cells = [{"cell_type": cell.kind, "source": cell.source} for cell in manifest.handout]
    blank = submission_from_notebook({"nbformat": 4, "cells": cells}, manifest, "blank.ipynb")

    def require_a_grade(result: Result) -> None:
        if result.total is None:
            sys.exit(f"Ottermark cannot grade in this image. {result.cause}\n{result.detail}")

    hasty = replace(manifest, settings=replace(manifest.settings, cell_timeout=10))
    _grade(source, hasty, lambda: blank, require_a_grade, time.time(), private=[])


def _grade(
    source: Path,
    manifest: Manifest,
    read: Callable[[], Submission],
    deliver: Callable[[Result], None],
    started: float,
    private: list[Path],
) -> None:
    settings = manifest.settings
    limits = replace(
        Limits.of(manifest),
        deadline=started + (settings.submission_timeout or SECONDS),
        memory_mb=settings.memory_mb or _memory_for_students(),
    )
    # Here nobody could answer a refusal, so the best confinement that there is must do.
    with Pool(
        preload=manifest.preload,
        size=1,
        confinement="best",
        network=settings.network,
        private=private,
    ) as pool:
        try:
            order = Order(job=Job(key="", submission=read()), bundle=str(source), limits=limits)
            print(pool.protections)
            ((_, report),) = pool.run([order])
            result = report.result
        except Unreadable as error:
            result = Result.unreadable(manifest.possible, str(error))
        except Exception as error:
            result = Result.fault(manifest.possible, str(error), traceback.format_exc())
        deliver(result)


def _memory_for_students() -> int:
    container = MEMORY_MB
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            if (megabytes := int(Path(path).read_text()) >> 20) < 1 << 20:  # more means no limit
                container = megabytes
    return min(DEFAULT_MEMORY_MB, max(container - _OUR_OWN_MB, container // 2))


def _metadata(root: Path) -> Any:
    try:
        return json.loads((root / "submission_metadata.json").read_bytes())
    except (OSError, ValueError):
        return {}


if __name__ == "__main__":
    action = rehearse if sys.argv[1] == "--rehearse" else run
    action(Path(sys.argv[-1]).resolve())
