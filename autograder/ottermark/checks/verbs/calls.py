"""Compares a student's function with a reference, on the author's inputs."""

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..kinds import difference, show, show_call, translated
from ..kinds.remote import Remote
from ..kinds.rows import in_order_of
from ..kinds.tolerance import Tolerance
from ..kinds.values import Absent, Array, as_numbers, is_blank
from ..verdicts import AuthorsCodeFailed, CheckFailed, CheckFault
from ..wire.answering import listed
from ..wire.link import as_data
from .carrying import nudge
from .common_mistakes import COMMON_MISTAKES, MISSING_RETURN
from .edges import edge_cases
from .solution_forms import unanswered

Inputs = Sequence[Any] | Callable[[np.random.Generator], Any]

DRAWS = 12
_SEED = 1763
# Rounding error in the difference of two results, as a share of their size.
_CANCELLATION = 1e-9


class CallPlan:
    """The calls to make, smallest first.

    Up to a constant, they come in pairs that differ only in the named parameters.
    """

    def __init__(
        self,
        reference: Callable[..., Any],
        on: Inputs,
        varied: tuple[str, ...],
        any_order: bool,
        edges: str | Sequence[str] = (),
    ) -> None:
        if callable(on):
            generator = np.random.default_rng(_SEED)
            on = [on(generator) for _ in range(DRAWS)]
        inputs = sorted((args if isinstance(args, tuple) else (args,) for args in on), key=_size)
        if not inputs:
            raise CheckFault("`on` gives no inputs.")
        names = [edges] if isinstance(edges, str) else edges
        if extra := [args for name in names for args in _answerable(reference, name, inputs)]:
            inputs = sorted(inputs + extra, key=_size)
        self.varied = varied
        self._any_order = any_order
        self.inputs = list(_pairs(inputs, _places(reference, varied))) if varied else inputs

    def outputs(self, function: Callable[..., Any]) -> list[Any]:
        """What one of the author's functions gives."""
        try:
            return [as_data(listed(function(*map(_fresh, args)))) for args in self.inputs]
        except CheckFailed:
            raise
        except Exception as error:
            raise AuthorsCodeFailed(
                "A reference function raised an error on its inputs."
            ) from error

    def results(self, function: Remote, label: str) -> list[Any]:
        """What the student's function gives."""
        link = function._end
        calls = [link.encode_call(args, {}) for args in self.inputs]
        results = link.calls(function, calls, "items")
        for args, result in zip(self.inputs, results, strict=True):
            if isinstance(result, Absent):
                raise result.failure(show_call(label, args, {}))
            if is_blank(result):
                raise unanswered(label)
        if all(result is None for result in results):
            call = show_call(label, self.inputs[0], {})
            raise CheckFailed(f"`{call}` gives None. {MISSING_RETURN}", mistake=MISSING_RETURN)
        return results

    def mismatch(self, results: list[Any], outputs: list[Any], tolerance: Tolerance) -> int | None:
        """The index of the first input, or pair of inputs, on which they differ."""
        if self.varied:
            pairs = range(0, len(outputs), 2)
            differs = (
                not _same_change(results[i : i + 2], outputs[i : i + 2], tolerance) for i in pairs
            )
            return next((index for index, bad in zip(pairs, differs, strict=True) if bad), None)
        for index, (result, output) in enumerate(zip(results, outputs, strict=True)):
            if self._difference(result, output, tolerance):
                return index
        return None

    def said(self, label: str, index: int, results: list[Any]) -> str:
        return f"`{show_call(label, self.inputs[index], {})}` gives {show(results[index])}"

    def explain(
        self, label: str, index: int, results: list[Any], outputs: list[Any], tolerance: Tolerance
    ) -> str:
        said = self.said(label, index, results)
        found = self._difference(results[index], outputs[index], tolerance)
        if (
            not self.varied
            or _aligned(results[index : index + 1], outputs[index : index + 1]) is None
        ):
            return f"{said}. {found}"
        return (
            f"{said}, and {self.said(label, index + 1, results)}. "
            "Constant terms may be left out, but the result does not "
            f"change with {' and '.join(f'`{name}`' for name in self.varied)} as it should."
        )

    def require_variation(self, outputs: list[Any]) -> None:
        """Refuses a reference whose outputs would let a useless function pass."""
        if all(output is None for output in outputs):
            raise CheckFault(
                "The reference returns None on every input. For a function that prints or works "
                "in place, use printing or changing."
            )
        if not self.varied:
            return
        numbers = [as_numbers(output) for output in outputs]
        if any(output is None for output in numbers):
            raise CheckFault("up_to_constant_in needs a reference that returns numbers.")
        if all(np.array_equal(a, b) for a, b in zip(outputs[::2], outputs[1::2], strict=True)):
            raise CheckFault(f"On these inputs the reference does not vary with {self.varied[0]}.")

    def _difference(self, result: Any, output: Any, tolerance: Tolerance) -> str | None:
        if self._any_order:
            result = in_order_of(translated(result, output), translated(output, result))
        return difference(result, output, tolerance)


def commonly_mistaken(outputs: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each common mistake's message, and the outputs of a function that always makes it."""
    numbers = [array for output in outputs if (array := as_numbers(output)) is not None]
    if len(numbers) == len(outputs) and all(map(np.isrealobj, numbers)):
        for message, change in COMMON_MISTAKES.items():
            wrong = [change(array) for array in numbers]
            if all(item is not None for item in wrong) and any(np.any(item) for item in wrong):
                yield message, wrong


def _answerable(
    reference: Callable[..., Any], edge: str, inputs: list[tuple[Any, ...]]
) -> list[tuple[Any, ...]]:
    """The edge cases of one name for which the reference has an answer."""
    found = []
    for args in edge_cases(edge, inputs):
        try:
            numbers = as_numbers(as_data(listed(reference(*map(_fresh, args)))))
        except CheckFailed:
            raise
        except Exception:  # The input is outside what the function is for.
            continue
        if edge == "missing" or numbers is None or not np.isnan(numbers).any():
            found.append(args)
    if not found:
        raise CheckFault(
            f"The edge case {edge!r} does not apply to these inputs, or the reference raises an "
            "error or gives NaN for it. Leave it out, or ask for the error with `raises`."
        )
    return found


def _fresh(argument: Any) -> Any:
    """A copy of an argument, so that a function which changes it spoils no later call."""
    return (
        argument if isinstance(argument, Remote) or callable(argument) else copy.deepcopy(argument)
    )


def _size(args: tuple[Any, ...]) -> int:
    return sum(arg.size if isinstance(arg, np.ndarray) else _length(arg) for arg in args)


def _length(argument: Any) -> int:
    return len(argument) if isinstance(argument, list | tuple | str | dict) else 1


def _places(reference: Callable[..., Any], names: tuple[str, ...]) -> list[int]:
    parameters = list(inspect.signature(reference).parameters)
    if unknown := [name for name in names if name not in parameters]:
        raise CheckFault(f"The reference has no parameter {unknown[0]!r}: it has {parameters}.")
    return [parameters.index(name) for name in names]


def _pairs(inputs: list[tuple[Any, ...]], places: list[int]) -> Iterator[tuple[Any, ...]]:
    """Each input, then the same with the next input's values for the varied parameters."""
    for args, other in zip(inputs, inputs[1:] + inputs[:1], strict=True):
        changed = list(args)
        for place in places:
            mine, theirs = args[place], other[place]
            usable = np.shape(mine) == np.shape(theirs) and not np.array_equal(mine, theirs)
            changed[place] = theirs if usable else nudge(mine)
        yield args
        yield tuple(changed)


def _aligned(results: list[Any], outputs: list[Any]) -> tuple[Array, Array] | None:
    """Both lists as arrays of one shape, or None if they cannot be."""
    theirs, ours = as_numbers(results), as_numbers(outputs)
    if theirs is None or ours is None or theirs.squeeze().shape != ours.squeeze().shape:
        return None
    return theirs.reshape(ours.shape), ours


def _same_change(results: list[Any], outputs: list[Any], tolerance: Tolerance) -> bool:
    """Whether a pair of results differ from each other as the reference's pair of outputs do."""
    if {*map(type, results), *map(type, outputs)} == {float}:
        change = outputs[1] - outputs[0]
        if abs(results[1] - results[0] - change) <= tolerance.rel * abs(change) < np.inf:
            return True
    aligned = _aligned(results, outputs)
    if aligned is None:
        return False
    theirs, ours = aligned
    finite = np.isfinite(ours)
    agree = np.where(finite, np.isfinite(theirs), (theirs == ours) | np.isnan(ours))
    change = ours[1] - ours[0]
    allowed = np.maximum(tolerance.rel * np.abs(change), tolerance.absolute)
    allowed = allowed + _CANCELLATION * np.abs(ours).max(axis=0)
    close = np.abs(theirs[1] - theirs[0] - change) <= allowed
    return bool(agree.all() and (close | ~finite.all(axis=0)).all())
