"""NumPy's arrays and scalars, and other arrays that have no labels to lose."""

import base64
import math
from typing import Any

import numpy as np

from .containers import difference_in_sequences
from .kind import Comparison, Decoder, Encoder, Kind, Malformed, Style
from .remote import has_labels
from .values import is_instance
from .wording import first_few

# The type in which each of NumPy's kinds of element is sent.
_SENT_AS = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8", "c": "<c16"}
_SENT_AS |= {"M": "<M8[us]", "m": "<m8[us]"}
_MOST_DIMENSIONS = 8


class Arrays(Kind):
    tags = ("array", "objects")

    def recognises(self, value: Any) -> bool:
        if isinstance(value, np.ndarray | np.generic):
            return True
        return hasattr(type(value), "__array__") and not callable(value) and not has_labels(value)

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if not isinstance(value, np.ndarray | np.generic):
            value = np.asarray(value)
        encoder.allowance.numbers(_size(value.shape))
        if is_instance(value, "numpy.ma", "MaskedArray") and value.dtype.kind in "iuf":
            value = np.ma.filled(value.astype(float), np.nan)
        array = np.asarray(value)
        if array.dtype.kind == "u" and array.size and array.max() >= 2**63:
            array = array.astype(object)
        elif array.dtype.kind in _SENT_AS:
            array = array.astype(_SENT_AS[array.dtype.kind], copy=False)
        if array.ndim == 0:
            return encoder.encode(array.item())
        if array.dtype.kind not in _SENT_AS:
            return ["objects", list(array.shape), encoder.each(array.flat)]
        encoder.allowance.bytes(array.nbytes * 4 // 3)
        text = base64.b64encode(array.tobytes()).decode()
        return ["array", array.dtype.str, list(array.shape), text]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        shape = data[-2]
        if not 0 < len(shape) <= _MOST_DIMENSIONS or any(
            type(length) is not int or length < 0 for length in shape
        ):
            raise Malformed("an array of impossible shape")
        decoder.allowance.numbers(_size(shape))
        match data:
            case ["array", str(dtype), _, str(text)] if dtype in _SENT_AS.values():
                decoder.allowance.bytes(len(text))
                raw = base64.b64decode(text)
                if dtype == "|b1":
                    return np.frombuffer(raw, np.uint8).reshape(shape) != 0
                return np.frombuffer(raw, dtype).reshape(shape).copy()
            case ["objects", _, list(items)]:
                return np.fromiter(decoder.each(items), object, len(items)).reshape(shape)
        raise Malformed("a broken array")

    def translate(self, value: Any, other: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        return difference_in_sequences(value, expected, compare)

    def show(self, value: Any, style: Style) -> str:
        array = np.atleast_1d(np.asarray(value))
        return f"[{first_few(map(style.part, array), len(array))}]"


def _size(shape: Any) -> int:
    """An array with no elements can still have a vast shape, so a length of 0 counts as 1."""
    return math.prod(max(length, 1) for length in shape)


KIND = Arrays()
