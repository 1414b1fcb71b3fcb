"""Python values as bounded JSON. Anything but null, a truth value, a modest number or text is a
list that starts with a tag."""

import base64
import datetime
import math
import numbers
from collections import Counter, deque
from collections.abc import Callable, Mapping, MappingView
from typing import Any

import numpy as np

from . import limits
from .figures import axes_of, read_panels
from .values import Array, Remote, is_instance, is_series, is_table

_WIRE_TYPES = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8", "c": "<c16"}
_WIRE_TYPES |= {"M": "<M8[us]", "m": "<m8[us]"}
_PACK_FROM = 64


class Encoder:
    """Encodes the values of one message. ``keep`` gives a handle for what has no plain form."""

    def __init__(self, keep: Callable[[Any], int]) -> None:
        self._keep = keep
        self._budget = limits.Budget()

    def encode(self, value: Any, depth: int = 0) -> Any:
        self._budget.item(depth)
        if value is None or value is True or value is False:
            return value
        if value is ...:
            return ["blank"]
        # The base type's own method is used, so that a subclass has no say.
        if isinstance(value, float):
            number = float.__float__(value)
            return number if math.isfinite(number) else ["float", repr(number)]
        if isinstance(value, int):
            return self._integer(int.__int__(value))
        if isinstance(value, str):
            return self._text(str.__str__(value))
        if isinstance(value, Remote):
            return self._remote(value)
        if axes := axes_of(value):
            return self.plot(value, axes)
        if isinstance(value, np.ndarray | np.generic):
            return self._array(value, depth)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            names = self._each(value._fields, depth)
            return ["fields", self._keep(value), names, self._each(value, depth)]
        if isinstance(value, list | tuple | range | deque | MappingView):
            return self._sequence(value, depth)
        if isinstance(value, set | frozenset):
            return ["set", self._each(value, depth)]
        if isinstance(value, Mapping):
            tag = "record" if hasattr(type(value), "__getattr__") else "dict"
            tag = "counter" if isinstance(value, Counter) else tag
            return [tag, self._each(value.keys(), depth), self._each(value.values(), depth)]
        if is_series(value):
            labels = self._labels(value.index, depth)
            return ["series", labels, self.encode(value.to_numpy(), depth + 1)]
        if is_table(value):
            self._budget.columns(value.shape[1])
            columns = self._each((column.to_numpy() for _, column in value.items()), depth)
            return ["table", self._labels(value.index, depth), self._each(value, depth), columns]
        return self._other(value, depth)

    def plot(self, value: Any, axes: list[Any]) -> list[Any]:
        return ["plot", self._keep(value), self.encode(read_panels(axes))]

    def _each(self, values: Any, depth: int) -> list[Any]:
        return [self.encode(value, depth + 1) for value in values]

    def _integer(self, value: int) -> Any:
        if value.bit_length() <= 53:
            return value
        if value.bit_length() > limits.INTEGER_BITS:
            raise limits.TooLarge(f"a whole number of more than {limits.INTEGER_BITS:,} bits")
        return ["int", self._text(hex(value))]

    def _text(self, value: str) -> str:
        # JSON may spend two six-byte escapes on one character.
        self._budget.bytes(len(value) * (2 if value.isascii() and value.isprintable() else 12))
        return value.encode(errors="replace").decode()

    def _sequence(self, value: Any, depth: int) -> list[Any]:
        tag = "tuple" if isinstance(value, tuple) else "list"
        if _PACK_FROM <= len(value) <= limits.NUMBERS:
            kinds = set(map(type, value))
            if (
                kinds <= {float, np.float64}
                or kinds <= {int, np.int64}
                or kinds <= {bool, np.bool_}
            ):
                packed = np.array(list(value))
                if packed.dtype.kind != "f" or int not in kinds:
                    return ["packed", tag, self._array(packed, depth)]
        return [tag, self._each(value, depth)]

    def _array(self, value: Array | np.generic, depth: int) -> Any:
        kind = value.dtype.kind
        self._budget.numbers(math.prod(max(length, 1) for length in value.shape))
        if is_instance(value, "numpy.ma", "MaskedArray") and kind in "iuf":
            value, kind = np.ma.filled(value.astype(float), np.nan), "f"
        array = np.asarray(value)
        if kind == "u" and array.size and array.max() >= 2**63:
            array = array.astype(object)
        elif kind in _WIRE_TYPES:
            array = array.astype(_WIRE_TYPES[kind], copy=False)
        if array.ndim == 0:
            return self.encode(array.item(), depth + 1)
        if array.dtype.kind not in _WIRE_TYPES:
            return ["objects", list(array.shape), self._each(array.flat, depth)]
        self._budget.bytes(array.nbytes * 4 // 3)
        data = base64.b64encode(array.tobytes()).decode()
        return ["array", array.dtype.str, list(array.shape), data]

    def _labels(self, index: Any, depth: int) -> list[Any]:
        name = list(index.names) if index.nlevels > 1 else index.name
        return [self.encode(index.to_numpy(), depth + 1), self.encode(name, depth + 1)]

    def _other(self, value: Any, depth: int) -> Any:
        if isinstance(value, complex):
            return ["complex", *self._each((value.real, value.imag), depth)]
        if type(value).__name__ in ("NAType", "NaTType"):
            return ["float", "nan"]
        for kind in (datetime.datetime, datetime.date, datetime.time):
            if isinstance(value, kind):
                return [kind.__name__, kind.isoformat(value)]  # type: ignore[arg-type]
        if isinstance(value, datetime.timedelta):
            return ["timedelta", value.days, value.seconds, value.microseconds]
        if is_instance(value, "pandas", "Period") or is_instance(value, "pandas", "Interval"):
            return self._text(str(value))
        if isinstance(value, bytes | bytearray):
            return ["bytes", self._text(value.hex())]
        if is_instance(value, "scipy.sparse", "sparray") or is_instance(
            value, "scipy.sparse", "spmatrix"
        ):
            limits.Budget().numbers(math.prod(value.shape))
            return self._array(value.toarray(), depth)
        if isinstance(value, slice):
            return ["slice", *self._each((value.start, value.stop, value.step), depth)]
        if is_instance(value, "sympy.logic.boolalg", "BooleanAtom"):
            return bool(value)
        if isinstance(value, numbers.Rational) and value.denominator == 1:
            return self._integer(int(value.numerator))
        if isinstance(value, numbers.Number) or (
            is_instance(value, "sympy", "Expr") and value.is_number
        ):
            number = complex(value)
            return self.encode(number if number.imag else number.real, depth + 1)
        if hasattr(type(value), "__array__") and not callable(value):
            return self._array(np.asarray(value), depth)
        return self._remote(value)

    def _remote(self, value: Any) -> list[Any]:
        return ["remote", self._keep(value), self._text(type(value).__name__[:60]), callable(value)]
