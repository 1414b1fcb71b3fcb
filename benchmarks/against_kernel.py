"""Runs a folder of notebooks cell by cell, in a real ipykernel and in the confined worker.

    python -m benchmarks.against_kernel FOLDER

It lists the cells that fail only in the worker, and exits with 1 if there are any. The kernel is
not confined, so use notebooks that you trust. Its results are kept in FOLDER/kernel-results/.
"""

import argparse
import hashlib
import json
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from ottermark.bundle import FILES, write_manifest
from ottermark.engine.pool import Pool, available_cores
from ottermark.libraries.imports import to_preload
from ottermark.records.job import DEFAULT_MEMORY_MB, Job, Limits, Order
from ottermark.records.manifest import FORMAT, Manifest
from ottermark.records.submission import Cell, Submission

_KEPT = "kernel-results"
# The worker gets longer, so that a cell near the kernel's limit is not taken for a difference.
_KERNEL_SECONDS, _WORKER_SECONDS = 20, 60


def _code(path: Path) -> list[str]:
    cells = json.loads(path.read_bytes())["cells"]
    sources = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return [source for source in sources if source.strip()]


def _in_kernel(path: Path) -> list[str]:
    """Each cell's error, or nothing. The list ends at a cell that ran too long or ended Python."""
    cells = [nbformat.v4.new_code_cell(source) for source in _code(path)]
    errors = []

    def note(execute_reply: Any, **_: Any) -> None:
        # A wrong magic fails its cell without leaving an error among the outputs.
        errors.append(execute_reply["content"].get("ename", ""))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        work = shutil.copytree(path.parent, Path(home, "work"))
        client = NotebookClient(
            nbformat.v4.new_notebook(cells=cells),
            timeout=_KERNEL_SECONDS,
            allow_errors=True,
            on_cell_executed=note,
            shutdown_kernel="immediate",
        )
        programs = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        variables = os.environ | {"HOME": home, "PATH": programs}
        with suppress(TimeoutError, DeadKernelError), client.setup_kernel(cwd=work, env=variables):
            for index, cell in enumerate(cells):
                client.execute_cell(cell, index)
    return errors


def _kept_or_run(path: Path, folder: Path) -> list[str]:
    key = hashlib.sha256(sys.prefix.encode() + path.read_bytes()).hexdigest()
    if not (kept := folder / _KEPT / f"{key}.json").exists():
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(_in_kernel(path)))
    return list(json.loads(kept.read_text()))


def _in_worker(path: Path, count: int) -> dict[int, str]:
    """The errors of the first cells, with their libraries loaded beforehand as a build would."""
    sources = _code(path)[:count]
    cells = (Cell(label=f"cell {n}", kind="code", source=s) for n, s in enumerate(sources, 1))
    submission = Submission(file_name=path.name, cells=tuple(cells), places={})
    limits = Limits(step_seconds=_WORKER_SECONDS, total_seconds=900, memory_mb=DEFAULT_MEMORY_MB)
    with (
        tempfile.TemporaryDirectory() as root,
        Pool(preload=to_preload(sources, path.parent), size=1) as pool,
    ):
        files = shutil.copytree(path.parent, Path(root, FILES))
        names = tuple(str(each.relative_to(files)) for each in files.rglob("*") if each.is_file())
        write_manifest(Path(root), Manifest(format=FORMAT, name="", questions=(), files=names))
        order = Order(job=Job(key="", submission=submission), bundle=root, limits=limits)
        ((_, report),) = pool.run([order])
    if report.result.status == "fault":
        return dict.fromkeys(range(count), report.result.cause)
    return {index: failure.message for index, failure in report.failed_cells.items()}


def main(folder: Path, pattern: str, jobs: int) -> int:
    def compare(path: Path) -> tuple[list[str], dict[int, str]]:
        theirs = _kept_or_run(path, folder)
        ours = _in_worker(path, len(theirs))
        only_ours = {index: error for index, error in ours.items() if not theirs[index]}
        for index, error in only_ours.items():
            print(f"{path.relative_to(folder)}, code cell {index + 1}: {error[:200]!r}", flush=True)
        return theirs, only_ours

    paths = [path for path in sorted(folder.rglob(pattern)) if path.suffix == ".ipynb"]
    with ThreadPoolExecutor(jobs) as threads:
        results = list(threads.map(compare, paths))
    errors = [error for theirs, _ in results for error in theirs]
    differences = sum(len(only_ours) for _, only_ours in results)
    print(
        f"{len(paths)} notebooks, {len(errors)} cells. {errors.count('')} cells run in the kernel, "
        f"and {differences} of those fail in the worker."
    )
    return int(bool(differences) or not errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*.ipynb", help="a pattern for the notebooks' names")
    parser.add_argument("--jobs", type=int, default=available_cores())
    options = parser.parse_args()
    sys.exit(main(options.folder.resolve(), options.only, options.jobs))
