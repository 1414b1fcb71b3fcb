"""Two things that are lost when values are compared as floats: whole numbers, and nesting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .tolerance import EXACT, Tolerance
from .values import Array, wraps_an_array

_FLOAT_BITS = 53


def is_nested_alike(value: Any, expected: Any) -> bool:
    """Whether lists stand in the same places. An array may stand for a list or for a number."""
    for one, other in ((value, expected), (expected, value)):
        if isinstance(one, list | tuple) and isinstance(other, int | float | str | None):
            return False
    if isinstance(value, list | tuple) and isinstance(expected, list | tuple):
        return len(value) == len(expected) and all(map(is_nested_alike, value, expected))
    return True


def wrong_whole_numbers(value: Any, expected: Any, tolerance: Tolerance) -> Array | None:
    """Which numbers are wrong although they may be close. Both values hold as many numbers."""
    if not (tolerance.literal or tolerance.counts):
        return None
    if _is_floats(expected) and (_is_floats(value) or not tolerance.literal):
        return None
    pairs = zip(_leaves(value), _leaves(expected), strict=True)
    return np.array([_is_wrong(item, wanted, tolerance) for item, wanted in pairs], dtype=bool)


def _is_wrong(item: Any, wanted: Any, tolerance: Tolerance) -> bool:
    """Whether one number that is close enough as a float is still the wrong whole number."""
    if type(wanted) is int:
        is_long = wanted.bit_length() > _FLOAT_BITS
        if (type(item) is int and not np.any(tolerance.absolute)) or (
            is_long and tolerance is EXACT
        ):
            return bool(item != wanted)
        if is_long or not wanted or type(item) not in (int, float):
            return False
        allowed = max(min(tolerance.rel * abs(wanted), 0.499), 1e-12 * abs(wanted))
        return not abs(item - wanted) <= max(allowed, np.max(tolerance.absolute))
    # A function that returns an int for a float has probably used //, which is no rounding.
    if tolerance.literal and type(item) is int and item and type(wanted) is float:
        margin = tolerance.rel * abs(wanted)
        return not wanted - margin <= item <= wanted + margin
    return False


def _is_floats(value: Any) -> bool:
    return type(value) is float or (isinstance(value, np.ndarray) and value.dtype.kind in "fc")


def _leaves(value: Any) -> Iterator[Any]:
    if wraps_an_array(value):
        value = value.to_numpy()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value
