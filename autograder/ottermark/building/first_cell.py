"""The handout's first cell, which carries the public checks and the code that runs them.

A cell's source is the one thing that reaches the kernel in every editor, under any file name. The
cell is folded away, and unpacks nothing while it is graded.
"""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import shorten

from nbformat import NotebookNode

from ottermark.archives import MB
from ottermark.building.config import Config
from ottermark.intake.document import PACKED

MOST_DATA_BYTES = 2 * MB

_PACKAGE = Path(__file__).parents[1]
_OTTERS = "# Initialize Otter\n"
_OTTERS_INSTALL = "%pip install -q otter-grader"
_SOURCE = """\
# {title}Run this cell first. It sets up the checks, and has nothing for you to change.
import otter

def _set_up(name, packed):
    import base64, importlib, io, sys, tempfile, zipfile, zlib
    files = zlib.decompress(base64.b64decode(packed.partition(":")[2]))
    zipfile.ZipFile(io.BytesIO(files)).extractall(folder := tempfile.mkdtemp(prefix=name))
    sys.path.insert(0, folder)
    return importlib.import_module("ottermark_handout.grader").Grader(folder)

grader = otter.Notebook() if otter.Notebook._grading_mode else _set_up({name}, "{packed}")"""
_COLAB_ENDING = (
    "## Submission\n\nChoose **Runtime > Restart session and run all**, and look for errors. Then "
    "choose **File > Download > Download .ipynb**, and hand in that file."
)


def take_over(notebook: NotebookNode, name: str, config: Config) -> None:
    """Put our first cell, still empty, in the place of Otter's, and fit the ending to Colab."""
    on_colab = config.assignment.runs_on == "colab"
    for cell in notebook.cells[:2]:
        if cell.source == _OTTERS_INSTALL:
            cell.source += "==7.0.0"
        elif cell.source.startswith(_OTTERS):
            cell.source = _SOURCE.format(
                title="@title " if on_colab else "",
                name=json.dumps(f"{name}.ipynb", ensure_ascii=False),
                packed=PACKED,
            )
            cell.metadata.update(jupyter={"source_hidden": True}, cellView="form")
    if on_colab and (export := config.assignment.export_cell):
        at = max(n for n, cell in enumerate(notebook.cells) if "grader.export(" in cell.source)
        own = ", ".join(f"`{file}`" for file in (*export.files, *config.made_by_students))
        also = own and f"Download {own} from the Files panel too, and hand in one zip of it all."
        ending = filter(None, [_COLAB_ENDING, also, export.instructions])
        notebook.cells[at - 1].source = "\n\n".join(ending)
        del notebook.cells[at:]


def carried_data(config: Config) -> dict[str, Path]:
    """The data that a notebook for Colab holds: the smallest files, up to the limit in all."""
    carried, room = {}, MOST_DATA_BYTES
    for name, path in sorted(config.handed_out.items(), key=lambda item: item[1].stat().st_size):
        room -= path.stat().st_size
        if room >= 0 and config.assignment.runs_on == "colab" and config.has_first_cell:
            carried[name] = path
    return carried


def notes(config: Config) -> Iterator[str]:
    left = sorted(config.handed_out.keys() - carried_data(config).keys())
    if left and config.assignment.runs_on == "colab" and config.has_first_cell:
        yield (
            f"A notebook for Colab carries at most {MOST_DATA_BYTES // MB} MB of files, so "
            f"students must upload these in each session: {shorten(', '.join(left), 200)}."
        )


def fill(notebook: NotebookNode, config: Config, checks: Mapping[str, Path]) -> None:
    """Pack into the first cell the notebook's public tests, ``checks``, the grader and any data."""
    paths = {f"files/{name}": path for name, path in carried_data(config).items()}
    paths |= {**checks, **package_files("handout", "ottermark_handout")}
    metadata = {"otter": notebook.metadata["otter"]}
    tests = {"cells": [], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    files = {name: path.read_bytes() for name, path in paths.items()}
    files["tests.ipynb"] = json.dumps(tests, sort_keys=True).encode()
    files["files.txt"] = "\n".join(config.handed_out).encode()
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), data)
    # Compressed as a whole, many small files take a fifth less room.
    packed = base64.b64encode(zlib.compress(content.getvalue())).decode()
    for cell in notebook.cells[:2]:
        cell.source = cell.source.replace(f'"{PACKED}"', f'"{PACKED}{packed}"')


def package_files(folder: str, name: str) -> dict[str, Path]:
    """Every module of one of our packages, by its path below the name that it travels under."""
    root = _PACKAGE / folder
    return {f"{name}/{p.relative_to(root).as_posix()}": p for p in sorted(root.rglob("*.py"))}
