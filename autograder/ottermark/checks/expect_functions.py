"""The methods of ``expect`` for functions, and for the points that optimise them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from .carrying import Carried, is_degenerate
from .comparing import difference, not_numbers
from .functions import Inputs, Trial, slipped
from .optima import Optimum, as_point, is_local_optimum
from .slips import slips_from
from .subject import CARRIED, Subject, comparison
from .tolerance import Tolerance
from .values import Remote, as_numbers, is_function
from .verdicts import CheckFailed, CheckFault
from .wording import count, show, show_call

Self = TypeVar("Self", bound="FunctionChecks")
Function = Callable[..., Any]

# How near an optimiser comes to the optimum of a mistaken objective.
_CONVERGED = Tolerance(rel=2e-3, absolute=1e-4)


class FunctionChecks(Subject):
    def called_with(self: Self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with what the function returns."""
        return type(self)(self._function()(*args, **kwargs), show_call(self._label, args, kwargs))

    def drawing(self: Self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with the plot that the function draws."""
        function = self._function()
        plot = function._link.call(function, args, kwargs, drawing=True)
        written = ", ".join(["..."] * bool(args) + [f"{name}=..." for name in kwargs])
        return type(self)(plot, f"{self._label}({written})")

    @comparison
    def behaves_like(
        self: Self,
        reference: Function,
        on: Inputs,
        up_to_constant_in: str | Sequence[str] = (),
        up_to_sign: bool = False,
        rel: float | None = None,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Function | None = None,
        abs: float | None = None,
    ) -> Self:
        """The reference's results on ``on``: argument tuples, or a function that draws one."""
        named, carried = self._mistakes(mistakes), Carried(follows_from, by)
        tolerance = Tolerance.of(rel, abs)
        varied = (up_to_constant_in,) if isinstance(up_to_constant_in, str) else up_to_constant_in
        names = tuple(varied or ())
        recall = self._marking.memory.recall
        trial = recall(("trial", names), (reference, on), lambda: Trial(reference, on, names))

        def outputs_of(function: Function) -> list[Any]:
            sources = (reference, on, function)
            return recall(("outputs", names), sources, lambda: trial.outputs(function))

        def agree(results: list[Any], outputs: list[Any]) -> bool:
            if trial.mismatch(results, outputs, tolerance) is None:
                return True
            numbers = [as_numbers(output) for output in outputs] if up_to_sign else [None]
            negated = [-array for array in numbers if array is not None]
            return (
                len(negated) == len(outputs) and trial.mismatch(results, negated, tolerance) is None
            )

        def follows(function: Function) -> bool:
            outputs = trial.outputs(function)
            return agree(results, outputs) and not is_degenerate(outputs)

        expected = outputs_of(reference)
        recall(("varies", names), (reference, on), lambda: trial.require_variation(expected))
        results = trial.results(self._function(), self._label)
        if agree(results, expected):
            self._rehearse_carrying(carried, follows)
            self._confirm(f"is right on {count(len(results), 'input')}.")
        elif carried.leads_to(follows):
            self._confirm(CARRIED)
        else:
            index = trial.mismatch(results, expected, tolerance) or 0
            self._marking.subject = results[index]
            failure = CheckFailed(
                trial.explain(self._label, index, results, expected, tolerance),
                detail=f"Expected {show(expected[index], 9)}.",
            )
            call = show_call(self._label, trial.inputs[index], {})
            self._reject(
                failure,
                named,
                lambda wrong: agree(results, outputs_of(wrong)),
                (message for message, wrong in slipped(expected) if agree(results, wrong)),
                said=f"`{call}` gives {show(results[index])}.",
            )
        return self

    @comparison
    def minimises(
        self: Self,
        objective: Function,
        best: Any,
        within: float | None = None,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Function | None = None,
    ) -> Self:
        """A point, or an optimiser's result, where the objective is as low as at ``best``."""
        self._optimises(objective, best, 1, within, mistakes, Carried(follows_from, by))
        return self

    @comparison
    def maximises(
        self: Self,
        objective: Function,
        best: Any,
        within: float | None = None,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Function | None = None,
    ) -> Self:
        """A point, or an optimiser's result, where the objective is as high as at ``best``."""
        self._optimises(objective, best, -1, within, mistakes, Carried(follows_from, by))
        return self

    def _function(self) -> Remote:
        if not isinstance(self._value, Remote) or not is_function(self._value):
            raise CheckFailed(f"{self._said()} It should be a function.")
        return self._value

    def _optimises(
        self,
        objective: Function,
        best: Any,
        sign: int,
        within: float | None,
        named: Mapping[str, Any] | None,
        carried: Carried,
    ) -> None:
        mistakes = self._mistakes(named)
        target = as_point(self._expected(best))
        if target is None:
            raise CheckFault("`best` should be a number, an array or an optimiser's result.")
        optimum = self._marking.memory.recall(
            ("optimum", sign, within),
            (objective, best),
            lambda: Optimum(objective, target, sign, within),
        )

        def is_same(value: Any, wrong: Any) -> bool:
            points = (as_point(self._expected(item)) for item in (value, wrong))
            return difference(next(points), next(points), _CONVERGED) is None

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
            return
        detail = f"Expected {show(target, 9)}."
        if point is None:
            raise self._failure(not_numbers(self._value, "the parameters as numbers"), detail)
        if point.size != target.size:
            raise self._failure(f"Give {count(target.size, 'parameter')}.", detail)
        if carried.leads_to(follows):
            self._confirm(CARRIED)
            return
        self._marking.subject = point
        detail += (
            f" It is worse by {optimum.shortfall(point):.3g}; {optimum.within:.3g} is allowed."
        )
        advice = f"That is not the {extreme}. Check the function, and that the search converged."
        slips = (message for message, wrong in slips_from(target) if is_same(point, wrong))
        self._reject(self._failure(advice, detail), mistakes, lambda w: is_same(point, w), slips)
