"""Common mistakes, which are recognised without being named by the author."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..kinds.values import Array, as_numbers

MISSING_RETURN = "Is a `return` missing, or is the result printed instead of returned?"
PERCENTAGE = "That looks like a percentage. Give a fraction of 1: 25% is written 0.25."
_SIGN = "The sign is the wrong way round."
_REVERSED = "The values are in the opposite order."
_TRANSPOSED = "Rows and columns are swapped."
_REARRANGED = (_SIGN, _REVERSED, _TRANSPOSED)


def _complement(right: Array) -> Array | None:
    return 1 - right if ((right >= 1e-4) & (right <= 1)).all() else None


def _positive(change: Callable[[Array], Array]) -> Callable[[Array], Array | None]:
    return lambda right: change(right) if (right > 0).all() else None


COMMON_MISTAKES: dict[str, Callable[[Array], Array | None]] = {
    _SIGN: np.negative,
    PERCENTAGE: lambda right: right * 100,
    "That is 100 times too small. Is a percentage wanted?": lambda right: right / 100,
    "That is the complement: one minus what was asked for.": _complement,
    "That is the reciprocal. Is a ratio upside down?": lambda right: 1 / right,
    _REVERSED: lambda right: right[::-1] if right.ndim == 1 else None,
    _TRANSPOSED: lambda right: right.T if right.ndim == 2 else None,
    "That is the square of what was asked for, as a variance is of a standard deviation.": (
        _positive(np.square)
    ),
    "That is the square root of what was asked for, as a standard deviation is of a variance.": (
        _positive(np.sqrt)
    ),
    "That is the logarithm of what was asked for.": _positive(np.log),
    "That looks like a logarithm to base 10. The natural logarithm is `np.log`.": lambda right: (
        right / np.log(10)
    ),
}


def common_mistakes(expected: Any, exact: bool = False) -> Iterator[tuple[str, Array]]:
    """Each common mistake's message, and the value that it would give.

    A result of 0 or 1 is left out, since a student can reach it in too many other ways.
    Among ``exact`` values such as counts, a square or a logarithm is only a coincidence.
    """
    right = as_numbers(expected)
    if right is None or np.iscomplexobj(right):
        return
    for message, change in COMMON_MISTAKES.items():
        wrong = change(right) if message in _REARRANGED or not exact else None
        if wrong is not None and np.isfinite(wrong).all() and ((wrong != 0) & (wrong != 1)).any():
            yield message, wrong
