"""Turns an id into numbers, by rules that give the same ones on every machine and version.

Every draw reads SHA-256 and then works in whole numbers, fractions or decimals, whose results are
fixed by their definitions. Handouts that are already out rely on these rules, so they never change.
"""

import decimal
import hashlib
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Set
from fractions import Fraction
from typing import Any

from .ids import STANDARD

MOST_VALUES = 100_000

_UNSET: Any = object()
_HALF_RANGE = 2**53
# Its logarithm and square root are correctly rounded, which those of `math` need not be.
_DECIMALS = decimal.Context(prec=20, rounding=decimal.ROUND_HALF_EVEN, traps=[])

_Words = Iterator[int]


class Draws:
    """One student's numbers. Each call gives new ones, so the order of the calls matters.

    ``standard`` is what a call gives when no id is typed. With ``size``, it gives a NumPy array.
    """

    def __init__(self, chosen: str) -> None:
        self._id, self._calls = chosen, 0

    def __repr__(self) -> str:
        return f"variant({self._id!r})"

    def integer(
        self, low: int, high: int, *, size: int | None = None, standard: Any = _UNSET
    ) -> Any:
        """A whole number from ``low`` to ``high``, both included."""
        low, high = operator.index(low), operator.index(high)
        _require(low <= high, f"There is no whole number from {low} to {high}.")
        return self._draw(lambda words: low + _below(high - low + 1, words), size, standard)

    def number(
        self,
        low: float,
        high: float,
        *,
        step: float,
        size: int | None = None,
        standard: Any = _UNSET,
    ) -> Any:
        """One of ``low``, ``low + step`` and so on up to ``high``, as a float."""
        start, stride = _exact(low), _stride(step)
        count = math.floor((_exact(high) - start) / stride) + 1
        _require(count > 0, f"There is no number from {low} to {high}.")
        return self._draw(
            lambda words: float(start + stride * _below(count, words)), size, standard
        )

    def normal(
        self,
        mean: float,
        sd: float,
        *,
        step: float,
        size: int | None = None,
        standard: Any = _UNSET,
    ) -> Any:
        """A draw from a normal distribution, rounded to a multiple of ``step``."""
        stride = _stride(step)
        centre, spread = _exact(mean) / stride, _exact(sd) / stride
        _require(spread >= 0, "A standard deviation cannot be negative.")
        return self._draw(
            lambda words: float(stride * round(centre + spread * _normal(words))), size, standard
        )

    def choice(self, options: Any, *, size: int | None = None, standard: Any = _UNSET) -> Any:
        """One item of a list, or one row of a table."""
        rows = _by_position(options)
        _require(len(options) > 0, "There is nothing to choose from.")
        return self._draw(lambda words: rows[_below(len(options), words)], size, standard)

    def sample(self, items: Any, count: int, *, standard: Any = _UNSET) -> Any:
        """So many different items of a list or an array, or rows of a table, in a random order."""
        rows, count = _by_position(items), _count(count)
        _require(count <= len(items), f"A sample of {count} cannot be taken from {len(items)}.")

        def take(words: _Words) -> Any:
            # This is the start of Fisher and Yates's shuffle, which notes only what it has moved.
            moved: dict[int, int] = {}
            places = []
            for place in range(count):
                other = place + _below(len(items) - place, words)
                places.append(moved.get(other, other))
                moved[other] = moved.get(place, place)
            if not hasattr(items, "shape"):
                return [rows[place] for place in places]
            # A pandas table that is not copied warns the student who adds a column to it.
            return rows[places].copy() if hasattr(items, "iloc") else rows[places]

        return self._draw(take, None, standard)

    def _draw(self, one: Callable[[_Words], Any], size: int | None, standard: Any) -> Any:
        self._calls += 1
        words = _words(f"ottermark variant\n{self._id}\n{self._calls}\n")
        is_standard = self._id == STANDARD and standard is not _UNSET
        if size is None:
            return standard if is_standard else one(words)
        import numpy as np

        return np.array(standard if is_standard else [one(words) for _ in range(_count(size))])


def _words(seed: str) -> _Words:
    """An endless row of numbers of 256 bits."""
    for position in itertools.count():
        yield int.from_bytes(hashlib.sha256(f"{seed}{position}".encode()).digest(), "big")


def _below(count: int, words: _Words) -> int:
    """A number from 0 to ``count - 1``. With 64 bits to spare, no bias can be measured."""
    number = 0
    for word in itertools.islice(words, (count.bit_length() + 64) // 256 + 1):
        number = number << 256 | word
    return number % count


def _normal(words: _Words) -> Fraction:
    """A standard normal number, by Marsaglia's polar method."""
    while True:
        x, y = (_below(2 * _HALF_RANGE, words) - _HALF_RANGE for _ in range(2))
        if 0 < (whole := sum(each**2 for each in (x, y))) < _HALF_RANGE**2:
            square = _DECIMALS.divide(whole, _HALF_RANGE**2)
            ratio = _DECIMALS.divide(_DECIMALS.multiply(-2, _DECIMALS.ln(square)), square)
            return Fraction(x, _HALF_RANGE) * Fraction(_DECIMALS.sqrt(ratio))


def _exact(number: float) -> Fraction:
    """The number as its author meant it: 0.1 is a tenth, and its last bits have no say."""
    _require(math.isfinite(number), f"A draw needs finite numbers, and was given {number}.")
    return Fraction(f"{float(number):.14g}")


def _stride(step: float) -> Fraction:
    _require(step > 0, "`step` must be above 0.")
    return _exact(step)


def _count(count: int) -> int:
    _require(0 <= count <= MOST_VALUES, f"One draw gives from 0 to {MOST_VALUES:,} values.")
    return operator.index(count)


def _by_position(items: Any) -> Any:
    if isinstance(items, Set | Mapping):
        raise TypeError("Draw from a list, such as sorted(...), so that the order is fixed.")
    return getattr(items, "iloc", items)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)
