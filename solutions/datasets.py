"""Write the course's synthetic data sets: ``python -m solutions.datasets [ASSIGNMENTS]``.

A topic module lists its files in ``DATASETS``, which maps a path below the assignments folder to
a seeded function that returns the table.
"""

import argparse
import importlib
import pkgutil
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import solutions


def generators() -> dict[str, Callable[[], pd.DataFrame]]:
    """The data sets of every topic."""
    found: dict[str, Callable[[], pd.DataFrame]] = {}
    for topic in pkgutil.iter_modules(solutions.__path__, prefix="solutions."):
        found |= getattr(importlib.import_module(topic.name), "DATASETS", {})
    return found


def write_all(assignments: Path) -> list[Path]:
    """Write every data set as CSV below ``assignments`` and return the paths."""
    written = []
    for name, generate in generators().items():
        path = assignments / name
        path.parent.mkdir(parents=True, exist_ok=True)
        generate().to_csv(path, index=False, lineterminator="\n")
        written.append(path)
    return written


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the course's synthetic data sets.")
    parser.add_argument("assignments", nargs="?", type=Path, default=Path("assignments"))
    for path in write_all(parser.parse_args().assignments):
        print(path)
