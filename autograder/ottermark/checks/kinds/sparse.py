"""SciPy's sparse matrices. A small one arrives as an array, and a large one stays sparse."""

import math
from typing import Any

import numpy as np

from .. import limits
from .kind import Comparison, Decoder, Encoder, Kind, Malformed, Style
from .values import as_numbers, is_instance
from .wording import show_shape


class Sparse(Kind):
    tags = ("sparse",)

    def recognises(self, value: Any) -> bool:
        return any(is_instance(value, "scipy.sparse", base) for base in ("sparray", "spmatrix"))

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if math.prod(value.shape) <= limits.NUMBERS // 2 or len(value.shape) != 2:
            limits.Allowance().numbers(math.prod(value.shape))
            return encoder.encode(value.toarray())
        entries = value.tocoo()
        return ["sparse", *encoder.each((*value.shape, entries.data, entries.row, entries.col))]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        from scipy import sparse

        match data:
            case ["sparse", int(height), int(width), *parts] if min(height, width) > 0:
                decoder.allowance.numbers(max(height, width))
                entries, rows, columns = map(decoder.column, parts)
                if entries.dtype.kind in "bifc":
                    return sparse.csr_array((entries, (rows, columns)), (height, width))
        raise Malformed("a broken sparse matrix")

    def translate(self, value: Any, other: Any) -> Any:
        is_beside_dense = isinstance(other, np.ndarray | list) and len(other) == value.shape[0]
        fits = math.prod(value.shape) <= limits.NUMBERS
        return value.toarray() if is_beside_dense and fits else value

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        if not self.recognises(value) and (value := as_numbers(value)) is None:
            return "Give a matrix."
        if value.shape != expected.shape:
            return f"Give {show_shape(expected.shape)}, not {show_shape(value.shape)}."
        value = type(expected)(value)
        places = (abs(value) + abs(expected)).nonzero()
        if len(places[0]) and compare(value[places], expected[places]):
            return "Its entries are not all right."
        return None

    def show(self, value: Any, style: Style) -> str:
        return f"a sparse matrix of {show_shape(value.shape)}"


KIND = Sparse()
