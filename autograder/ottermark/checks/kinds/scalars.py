"""Text, bytes, truth values, None, slices, and the ``...`` of an unanswered question."""

from typing import Any

from .kind import NOT_RIGHT, Comparison, Decoder, Encoder, Kind, Malformed, Style
from .values import alone, is_instance, is_missing

_LONGEST_SHOWN = 160


class Scalars(Kind):
    tags = ("blank", "bytes", "slice")

    def recognises(self, value: Any) -> bool:
        return (
            value is None
            or value is ...
            or isinstance(value, bool | str | bytes | bytearray | slice)
            or is_instance(value, "sympy.logic.boolalg", "BooleanAtom")
        )

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if value is ...:
            return ["blank"]
        if isinstance(value, str):
            return encoder.text(str.__str__(value))
        if isinstance(value, bytes | bytearray):
            return ["bytes", encoder.text(value.hex())]
        if isinstance(value, slice):
            return ["slice", *encoder.each((value.start, value.stop, value.step))]
        return None if value is None else bool(value)

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        match data:
            case ["blank"]:
                return ...
            case ["bytes", str(digits)]:
                return bytes.fromhex(decoder.decode(digits))
            case ["slice", start, stop, step]:
                return slice(*decoder.each([start, stop, step]))
        raise Malformed("a broken scalar")

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        """Every missing value is compared here, whatever its type."""
        value = alone(value)
        if is_missing(expected):
            return None if is_missing(value) else NOT_RIGHT
        if value is not None and is_missing(value):
            return "That is a missing value."
        if isinstance(expected, bool) and not isinstance(value, bool):
            return "True or False is wanted."
        if isinstance(expected, str) and not isinstance(value, str):
            return "Text is wanted, in quotes."
        return super().difference(value, expected, compare)

    def show(self, value: Any, style: Style) -> str:
        if isinstance(value, str | bytes):
            return repr(value[:_LONGEST_SHOWN])
        return "..." if value is ... else repr(value)


KIND = Scalars()
