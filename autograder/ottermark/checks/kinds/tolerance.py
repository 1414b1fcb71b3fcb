"""When two numbers count as the same."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..verdicts import CheckFault
from .values import ROUND_OFF, Array

DEFAULT_REL = 1e-5
_LAST_BITS = 1e-14
# An expected 0 allows this much, times the smallest other expected value if that is below 1.
_NEAR_ZERO = 1e-12
# A number above this is never taken for round-off, however large the others in its array are.
_MOST_ROUND_OFF = 1e-6
# A rounded number is a whole number of steps, to the precision of a float32.
_ON_GRID = 2e-7
# A rounding that keeps this many more places than the coarsest is within DEFAULT_REL anyway.
_FINER_PLACES = 5


@dataclass(frozen=True, eq=False)
class Tolerance:
    """``absolute`` may be an array that matches the expected one.

    With ``rounding``, a correct rounding passes. With ``counts``, an expected int must be met to
    the nearest whole number. With ``literal``, lists must also be nested as the expected ones are.
    """

    rel: float = DEFAULT_REL
    absolute: Any = 0.0
    rounding: bool = True
    counts: bool = False
    literal: bool = False

    @classmethod
    def of(cls, rel: float | None, absolute: Any = None) -> "Tolerance":
        """The author's ``rel`` and ``abs``.

        ``abs`` alone allows what it says and no more. A ``rel`` that is no tighter than the default
        only widens it, so correct roundings still pass.
        """
        if rel is None and (absolute is None or not np.any(absolute)):
            return DEFAULT
        rel = _LAST_BITS if rel is None else rel
        absolute = np.asarray(0.0 if absolute is None else absolute, dtype=float)
        if not (0 <= rel < 1 and np.isfinite(absolute).all() and (absolute >= 0).all()):
            raise CheckFault("rel must be from 0 to below 1, and abs finite and not negative.")
        return cls(rel, absolute, rounding=rel >= DEFAULT_REL)

    @property
    def is_strict(self) -> bool:
        """Whether it allows so little that no answer that was rounded could pass."""
        return self.rel < DEFAULT_REL and not np.any(self.absolute)

    def for_shape(self, shape: tuple[int, ...]) -> "Tolerance":
        """For a part of a value. An ``absolute`` that does not fit it gives its least."""
        try:
            return replace(self, absolute=np.broadcast_to(self.absolute, shape))
        except ValueError:
            return replace(self, absolute=np.min(self.absolute))

    def accepts(self, value: Array, expected: Array) -> Array:
        """Element by element, for arrays of one shape."""
        gap, size = np.abs(value - expected), np.abs(expected)
        allowed = np.maximum(self.rel * size, self.absolute)
        close = (gap <= allowed) & (gap < np.inf)
        if close.all():
            return np.asarray(close)
        close = close | (value == expected) | (np.isnan(value) & np.isnan(expected))
        if not size.all():
            close = close | ((size == 0) & (gap <= _NEAR_ZERO * size[size > 0].min(initial=1)))
        close = close | _is_round_off(value, expected)
        if not self.rounding or close.all():
            return np.asarray(close)
        if np.iscomplexobj(value) or np.iscomplexobj(expected):
            parts = (self.accepts(part(value), part(expected)) for part in (np.real, np.imag))
            return np.asarray(close | np.logical_and(*parts))
        close = close | (_is_rounded(value, expected, allowed) & (gap < np.inf) & (value != 0))
        return np.asarray(close)


DEFAULT = Tolerance(counts=True)
# Leaves room only for the last bits of a float, so that 0.1 + 0.2 equals 0.3.
EXACT = Tolerance(rel=_LAST_BITS, rounding=False, literal=True)
# For what a function returns. Nobody has copied that out by hand, so its form counts too.
RETURNED = Tolerance(counts=True, literal=True)


def _is_round_off(value: Array, expected: Array) -> Array:
    """Where both numbers are 0 but for round-off, as they are off the diagonal of A @ inv(A).

    A row of positive numbers is exempt. It may hold likelihoods, where even the tiniest matters.
    """
    if expected.squeeze().ndim < 2 and np.isrealobj(expected) and not (expected < 0).any():
        return np.zeros(expected.shape, dtype=bool)
    size = np.abs(expected)
    noise = min(ROUND_OFF * size[np.isfinite(size)].max(initial=0), _MOST_ROUND_OFF / 100)
    return np.asarray((size <= noise) & (np.abs(value) <= 100 * noise))


def _is_rounded(value: Array, expected: Array, allowed: Array) -> Array:
    """Whether a value is the expected one rounded, or cut short after four figures or more."""
    gap, size = np.abs(value - expected), np.abs(expected)
    coarsest = coarsest_step(expected)
    if not (near := gap <= coarsest + allowed).any():
        return np.asarray(near)
    nearest = rounding_step(value, coarsest)
    cut = rounding_step(value, 10.0 ** (np.floor(np.log10(size)) - 3))
    rounded = (nearest > 0) & (gap <= nearest / 2 + allowed)
    return np.asarray(rounded | ((np.abs(value) < size) & (gap < cut * (1 - 1e-6))))


def coarsest_step(number: Array) -> Array:
    """The last place kept by three figures, or by three decimals where that leaves two figures."""
    size = np.abs(number)
    step: Array = 10.0 ** (np.floor(np.log10(size)) - 2)
    return np.where((size >= 0.00995) & (size < 0.1), 1e-3, step)


def rounding_step(number: Array, coarsest: Array) -> Array:
    """The largest step, up to ``coarsest``, that a number may have been rounded to. Else 0."""
    found = np.zeros(np.shape(number))
    for places in reversed(range(_FINER_PLACES)):
        step = coarsest / 10**places
        steps = number / step
        slack = np.minimum(_ON_GRID * np.abs(steps), 0.01)
        found = np.where(np.abs(steps - np.rint(steps)) <= slack, step, found)
    return found
