"""Finds a course's assignments, their notebooks and their files, and converts each notebook."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from ottermark.building.config import files_below
from ottermark.building.notebook_file import read_ipynb
from ottermark.course import other_format
from ottermark.errors import OttermarkError
from ottermark.importing.converted import Cell, Converted
from ottermark.importing.nbgrader.cells import Source, read_cells
from ottermark.importing.nbgrader.master import convert
from ottermark.importing.nbgrader.rehearsal import rehearse
from ottermark.importing.nbgrader.settings import FILE_NAME, Settings

# Ottermark allows a cell this long unless a course says otherwise.
_USUAL_TIMEOUT = 60


def convert_all(given: Path, notes: list[str]) -> Iterator[Converted]:
    settings = Settings(_root(given))
    notes += settings.notes
    sources = [
        source
        for folder, notebooks in _assignments(given, settings)
        for source in _sources(folder, notebooks, settings, notes)
    ]
    timeout = settings["timeout"]
    for source, rehearsed in rehearse(sources, notes):
        try:
            converted = convert(source, rehearsed)
        except OttermarkError as error:
            notes.append(source.refusal(error))
            continue
        if isinstance(timeout, int | float) and timeout > _USUAL_TIMEOUT:
            converted.cell_timeout = timeout
        yield converted


def _root(given: Path) -> Path:
    """The course's folder, which is at most three steps above a source notebook."""
    path = given.resolve()
    folders = [path, *path.parents[:2]] if path.is_dir() else path.parents[:3]
    configured = (folder for folder in folders if (folder / FILE_NAME).is_file())
    usual = (folder for folder in folders if (folder / "source").is_dir())
    return next(configured, None) or next(usual, folders[0])


def _assignments(given: Path, settings: Settings) -> Iterator[tuple[Path, list[Path]]]:
    path, sources = given.resolve(), (settings.root / settings["source_directory"]).resolve()
    if path.is_file():
        yield path.parent, [path]
        return
    folders = [path]
    if sources.is_dir() and path in (settings.root, sources):
        folders = sorted(each for each in sources.iterdir() if each.is_dir())
    elif not any(path.glob("*.ipynb")):
        folders = sorted(each for each in path.iterdir() if each.is_dir())
    for folder in folders:
        if not folder.name.startswith("."):
            yield folder, sorted(folder.glob("[!.]*.ipynb"))


def _sources(
    folder: Path, notebooks: list[Path], settings: Settings, notes: list[str]
) -> Iterator[Source]:
    is_assignment = folder.parent == (settings.root / settings["source_directory"]).resolve()
    graded: dict[Path, Source] = {}
    for path in notebooks:
        label = f"{folder.name}/{path.name}"
        try:
            cells = [*_added("header", settings), *read_ipynb(path)["cells"]]
            source = Source(
                path, read_cells([*cells, *_added("footer", settings)], settings), settings
            )
            if all(cell.role == "given" for cell in source.cells):
                notes.append(f"{label} has no answers and no tests, so it is not a master.")
            else:
                graded[path] = source
        except OttermarkError as error:
            notes.append(f"{label} was not imported: {error}")
    for path, source in graded.items():
        name = path.stem
        if is_assignment:
            alone = len(list(folder.glob("[!.]*.ipynb"))) == 1
            name = folder.name if alone else f"{folder.name}_{path.stem}"
        source.place = Path(folder.name if is_assignment else name, f"{name}.ipynb")
        source.files = dict(_files(source, is_assignment))
        yield source


def _added(end: str, settings: Settings) -> list[Cell]:
    if not settings[end]:
        return []
    if not (path := settings.root / settings[end]).is_file():
        raise OttermarkError(f"its {end}, {path}, is missing.")
    cells: list[Cell] = read_ipynb(path)["cells"]
    return cells


def _files(source: Source, is_assignment: bool) -> Iterator[tuple[str, Path]]:
    """What nbgrader hands out beside the notebook. A lone notebook gets only what it names."""
    folder, settings = source.path.parent, source.settings
    text = "\n".join(cell.text for cell in source.cells)
    ignored = [*settings["ignore"], ".*", settings["autotest_filename"], FILE_NAME]
    secrets = [settings.delimiters(kind)[0].encode() for kind in ("solution", "test")]
    for entry in sorted(folder.iterdir()):
        name = entry.stem if entry.suffix == ".py" else entry.name
        is_named = re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text)
        if entry == source.path or not (is_assignment or is_named):
            continue
        for file in files_below(entry):
            inner = file.relative_to(folder)
            if any(fnmatch(part, pattern) for part in inner.parts for pattern in ignored):
                continue
            content = file.read_bytes() if file.suffix in (".ipynb", ".py", ".md") else b""
            has_answers = any(secret in content for secret in secrets) or (
                file.suffix == ".ipynb" and other_format(content)
            )
            if not has_answers and inner.parts[0] != "solutions":
                yield inner.as_posix(), file
            elif file.suffix != ".ipynb" or file != entry:
                source.notes.append(f"{inner} seems to hold solutions, and was left out.")
