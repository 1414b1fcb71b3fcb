"""Compares two plain values: by kind, then by shape, then by content."""

from typing import Any

import numpy as np

from .tolerance import DEFAULT_REL, EXACT, Tolerance
from .values import Array, Record, Remote, as_items, as_numbers, is_series, is_table
from .wording import count, show, show_shape

NOT_RIGHT = "That is not the expected value."


def difference(value: Any, expected: Any, tolerance: Tolerance) -> str | None:
    """None for a match. Else a sentence for the student that keeps the expected value back."""
    if type(value) is float and type(expected) is float and abs(expected) < np.inf:
        if abs(value - expected) <= tolerance.rel * abs(expected):
            return None
    elif type(value) is int and type(expected) is int and tolerance is EXACT:
        return None if value == expected else NOT_RIGHT
    if isinstance(expected, Remote):
        raise TypeError(f"The expected value is {expected!r}, which cannot be compared as data.")
    if is_table(expected):
        return _tables(value, expected, tolerance)
    if is_series(expected) and _is_labelled(expected) and as_items(value) is None:
        expected = expected.to_dict()
    if isinstance(expected, dict) or (_is_labelled(expected) and _is_labelled(value)):
        return _mappings(value, dict(expected.items()), tolerance)
    if isinstance(expected, set | frozenset):
        return _sets(value, expected, tolerance)
    if (numbers := as_numbers(expected)) is not None and not _too_exact(expected, tolerance):
        return _numbers(value, numbers, tolerance)
    if (items := as_items(expected)) is not None:
        return _sequences(value, items, tolerance)
    if (only := as_items(value)) is not None and len(only) == 1:
        value = only[0]
    if isinstance(expected, bool) and not isinstance(value, bool):
        return "True or False is wanted."
    if isinstance(expected, str) and not isinstance(value, str):
        return "Text is wanted, in quotes."
    return None if type(value) is type(expected) and value == expected else NOT_RIGHT


def not_numbers(value: Any, wanted: str) -> str:
    """Why a value is not the number or numbers that are wanted."""
    if isinstance(value, str):
        if value.strip().endswith("%"):
            return "Give a number, without quotes or a % sign: 25% is written 0.25."
        return f"That is text. Give {wanted}, without quotes."
    if isinstance(value, bool):
        return f"That is a truth value. Give {wanted}."
    if isinstance(value, Record) and "x" in value:
        return f"That is the optimiser's whole result. Give {wanted}, such as its `.x` or `.fun`."
    if isinstance(value, Remote) and value._callable:
        return f"Call it, with brackets, to get {wanted}."
    return f"Give {wanted}."


def _too_exact(expected: Any, tolerance: Tolerance) -> bool:
    """Whole numbers that floats cannot tell apart are compared one by one."""
    if tolerance is not EXACT or not isinstance(expected, list | tuple):
        return False
    return any(type(item) is int and item.bit_length() > 40 for item in expected)


def _numbers(value: Any, expected: Array, tolerance: Tolerance) -> str | None:
    numbers = as_numbers(value)
    if numbers is None:
        return not_numbers(value, "numbers" if expected.size != 1 else "a number")
    if numbers.shape != expected.shape:
        if numbers.squeeze().shape != expected.squeeze().shape:
            return f"Give {show_shape(expected.shape)}, not {show_shape(numbers.shape)}."
        numbers = numbers.reshape(expected.shape)
    close = tolerance.accepts(numbers, expected)
    if close.all():
        return None
    if np.isnan(numbers[~close]).any():
        return "NaN means not a number: look for 0/0, or the log or root of a negative number."
    if expected.size == 1:
        if tolerance.rel >= DEFAULT_REL and abs(numbers - expected) < 0.05 * abs(expected):
            return f"{NOT_RIGHT} If you rounded on the way, keep more figures."
        return NOT_RIGHT
    first = tuple(np.argwhere(~close)[0].tolist())
    return (
        f"It is wrong in {np.count_nonzero(~close)} of {close.size} places, "
        f"first at index {first[0] if len(first) == 1 else first}, "
        f"where it has {show(numbers[first])}."
    )


def _sequences(value: Any, expected: list[Any], tolerance: Tolerance) -> str | None:
    items = as_items(value)
    if items is None:
        return "Give a list of values."
    if len(items) != len(expected):
        return f"Give {count(len(expected), 'value')}, not {len(items)}."
    for index, (item, wanted) in enumerate(zip(items, expected, strict=True)):
        if found := difference(item, wanted, tolerance):
            return f"At index {index} it has {show(item)}. {found}"
    return None


def _sets(value: Any, expected: set[Any] | frozenset[Any], tolerance: Tolerance) -> str | None:
    items = list(value) if isinstance(value, set | frozenset) else as_items(value)
    if items is None:
        return "Give a set of values."
    if len(items) != len(expected):
        return "It does not have the right number of items."
    found = _sequences(sorted(items, key=_order), sorted(expected, key=_order), tolerance)
    return found and "It does not have the right items."


def _order(item: Any) -> tuple[Any, ...]:
    return (0, item) if isinstance(item, int | float) else (1, show(item, 12))


def _mappings(value: Any, expected: dict[Any, Any], tolerance: Tolerance) -> str | None:
    if is_series(value) and _is_flat(value.index):
        value = value.to_dict()
    if not isinstance(value, dict):
        return "Give a dictionary."
    if extra := [key for key in value if key not in expected]:
        return f"It should have no entry for {show(extra[0])}."
    if len(value) < len(expected):
        return f"It lacks {count(len(expected) - len(value), 'key')}."
    for key, wanted in expected.items():
        if found := difference(value[key], wanted, tolerance):
            return f"For {show(key)} it has {show(value[key])}. {found}"
    return None


def _is_flat(index: Any) -> bool:
    return all(isinstance(label, str | int | float) for label in index) and index.is_unique


def _is_labelled(value: Any) -> bool:
    """Whether rows have names of their own, as against numbers left over from filtering."""
    return (
        (is_series(value) or is_table(value))
        and len(value) > 0
        and all(isinstance(label, str) for label in value.index)
        and value.index.is_unique
    )


def table_form(value: Any, columns: list[Any] | None, rows: int | None) -> str | None:
    if not is_table(value):
        return "Give a pandas DataFrame."
    if missing := [name for name in columns or () if name not in list(value.columns)]:
        return f"It lacks the column {show(missing[0])}."
    if columns is not None and value.shape[1] != len(columns):
        return f"It should have just the columns {', '.join(map(show, columns))}."
    if rows is not None and len(value) != rows:
        return f"It should have {count(rows, 'row')}."
    return None


def _tables(value: Any, expected: Any, tolerance: Tolerance) -> str | None:
    if found := table_form(value, list(expected.columns), len(expected)):
        return found
    if _is_labelled(expected):
        if not _is_labelled(value) or set(value.index) != set(expected.index):
            return "Its rows do not have the right labels."
        value = value.loc[expected.index]
    places = {name: place for place, name in enumerate(value.columns)}
    for name, column in expected.items():
        theirs = value.iloc[:, places[name]].to_numpy()
        if found := difference(theirs, column.to_numpy(), tolerance):
            return f"Look at the column {show(name)}. {found}"
    return None
