"""Runs the commands that users run, and measures them from outside."""

import compileall
import csv
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import ottermark
from ottermark.engine.pool import available_cores

CORES = available_cores()
Command = Sequence[object]


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float = 0

    def each(self, count: int) -> "Cost":
        return Cost(self.wall / count, self.cpu / count, self.peak_mb)


def prepare() -> None:
    """Compile this environment. Without bytecode, Otter looks far slower than it is."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for folder in (sysconfig.get_path("purelib"), Path(ottermark.__file__).parent):
        compileall.compile_dir(folder, quiet=2, workers=CORES)


def tool(name: str, *arguments: object) -> list[object]:
    return [Path(sys.executable).with_name(name), *arguments]


def nbgrader(*arguments: object) -> list[object]:
    programs = Path(__file__).parents[1] / ".venv" / "nbgrader" / "bin"
    return ["env", f"PATH={programs}:/usr/bin:/bin", "nbgrader", *arguments]


def run(
    *commands: Command, at_once: int = 1, cwd: Path | None = None, memory: bool = False
) -> Cost:
    """The cost of all the commands. ``memory`` samples their peak, which itself takes some time."""

    def one(command: Command) -> None:
        done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")

    began, cpu, peak = time.perf_counter(), sum(os.times()[2:4]), 0.0
    with ThreadPoolExecutor(at_once) as threads:
        running = [threads.submit(one, command) for command in commands]
        while memory and not all(each.done() for each in running):
            peak = max(peak, _megabytes_in_use())
            time.sleep(0.25)
        for each in running:
            each.result()
    return Cost(time.perf_counter() - began, sum(os.times()[2:4]) - cpu, peak)


def median(measure: Callable[[], Cost], times: int = 5) -> Cost:
    return sorted(measure() for _ in range(times))[times // 2]


def grade(bundle: Path, submissions: Path, output: Path, *, memory: bool = False) -> Cost:
    return run(tool("ottermark", "grade", bundle, submissions, "-o", output), memory=memory)


def floor(submissions: Path, folder: Path) -> float:
    """The CPU seconds that each submission's own cells take, run in this working folder."""
    command = [sys.executable, "-m", "benchmarks.floor", str(submissions), str(folder)]
    return float(subprocess.check_output(command))


def totals(output: Path) -> dict[str, float]:
    with (output / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: float(row["total"] or "nan") for row in csv.DictReader(file)}


def otter_run(bundle: Path, sample: Sequence[Path], at_once: int) -> tuple[Cost, dict[str, float]]:
    """Stock Otter's cost for each submission, and its totals."""
    with tempfile.TemporaryDirectory() as name:
        folders = {path: Path(tempfile.mkdtemp(dir=name)) for path in sample}
        commands = [
            tool("otter", "run", "-a", bundle, "-o", out, path) for path, out in folders.items()
        ]
        cost = run(*commands, at_once=at_once)
        return cost.each(len(sample)), {path.stem: total_in(out) for path, out in folders.items()}


def total_in(folder: Path) -> float:
    results = json.loads((folder / "results.json").read_bytes())
    return float(results.get("score", sum(test.get("score", 0) for test in results["tests"])))


def require_scores(who: str, got: Mapping[str, float], expected: Mapping[str, float]) -> None:
    wrong = {
        key: (got[key], score)
        for key, score in expected.items()
        if not abs(got[key] - score) < 1e-3
    }
    if wrong or not expected:
        raise RuntimeError(f"{who} gave wrong scores, as (got, expected): {wrong}")


def _megabytes_in_use() -> float:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20
