"""Values in a few characters, for messages and for grouping the same answer."""

import datetime
from itertools import islice
from typing import Any

import numpy as np

from .rows import has_text_labels
from .values import Absent, Record, Remote, is_series, is_table

_MOST_ITEMS = 6
_LONGEST = 160


def show(value: Any, figures: int = 6) -> str:
    text = _show(value, figures, 0)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def standard_form(value: Any) -> str:
    """The same for the same answer. Empty where a few characters cannot tell answers apart."""
    if isinstance(value, Remote) or value is ...:
        return ""
    if is_table(value):
        return f"{show(value)}, ending {show(value.tail(1).to_numpy().ravel(), 4)}"
    return show(value, 4)


def show_call(label: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    parts = [*map(show, args), *(f"{name}={show(value)}" for name, value in kwargs.items())]
    return f"{label}({', '.join(parts)})"


def show_shape(shape: tuple[int | None, ...]) -> str:
    if not shape:
        return "a single number"
    if len(shape) == 1 and shape[0] is not None:
        return count(shape[0], "value")
    return "shape " + " × ".join("any" if length is None else str(length) for length in shape)


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def _show(value: Any, figures: int, depth: int) -> str:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if value is ... or isinstance(value, Absent):
        return "..."
    if isinstance(value, int) and value.bit_length() > 200:
        return f"a whole number of about {round(value.bit_length() * 0.30103)} digits"
    if isinstance(value, float | complex):
        return f"{value + 0:.{figures}g}"
    if isinstance(value, str):
        return repr(value[:_LONGEST])
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(" 00:00:00")
    if is_table(value):
        return f"a table of {count(len(value), 'row')} and {count(value.shape[1], 'column')}"
    if is_series(value):
        value = value.to_dict() if has_text_labels(value) else value.to_numpy()
    if isinstance(value, Record) and "x" in value:
        return f"a result with x = {_show(value['x'], figures, depth + 1)}"
    if not isinstance(value, list | tuple | np.ndarray | set | frozenset | dict):
        return repr(value)
    if depth > 2:
        return "[…]"
    unordered = isinstance(value, set | frozenset)
    parts = []
    for item in islice(value, 100 if unordered else _MOST_ITEMS):
        text = _show(item, figures, depth + 1)
        if isinstance(value, dict):
            text += f": {_show(value[item], figures, depth + 1)}"
        parts.append(text)
    parts = sorted(parts)[:_MOST_ITEMS] if unordered else parts
    if len(value) > _MOST_ITEMS:
        parts[-2:] = [f"… {len(value)} in all"]
    inside = ", ".join(parts)
    return f"{{{inside}}}" if unordered or isinstance(value, dict) else f"[{inside}]"
