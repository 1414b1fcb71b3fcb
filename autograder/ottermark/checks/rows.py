"""Brings a student's table or Series into the layout of the expected one."""

import datetime
from collections.abc import Iterable
from typing import Any

import numpy as np

from .values import as_items, as_moment, is_missing, is_series, is_table


def has_text_labels(value: Any) -> bool:
    return (
        _has_rows(value)
        and all(isinstance(label, str) for label in value.index)
        and value.index.is_unique
    )


def is_labelled(value: Any) -> bool:
    """Whether rows have names of their own, as against numbers left over from filtering."""
    return has_text_labels(value) or (
        _has_rows(value)
        and (None not in value.index.names or value.index.dtype.kind == "M")
        and has_unique_rows(value)
    )


def by_label(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """A dictionary in which a day, or a missing label, has one spelling."""
    return {_label(label): item for label, item in pairs}


def row_numbers(table: Any) -> dict[Any, int]:
    """Each row's place by its label. Empty if the labels do not tell the rows apart."""
    if not has_unique_rows(table):
        return {}
    return by_label((label, place) for place, label in enumerate(table.index))


def with_columns(table: Any, columns: list[Any]) -> Any:
    """The table, with row labels that are wanted as columns made into columns."""
    names = table.index.names
    wanted = len(set(names)) == len(names) and all(
        name is not None and name in columns and name not in list(table.columns) for name in names
    )
    return table.reset_index() if wanted else table


def laid_out_like(value: Any, expected: Any) -> Any:
    """Undoes what changes no data: ``reset_index``, ``set_index`` and ``to_frame``."""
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
    if is_labelled(value) and is_labelled(expected):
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
    return [items[place] for place in _places(items, wanted)]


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
    return (5, str(as_moment(item)) if isinstance(item, datetime.date) else repr(item))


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


def _label(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_label, label))
    if is_missing(label):
        return None
    return as_moment(label) if isinstance(label, datetime.date) else label
