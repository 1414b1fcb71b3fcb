"""Otter's format before version 4, in which a fence in a Markdown cell opens each question."""

import re
from collections.abc import Callable, Iterator
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

import yaml

from ottermark import otter_adapter
from ottermark.building.config import files_below
from ottermark.building.notebook_file import read_ipynb
from ottermark.errors import OttermarkError
from ottermark.importing.converted import Cell, Converted, block, marker, new_cell, text_of

_FENCE = r"^```[^\n]*\n *BEGIN {} *\n(.*?)^``` *$\n?"
_ASSIGNMENT = re.compile(_FENCE.format("ASSIGNMENT"), re.DOTALL | re.MULTILINE)
_QUESTION = re.compile(_FENCE.format("QUESTION"), re.DOTALL | re.MULTILINE)
_TEST = re.compile(r'##?\s*(hidden\s*)?test|"""\s*#\s*BEGIN\s*TEST\s*CONFIG', re.IGNORECASE)
_MODEL_ANSWER = re.compile(r"^(<strong>|\*\*)solution:?(</strong>|\*\*)", re.I | re.MULTILINE)
_MARK = re.compile(r"# ?SOLUTION|# BEGIN (SOLUTION|PROMPT)|# SEED")
_RENAMED = {"points": "points_possible", "threshold": "score_threshold"}
# Ottermark refuses these, or has no use for them.
_DROPPED = {"plugins", "grade_from_log", "token", "course_id", "assignment_id", "lang"}


def convert_all(paths: list[Path], notes: list[str]) -> Iterator[Converted]:
    for path in paths:
        try:
            yield _convert(path)
        except OttermarkError as error:
            notes.append(f"{path} was not imported: {error}")


def _convert(path: Path) -> Converted:
    made = Converted(Path(path.stem, f"{path.stem}.ipynb"), [])
    old: dict[str, Any] = {}
    cells = read_ipynb(path)["cells"]
    everywhere, answers = False, 0
    while cells:
        cell = cells.pop(0)
        text, is_prose = text_of(cell), cell["cell_type"] == "markdown"
        if is_prose and (fence := _ASSIGNMENT.search(text)):
            old |= _settings(fence)
        elif is_prose and (fence := _QUESTION.search(text)):
            prompt = text[: fence.start()] + text[fence.end() :]
            made.cells += _question(_settings(fence), prompt.strip(), cell, cells, made.notes)
        elif _is_model_answer(cell):
            answers += 1
            made.cells += block("QUESTION", _answer([], cell), {"name": f"ungraded_{answers}"})
        elif _is_test(cell):
            made.notes.append(f"A test outside any question was left out: {text[:60]!r}.")
        else:
            everywhere |= cell["cell_type"] == "code" and bool(_MARK.search(text))
            made.cells.append(_copy(cell))
    config = _config(old, path.parent, made)
    has_seed = "seed" in config or "seed" in config.get("generate", {})
    if not has_seed and any("# SEED" in text_of(cell) for cell in made.cells):
        made.notes.append(
            "It has '# SEED' lines but no seed; put one under 'generate' to build it."
        )
    if everywhere:
        config["strip_solutions_from_all_cells"] = True
    if config:
        made.cells.insert(0, marker("ASSIGNMENT CONFIG", config))
    return made


def _question(
    settings: dict[str, Any], prompt: str, start: Cell, rest: list[Cell], notes: list[str]
) -> list[Cell]:
    """The question's cells are taken off ``rest``: any prompts, one answer, and then its tests."""
    ignored: list[Cell] = []

    def take(fits: Callable[[Cell], bool], most: int | None = None) -> list[Cell]:
        ignored.extend(takewhile(_is_ignored, rest))
        rest[:] = dropwhile(_is_ignored, rest)
        taken = list(takewhile(lambda cell: not _opens_question(cell) and fits(cell), rest[:most]))
        del rest[: len(taken)]
        return taken

    prompts = take(_is_prose) if settings.get("manual") else []
    answers = take(lambda cell: not _is_test(cell), 1)
    tests = take(lambda cell: _is_test(cell) or _is_ignored(cell))
    cells = [new_cell("markdown", prompt, start)] if prompt else []
    if answers and (_is_model_answer(answers[0]) or answers[0]["cell_type"] == "code"):
        cells += _answer(prompts, answers[0])
    else:
        cells += block("PROMPT", [_copy(cell) for cell in (*prompts, *answers)])
    cells += block("TESTS", [_test(cell) for cell in tests if _is_test(cell)])
    if settings.get("manual") and tests:
        notes.append(f"{settings.get('name')} has tests and is marked by hand; check its points.")
    for key in [key for key in settings if key not in otter_adapter.QUESTION_KEYS]:
        notes.append(f"'{key}' of {settings.get('name')} has no equivalent, and was left out.")
        del settings[key]
    ignored += filter(_is_ignored, tests)
    return [*block("QUESTION", cells, settings or {"name": None}), *map(_copy, ignored)]


def _answer(prompts: list[Cell], answer: Cell) -> list[Cell]:
    given = [_copy(cell) for cell in prompts]
    if answer["cell_type"] == "code":
        return [*given, *block("SOLUTION", [_copy(answer)])]
    given = given or [new_cell("markdown", otter_adapter.ANSWER_HERE)]
    return [*block("PROMPT", given), *block("SOLUTION", [_copy(answer)])]


def _test(cell: Cell) -> Cell:
    """Its saved output is what it expects."""
    first, _, rest = text_of(cell).partition("\n")
    if first.startswith("#"):
        first = "# HIDDEN" if "hidden" in first.lower() else ""
    return new_cell("code", f"{first}\n{rest}".strip()) | {"outputs": cell.get("outputs", [])}


def _config(old: dict[str, Any], folder: Path, made: Converted) -> dict[str, Any]:
    generate = old.pop("generate", None)
    generate = generate if isinstance(generate, dict) else {}
    generate = {_RENAMED.get(key, key): value for key, value in generate.items()}
    if isinstance(old.get("seed"), int):
        generate["seed"] = old.pop("seed")
    if "test_files" in old:
        old["tests"] = {"files": old.pop("test_files")}
    if old.pop("colab", False):
        old["runs_on"] = "colab"
    if not old.get("requirements") and (folder / "requirements.txt").is_file():
        old["requirements"] = "requirements.txt"

    def kept(settings: dict[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
        for key, value in settings.items():
            if (key not in known or key in _DROPPED) and value:
                made.notes.append(f"The setting '{key}' has no equivalent, and was left out.")
        return {k: v for k, v in settings.items() if k in known and k not in _DROPPED}

    config = kept(old, otter_adapter.ASSIGNMENT_KEYS)
    if generate := kept(generate, otter_adapter.INNER_KEYS["generate"]):
        config["generate"] = generate
    for key in ("files", "autograder_files", "requirements"):
        value = config.get(key) or []
        for name in [value] if isinstance(value, str) else value * (key != "requirements"):
            if (folder / name).exists() and (folder / name).resolve().is_relative_to(
                folder.resolve()
            ):
                made.files |= {str(f.relative_to(folder)): f for f in files_below(folder / name)}
            else:
                made.notes.append(f"{name} is not in the notebook's folder; put it by the master.")
    return config


def _settings(fence: re.Match[str]) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(fence[1]) or {}
    except yaml.YAMLError:
        settings = None
    if not isinstance(settings, dict):
        raise OttermarkError(f"these settings are not valid YAML: {fence[1][:80]!r}.")
    return settings


def _copy(cell: Cell) -> Cell:
    return new_cell(cell["cell_type"], text_of(cell), cell)


def _opens_question(cell: Cell) -> bool:
    return cell["cell_type"] == "markdown" and bool(_QUESTION.search(text_of(cell)))


def _is_model_answer(cell: Cell) -> bool:
    return cell["cell_type"] == "markdown" and bool(_MODEL_ANSWER.search(text_of(cell)))


def _is_prose(cell: Cell) -> bool:
    return cell["cell_type"] == "markdown" and not _is_model_answer(cell)


def _is_test(cell: Cell) -> bool:
    return cell["cell_type"] == "code" and bool(_TEST.match(text_of(cell)))


def _is_ignored(cell: Cell) -> bool:
    return bool(re.match(r"##\s*ignore\s*##|#\s*ignore", text_of(cell), re.IGNORECASE))
