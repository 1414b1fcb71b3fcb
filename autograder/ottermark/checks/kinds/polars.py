"""polars' DataFrames and Series. They arrive as themselves, and are compared as pandas' are."""

from importlib import import_module
from typing import Any

from .kind import Decoder, Encoder, Kind, Malformed
from .rows import has_text_labels
from .values import is_instance


class Polars(Kind):
    tags = ("polars",)

    def recognises(self, value: Any) -> bool:
        return _is_frame(value) or is_instance(value, "polars", "Series")

    def encode(self, value: Any, encoder: Encoder) -> Any:
        columns = value.get_columns() if _is_frame(value) else [value]
        encoder.allowance.columns(len(columns))
        names = encoder.each(column.name for column in columns)
        return ["polars", _is_frame(value), names, encoder.each(map(_contents, columns))]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        polars = import_module("polars")
        _, is_frame, names, contents = data
        decoder.allowance.columns(len(contents))
        pairs = list(zip(decoder.each(names), decoder.each(contents), strict=True))
        try:
            columns = [polars.Series(name, items, strict=False) for name, items in pairs]
            return polars.DataFrame(columns) if is_frame else columns[0]
        except (polars.exceptions.PolarsError, polars.exceptions.PanicException) as error:
            raise Malformed("columns that do not make a table") from error

    def translate(self, value: Any, other: Any) -> Any:
        import pandas as pd

        if _is_frame(value):
            return pd.DataFrame({column.name: _contents(column) for column in value.get_columns()})
        if has_text_labels(other):
            return _contents(value)  # It has no labels to lose, so it is matched as an array is.
        return pd.Series(_contents(value), name=value.name)


def _is_frame(value: Any) -> bool:
    return is_instance(value, "polars", "DataFrame")


def _contents(column: Any) -> Any:
    """A column as an array where that loses nothing, and otherwise as a list."""
    is_numbers = column.dtype.is_integer() or column.dtype.is_float()
    return column.to_numpy() if is_numbers and not column.null_count() else column.to_list()


KIND = Polars()
