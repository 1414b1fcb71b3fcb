"""Values as bounded JSON, and back.

Null, truth values, modest numbers and text stand for themselves. Anything else is a list whose
first item is a tag, which says what kind of value wrote it and can read it.
"""

from collections.abc import Callable, Iterable
from math import isfinite
from typing import Any

import numpy as np

from .. import limits
from ..kinds import KINDS, exact_types, kind_of
from ..kinds.kind import Malformed
from ..kinds.values import Array

_BY_TAG = {tag: kind for kind in KINDS for tag in kind.tags}
_FLOATS_HOLD = 2**53
# What Python and the libraries raise when they are given parts that do not fit together.
_MISFITS = (TypeError, ValueError, LookupError, ArithmeticError, NotImplementedError, ImportError)


def encodable(text: str) -> str:
    """The text with "?" in place of each lone surrogate, which UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


class _Nested:
    """Counts the items of one message, and how deeply they are nested."""

    def __init__(self) -> None:
        self.allowance = limits.Allowance()
        self._depth = 0

    def _inside(self, work: Callable[[Any, Any], Any], value: Any) -> Any:
        if self._depth > limits.DEPTH:
            raise limits.TooLarge(f"more than {limits.DEPTH} levels of nesting")
        self._depth += 1
        try:
            return work(value, self)
        finally:
            self._depth -= 1


class Encoder(_Nested):
    """Writes one message. ``refer`` gives the entry for an object that is not sent as data."""

    def __init__(self, refer: Callable[[Any, bool], list[Any]], keeps_objects: bool) -> None:
        super().__init__()
        self._refer = refer
        self.keeps_objects = keeps_objects
        self.opens_objects = not keeps_objects
        self.keeps_types = False

    def encode(self, value: Any) -> Any:
        self.allowance.items(1)
        cls = type(value)
        if cls is str:
            return self.text(value)
        if (cls is float and isfinite(value)) or (cls is int and abs(value) < _FLOATS_HOLD):
            return value
        kind = kind_of(value)
        if self.keeps_types:
            return self._inside(lambda *_: exact_types.KIND.encode_around(value, kind, self), value)
        return self._inside(kind.encode, value)

    def each(self, values: Iterable[Any]) -> list[Any]:
        return [self.encode(value) for value in values]

    def text(self, value: str) -> str:
        # JSON may spend two six-byte escapes on one character.
        self.allowance.bytes(len(value) * (2 if value.isascii() and value.isprintable() else 12))
        return encodable(value)

    def as_object(self, value: Any, holds_data: bool = False) -> list[Any]:
        self.allowance.items(10)  # A description of the object's class goes with it.
        return self._refer(value, holds_data)


class Decoder(_Nested):
    """Reads one message. It may come from a student's process, so none of it is trusted."""

    def __init__(self, resolve: Callable[[list[Any]], Any]) -> None:
        super().__init__()
        self._resolve = resolve

    def decode(self, data: Any) -> Any:
        self.allowance.items(1)
        match data:
            case None | bool() | float():
                return data
            case int() if data.bit_length() <= 64:
                return data
            case str():
                self.allowance.bytes(len(data))
                return encodable(data)
            case [str(tag), *_] if tag in _BY_TAG:
                try:
                    return self._inside(_BY_TAG[tag].decode, data)
                except _MISFITS as error:
                    raise Malformed(str(error)[:200]) from error
        raise Malformed("an unknown kind of value")

    def each(self, items: list[Any]) -> list[Any]:
        return [self.decode(item) for item in items]

    def column(self, data: Any) -> Array:
        column = self.decode(data)
        if type(column) is not np.ndarray or column.ndim != 1:
            raise Malformed("a column that is not a row of values")
        return column

    def resolve(self, data: list[Any]) -> Any:
        self.allowance.items(10)
        return self._resolve(data)
