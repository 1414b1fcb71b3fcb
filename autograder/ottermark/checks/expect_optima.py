"""The methods of ``expect`` for the points that optimise a function."""

from collections.abc import Callable, Mapping, Sequence
from functools import partialmethod
from typing import Any, TypeVar

import numpy as np

from .carrying import Carried, is_degenerate
from .comparing import difference, not_numbers
from .optima import Optimum, as_point, is_local_optimum
from .slips import slips_from
from .subject import CARRIED, Subject, comparison
from .tolerance import Tolerance
from .verdicts import CheckFault
from .wording import count, show

Self = TypeVar("Self", bound="OptimumChecks")


class OptimumChecks(Subject):
    @comparison
    def _optimises(
        self: Self,
        sign: int,
        objective: Callable[..., Any],
        best: Any,
        within: float | None = None,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Callable[..., Any] | None = None,
    ) -> Self:
        """A point, or an optimiser's result, where the objective is as good as at ``best``."""
        named, carried = self._mistakes(mistakes), Carried(follows_from, by)
        target = as_point(self._expected(best))
        if target is None:
            raise CheckFault("`best` should be a number, an array or an optimiser's result.")
        optimum = Optimum(objective, target, sign, within)
        # How near an optimiser comes to the optimum of a mistaken objective.
        converged = Tolerance(rel=2e-3, absolute=1e-4 * min(np.abs(target).max() or 1, 1))

        def is_same(value: Any, wrong: Any) -> bool:
            points = (as_point(self._expected(item)) for item in (value, wrong))
            return difference(next(points), next(points), converged) is None

        point = as_point(self._value)
        extreme = "minimum" if sign > 0 else "maximum"

        def follows(followed: Any) -> bool:
            if point is None or is_degenerate(point):
                return False
            if callable(followed):
                return is_local_optimum(followed, point.reshape(target.shape), sign)
            return is_same(point, followed)

        if optimum.accepts(point):
            self._rehearse_carrying(carried, follows)
            self._confirm(f"is at the {extreme}.")
            return self
        detail = f"Expected {show(target, 9)}."
        if point is None:
            raise self._failure(not_numbers(self._value, "the parameters as numbers"), detail)
        if point.size != target.size:
            raise self._failure(f"Give {count(target.size, 'parameter')}.", detail)
        if carried.leads_to(follows):
            self._confirm(CARRIED)
            return self
        self._marking.subject = point
        detail += (
            f" It is worse by {optimum.shortfall(point):.3g}; {optimum.within:.3g} is allowed."
        )
        advice = f"That is not the {extreme}. Check the function, and that the search converged."
        slips = (message for message, wrong in slips_from(target) if is_same(point, wrong))
        self._reject(self._failure(advice, detail), named, lambda w: is_same(point, w), slips)
        return self

    minimises = partialmethod(_optimises, 1)
    maximises = partialmethod(_optimises, -1)
