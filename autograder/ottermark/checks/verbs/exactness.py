"""The verbs for a question whose task is a type, a dtype, a shape or an order."""

import datetime
import decimal
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ..kinds import show, translated
from ..kinds.instances import fields_of, opened
from ..kinds.plots.panels import Plot
from ..kinds.remote import Remote, type_of
from ..kinds.rows import sort_key
from ..kinds.values import Fields, as_items, is_instance, is_missing, is_series, is_table
from ..verdicts import CheckFault
from .subject import Subject, verb

# NumPy's scalars stand for Python's, since pandas and NumPy hand them out unasked.
_NUMPY_TOO: dict[Any, type] = {int: np.integer, float: np.floating, bool: np.bool_}
# The words that stand for dtypes of any size, and the letters by which NumPy knows those.
_FAMILIES = {"int": "iu", "float": "f", "bool": "b", "complex": "c"}
_FAMILIES |= {"datetime": "M", "datetime64": "M", "timedelta": "m", "timedelta64": "m"}


class ExactnessVerbs(Subject):
    @verb
    def is_a(self, *classes: Any) -> Self:
        """An instance of one of these classes, or of a subclass."""
        self._require_types("is_a")
        classes = classes[0] if len(classes) == 1 and type(classes[0]) is tuple else classes
        classes = tuple(map(self._class, classes))
        if not classes:
            raise CheckFault("is_a takes a class, as in is_a(list).")
        names = " or ".join(cls.__name__ for cls in classes)
        if not any(_is_instance(self._original, cls) for cls in classes):
            found = type_of(self._original).__name__
            if found in names.split():
                found = "another class of that name"
            raise self._failure(f"Its type should be {names}, not {found}.")
        self._confirm(f"is of type {names}.")
        return self

    @verb
    def is_exact(self) -> Self:
        """A number, a formula or a collection of them, with no floating-point number in it."""
        self._require_types("is_exact")
        if _has_floats(self._original):
            raise self._failure("Give the exact value, with no floating-point number in it.")
        self._confirm("is exact.")
        return self

    @verb
    def has_dtype(self, dtype: Any) -> Self:
        """An array, Series or table of this dtype. A dictionary gives one for each named column."""
        self._require_types("has_dtype")
        value = self._original
        value = value if isinstance(value, Remote) else translated(value)
        if is_table(value):
            wanted = dtype if isinstance(dtype, Mapping) else dict.fromkeys(value.columns, dtype)
            parts = [
                (f"Its column {show(name)}", self._column(value, name), each)
                for name, each in wanted.items()
            ]
        elif isinstance(dtype, Mapping):
            raise self._failure("Give a pandas DataFrame.")
        else:
            parts = [("It", value, dtype)]
        for what, column, each in parts:
            name = _dtype_name(each)
            if not hasattr(column, "dtype"):
                raise self._failure(f"Give an array or a Series of dtype {name}.")
            if not _has_dtype(column, name):
                raise self._failure(f"{what} should have dtype {name}, not {column.dtype}.")
        self._confirm("has the right dtype.")
        return self

    @verb
    def has_shape(self, *shape: Any) -> Self:
        """Just this shape, so that a row is not a column. None allows any length."""
        wanted = tuple(shape[0]) if len(shape) == 1 and np.ndim(shape[0]) else shape
        found = _shape_of(self._value)
        if found is None:
            raise self._failure("Give an array whose rows are all of one length.")
        text = str(wanted).replace("None", "any")
        if len(found) != len(wanted) or any(
            length not in (None, actual) for length, actual in zip(wanted, found, strict=True)
        ):
            raise self._failure(f"Its shape should be {text}, not {found}.")
        self._confirm(f"has shape {text}.")
        return self

    @verb
    def is_sorted(self, by: Any = None, descending: bool | Sequence[bool] = False) -> Self:
        """Items, rows or bars in order. Ties, and missing values, may stand anywhere."""
        keys = by if isinstance(by, list) else [by]
        falls = list(descending) if isinstance(descending, Sequence) else [descending] * len(keys)
        if len(falls) != len(keys):
            raise CheckFault("`descending` is one truth value, or a list of one for each of `by`.")
        if not any(_is_in_order(columns, falls) for columns in self._sort_columns(keys)):
            what = f" by {' and then '.join(map(show, keys))}" if by is not None else ""
            way = "largest" if falls[0] else "smallest"
            raise self._failure(f"It should be sorted{what}, with the {way} first.")
        self._confirm("is in order.")
        return self

    def _sort_columns(self, keys: list[Any]) -> list[list[list[Any]]]:
        """Each way to read the answer, as a list of the values of each key."""
        if isinstance(self._value, Plot):
            return [
                [[bar[1 if key is None else 0] for bar in panel.named_bars[::way]] for key in keys]
                for panel in self._value.panels
                if panel.named_bars
                for way in ((1, -1) if panel.details.has_lying_bars else (1,))
            ]
        is_pandas = is_table(self._original) or is_series(self._original)
        value = self._original if is_pandas else translated(self._value)
        return [[self._sort_values(value, key) for key in keys]]

    def _sort_values(self, value: Any, key: Any) -> list[Any]:
        if is_table(value) or is_series(value):
            column = self._column(value, key)
            ranks = getattr(column.dtype, "ordered", False) and column.dtype.categories
            if ranks is not False:
                return [None if is_missing(item) else ranks.get_loc(item) for item in column]
            return [None if gap else item for item, gap in zip(column, column.isna(), strict=True)]
        if isinstance(value, dict):
            return list(value if key == "index" else value.values())
        if (items := as_items(value)) is None:
            raise self._failure("Give a list, an array or a table, which has an order.")
        return items if key is None else [self._part(item, key) for item in items]

    def _part(self, item: Any, key: Any) -> Any:
        item = opened(item)
        parts = item if isinstance(item, dict) else fields_of(item)
        if key in parts:
            return parts[key]
        items = as_items(item) or []
        if type(key) is int and -len(items) <= key < len(items):
            return items[key]
        raise self._failure(f"Its item {show(item)} has no {show(key)}.")

    def _column(self, value: Any, name: Any) -> Any:
        """A column or a level of the index. With no name, the one column that holds the values."""
        if is_table(value) and list(value.columns).count(name) == 1:
            return value[name]
        if name is not None and name in value.index.names:
            return value.index.get_level_values(name)
        if name == "index":
            return value.index.to_flat_index()
        if is_series(value):
            return value
        # reset_index() puts a Series' labels first, and its values last.
        if name is None and value.shape[1]:
            return value.iloc[:, -1]
        raise self._failure(f"It needs one column {show(name)}.")

    def _class(self, cls: Any) -> Any:
        if isinstance(cls, type) or (isinstance(cls, Remote) and "builtins:type" in cls._lineage):
            return cls
        if not self._tally.inputs:
            raise CheckFault("is_a takes a class, as in is_a(list).")
        raise self._failure(f"Its class should be defined, but is {show(self._expected(cls))}.")

    def _require_types(self, name: str) -> None:
        if not (self._alone or self._tally.sees_types):
            raise CheckFault(
                f"Write {name} in the check's own cell, or in the function that gets the answer."
            )


def _is_instance(value: Any, cls: Any) -> bool:
    if isinstance(value, Fields) and value._whole is not None and cls is not tuple:
        value = value._whole
    if cls is int and isinstance(value, bool):
        return False
    # The student cannot have a class of the author's, so it stands for their own of that name.
    lineage = value._lineage if isinstance(value, Remote) and _is_authors(cls) else ()
    if any(name.partition(":")[2] == cls.__name__ for name in lineage):
        return True
    return isinstance(value, cls) or (
        type(cls) is type and isinstance(value, _NUMPY_TOO.get(cls, ()))
    )


def _is_authors(cls: Any) -> bool:
    """Whether a class is defined in a check, in the ignored cell or in ``solutions``."""
    if isinstance(cls, Remote):
        return False
    return cls.__module__.partition(".")[0] in ("checks", "__main__", "solutions")


def _has_floats(value: Any) -> bool:
    if isinstance(value, Remote):
        if {"sympy.core.numbers:Float", "decimal:Decimal"} & set(value._lineage):
            return True
        if "fractions:Fraction" in value._lineage:
            return False
        if any(name.startswith("sympy.") for name in value._lineage):
            is_atom = "sympy.core.basic:Atom" in value._lineage
            return not is_atom and hasattr(value, "atoms") and _has_floats(value.atoms())
        value = opened(value)
    if is_instance(value, "sympy", "Basic"):
        return bool(value.is_Float) or _has_floats(value.args)
    if isinstance(value, dict):
        return _has_floats(list(value.items()))
    if is_table(value):
        return _has_floats([column for _, column in value.items()])
    if is_series(value) and value.dtype == object and _has_floats(value.tolist()):
        raise CheckFault("A table's fractions and roots arrive as floats. Ask for a list instead.")
    if (items := value if isinstance(value, set | frozenset) else as_items(value)) is not None:
        return any(map(_has_floats, items))
    return isinstance(value, float | complex | np.inexact | decimal.Decimal)


def _dtype_name(dtype: Any) -> str:
    return dtype.__name__.removesuffix("_") if isinstance(dtype, type) else str(dtype)


def _has_dtype(column: Any, name: str) -> bool:
    found = str(column.dtype)
    if name in _FAMILIES:
        return str(getattr(column.dtype, "kind", "O")) in _FAMILIES[name]
    if name in ("str", "string") and found == "object":
        items = np.ravel(column).tolist()
        return all(isinstance(item, str) or is_missing(item) for item in items)
    if name in ("str", "string"):
        return found.startswith(("str", "<U"))
    return found == name


def _shape_of(value: Any) -> tuple[int, ...] | None:
    if isinstance(value, list | tuple):
        shapes = set(map(_shape_of, value)) or {()}
        return None if len(shapes) > 1 or (inner := shapes.pop()) is None else (len(value), *inner)
    if isinstance(value, int | float | complex | str | datetime.date | None):
        return ()
    shape = getattr(value, "shape", None)
    return tuple(shape) if isinstance(shape, tuple) else None


def _is_in_order(columns: list[list[Any]], falls: list[bool]) -> bool:
    rows = (row for row in zip(*columns, strict=True) if not is_missing(row[0]))
    for before, after in pairwise(rows):
        for one, other, falling in zip(before, after, falls, strict=True):
            if is_missing(one) or is_missing(other):
                break
            if (first := sort_key(one)) != (second := sort_key(other)):
                if (first > second) != falling and not _is_round_off(one, other):
                    return False
                break
    return True


def _is_round_off(one: Any, other: Any) -> bool:
    is_floats = isinstance(one, float) and isinstance(other, float)
    return is_floats and abs(one - other) < 1e-12 * abs(one)
