"""Reads values that have arrived, whatever their kind: as numbers, as items, or as missing."""

from __future__ import annotations

import datetime
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..verdicts import CheckFailed, Outcome

Array = NDArray[Any]

# What arithmetic leaves of a zero, as a share of the numbers beside it.
ROUND_OFF = 1e-14


@dataclass(frozen=True)
class Absent:
    """Stands for a value that could not be had. ``reason`` follows the value's name.

    If an exception was the cause, ``lineage`` names its class and bases, and ``text`` is its own.
    """

    outcome: Outcome
    reason: str
    lineage: tuple[str, ...] = ()
    text: str = ""

    def failure(self, label: str) -> CheckFailed:
        return CheckFailed(f"`{label}` {self.reason}", self.outcome)


class Record(dict[Any, Any]):
    """A dictionary whose keys are attributes too, such as SciPy's ``OptimizeResult``."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"the result has no attribute {name!r}")


class SetView(dict[Any, Any]):
    """A mapping that is also the set of its keys, as a graph's ``nodes`` and ``edges`` are."""


class LiveSetView(SetView):
    """A call, as in ``nodes(data=True)``, and any other attribute are asked of the original."""

    _whole: Any

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._whole(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._whole, name)


class Fields(tuple[Any, ...]):
    """A named tuple. Any attribute other than a field is asked of the original."""

    _fields: tuple[str, ...]
    _whole: Any = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._fields:
            return self[self._fields.index(name)]
        if self._whole is None:
            raise AttributeError(f"the named tuple has no field {name!r}")
        return getattr(self._whole, name)

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))


def is_instance(value: object, module: str, name: str) -> bool:
    """``isinstance`` that does not import, since a library that is not loaded has made no values.

    It goes by the value's real type, whatever class a stand-in for an object claims to be of.
    """
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and issubclass(type(value), kind)


def is_table(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame")


def is_series(value: object) -> bool:
    return is_instance(value, "pandas", "Series")


def is_library(module: str) -> bool:
    """Whether an imported module is part of Python or of an installed package."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        return True
    folders = Path(getattr(sys.modules.get(package), "__file__", None) or "").parts
    return package != "solutions" and ("site-packages" in folders or "dist-packages" in folders)


def is_installed(cls: type) -> bool:
    """Whether a class comes from a library, and not from a notebook or a file beside it."""
    # A class that is defined where there is no __name__ also says that it is built in.
    is_heap_type = cls.__flags__ & (1 << 9)
    return not is_heap_type or (cls.__module__ != "builtins" and is_library(cls.__module__))


def is_blank(value: object) -> bool:
    """Whether the handout's ``...`` is still there, alone or as an item."""
    if isinstance(value, Absent):
        return value.outcome == "blank"
    if not issubclass(type(value), list | tuple | set | dict | np.ndarray):
        return value is ...
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    if isinstance(value, list | tuple | set):
        return any(item is ... for item in value)
    return False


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
    if isinstance(value, list | tuple | SetView):
        return list(value)
    if wraps_an_array(value) and not is_series(value) and not hasattr(value, "columns"):
        value = value.to_numpy()
    if (isinstance(value, np.ndarray) and value.ndim) or is_series(value):
        return list(value.tolist())
    return None


def alone(value: Any) -> Any:
    """The one item of a collection that has no other. Any other value is left as it is."""
    items = as_items(value)
    return items[0] if items is not None and len(items) == 1 else value


def wraps_an_array(value: Any) -> bool:
    """Whether a value is a table, a Series or another library's labelled array."""
    return hasattr(type(value), "to_numpy")


def as_numbers(value: Any) -> Array | None:
    """A number, or a regular collection of them, as floats. Truth values are not numbers."""
    if type(value) is float:
        return np.asarray(value)
    if wraps_an_array(value):
        value = value.to_numpy()
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "iuf":
            return np.asarray(value, dtype=float)
        if value.dtype.kind == "c":
            is_real = (
                (np.abs(value.imag) <= ROUND_OFF * np.abs(value.real)) | np.isnan(value.real)
            ).all()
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
