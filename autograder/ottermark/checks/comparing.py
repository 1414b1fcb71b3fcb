"""Compares two plain values: by kind, then by shape, then by content."""

import datetime
from typing import Any

import numpy as np

from .literals import is_nested_alike, wrong_integers
from .rows import (
    by_label,
    has_text_labels,
    has_unique_rows,
    is_labelled,
    laid_out_like,
    row_numbers,
    sort_key,
    with_columns,
)
from .tolerance import DEFAULT, DEFAULT_REL, RETURNED, Tolerance
from .values import (
    Array,
    Record,
    Remote,
    as_items,
    as_moment,
    as_numbers,
    is_missing,
    is_series,
    is_table,
)
from .wording import count, show, show_shape

NOT_RIGHT = "That is not the expected value."
# For columns of ids, years and counts, where a near miss is another value and not a rounding.
_WHOLE = Tolerance(rel=1e-12, rounding=False)


def difference(value: Any, expected: Any, tolerance: Tolerance) -> str | None:
    """None for a match. Else a sentence for the student that keeps the expected value back."""
    if type(value) is float and type(expected) is float and abs(expected) < np.inf:
        if abs(value - expected) <= tolerance.rel * abs(expected):
            return None
    elif type(value) is int and type(expected) is int and tolerance.literal:
        return None if value == expected else NOT_RIGHT
    if isinstance(expected, Remote):
        raise TypeError(f"The expected value is {expected!r}, which cannot be compared as data.")
    if tolerance.literal and not is_nested_alike(value, expected):
        if isinstance(expected, list | tuple):
            return _sequences(value, list(expected), tolerance)
        return "Give a single value, not a list."
    if is_missing(expected):
        return None if is_missing(_alone(value)) else NOT_RIGHT
    value = laid_out_like(value, expected)
    if is_table(expected):
        return _tables(value, expected, tolerance)
    if isinstance(expected, dict) or (
        is_labelled(expected) and (is_labelled(value) or as_items(value) is None)
    ):
        return _mappings(value, expected, tolerance)
    if isinstance(expected, set | frozenset):
        return _sets(value, expected, tolerance)
    if (numbers := as_numbers(expected)) is not None:
        return _numbers(value, expected, numbers, tolerance)
    if (items := as_items(expected)) is not None:
        return _sequences(value, items, tolerance)
    value = _alone(value)
    if value is not None and is_missing(value):
        return "That is a missing value."
    if isinstance(expected, datetime.date):
        if not isinstance(value, datetime.date):
            return "A date is wanted, not text." if isinstance(value, str) else "A date is wanted."
        return None if as_moment(value) == as_moment(expected) else NOT_RIGHT
    if isinstance(expected, datetime.timedelta) and isinstance(value, datetime.timedelta):
        return None if value == expected else NOT_RIGHT
    if isinstance(expected, bool) and not isinstance(value, bool):
        return "True or False is wanted."
    if isinstance(expected, str) and not isinstance(value, str):
        return "Text is wanted, in quotes."
    return None if type(value) is type(expected) and value == expected else NOT_RIGHT


def signed_like(value: Any, expected: Any) -> Any:
    """The expected numbers with the signs that suit the value: one for each column of a matrix."""
    theirs, ours = as_numbers(value), as_numbers(expected)
    if theirs is None or ours is None or theirs.squeeze().shape != ours.squeeze().shape:
        return expected
    theirs, known = np.nan_to_num(theirs.reshape(ours.shape)), np.nan_to_num(ours)
    agreement = np.abs(theirs + known) - np.abs(theirs - known)
    by_column = ours.ndim == ours.squeeze().ndim == 2
    return np.where(np.nansum(agreement, axis=0 if by_column else None) < 0, -ours, ours)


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
    if isinstance(value, Remote) and value._kind in ("generator", "map", "filter", "zip"):
        return "Its items are not worked out yet: put it in `list(...)`."
    return f"Give {wanted}."


def _alone(value: Any) -> Any:
    """The one item of a collection that has no other. Else the value itself."""
    items = as_items(value)
    return items[0] if items is not None and len(items) == 1 else value


def _numbers(value: Any, original: Any, expected: Array, tolerance: Tolerance) -> str | None:
    numbers = as_numbers(value)
    if numbers is None and np.isnan(expected).any() and (items := as_items(value)):
        numbers = as_numbers([np.nan if is_missing(item) else item for item in items])
    if numbers is None:
        return not_numbers(value, "numbers" if expected.size != 1 else "a number")
    if numbers.shape != expected.shape:
        if numbers.squeeze().shape != expected.squeeze().shape:
            return f"Give {show_shape(expected.shape)}, not {show_shape(numbers.shape)}."
        numbers = numbers.reshape(expected.shape)
    close = tolerance.accepts(numbers, expected)
    if tolerance.literal and (wrong := wrong_integers(value, original, tolerance)) is not None:
        close = close & ~wrong.reshape(close.shape)
    if close.all():
        return None
    if np.isnan(numbers[~close]).any():
        return "NaN means not a number: look for missing data, 0/0, or a log or root below 0."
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
        return (
            not_numbers(value, "a list") if isinstance(value, Remote) else "Give a list of values."
        )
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
    found = _sequences(sorted(items, key=sort_key), sorted(expected, key=sort_key), tolerance)
    return found and "It does not have the right items."


def _mappings(value: Any, expected: Any, tolerance: Tolerance) -> str | None:
    if not (isinstance(value, dict) or (is_series(value) and has_unique_rows(value))):
        return "Give a Series of labelled values." if is_series(expected) else "Give a dictionary."
    value, expected = (by_label(each.items()) for each in (value, expected))
    if extra := [key for key in value if key not in expected]:
        return f"It should have no entry for {show(extra[0])}."
    if len(value) < len(expected):
        return f"It lacks {count(len(expected) - len(value), 'key')}."
    for key, wanted in expected.items():
        if found := difference(value[key], wanted, tolerance):
            return f"For {show(key)} it has {show(value[key])}. {found}"
    return None


def table_form(value: Any, columns: list[Any] | None, rows: int | None) -> str | None:
    if not is_table(value):
        return "Give a pandas DataFrame."
    value = with_columns(value, columns or [])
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
    if has_text_labels(expected) or (is_labelled(expected) and is_labelled(value)):
        rows, wanted = row_numbers(value), row_numbers(expected)
        if rows.keys() != wanted.keys():
            return "Its rows do not have the right labels."
        value = value.iloc[[rows[label] for label in wanted]]
    places = {name: place for place, name in enumerate(value.columns)}
    for name, column in expected.items():
        theirs = value.iloc[:, places[name]].to_numpy()
        is_whole = column.dtype.kind == "i" and tolerance in (DEFAULT, RETURNED)
        allowed = _WHOLE if is_whole else tolerance
        if found := difference(theirs, column.to_numpy(), allowed):
            return f"Look at the column {show(name)}. {found}"
    return None
