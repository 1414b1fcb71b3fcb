"""Runs a notebook alone in an empty folder, under a stand-in for Colab. Colab itself is not used.

As a script, it does so with every assignment of the course, in the Python that it is given:

    PYTHONPATH=tests python tests/handout/colab.py PYTHON
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient import NotebookClient

import ottermark

# Otter knows Colab by the module of the shell's class. The real one would install from the network.
KERNEL = """
import sys
from ipykernel import ipkernel, kernelapp, zmqshell
sys.modules["ottermark"] = None
class Shell(zmqshell.ZMQInteractiveShell):
    __module__ = "google.colab._shell"
    def run_line_magic(self, name, *rest, **more):
        return None if name == "pip" else super().run_line_magic(name, *rest, **more)
class Kernel(ipkernel.IPythonKernel):
    shell_class = Shell
app = kernelapp.IPKernelApp.instance(kernel_class=Kernel)
app.initialize()
app.start()
"""


def work_on_colab(built, target, python=sys.executable, then=()):
    """Type the solution into the handout and run it, and save it to ``target`` as Colab does."""
    notebook = nbformat.read(built.handout, 4)
    answers = {cell.id: cell.source for cell in nbformat.read(built.solution, 4).cells}
    for cell in notebook.cells[2:]:
        if cell.cell_type == "code":
            cell.source = answers[cell.id]
    notebook.cells += map(nbformat.v4.new_code_cell, then)
    manager = KernelManager()
    manager._kernel_spec = KernelSpec(argv=[python, "-c", KERNEL, "-f", "{connection_file}"])
    with tempfile.TemporaryDirectory() as empty:
        client = NotebookClient(notebook, km=manager, timeout=600, allow_errors=True)
        client.execute(cwd=empty, cleanup_kc=True)
    # The worst that Colab may do: no cell keeps its id or tags, nor the notebook its metadata.
    cells = [{k: v for k, v in c.items() if k != "id"} | {"metadata": {}} for c in notebook.cells]
    target.parent.mkdir(exist_ok=True)
    target.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}))
    return notebook.cells


def _try_the_course(python, folder):
    for part in ("assignments", "solutions"):
        shutil.copytree(Path(__file__).parents[2] / part, folder / part)
    for master in folder.glob("assignments/*/*.ipynb"):
        notebook = nbformat.read(master, 4)
        notebook.cells[0].source += "\nruns_on: colab"
        nbformat.write(notebook, master)
    for built in ottermark.build(folder / "assignments", folder / "dist"):
        assert list(built.handout.parent.iterdir()) == [built.handout]
        cells = work_on_colab(built, folder / built.name / "Copy of it.ipynb", python)
        outputs = [output for cell in cells for output in cell.get("outputs", ())]
        assert [each.evalue for each in outputs if each.output_type == "error"] == []
        checks = [cell for cell in cells if cell.source.startswith("grader.check(")]
        assert all(": pass" in cell.outputs[-1].data["text/plain"] for cell in checks)
        ottermark.grade(
            built.bundle, folder / built.name, graded := folder / f"{built.name}-graded"
        )
        (results,) = graded.glob("students/*/results.json")
        assert json.loads(results.read_text())["score"] == built.possible
        print(
            f"{built.name}: {len(checks)} questions pass, and it earns {built.possible:g} points."
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _try_the_course(sys.argv[1], Path(scratch))
