"""Small values of Python's and NumPy's own types as JSON, with nothing about them changed.

A plain test may depend on a dtype, or on whether a number is NumPy's. The wire of ``expect``
evens out such differences on purpose, so it cannot carry a plain test's values.
"""

import base64
import math
from typing import Any

import numpy as np

_MOST_ITEMS, _MOST_BYTES, _MOST_BITS, _MOST_DEPTH = 2_000, 80_000, 4_000, 10
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_TYPES = {kind.__name__: kind for kind in (bool, complex, dict, float, int, str)} | _COLLECTIONS
_ARRAY_KINDS = "biufcU"


class Inexact(Exception):
    """The value is too large, or a copy of it might behave differently."""


def encode(value: Any) -> Any:
    items = size = 0

    def walk(value: Any, depth: int) -> Any:
        nonlocal items, size
        kind: Any = type(value)
        items += 1
        size += len(value) if kind is str else value.nbytes if kind is np.ndarray else 0
        if items > _MOST_ITEMS or size > _MOST_BYTES or depth > _MOST_DEPTH:
            raise Inexact
        if value is None or kind is bool or kind is str:
            return value
        if kind is int and value.bit_length() <= _MOST_BITS:
            return value
        # Python compares a list's items by identity first, so a copy of a list that holds a NaN or
        # an array would compare differently. Neither is sent inside a collection.
        if kind is float and not math.isnan(value):
            return ["float", repr(value)]
        if kind is complex and value == value:
            return ["complex", repr(value)]
        if kind is range:
            return ["range", [walk(n, depth) for n in (value.start, value.stop, value.step)]]
        if kind is type and value in _TYPES.values():
            return ["type", value.__name__]
        if kind is dict:
            return ["dict", [[walk(each, depth + 1) for each in item] for item in value.items()]]
        if any(kind is each for each in _COLLECTIONS.values()):
            parts = [walk(each, depth + 1) for each in value]
            if kind in (list, tuple) or list(kind(list(value))) == list(value):
                return [kind.__name__, parts]
        is_scalar = isinstance(value, np.generic) and kind is value.dtype.type
        # Sums over an array that is laid out otherwise may round differently.
        is_array = kind is np.ndarray and value.flags.c_contiguous and not depth
        if (is_array or (is_scalar and value == value)) and (
            value.dtype.kind in _ARRAY_KINDS and value.dtype.itemsize
        ):
            data = base64.b64encode(value.tobytes()).decode()
            return ["scalar" if is_scalar else "array", value.dtype.str, list(value.shape), data]
        raise Inexact

    return walk(value, 0)


def decode(data: Any) -> Any:
    """Student code can send anything, so this may raise any ordinary exception."""
    match data:
        case None | bool() | int() | str():
            return data
        case ["float", str(text)]:
            return float(text)
        case ["complex", str(text)]:
            return complex(text)
        case ["range", list(ends)]:
            return range(*ends)
        case ["type", str(name)]:
            return _TYPES[name]
        case ["dict", list(items)]:
            return {decode(key): decode(value) for key, value in items[:_MOST_ITEMS]}
        case ["scalar" | "array" as form, str(dtype), list(shape), str(text)]:
            if np.dtype(dtype).kind in _ARRAY_KINDS:
                array = np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
                return array[()] if form == "scalar" else array
        case [str(name), list(parts)]:
            return _COLLECTIONS[name](map(decode, parts[:_MOST_ITEMS]))
    raise Inexact
