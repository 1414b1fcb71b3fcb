"""Numbers of every type, and the comparison of any regular collection of them."""

import math
import numbers
from typing import Any

import numpy as np

from .. import limits
from .kind import NOT_RIGHT, Comparison, Decoder, Encoder, Kind, Malformed, Style
from .remote import Remote
from .tolerance import Tolerance
from .values import Array, Record, as_items, as_numbers, is_instance, is_missing
from .whole_numbers import wrong_whole_numbers
from .wording import show_shape

_PANDAS_MISSING = ("NAType", "NaTType")


class Numbers(Kind):
    """Any number arrives as an int, a float or a complex."""

    tags = ("float", "int", "complex")

    def recognises(self, value: Any) -> bool:
        if isinstance(value, int | float | complex):
            return not isinstance(value, bool)
        if isinstance(value, np.generic):
            return False
        return (
            isinstance(value, numbers.Number)
            or type(value).__name__ in _PANDAS_MISSING
            or (is_instance(value, "sympy", "Expr") and value.is_number)
        )

    def encode(self, value: Any, encoder: Encoder) -> Any:
        # The base type's own method reads the number, so a subclass cannot pass off another.
        if isinstance(value, float):
            number = float.__float__(value)
            return number if math.isfinite(number) else ["float", repr(number)]
        if isinstance(value, int):
            if (bits := (whole := int.__int__(value)).bit_length()) > limits.INTEGER_BITS:
                raise limits.TooLarge(f"a whole number of more than {limits.INTEGER_BITS:,} bits")
            return whole if bits <= 53 else ["int", encoder.text(hex(whole))]
        if isinstance(value, complex):
            return ["complex", *encoder.each((value.real, value.imag))]
        if type(value).__name__ in _PANDAS_MISSING:
            return ["float", "nan"]
        if isinstance(value, numbers.Rational) and value.denominator == 1:
            return encoder.encode(int(value.numerator))
        other = complex(value)
        return encoder.encode(other if other.imag else other.real)

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        match data:
            case ["float", "nan" | "inf" | "-inf" as text]:
                return float(text)
            case ["int", str(digits)] if len(digits) <= limits.INTEGER_BITS // 4 + 4:
                return int(decoder.decode(digits), 16)
            case ["complex", real, imaginary]:
                return complex(*decoder.each([real, imaginary]))
        raise Malformed("a broken number")

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        wanted = as_numbers(expected)
        assert wanted is not None
        return difference_in_numbers(value, expected, wanted, compare.tolerance)

    def show(self, value: Any, style: Style) -> str:
        if isinstance(value, int) and value.bit_length() > 200:
            return f"a whole number of about {round(value.bit_length() * 0.30103)} digits"
        if isinstance(value, float | complex):
            return f"{value + 0:.{style.figures}g}"
        return repr(value)


def difference_in_numbers(
    value: Any, expected: Any, wanted: Array, tolerance: Tolerance
) -> str | None:
    """Compares a value with ``wanted``, which holds the numbers of ``expected`` as an array."""
    given = as_numbers(value)
    if given is None and np.isnan(wanted).any() and (items := as_items(value)):
        given = as_numbers([np.nan if is_missing(item) else item for item in items])
    if given is None:
        return not_numbers(value, "numbers" if wanted.size != 1 else "a number")
    if given.shape != wanted.shape:
        if given.squeeze().shape != wanted.squeeze().shape:
            return f"Give {show_shape(wanted.shape)}, not {show_shape(given.shape)}."
        given = given.reshape(wanted.shape)
    if np.ndim(tolerance.absolute) and np.shape(tolerance.absolute) != wanted.shape:
        tolerance = tolerance.for_shape(wanted.shape)
    close = tolerance.accepts(given, wanted)
    if close.any() and (wrong := wrong_whole_numbers(value, expected, tolerance)) is not None:
        close = close & ~wrong.reshape(close.shape)
    if close.all():
        return None
    if np.isnan(given[~close]).any():
        return "NaN means not a number: look for missing data, 0/0, or a log or root below 0."
    if wanted.size == 1:
        if (
            _rounding_explains(given.item(), wanted.item())
            and not tolerance.is_strict
            and type(expected) is not int
        ):
            return f"{NOT_RIGHT} If you rounded on the way, keep more figures."
        return NOT_RIGHT
    first = tuple(np.argwhere(~close)[0].tolist())
    return (
        f"It is wrong in {np.count_nonzero(~close)} of {close.size} places, "
        f"first at index {first[0] if len(first) == 1 else first}, "
        f"where it has {given[first].item() + 0:.6g}."
    )


def _rounding_explains(given: complex, wanted: complex) -> bool:
    """Whether it is the right number to two figures, or as near as steps kept to three come."""
    return abs(given - wanted) < 0.005 * abs(wanted) or given == complex(f"{wanted:.2g}")


def not_numbers(value: Any, wanted: str) -> str:
    """Why a value is not the number or numbers that are wanted."""
    if isinstance(value, str):
        if value.strip().endswith("%"):
            return "Give a number, without quotes or a % sign: 25% is written 0.25."
        return f"That is text. Give {wanted}, without quotes."
    if isinstance(value, bool):
        return f"That is a truth value. Give {wanted}."
    if isinstance(value, Record) and "x" in value:
        return f"That is the optimiser's whole result. Give {wanted}, such as its `.x` or `.fun`."
    if isinstance(value, Remote) and callable(value):
        return f"Call it, with brackets, to get {wanted}."
    if isinstance(value, Remote) and value._kind in ("generator", "map", "filter", "zip"):
        return "Its items are not worked out yet: put it in `list(...)`."
    return f"Give {wanted}."


KIND = Numbers()
