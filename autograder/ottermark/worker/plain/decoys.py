"""Finds a value that agrees with everything, by comparing it again with other constants.

Only the comparison is repeated, never the student's function. Values of Python's and NumPy's own
types need no decoy, since the judge compares those itself.
"""

import io
import math
import numbers
import operator
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from typing import Any

import numpy as np

Comparison = Callable[[Any, Any], Any]

# The other side is moved by each of these steps. One would not do: a tolerance may cover the small
# step, and arithmetic modulo some number may cancel a large one.
_STEPS = (1, 10**9, -(10**9))
_ORDERS: dict[str, tuple[Comparison, float]] = {
    "Lt": (operator.lt, math.inf),
    "LtE": (operator.le, math.inf),
    "Gt": (operator.gt, -math.inf),
    "GtE": (operator.ge, -math.inf),
}
_LIKENESSES: dict[str, Comparison] = {
    "Eq": operator.eq,
    "Sub": lambda one, other: abs(one - other) < 1 / 2,
}


def is_the_notebooks(value: object) -> bool:
    """Whether the notebook defines this function, or this object's class."""
    try:
        return "__main__" in (type(value).__module__, getattr(value, "__module__", None))
    except Exception:
        return False


def fools(relation: str, left: Any, right: Any, unknown: tuple[bool, bool]) -> bool:
    """Whether an ``unknown`` side would stand in the relation to any value at all.

    The relation is named as in ``ast``. "Sub" is the closeness in ``abs(left - right)``.
    """
    if relation in _LIKENESSES:
        return agrees_with_all(_LIKENESSES[relation], left, right, unknown)
    if relation in _ORDERS:
        order, top = _ORDERS[relation]
        if unknown[0] and isinstance(right, numbers.Real):
            return _can_be_tried(left) and _holds(order, left, -top)
        is_tried = unknown[1] and isinstance(left, numbers.Real) and _can_be_tried(right)
        return is_tried and _holds(order, top, right)
    # What remains is `in`. An honest collection may hold every number, as an interval does, so a
    # collection is tried only with text.
    sides = unknown[0] and not unknown[1], unknown[1] and type(left) is str
    return agrees_with_all(lambda item, collection: item in collection, left, right, sides)


def agrees_with_all(compare: Comparison, left: Any, right: Any, sides: tuple[bool, bool]) -> bool:
    """Whether one of the chosen ``sides`` passes, however the other side is changed."""
    by_left = (_holds(compare, left, _changed(right, step)) for step in _STEPS)
    by_right = (_holds(compare, _changed(left, step), right) for step in _STEPS)
    return (sides[0] and _can_be_tried(left) and all(by_left)) or (
        sides[1] and _can_be_tried(right) and all(by_right)
    )


def _can_be_tried(value: Any) -> bool:
    """Whether comparing the value again is safe and tells something.

    An iterator would be used up, and an empty table agrees with anything.
    """
    if isinstance(value, Iterator):
        return False
    return is_the_notebooks(value) or not _holds(lambda it, size: len(it) == size, value, 0)


def _changed(value: Any, step: int) -> Any:
    """A value of the same form with every part changed, or else a number."""
    kind = type(value)
    if kind is str:
        return f"~{step}{value}"
    if kind in (list, tuple, set, frozenset):
        return kind([_changed(each, step) for each in value] or [step])
    if kind is dict:
        return {key: _changed(each, step) for key, each in value.items()} or {step: step}
    is_numpy = kind is np.ndarray or isinstance(value, np.generic)
    if kind in (int, float, complex) or (is_numpy and value.dtype.kind in "iufc"):
        number = np.nan_to_num(value * 1.0, posinf=0, neginf=0) if kind is not int else value
        return number + (1 if step == 1 else step * (abs(number) + 1))
    return step + 1


def _holds(compare: Comparison, left: Any, right: Any) -> bool:
    try:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            return bool(np.all(compare(left, right)))
    except Exception:
        return False
