"""The verbs for functions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from ..kinds import show, show_call
from ..kinds.remote import Remote
from ..kinds.tolerance import RETURNED, Tolerance
from ..kinds.values import as_numbers
from ..kinds.wording import count
from ..verdicts import CheckFailed, CheckFault
from ..wire.link import as_data, as_function
from .calls import CallPlan, Inputs, commonly_mistaken
from .carrying import Carried, is_degenerate
from .edges import untried
from .solution_forms import unanswered
from .subject import Subject, verb

Function = Callable[..., Any]


class FunctionVerbs(Subject):
    def called_with(self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with what the function returns."""
        return self._then(self._watch("result", args, kwargs), show_call(self._label, args, kwargs))

    def drawing(self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with the plot that the function draws."""
        plot = self._watch("drawing", args, kwargs)
        written = ", ".join(["..."] * bool(args) + [f"{name}=..." for name in kwargs])
        return type(self)(plot, f"{self._label}({written})")

    def printing(self, *args: Any, **kwargs: Any) -> Self:
        """Goes on with the text that the function prints, less the spaces that end its lines."""
        text = self._watch("printing", args, kwargs)
        return type(self)(text, f"the output of {show_call(self._label, args, kwargs)}")

    def changing(self, first: Any, /, *args: Any, **kwargs: Any) -> Self:
        """Goes on with the first argument as the function leaves it."""
        after = self._watch("changing", (first, *args), kwargs)
        call = show_call(self._label, (first, *args), kwargs)
        return self._then(after, f"the argument after {call}")

    @verb
    def raises(self, kind: type[Exception], /, *args: Any, **kwargs: Any) -> Self:
        """This exception, or a subclass of it, on these arguments."""
        if not isinstance(kind, type) and not (isinstance(kind, Remote) and callable(kind)):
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

    @verb
    def behaves_like(
        self,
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
        edges: str | Sequence[str] = (),
    ) -> Self:
        """The reference's results on ``on``: argument tuples, or a function that draws one."""
        tolerance = RETURNED if rel is None and abs is None else Tolerance.of(rel, abs)
        varied = (up_to_constant_in,) if isinstance(up_to_constant_in, str) else up_to_constant_in
        names = tuple(varied or ())
        plan = CallPlan(reference, on, names, any_order, edges)
        self._note_inputs(plan.inputs)

        def agree(results: list[Any], outputs: list[Any]) -> bool:
            if plan.mismatch(results, outputs, tolerance) is None:
                return True
            numbers = [as_numbers(output) for output in outputs] if up_to_sign else [None]
            negated = [-array for array in numbers if array is not None]
            return (
                len(negated) == len(outputs) and plan.mismatch(results, negated, tolerance) is None
            )

        def follows(function: Function) -> bool:
            outputs = plan.outputs(function)
            return agree(results, outputs) and not is_degenerate(outputs)

        expected = plan.outputs(reference)
        plan.require_variation(expected)
        results = plan.results(self._function(), self._label)
        is_right = agree(results, expected)
        index = 0 if is_right else plan.mismatch(results, expected, tolerance) or 0

        def failure() -> CheckFailed:
            self._tally.subject = results[index]
            return CheckFailed(
                plan.explain(self._label, index, results, expected, tolerance),
                detail=f"Expected {show(expected[index], 9)}.",
            )

        self._decide(
            is_right,
            f"is right on {count(len(results), 'input')}.",
            failure,
            carried=Carried(follows_from, by),
            follows=follows,
            mistakes=mistakes,
            made=lambda wrong: agree(results, plan.outputs(wrong)),
            common=(text for text, wrong in commonly_mistaken(expected) if agree(results, wrong)),
            said=lambda: plan.said(self._label, index, results) + ".",
        )
        return self

    def _function(self) -> Remote:
        if not callable(self._value):
            raise CheckFailed(f"{self._said()} It should be a function.")
        is_remote = isinstance(self._value, Remote)
        function: Remote = self._value if is_remote else as_function(self._value, self._label)
        if self._tally.sees_types:
            function._end.keep_types()
        return function

    def _watch(self, watch: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = self._function()
        self._note_inputs([args])
        return function._end.call(function, args, kwargs, watch)

    def _note_inputs(self, inputs: list[tuple[Any, ...]]) -> None:
        if (audit := untried.get()) is not None:
            audit.note(self._label, inputs)

    def _then(self, result: Any, label: str) -> Self:
        is_live = self._function()._end.has_live_containers
        return type(self)(as_data(result, label) if is_live else result, label, result)
