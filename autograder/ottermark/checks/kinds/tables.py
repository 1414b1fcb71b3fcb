"""pandas' DataFrames and Series."""

from typing import Any

import numpy as np

from .containers import as_keys, difference_in_mappings, difference_in_sequences
from .kind import Comparison, Decoder, Encoder, Kind, Malformed, Style
from .rows import (
    are_matched_by_label,
    by_label,
    has_row_numbers,
    has_text_labels,
    has_the_same_keys,
    has_unique_rows,
    is_labelled,
    laid_out_like,
    with_columns,
    without_spare_level,
)
from .values import as_items, is_series, is_table
from .wording import count


class Tables(Kind):
    tags = ("series", "table")

    def recognises(self, value: Any) -> bool:
        return is_series(value) or is_table(value)

    def encode(self, value: Any, encoder: Encoder) -> Any:
        # A MultiIndex of one level, as from value_counts on a table, is that level.
        index = value.index.get_level_values(0) if value.index.nlevels == 1 else value.index
        labels = encoder.each((index.to_numpy(), list(index.names)))
        if is_series(value):
            return ["series", labels, *encoder.each((value.name, value.to_numpy()))]
        encoder.allowance.columns(value.shape[1])
        columns = encoder.each(column.to_numpy() for _, column in value.items())
        return ["table", labels, encoder.each(value), columns]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        import pandas as pd

        match data:
            case ["series", [labels, levels], name, column]:
                decoder.allowance.columns(1)
                index = _index(labels, levels, decoder)
                return pd.Series(decoder.column(column), index, name=decoder.decode(name))
            case ["table", [labels, levels], list(names), list(columns)]:
                decoder.allowance.columns(len(columns))
                arrays = dict(enumerate(map(decoder.column, columns)))
                table = pd.DataFrame(arrays, _index(labels, levels, decoder))
                names = as_keys(decoder.each(names))
                depths = {len(name) if type(name) is tuple else 0 for name in names}
                has_levels = len(depths) == 1 and 1 < depths.pop() < 10
                table.columns = pd.Index(
                    names, None if has_levels else object, tupleize_cols=has_levels
                )
                return table
        raise Malformed("a broken table")

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        value = laid_out_like(value, expected)
        if is_table(expected):
            return _difference_in_tables(value, without_spare_level(expected, value), compare)
        if is_series(value) and has_text_labels(expected):
            return difference_in_mappings(value, expected, compare)
        if is_labelled(expected) and (
            as_items(value) is None or are_matched_by_label(value, expected)
        ):
            return difference_in_mappings(value, expected, compare)
        by_position = difference_in_sequences(value, expected, compare)
        # The labels 0 to n - 1 may be only row numbers, so there either reading will do.
        if has_the_same_keys(value, expected) and (by_position or not has_row_numbers(expected)):
            return difference_in_mappings(value, expected, compare)
        return by_position

    def show(self, value: Any, style: Style) -> str:
        if is_table(value):
            return f"a table of {count(len(value), 'row')} and {count(value.shape[1], 'column')}"
        return style.part(value.to_dict() if has_text_labels(value) else value.to_numpy())


def table_form(value: Any, columns: list[Any] | None, rows: int | None, show: Any) -> str | None:
    """What is amiss, if the value is not a table with just these columns and this many rows."""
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


def _difference_in_tables(value: Any, expected: Any, compare: Comparison) -> str | None:
    if isinstance(value, np.ndarray) and value.shape == expected.shape:
        value = type(expected)(value, expected.index, expected.columns)
    if found := table_form(value, list(expected.columns), len(expected), compare.show):
        return found
    if has_text_labels(expected) or are_matched_by_label(value, expected):
        if not has_unique_rows(value):
            return "Its rows do not have the right labels."
        numbered = (zip(table.index, range(len(table)), strict=True) for table in (value, expected))
        rows, wanted = by_label(*numbered)
        if rows.keys() != wanted.keys():
            return "Its rows do not have the right labels."
        value = value.iloc[[rows[label] for label in wanted]]
    places = {name: place for place, name in enumerate(value.columns)}
    for name, column in expected.items():
        if found := compare(value.iloc[:, places[name]].to_numpy(), column.to_numpy()):
            return f"Look at the column {compare.show(name)}. {found}"
    return None


def _index(labels: Any, levels: Any, decoder: Decoder) -> Any:
    import pandas as pd

    labels, names = decoder.column(labels), list(decoder.decode(levels))
    if len(names) == 1:
        return pd.Index(labels, name=names[0], tupleize_cols=False)
    decoder.allowance.columns(len(names))
    if not all(type(label) is tuple and len(label) == len(names) for label in labels):
        raise Malformed("labels that do not fit their levels")
    return pd.MultiIndex.from_tuples(list(labels), names=names)


KIND = Tables()
