"""Judges a point by the reference objective, so that the way it was found does not matter."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..kinds.tolerance import DEFAULT
from ..kinds.values import Array, Record, as_numbers
from ..verdicts import AuthorsCodeFailed

# Three significant figures may be off by this share of a coordinate.
_ROUNDING = 0.005
# By default no answer may be worse than the best by more than this. For a log likelihood, that is a
# tenth of a standard error from the optimum.
_MOST_SHORTFALL = 0.005


def as_point(value: Any) -> Array | None:
    numbers = as_numbers(value["x"] if isinstance(value, Record) and "x" in value else value)
    return None if numbers is None or np.iscomplexobj(numbers) else numbers


def is_local_optimum(objective: Callable[[Any], Any], point: Array, sign: int) -> bool:
    """For an objective whose best point is unknown: whether a Newton step would gain nothing."""
    steps = np.diag(1e-3 * np.maximum(np.abs(point.ravel()), 1e-2))

    def cost(move: Any) -> float:
        return _cost(objective, point + np.reshape(move, point.shape), sign)

    # At the edge of the domain a coordinate can move only one way, and that must not help.
    is_free = np.array([np.isfinite(cost(2 * a) + cost(-2 * a)) for a in steps])
    inwards = [min(cost(2 * a), cost(-2 * a)) - cost(0 * a) for a in steps[~is_free]]
    if not all(0 < rise < np.inf for rise in inwards):
        return False
    if not len(steps := steps[is_free]):
        return True
    slope = np.array([cost(a) - cost(-a) for a in steps]) / 2
    bend = np.array(
        [[cost(a + b) - cost(a - b) - cost(b - a) + cost(-a - b) for a in steps] for b in steps]
    )
    if not np.isfinite(bend).all() or np.linalg.eigvalsh(bend).min() <= 0:
        return False
    gain = 2 * slope @ np.linalg.solve(bend, slope)
    return bool(gain <= Optimum(objective, point, sign, None).within)


def _cost(objective: Callable[[Any], Any], point: Array, sign: int) -> float:
    """The objective at a point, with the sign that makes less better."""
    return sign * float(np.asarray(objective(point.copy() if point.ndim else float(point))).item())


class Optimum:
    """``sign`` is 1 for a minimum and -1 for a maximum."""

    def __init__(
        self, objective: Callable[[Any], Any], best: Array, sign: int, within: float | None
    ) -> None:
        self._objective = objective
        self._sign = sign
        self.best = best
        try:
            self._least = _cost(objective, best, sign)
        except Exception as error:
            raise AuthorsCodeFailed("The objective raised an error at `best`.") from error
        if not np.isfinite(self._least):
            raise AuthorsCodeFailed("The objective is not finite at `best`.") from ArithmeticError()
        # The coordinates move by unequal shares, since an objective may be flat along a diagonal.
        move = np.where(best, np.abs(best), 1) / np.arange(1, best.size + 1).reshape(best.shape)
        if not any(self.shortfall(best + share * move) for share in (_ROUNDING, 0.5, -0.5, 9, -9)):
            raise AuthorsCodeFailed(
                "The objective is flat, so any point would pass."
            ) from ArithmeticError()
        self.within = self._default_within() if within is None else within

    def shortfall(self, point: Array) -> float:
        """How much worse than the best a point is. Infinite outside the objective's domain."""
        try:
            cost = _cost(self._objective, point.reshape(self.best.shape), self._sign)
        except (ValueError, ArithmeticError):
            return np.inf
        return cost - self._least if np.isfinite(cost) else np.inf

    def accepts(self, point: Array | None) -> bool:
        if point is None or point.size != self.best.size or not np.isfinite(point).all():
            return False
        return self.shortfall(point) <= self.within or bool(
            DEFAULT.accepts(point.reshape(self.best.shape), self.best).all()
        )

    def _default_within(self) -> float:
        """What rounding one coordinate can cost, which suits an objective of any scale."""
        largest: float = np.abs(self.best).max()
        floor = _ROUNDING / 10 * (largest if 0 < largest < 1 else 1)
        rises = [0.0]
        for index in np.ndindex(self.best.shape):
            for direction in (-1.0, 1.0):
                moved = self.best.copy()
                moved[index] += direction * max(_ROUNDING * abs(float(moved[index])), floor)
                rises.append(self.shortfall(moved))
        return min(max(rise for rise in rises if rise < np.inf), _MOST_SHORTFALL)
