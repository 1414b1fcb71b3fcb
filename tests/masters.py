"""Writes small masters and submissions, and runs the command on them."""

import base64
import io
import json
import re
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path
from textwrap import dedent

from nbformat import v4, write

import ottermark

PREAMBLE = "## Ignore ##\nfrom ottermark import expect, solutions"


def code(source, output=None):
    outputs = [v4.new_output("execute_result", {"text/plain": output})] if output else []
    return v4.new_code_cell(dedent(source).strip("\n"), outputs=outputs)


def saved(source, count, error=None):
    """A code cell as Jupyter saves it after running it."""
    outputs = [v4.new_output("error", ename=error, evalue="", traceback=[])] if error else []
    return v4.new_code_cell(source, execution_count=count, outputs=outputs)


def markdown(source):
    return v4.new_markdown_cell(source)


def raw(source):
    return v4.new_raw_cell(source)


def config(**settings):
    lines = (f"{key}: {json.dumps(value)}" for key, value in settings.items())
    return raw("\n".join(["# ASSIGNMENT CONFIG", *lines]))


def question(name, solution, *tests, **settings):
    """A question's cells. A text stands for a code cell, and `solution` may be a list of cells."""
    header = config(name=name, **settings).source.replace("ASSIGNMENT CONFIG", "BEGIN QUESTION")
    cells = [raw(header), markdown(f"**Question {name}.**"), raw("# BEGIN SOLUTION")]
    cells += [
        *_cells(solution if isinstance(solution, list) else [solution]),
        raw("# END SOLUTION"),
    ]
    if tests:
        cells += [raw("# BEGIN TESTS"), *_cells(tests), raw("# END TESTS")]
    return [*cells, raw("# END QUESTION")]


def write_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    write(v4.new_notebook(cells=_cells(cells), metadata={"kernelspec": kernel}), path)
    return path


def write_course(folder, *cells, name="hw", solutions=None, files=None, settings=None):
    """A course with one master, whose path is returned."""
    master = write_notebook(folder / "assignments" / name / f"{name}.ipynb", *cells)
    if solutions is not None:
        (folder / "solutions").mkdir(exist_ok=True)
        (folder / "solutions" / "__init__.py").write_text(dedent(solutions))
    for file, text in (files or {}).items():
        (master.parent / file).parent.mkdir(parents=True, exist_ok=True)
        (master.parent / file).write_text(text)
    if settings is not None:
        (folder / "pyproject.toml").write_text(f"[tool.ottermark]\n{dedent(settings)}")
    return master


def build_course(folder, *cells, **options):
    (built,) = ottermark.build(write_course(folder, *cells, **options), folder / "dist")
    return built


def edited(notebook, target, replacements=None, *, edit=None):
    """Copy a notebook, with texts replaced in its cells and `edit` applied to the list of them."""
    document = json.loads(Path(notebook).read_text(encoding="utf-8"))
    for cell in document["cells"]:
        cell["source"] = "".join(cell["source"])
    for old, new in (replacements or {}).items():
        holders = [cell for cell in document["cells"] if old in cell["source"]]
        assert holders, f"no cell holds {old!r}"
        for cell in holders:
            cell["source"] = cell["source"].replace(old, new)
    if edit is not None:
        document["cells"] = edit(document["cells"])
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(document), encoding="utf-8")
    return target


def handed_out(handout):
    """The bytes of all that students get, with the files that the first cell carries unpacked."""
    paths = (path for path in handout.parent.rglob("*") if path.is_file())
    files = {path.relative_to(handout.parent).as_posix(): path.read_bytes() for path in paths}
    (packed,) = re.findall(rb"ottermark-checks:([\w+/=]+)", files[handout.name])
    files[handout.name] = files[handout.name].replace(packed, b"")
    with zipfile.ZipFile(io.BytesIO(zlib.decompress(base64.b64decode(packed)))) as archive:
        return files | {f"packed/{name}": archive.read(name) for name in archive.namelist()}


def run_command(*arguments, module="ottermark", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def otter_run(bundle, submission, folder):
    """Stock Otter's results.json for a submission."""
    folder.mkdir(parents=True, exist_ok=True)
    done = run_command("run", "-a", bundle, "-o", folder, submission, module="otter")
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results.json").read_text())


def scores(results):
    """Each question's score in a results.json."""
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}


def _cells(items):
    cells = []
    for item in items:
        if isinstance(item, list):
            cells += _cells(item)
        else:
            cells.append(code(item) if isinstance(item, str) else item)
    return cells
