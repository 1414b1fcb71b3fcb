"""JSON back into values. It may come from a student's process, so none of it is trusted."""

import base64
import datetime
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from . import limits
from .values import MARK_ROWS, Array, Fields, Panel, Plot, Record, Remote

_WIRE_TYPES = ("|b1", "<i8", "<f8", "<c16", "<M8[us]", "<m8[us]")
_MAPPINGS = {"dict": dict, "record": Record, "counter": Counter}
_MOST_DIMENSIONS = 8
_MOST_HASH_CLASHES = 200


class Malformed(Exception):
    """The data is nothing that the encoder writes."""


class Decoder:
    """Decodes the values of one message.

    ``resolve`` gives the object for a handle, its type's name and whether it can be called.
    """

    def __init__(self, resolve: Callable[[int, str, bool], Any]) -> None:
        self._resolve = resolve
        self._budget = limits.Budget()

    def decode(self, data: Any) -> Any:
        try:
            return self._value(data, 0)
        except (TypeError, ValueError, LookupError, OverflowError, NotImplementedError) as error:
            raise Malformed(str(error)[:200]) from error

    def _value(self, data: Any, depth: int) -> Any:
        self._budget.item(depth)
        match data:
            case None | bool() | float():
                return data
            case int() if data.bit_length() <= 64:
                return data
            case str():
                self._budget.bytes(len(data))
                return data.encode(errors="replace").decode()
            case ["array", str(wire_type), list(shape), str(text)] if wire_type in _WIRE_TYPES:
                self._count(shape)
                self._budget.bytes(len(text))
                raw = base64.b64decode(text)
                if wire_type == "|b1":
                    return np.frombuffer(raw, np.uint8).reshape(shape) != 0
                return np.frombuffer(raw, wire_type).reshape(shape).copy()
            case ["tuple", list(items)]:
                return tuple(self._each(items, depth))
            case ["list", list(items)]:
                return self._each(items, depth)
            case [str(tag), list(keys), list(items)] if tag in _MAPPINGS:
                pairs = zip(self._keys(keys, depth), self._each(items, depth), strict=True)
                return _MAPPINGS[tag](dict(pairs))
            case ["remote", int(handle), str(kind), bool(is_callable)]:
                return self._resolve(handle, self._value(kind[:60], depth), is_callable)
            case ["blank"]:
                return ...
            case ["float", "nan" | "inf" | "-inf" as text]:
                return float(text)
            case ["int", str(digits)] if len(digits) <= limits.INTEGER_BITS // 4 + 4:
                self._budget.bytes(len(digits))
                return int(digits, 16)
            case ["bytes", str(digits)]:
                self._budget.bytes(len(digits))
                return bytes.fromhex(digits)
            case ["complex", real, imaginary]:
                return complex(*self._each([real, imaginary], depth))
            case ["datetime" | "date" | "time" as kind, str(text)] if len(text) < 50:
                return getattr(datetime, kind).fromisoformat(text)
            case ["timedelta", int(days), int(seconds), int(microseconds)]:
                return datetime.timedelta(days, seconds, microseconds)
            case ["slice", start, stop, step]:
                return slice(*self._each([start, stop, step], depth))
            case ["set", list(items)]:
                return set(self._keys(items, depth))
            case ["packed", "list" | "tuple" as tag, array]:
                items = self._column(array, depth).tolist()
                return items if tag == "list" else tuple(items)
            case ["objects", list(shape), list(items)]:
                self._count(shape)
                return np.fromiter(self._each(items, depth), object, len(items)).reshape(shape)
            case ["fields", int(handle), list(names), list(items)] if len(names) == len(items):
                fields = Fields(self._each(items, depth))
                fields._fields = tuple(self._each(names, depth))
                fields._remote = self._resolve(handle, "tuple", False)
                return fields
            case ["series", labels, column]:
                return self._series(labels, column, depth)
            case ["table", labels, list(names), list(columns)]:
                return self._table(labels, names, columns, depth)
            case ["plot", int(handle), panels]:
                return self._plot(handle, self._value(panels, depth + 1))
        raise Malformed("an unknown kind of value")

    def _each(self, items: list[Any], depth: int) -> list[Any]:
        return [self._value(item, depth + 1) for item in items]

    def _keys(self, items: list[Any], depth: int) -> list[Any]:
        keys = list(map(_frozen, self._each(items, depth)))
        # Keys chosen to share a hash would make building the collection take quadratic time.
        if len(keys) - len(set(map(hash, keys))) > _MOST_HASH_CLASHES:
            raise Malformed("too many keys that look alike")
        return keys

    def _count(self, shape: list[Any]) -> None:
        if not 0 < len(shape) <= _MOST_DIMENSIONS or any(
            type(length) is not int or length < 0 for length in shape
        ):
            raise Malformed("an array of impossible shape")
        self._budget.numbers(math.prod(max(length, 1) for length in shape))

    def _column(self, data: Any, depth: int) -> Array:
        column = self._value(data, depth + 1)
        if not isinstance(column, np.ndarray) or column.ndim != 1:
            raise Malformed("a column that is not a row of values")
        return column

    def _index(self, labels: Any, depth: int) -> Any:
        import pandas as pd

        column, name = labels
        column, name = self._column(column, depth), self._value(name, depth + 1)
        if not isinstance(name, list):
            return pd.Index(column, name=name, tupleize_cols=False)
        self._budget.columns(len(name))
        if not all(type(label) is tuple and len(label) == len(name) for label in column):
            raise Malformed("labels that do not fit their levels")
        return pd.MultiIndex.from_tuples(list(column), names=name)

    def _series(self, labels: Any, column: Any, depth: int) -> Any:
        import pandas as pd

        self._budget.columns(1)
        return pd.Series(self._column(column, depth), self._index(labels, depth))

    def _table(self, labels: Any, names: list[Any], columns: list[Any], depth: int) -> Any:
        import pandas as pd

        self._budget.columns(len(columns))
        arrays = {place: self._column(column, depth) for place, column in enumerate(columns)}
        table = pd.DataFrame(arrays, self._index(labels, depth))
        table.columns = pd.Index(self._keys(names, depth), dtype=object, tupleize_cols=False)
        return table

    def _plot(self, handle: int, panels: Any) -> Any:
        remote = self._resolve(handle, "Figure", False)
        if not isinstance(remote, Remote) or not isinstance(panels, list):
            raise Malformed("a plot that is not a list of panels")
        plot = Plot(remote._link, handle, "Figure", False, remote._label)
        plot.panels = tuple(map(_panel, panels))
        kinds = [kind for panel in plot.panels for kind, _ in panel.marks]
        # Each surface costs the judge hundreds of calls to the reference.
        if len(kinds) + 50 * (kinds.count("field") + kinds.count("contours")) > limits.MARKS:
            raise limits.TooLarge(f"more than {limits.MARKS:,} lines and other marks")
        return plot


def _frozen(key: Any) -> Any:
    if type(key) is tuple:
        return tuple(map(_frozen, key))
    return frozenset(key) if isinstance(key, set) else key


def _panel(data: Any) -> Panel:
    match data:
        case [str(title), str(x), str(y), str(xs), str(ys), list(legend), list(marks), list(bars)]:
            if all(isinstance(entry, str) for entry in legend):
                drawn, named = tuple(map(_mark, marks)), tuple(map(_named_bar, bars))
                return Panel(title, x, y, xs, ys, tuple(legend), drawn, named)
    raise Malformed("a panel without its labels")


def _named_bar(data: Any) -> tuple[str, float]:
    match data:
        case [str(name), float(length)]:
            return name, length
    raise Malformed("a bar without its name")


def _mark(data: Any) -> tuple[str, Array]:
    match data:
        case [str(kind), np.ndarray(ndim=2) as rows]:
            if rows.dtype == float and rows.size and len(rows) == len(MARK_ROWS[kind]):
                return kind, rows
    raise Malformed("a mark without its coordinates")
