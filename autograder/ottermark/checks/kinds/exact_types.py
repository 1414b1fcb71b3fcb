"""The types and dtypes that the other kinds leave behind, sent for a check that asks about them.

NumPy's and pandas' values are sent as usual with a note of their dtypes, and rebuilt on arrival. A
range, a Fraction, a SymPy matrix or the like stays with the student, as an object that holds data.
"""

import numbers
import re
from collections.abc import Mapping, MappingView
from typing import Any

import numpy as np

from .kind import Decoder, Encoder, Kind, Malformed
from .values import is_instance, is_series, is_table

# Only these are rebuilt. Any other dtype could take far more memory than its data did.
_NUMPY = re.compile(r"bool|u?int\d+|float\d+|complex\d+|(datetime|timedelta)64\[\w+\]|object")
_PANDAS = re.compile(r"boolean|U?Int\d+|Float\d+|str|string|datetime64\[\w+, [\w/+:-]+\]")
_ARRIVE_AS_THEY_ARE = (int, float, complex, list, tuple, dict, set)


class ExactTypes(Kind):
    """The encoder turns to this kind first when it keeps types. No value is of it otherwise."""

    tags = ("typed",)

    def recognises(self, value: Any) -> bool:
        return False

    def encode_around(self, value: Any, kind: Kind, encoder: Encoder) -> Any:
        if _is_kept_apart(value):
            return encoder.as_object(value, holds_data=True)
        note = _note_of(value)
        # The note covers a table's columns, and the arrays that they are sent as need none.
        encoder.keeps_types = not (is_table(value) or is_series(value))
        try:
            data = kind.encode(value, encoder)
            return data if note is None else ["typed", encoder.encode(note), data]
        finally:
            encoder.keeps_types = True

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        note, value = decoder.each(data[1:])
        match note:
            case ["numpy", str(name)] if _NUMPY.fullmatch(name):
                return np.asarray(value, name)[()] if np.ndim(value) == 0 else _cast(value, name)
            case ["frozenset"]:
                return frozenset(value)
            case ["Timestamp" | "Timedelta" as name]:
                import pandas as pd

                return getattr(pd, name)(value)
            case ["series", labels, dtype] if is_series(value):
                return _column_as(value, dtype).set_axis(_column_as(value.index, labels))
            case ["table", labels, list(dtypes)] if is_table(value):
                value.index = _column_as(value.index, labels)
                for place, dtype in enumerate(dtypes):
                    value.isetitem(place, _column_as(value.iloc[:, place], dtype))
                return value
        raise Malformed("a value without its type")


def _is_kept_apart(value: Any) -> bool:
    if issubclass(type(value), (*_ARRIVE_AS_THEY_ARE, np.ndarray, np.generic)):
        return False
    return (
        issubclass(type(value), range | Mapping | MappingView | numbers.Number)
        or is_instance(value, "pandas", "Index")
        or is_instance(value, "pandas", "Categorical")
        or is_instance(value, "sympy", "MatrixBase")
        or (is_instance(value, "sympy", "Expr") and value.is_number)
    )


def _note_of(value: Any) -> list[Any] | None:
    if issubclass(type(value), np.ndarray | np.generic):
        return ["numpy", str(value.dtype)] if _NUMPY.fullmatch(str(value.dtype)) else None
    if is_series(value) or is_table(value):
        labels = _describe(value.index.dtype) if str(value.index.dtype) == "category" else None
        if is_series(value):
            return ["series", labels, _describe(value.dtype)]
        return ["table", labels, list(map(_describe, value.dtypes))]
    for name in ("Timestamp", "Timedelta"):
        if is_instance(value, "pandas", name):
            return [name]
    return ["frozenset"] if type(value) is frozenset else None


def _describe(dtype: Any) -> Any:
    if str(dtype) == "category":
        return [dtype.categories.to_numpy(), bool(dtype.ordered)]
    return str(dtype)


def _cast(array: Any, name: str) -> Any:
    if not isinstance(array, np.ndarray):
        raise Malformed("a dtype without its array")
    # A masked array of integers has arrived as floats, with NaN for what is masked.
    return array if array.dtype.kind == "f" and "int" in name else array.astype(name)


def _column_as(column: Any, dtype: Any) -> Any:
    import pandas as pd

    match dtype:
        case [np.ndarray() as categories, bool(ordered)]:
            return column.astype(pd.CategoricalDtype(categories, ordered))
        case str(name) if "," in name and _PANDAS.fullmatch(name):
            return pd.to_datetime(column, utc=True).astype(name)
        case str(name) if _NUMPY.fullmatch(name) or _PANDAS.fullmatch(name):
            return column.astype(name)
    return column


KIND = ExactTypes()
