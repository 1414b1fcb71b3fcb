"""A course's optional settings, from ``[tool.ottermark]`` in its pyproject.toml."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ottermark.errors import OttermarkError
from ottermark.records.attempts import AttemptLimits
from ottermark.records.late import LatePolicy

Seconds = Annotated[float, msgspec.Meta(gt=0)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """What holds for one assignment. A time limit left out follows the solution's own time."""

    cell_timeout: Seconds | None = None
    submission_timeout: Seconds | None = None
    # The time limit that the assignment has on Gradescope.
    gradescope_timeout: Seconds = 600
    memory_mb: Annotated[int, msgspec.Meta(ge=64)] | None = None
    network: bool = False
    # Libraries that a stock Otter bundle lists or imports, and that grading does not need.
    do_without: tuple[str, ...] = ()
    late: LatePolicy = LatePolicy()
    attempts: AttemptLimits = AttemptLimits()


def find_course(start: Path) -> Path | None:
    """The nearest folder at or above ``start`` that is laid out as a course."""
    start = start.resolve()
    for folder in (start, *start.parents):
        has_masters = (folder / "assignments").is_dir()
        has_solutions = (folder / "solutions" / "__init__.py").is_file()
        if has_solutions or (folder / "pyproject.toml").is_file() or has_masters:
            return folder
    return None


def read_settings(course: Path | None, assignment: str) -> Settings:
    """The course's settings, with ``[tool.ottermark.assignments.<assignment>]`` laid over them."""
    if course is None or not (path := course / "pyproject.toml").is_file():
        return Settings()
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        table = msgspec.convert(document.get("tool", {}).get("ottermark", {}), dict[str, Any])
        own = msgspec.convert(table.pop("assignments", {}), dict[str, dict[str, Any]])
        return msgspec.convert(_overlay(table, own.get(assignment, {})), Settings)
    except (ValueError, msgspec.ValidationError) as error:
        raise OttermarkError(f"The settings in {path} cannot be read: {error}.") from error


def _overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    merged = base | top
    for key in base.keys() & top.keys():
        if isinstance(base[key], dict) and isinstance(top[key], dict):
            merged[key] = _overlay(base[key], top[key])
    return merged
