"""What floats blur and a program does not: whole numbers, and the nesting of lists."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .tolerance import EXACT, Tolerance
from .values import Array, is_series, is_table

_FLOAT_BITS = 53


def is_nested_alike(value: Any, expected: Any) -> bool:
    """Whether lists stand in the same places. An array may stand for a list or for a number."""
    for one, other in ((value, expected), (expected, value)):
        if isinstance(one, list | tuple) and isinstance(other, int | float | str | None):
            return False
    if isinstance(value, list | tuple) and isinstance(expected, list | tuple):
        return len(value) == len(expected) and all(map(is_nested_alike, value, expected))
    return True


def wrong_integers(value: Any, expected: Any, tolerance: Tolerance) -> Array | None:
    """For as many numbers on each side, which of them pass only as floats or as roundings."""
    if _is_floats(value) and (tolerance is not EXACT or _is_floats(expected)):
        return None
    pairs = zip(_leaves(value), _leaves(expected), strict=True)
    return np.array([_is_wrong(item, wanted, tolerance) for item, wanted in pairs], dtype=bool)


def _is_wrong(item: Any, wanted: Any, tolerance: Tolerance) -> bool:
    if type(wanted) is int:
        is_long = tolerance is EXACT and wanted.bit_length() > _FLOAT_BITS
        return (type(item) is int or is_long) and bool(item != wanted)
    # As from // for /. A 0 is never taken for a rounding in the first place.
    if type(item) is int and item and type(wanted) is float:
        margin = tolerance.rel * abs(wanted)
        return not wanted - margin <= item <= wanted + margin
    return False


def _is_floats(value: Any) -> bool:
    return type(value) is float or (isinstance(value, np.ndarray) and value.dtype.kind in "fc")


def _leaves(value: Any) -> Iterator[Any]:
    if is_series(value) or is_table(value):
        value = value.to_numpy()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value
