"""The methods of ``expect`` for functions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from .blame import unanswered
from .carrying import Carried, is_degenerate
from .functions import Inputs, Trial, slipped
from .subject import CARRIED, Subject, comparison
from .tolerance import RETURNED, Tolerance
from .values import Remote, as_numbers, is_function
from .verdicts import CheckFailed, CheckFault
from .wording import count, show, show_call

Self = TypeVar("Self", bound="FunctionChecks")
Function = Callable[..., Any]


class FunctionChecks(Subject):
    def called_with(self: Self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with what the function returns."""
        return type(self)(self._function()(*args, **kwargs), show_call(self._label, args, kwargs))

    def drawing(self: Self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with the plot that the function draws."""
        plot = self._watch("drawing", args, kwargs)
        written = ", ".join(["..."] * bool(args) + [f"{name}=..." for name in kwargs])
        return type(self)(plot, f"{self._label}({written})")

    def printing(self: Self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with the text that the function prints, less the spaces that end its lines."""
        text = self._watch("printing", args, kwargs)
        return type(self)(text, f"the output of {show_call(self._label, args, kwargs)}")

    def changing(self: Self, first: Any, /, *args: Any, **kwargs: Any) -> Self:
        """Goes on with the first argument as the function leaves it."""
        after = self._watch("changing", (first, *args), kwargs)
        call = show_call(self._label, (first, *args), kwargs)
        return type(self)(after, f"the argument after {call}")

    @comparison
    def raises(self: Self, kind: type[Exception], /, *args: Any, **kwargs: Any) -> Self:
        """This exception, or a subclass of it, on these arguments."""
        if not isinstance(kind, type):
            raise CheckFault("raises takes an exception's class, such as ValueError, first.")
        names, call = self._watch("raising", args, kwargs), show_call(self._label, args, kwargs)
        if names is ...:
            raise unanswered(self._label)
        if not isinstance(names, list) or not names:
            raise CheckFailed(f"`{call}` raises no error. It should raise {kind.__name__}.")
        if kind.__name__ not in names:
            raise CheckFailed(f"`{call}` raises {show(names[0])}, not {kind.__name__}.")
        self._confirm(f"raises {kind.__name__} where it should.")
        return self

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
        any_order: bool = False,
    ) -> Self:
        """The reference's results on ``on``: argument tuples, or a function that draws one."""
        named, carried = self._mistakes(mistakes), Carried(follows_from, by)
        tolerance = RETURNED if rel is None and abs is None else Tolerance.of(rel, abs)
        varied = (up_to_constant_in,) if isinstance(up_to_constant_in, str) else up_to_constant_in
        names = tuple(varied or ())
        trial = Trial(reference, on, names, any_order)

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

        expected = trial.outputs(reference)
        trial.require_variation(expected)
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
                lambda wrong: agree(results, trial.outputs(wrong)),
                (message for message, wrong in slipped(expected) if agree(results, wrong)),
                said=f"`{call}` gives {show(results[index])}.",
            )
        return self

    def _function(self) -> Remote:
        if not isinstance(self._value, Remote) or not is_function(self._value):
            raise CheckFailed(f"{self._said()} It should be a function.")
        return self._value

    def _watch(self, watch: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = self._function()
        return function._link.call(function, args, kwargs, watch)
