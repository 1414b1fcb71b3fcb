"""The kinds of value that a check can judge. Each is a module with a ``KIND``."""

from importlib import import_module
from typing import Any

import numpy as np

from .kind import Comparison, Kind, Style
from .remote import Remote
from .tolerance import Tolerance
from .values import Absent, is_missing, is_table
from .whole_numbers import is_nested_alike

# A value is of the first kind that recognises it. The last recognises everything.
_MODULES = (
    "symbolic",
    "numbers",
    "scalars",
    "dates",
    "plots",
    "containers",
    "tables",
    "polars",
    "xarray",
    "sparse",
    "graphs",
    "patterns",
    "arrays",
    "instances",
    "exact_types",
    "objects",
)
KINDS: tuple[Kind, ...] = tuple(import_module(f".{name}", __name__).KIND for name in _MODULES)

# The kinds of the commonest types are looked up, which is quicker than asking each kind in turn.
_SAMPLES: tuple[Any, ...] = (0, 0.0, "", True, None, (), {}, np.zeros(1), np.float64(0))
_USUAL = {type(each): next(kind for kind in KINDS if kind.recognises(each)) for each in _SAMPLES}
_LONGEST = 160
_DEEPEST_SHOWN = 3


def kind_of(value: Any) -> Kind:
    cls = type(value)
    if cls in _USUAL and (cls is not np.ndarray or value.dtype != object):
        return _USUAL[cls]
    if isinstance(value, Remote) and value._is_opaque:
        return KINDS[-1]
    return next(kind for kind in KINDS if kind.recognises(value))


def translated(value: Any, other: Any = None) -> Any:
    """The value in the terms in which it is compared with ``other``."""
    return kind_of(value).translate(value, other)


def difference(value: Any, expected: Any, tolerance: Tolerance) -> str | None:
    """None for a match. Otherwise a sentence for the student that keeps the expected value back."""
    if type(value) is float and type(expected) is float:
        if abs(value - expected) <= tolerance.rel * abs(expected) < np.inf:
            return None
    elif type(value) is type(expected) and type(value) in (int, str) and value == expected:
        return None
    value, expected = translated(value, expected), translated(expected, value)
    if isinstance(value, Remote) and value._is_labelled and not isinstance(expected, Remote):
        return value._refusal
    is_list = isinstance(expected, list | tuple)
    if tolerance.literal and not is_list and not is_nested_alike(value, expected):
        return "Give a single value, not a list."
    kind = kind_of(None if is_missing(expected) else expected)
    return kind.difference(value, expected, Comparison(tolerance, difference, show))


def show(value: Any, figures: int = 6) -> str:
    text = _show(value, figures, 0)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def show_call(label: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    parts = [*map(show, args), *(f"{name}={show(value)}" for name, value in kwargs.items())]
    return f"{label}({', '.join(parts)})"


def standard_form(value: Any, figures: int = 4) -> str:
    """A text that is the same for the same answer, or empty if a short one cannot tell."""
    if isinstance(value, Remote) or value is ...:
        return ""
    if is_table(value := translated(value)):
        return f"{show(value)}, ending {show(value.tail(1).to_numpy().ravel(), 4)}"
    return show(value, figures)


def _show(value: Any, figures: int, depth: int) -> str:
    if isinstance(value, Absent):
        return "..."
    if depth > _DEEPEST_SHOWN:
        return "…"
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    value = translated(value)
    return kind_of(value).show(value, Style(figures, lambda part: _show(part, figures, depth + 1)))
