"""The verbs for the points that optimise a function."""

from collections.abc import Callable, Mapping, Sequence
from functools import partialmethod
from typing import Any, Self

import numpy as np

from ..kinds import difference, show
from ..kinds.numbers import not_numbers
from ..kinds.tolerance import Tolerance
from ..kinds.wording import count
from ..verdicts import CheckFailed, CheckFault
from .carrying import Carried, is_degenerate
from .common_mistakes import common_mistakes
from .objectives import Optimum, as_point, is_local_optimum
from .subject import Subject, verb


class OptimumVerbs(Subject):
    @verb
    def _optimises(
        self,
        sign: int,
        objective: Callable[..., Any],
        best: Any,
        within: float | None = None,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Callable[..., Any] | None = None,
    ) -> Self:
        """A point, or an optimiser's result, where the objective is as good as at ``best``."""
        target = as_point(self._expected(best))
        if target is None:
            raise CheckFault("`best` should be a number, an array or an optimiser's result.")
        optimum = Optimum(objective, target, sign, within)
        # An optimiser that was given a mistaken objective stops about this near to its optimum.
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

        def failure() -> CheckFailed:
            assert point is not None
            self._tally.subject = point
            return self._failure(
                f"That is not the {extreme}. Check the function, and that the search converged.",
                f"{detail} It is worse by {optimum.shortfall(point):.3g}; "
                f"{optimum.within:.3g} is allowed.",
            )

        detail = f"Expected {show(target, 9)}."
        if point is None:
            raise self._failure(not_numbers(self._value, "the parameters as numbers"), detail)
        if point.size != target.size:
            raise self._failure(f"Give {count(target.size, 'parameter')}.", detail)
        self._decide(
            optimum.accepts(point),
            f"is at the {extreme}.",
            failure,
            carried=Carried(follows_from, by),
            follows=follows,
            mistakes=mistakes,
            made=lambda wrong: is_same(point, wrong),
            common=(text for text, wrong in common_mistakes(target) if is_same(point, wrong)),
        )
        return self

    minimises = partialmethod(_optimises, 1)
    maximises = partialmethod(_optimises, -1)
