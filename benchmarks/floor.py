"""The floor: a class's own cells in warm forks, with no checks, confinement or outputs.

python -m benchmarks.floor SUBMISSIONS WORKING_FOLDER prints the CPU seconds for each submission.
"""

import ast
import gc
import importlib
import json
import multiprocessing
import os
import sys
from contextlib import suppress
from pathlib import Path

from ottermark.engine.launch import THREADS
from ottermark.libraries.imports import parse_cell, to_preload


def _cells(path: Path) -> list[str]:
    cells = json.loads(path.read_bytes())["cells"]
    return [
        ast.unparse(parse_cell(source))  # without its magics
        for cell in cells
        if cell["cell_type"] == "code"
        and "otter_ignore" not in cell["metadata"].get("tags", ())
        and "grader" not in (source := "".join(cell["source"]))
    ]


def _run(cells: list[str]) -> None:
    os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(nowhere, 2)
    namespace = {"__name__": "__main__"}
    for source in cells:
        with suppress(Exception):
            exec(source, namespace)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
    for child in multiprocessing.active_children():  # Their time counts only once they have ended.
        child.terminate()
        child.join()


def main(submissions: Path, folder: Path) -> None:
    os.environ.update(MPLBACKEND="agg", **THREADS)
    notebooks = [_cells(path) for path in sorted(submissions.glob("*.ipynb"))]
    for module in (
        "numpy.random",
        *to_preload([cell for each in notebooks[:20] for cell in each], folder),
    ):
        with suppress(ImportError):
            importlib.import_module(module)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.subplots()[1].plot([0, 1])
        pyplot.close()
    os.chdir(folder)
    gc.freeze()
    before = sum(os.times()[:4])
    for cells in notebooks:
        if (pid := os.fork()) == 0:
            _run(cells)
            os._exit(0)
        os.waitpid(pid, 0)
    print((sum(os.times()[:4]) - before) / len(notebooks))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
