"""Brings a student's table or Series into the layout of the expected one."""

import datetime
from collections.abc import Iterable
from typing import Any

import numpy as np

from .dates import as_start, is_span
from .instances import fields_like, fields_of, opened
from .remote import Remote
from .values import as_items, as_moment, is_missing, is_series, is_table


def has_text_labels(value: Any) -> bool:
    return (
        _has_rows(value)
        and all(isinstance(label, str) for label in value.index)
        and value.index.is_unique
    )


def is_labelled(value: Any) -> bool:
    """Whether the rows have names of their own, and not just numbers left over from filtering."""
    return has_text_labels(value) or (
        _has_rows(value)
        and (
            None not in value.index.names
            or list(value.index.names).count(None) > 1
            or value.index.dtype.kind == "M"
            or is_span(value.index[0])
        )
        and has_unique_rows(value)
    )


def are_matched_by_label(value: Any, expected: Any) -> bool:
    """Whether the student's rows have labels that should be the expected ones.

    An index need not have a name for that. Only the row numbers 0 to n - 1, and numbers beside
    expected labels that are not numbers, say nothing about the rows.
    """
    if not is_labelled(expected) or not _has_rows(value):
        return False
    if is_labelled(value):
        return True
    labels, wanted = value.index, expected.index
    if labels.dtype.kind not in "iuf":
        return has_unique_rows(value)
    if wanted.dtype.kind not in "iuf":
        return False
    return set(labels) == set(wanted) or not has_row_numbers(value)


def has_the_same_keys(value: Any, expected: Any) -> bool:
    """Whether two Series have the same labels in another order, and these are data.

    This is for an expected index with no name. One that sorting has left out of order holds only
    row numbers, and there the order is the answer.
    """
    if not (is_series(value) and is_series(expected)) or value.index.equals(expected.index):
        return False
    labels = expected.index
    are_keys = (
        _is_a_tally(expected)
        or is_labelled(value)
        or (labels.is_monotonic_increasing and not has_row_numbers(expected))
    )
    is_alike = are_keys and len(value) == len(labels) and has_unique_rows(expected)
    return is_alike and has_unique_rows(value) and set(value.index) == set(labels)


def has_row_numbers(value: Any) -> bool:
    return set(value.index) == set(range(len(value)))


def is_ranked(expected: Any) -> bool:
    """Whether labelled rows seem to have been sorted by their numbers, and not by their labels."""
    if not is_labelled(expected) or len(expected) < 3 or _is_a_tally(expected):
        return False
    columns = [column for _, column in expected.items()] if is_table(expected) else [expected]
    return not expected.index.is_monotonic_increasing and any(
        column.dtype.kind in "iuf"
        and column.is_monotonic_increasing != column.is_monotonic_decreasing
        for column in columns
    )


def _is_a_tally(value: Any) -> bool:
    """``value_counts`` names its result so, and sorts it without being asked."""
    return is_series(value) and str(value.name) in ("count", "proportion")


def by_label(*labelled: Iterable[tuple[Any, Any]]) -> list[dict[Any, Any]]:
    """A dictionary for each run of labels and items, with the labels spelt alike in all.

    A period or an interval is spelt as text beside text. Otherwise a period is its first day.
    """
    runs = list(map(list, labelled))
    firsts = [run[0][0] for run in runs if run]
    as_text = any(_names_a_span(one, other) for one in firsts for other in firsts)
    found = [{_label(label, as_text): item for label, item in run} for run in runs]
    return [_by_first_days(each, found, firsts) for each in found]


def _by_first_days(
    items: dict[Any, Any], runs: list[dict[Any, Any]], firsts: list[Any]
) -> dict[Any, Any]:
    """``resample`` names a period by its last day, where another run may have its first."""
    if len(items) < 2 or not all(isinstance(label, datetime.datetime) for label in items):
        return items
    if all(run.keys() == items.keys() for run in runs):
        return items
    import pandas as pd

    unit = next((first.freq for first in firsts if hasattr(first, "ordinal")), "M")
    try:
        days = pd.DatetimeIndex(list(items))
        periods = days.to_period(unit)
        are_last = (periods.end_time.normalize() == days).all()
    except (ValueError, TypeError):  # They are of several time zones, or out of range.
        return items
    starts = dict(zip(periods.start_time, items.values(), strict=True))
    return starts if are_last and any(run.keys() == starts.keys() for run in runs) else items


def with_columns(table: Any, columns: list[Any]) -> Any:
    """The table, with row labels that are wanted as columns made into columns."""
    names = table.index.names
    wanted = len(set(names)) == len(names) and all(
        name is not None and name in columns and name not in list(table.columns) for name in names
    )
    return table.reset_index() if wanted else table


def laid_out_like(value: Any, expected: Any) -> Any:
    """Undoes ``reset_index``, ``set_index``, ``to_frame`` and the order of grouping."""
    value = _with_index_like(without_spare_level(value, expected), expected)
    if _has_rows(value) and _has_rows(expected) and value.index.nlevels > 1:
        names, wanted = list(value.index.names), list(expected.index.names)
        if names != wanted and len(set(names)) == len(wanted) and set(names) == set(wanted):
            return value.reorder_levels(wanted)
    return value


def without_spare_level(table: Any, other: Any) -> Any:
    """The table with one level of its column names, if that level has the other table's names.

    ``agg`` and ``pivot_table`` add a level when they are given a list.
    """
    if not (is_table(table) and is_table(other) and table.columns.nlevels > other.columns.nlevels):
        return table
    wanted = {*other.columns, *other.index.names}
    for level in range(table.columns.nlevels):
        # reset_index() names a column only on its first level.
        names = [name[level] if name[level] != "" else name[0] for name in table.columns]
        if len(set(names)) == len(names) and set(names) <= wanted:
            return table.set_axis(names, axis=1)
    return table


def _with_index_like(value: Any, expected: Any) -> Any:
    if is_series(value) and is_table(expected) and list(expected.columns) == [value.name]:
        value = value.to_frame()
    if is_series(value) and is_table(expected) and is_labelled(value):
        others = [name for name in expected.columns if name not in value.index.names]
        value = value.to_frame(others[0]) if len(others) == 1 else value
    if not is_table(value) or not value.columns.is_unique:
        return value
    if not (is_table(expected) or is_series(expected)):
        return value
    columns = list(expected.columns) if is_table(expected) else []
    names = list(expected.index.names)
    if all(name in list(value.columns) and name not in columns for name in names):
        value = value.set_index(names)
    if is_table(expected):
        return with_columns(value, columns)
    return value.iloc[:, 0] if value.shape[1] == 1 else value


def in_order_of(value: Any, expected: Any) -> Any:
    """The value's rows or items, each moved to the place of the expected one that it is like."""
    value = laid_out_like(value, expected)
    if are_matched_by_label(value, expected):
        return value
    if is_table(value) and is_table(expected):
        if value.shape != expected.shape or set(value.columns) != set(expected.columns):
            return value
        # Floats may have been rounded, so they only break ties.
        names = sorted(expected.columns, key=lambda name: expected[name].dtype.kind == "f")
        rows = (list(table[names].itertuples(index=False)) for table in (value, expected))
        return value.iloc[_places(*rows)]
    items = list(value) if isinstance(value, set) else as_items(value)
    wanted = as_items(expected)
    if items is None or wanted is None or len(items) != len(wanted):
        return value
    keys = (_like(each, opened(wanted[0])) for each in (items, wanted)) if wanted else ([], [])
    return [items[place] for place in _places(*keys)]


def _like(items: list[Any], model: Any) -> list[Any]:
    """Each item as a set if the model is one, or as the model's fields, so that all sort alike."""
    if isinstance(model, set | frozenset):
        return [item if (own := _members(item)) is None else own for item in items]
    if not (names := fields_of(model)):
        return items
    found = (fields_like(item, model) for item in items)
    return [
        list(fields.values()) if len(fields) == len(names) else item
        for item, fields in zip(items, found, strict=True)
    ]


def _members(item: Any) -> list[Any] | None:
    members = list(item) if isinstance(item, set | frozenset) else as_items(item)
    return None if members is None else sorted(members, key=sort_key)


def sort_key(item: Any) -> tuple[Any, ...]:
    """Orders plain values of any mixture of kinds."""
    if is_missing(item):
        return (0,)
    if isinstance(item, int | float):
        return (1, item, 0)
    if isinstance(item, complex):
        # Round-off in the real parts must not decide the order of conjugates.
        places = 8 - int(np.log10(abs(item))) if 0 < abs(item) < np.inf else 0
        return (1, round(item.real, places), item.imag)
    if (items := as_items(item)) is not None:
        return (2, *map(sort_key, items))
    if isinstance(item, dict):
        return (3, *sorted(map(sort_key, item.items())))
    if isinstance(item, set | frozenset):
        return (4, *sorted(map(sort_key, item)))
    if isinstance(item, Remote):
        return (6,)
    item = as_start(item)
    return (5, str(as_moment(item)) if isinstance(item, datetime.date) else str(item))


def _places(items: list[Any], wanted: list[Any]) -> list[int]:
    theirs, ours = (
        sorted(range(len(keys)), key=keys.__getitem__)
        for keys in (list(map(sort_key, items)), list(map(sort_key, wanted)))
    )
    return [theirs[rank] for rank in np.argsort(ours)]


def has_unique_rows(value: Any) -> bool:
    try:
        return len(set(map(_label, value.index))) == len(value)
    except TypeError:  # Labels such as lists cannot be looked up.
        return False


def _has_rows(value: Any) -> bool:
    return (is_series(value) or is_table(value)) and len(value) > 0


def _label(label: Any, as_text: bool = False) -> Any:
    if isinstance(label, tuple):
        return tuple(_label(part, as_text) for part in label)
    if type(label) in (str, int):
        return label
    if is_missing(label):
        return None
    if is_span(label):
        return str(label) if as_text else as_start(label)
    return as_moment(label) if isinstance(label, datetime.date) else label


def _names_a_span(label: Any, other: Any) -> bool:
    if isinstance(label, tuple) and isinstance(other, tuple):
        return any(map(_names_a_span, label, other))
    return isinstance(label, str) and is_span(other)
