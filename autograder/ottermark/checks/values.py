"""What a student's values become at the judge's end, where Python has no plain type for them."""

from __future__ import annotations

import datetime
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .remote import Remote as Remote
from .verdicts import CheckFailed, Outcome

Array = NDArray[Any]

# What arithmetic leaves of a zero, as a share of the numbers beside it.
ROUND_OFF = 1e-14

# The rows of each kind of mark on a plot.
MARK_ROWS = {
    "line": ("x", "y"),
    "points": ("x", "y"),
    "segments": ("x0", "y0", "x1", "y1"),
    "bars": ("left", "right", "height"),
    "field": ("x", "y", "z"),
    "contours": ("x", "y", "level"),
    # Something whose data are not read, such as a pie, arrows or a line in space.
    "other": ("x",),
}


@dataclass(frozen=True)
class Absent:
    """Stands for a value that could not be had. ``reason`` follows the value's name."""

    outcome: Outcome
    reason: str

    def failure(self, label: str) -> CheckFailed:
        return CheckFailed(f"`{label}` {self.reason}", self.outcome)


@dataclass(frozen=True)
class Panel:
    """One pair of axes. Each mark is a kind and an array with the rows in ``MARK_ROWS``."""

    title: str
    xlabel: str
    ylabel: str
    xscale: str
    yscale: str
    legend: tuple[str, ...]
    marks: tuple[tuple[str, Array], ...]
    # Each bar's tick label and length.
    named_bars: tuple[tuple[str, float], ...]

    def drawn(self, *kinds: str) -> list[Array]:
        return [rows for kind, rows in self.marks if kind in kinds]


class Plot(Remote):
    """A figure, or some of its axes, as data."""

    panels: tuple[Panel, ...] = ()

    def __repr__(self) -> str:
        return "a plot" if any(panel.marks for panel in self.panels) else "an empty plot"


class Record(dict[Any, Any]):
    """A dictionary whose keys are attributes too, such as SciPy's ``OptimizeResult``."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"the result has no attribute {name!r}")


class Fields(tuple[Any, ...]):
    """A named tuple. Attributes other than its fields are asked for."""

    _fields: tuple[str, ...]
    _remote: Remote

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._fields:
            return self[self._fields.index(name)]
        return getattr(self._remote, name)


def is_instance(value: object, module: str, name: str) -> bool:
    """``isinstance`` that does not import: a library that is not loaded has made no values."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def is_table(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame")


def is_series(value: object) -> bool:
    return is_instance(value, "pandas", "Series")


def is_function(value: object) -> bool:
    return value._callable if isinstance(value, Remote) else callable(value)


def is_blank(value: object) -> bool:
    """Whether the handout's ``...`` is still there, alone or as an item."""
    if isinstance(value, Absent):
        return value.outcome == "blank"
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    if isinstance(value, list | tuple | set):
        return any(item is ... for item in value)
    return value is ...


def is_missing(value: object) -> bool:
    """None, NaN or NaT. pandas' NA has become NaN on the way."""
    return value is None or (isinstance(value, float | datetime.date) and value != value)


def as_moment(value: datetime.date) -> datetime.datetime:
    """A day stands for its midnight, as it does in pandas."""
    if isinstance(value, datetime.datetime):
        return value
    return datetime.datetime.combine(value, datetime.time())


def as_items(value: Any) -> list[Any] | None:
    """The items of any kind of ordered collection."""
    if isinstance(value, list | tuple):
        return list(value)
    if (isinstance(value, np.ndarray) and value.ndim) or is_series(value):
        return list(value.tolist())
    return None


def as_numbers(value: Any) -> Array | None:
    """A number, or a regular collection of them, as floats. Truth values are not numbers."""
    if is_series(value) or is_table(value):
        value = value.to_numpy()
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "iuf":
            return np.asarray(value, dtype=float)
        if value.dtype.kind == "c":
            is_real = not (np.abs(value.imag) > ROUND_OFF * np.abs(value.real)).any()
            return np.asarray(value.real if is_real else value)
        return as_numbers(value.tolist()) if value.dtype == object else None
    if isinstance(value, bool):
        return None
    if isinstance(value, int) and value.bit_length() > 1023:
        return np.asarray(np.inf if value > 0 else -np.inf)
    if isinstance(value, int | float):
        return np.asarray(float(value))
    if isinstance(value, complex):
        return as_numbers(np.asarray(value))
    if not isinstance(value, list | tuple):
        return None
    if set(map(type, value)) <= {float}:
        return np.array(value, dtype=float)
    parts = []
    for item in value:
        if (part := as_numbers(item)) is None:
            return None
        parts.append(part.squeeze() if part.size == 1 else part)
    return np.array(parts) if len({part.shape for part in parts}) == 1 else None
