"""Writes a checked draft's three products: the handout, the worked solution and the bundle."""

import json
import math
import sys
import zipfile
from copy import deepcopy
from pathlib import Path

import msgspec
import nbformat
from msgspec.structs import replace

from ottermark.building import environment, first_cell, otter_tests
from ottermark.building.config import files_below
from ottermark.building.draft import Draft, copy_files, with_forms
from ottermark.building.worked_solution import worked_solution
from ottermark.bundle import FILES, SOLUTION, write_manifest
from ottermark.records.job import Report, Solved
from ottermark.records.manifest import Manifest

_PACKAGE = Path(__file__).parents[1]
_TEMPLATES = Path(__file__).with_name("templates")
# The part of Ottermark that a bundle carries. A test fails if it imports anything that is not here.
_ON_GRADESCOPE = """
    __init__.py archives.py channel.py course.py disk.py errors.py loose_data.py wording.py
    checks/**/*.py engine/*.py intake/*.py judge/**/*.py records/*.py worker/**/*.py
    bundle/__init__.py bundle/opening.py gradescope/*.py
    libraries/__init__.py libraries/imports.py libraries/installed.py libraries/names.py
"""
# Times matter only once ten times them passes the least limit, so short ones are left out.
_TIME_STEP = 5


def write_products(draft: Draft, solved: Report, folder: Path) -> None:
    manifest = with_forms(draft.manifest, solved)
    write_notebook(draft, manifest, deepcopy(draft.views.handout), folder / "student")
    write_notebook(draft, manifest, worked_solution(draft, solved), folder / "solution")
    doctests = draft.config.assignment.tests.ok_format
    every = otter_tests.for_bundle(manifest, solved.credits, doctests=doctests)
    draft.views.otter.write_tests(every, draft.root / "tests", for_bundle=True)
    _write_bundle(draft, solved, folder / "autograder.zip")


def write_notebook(
    draft: Draft, manifest: Manifest, notebook: nbformat.NotebookNode, folder: Path
) -> Path:
    """Write the handout or the solution in a new folder, with its public checks and its files."""
    config, carried = draft.config, first_cell.carried_data(draft.config)
    public = otter_tests.for_handout(manifest, doctests=config.assignment.tests.ok_format)
    beside = {name: path for name, path in config.handed_out.items() if name not in carried}
    folder.mkdir(parents=True)
    copy_files(beside if config.has_first_cell else beside | _runtime(draft), folder)
    otter = draft.views.otter.write_tests(public, folder / "tests", for_bundle=False)
    notebook.metadata["otter"] = otter
    if config.has_first_cell:
        first_cell.fill(notebook, config, _runtime(draft))
    path = folder / f"{manifest.name}.ipynb"
    path.write_text(nbformat.v4.writes(nbformat.from_dict(notebook)) + "\n", encoding="utf-8")
    return path


def _runtime(draft: Draft) -> dict[str, Path]:
    """The vocabulary's own code, which lets stock Otter run an ``expect`` check."""
    kinds = {case.kind for each in draft.manifest.questions for case in each.cases}
    if "expect" not in kinds and not draft.manifest.variant_cell:
        return {}
    return first_cell.package_files("checks", otter_tests.RUNTIME)


def _write_bundle(draft: Draft, solved: Report, path: Path) -> None:
    manifest = replace(
        with_forms(draft.manifest, solved),
        slowest_step_seconds=_coarse(solved.slowest_step_seconds),
        solution_seconds=_coarse(solved.result.seconds),
    )
    write_manifest(draft.root, manifest)
    solution = Solved(draft.solution, solved.result.total or 0)
    (draft.root / SOLUTION).write_bytes(msgspec.msgpack.encode(solution))
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    texts = {
        "otter_config.json": json.dumps(draft.config.otter_json, indent=2),
        **environment.pinned(manifest.requirements, manifest.preload, draft.config.requirements),
        "setup.sh": (_TEMPLATES / "setup.sh").read_text().replace("@PYTHON@", python),
        "run_autograder": (_TEMPLATES / "run_autograder").read_text(),
    }
    files = {file.relative_to(draft.root).as_posix(): file for file in files_below(draft.root)}
    files |= {f"{FILES}/{name}": file for name, file in _runtime(draft).items()}
    for file in (file for pattern in _ON_GRADESCOPE.split() for file in _PACKAGE.glob(pattern)):
        files[f"framework/ottermark/{file.relative_to(_PACKAGE).as_posix()}"] = file
    with zipfile.ZipFile(path, "w") as bundle:
        for name, source in sorted((texts | files).items()):
            entry = zipfile.ZipInfo(name)  # Undated, so that the same master gives the same bytes.
            entry.external_attr = (
                0o100755 if name in ("setup.sh", "run_autograder") else 0o100644
            ) << 16
            content = source.read_bytes() if isinstance(source, Path) else source.encode()
            bundle.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)


def _coarse(seconds: float) -> float:
    return 0 if seconds < _TIME_STEP else math.ceil(seconds / _TIME_STEP) * _TIME_STEP
