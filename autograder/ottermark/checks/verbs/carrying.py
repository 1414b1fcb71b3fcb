"""Errors carried forward: what a later answer would be, given the student's earlier ones."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypeGuard

import numpy as np

from ..kinds import difference, translated
from ..kinds.remote import Remote
from ..kinds.tolerance import EXACT, coarsest_step, rounding_step
from ..kinds.values import Absent, as_numbers, is_blank, is_series, is_table
from ..verdicts import AuthorsCodeFailed, CheckFailed, CheckFault
from ..wire.link import as_data
from .tally import Tally, current_tally

_CALLS_WATCHED = 20


class _Watched:
    """A student's earlier function, whose calls show whether it is constant."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._calls: list[tuple[tuple[Any, ...], dict[str, Any], Any]] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        result = self._function(*args, **kwargs)
        if len(self._calls) < _CALLS_WATCHED:
            self._calls.append((args, kwargs, result))
        return _as_argument(result)

    def varies(self) -> bool:
        if not self._calls:
            return True
        args, kwargs, first = self._calls[0]
        if not args and not kwargs:
            return not is_degenerate(first)
        results = chain((result for *_, result in self._calls), self._nearby(args, kwargs))
        try:
            return any(difference(result, first, EXACT) for result in results)
        except CheckFault:  # It returns objects, which cannot be compared as data.
            return True

    def _nearby(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
        """Its results with one argument moved a little, and then a lot."""
        for share in (0.07, 0.4):
            for place, argument in enumerate(args):
                with suppress(CheckFailed):
                    moved = (*args[:place], nudge(argument, share), *args[place + 1 :])
                    yield self._function(*moved, **kwargs)
            for name, argument in kwargs.items():
                with suppress(CheckFailed):
                    yield self._function(*args, **kwargs | {name: nudge(argument, share)})


def nudge(value: Any, share: float = 0.07) -> Any:
    """A nearby value of the same type. One that was positive, or below 1, stays so.

    Items move by different shares, so that a function of their ratios changes too.
    """
    if isinstance(value, bool):
        return value
    if isinstance(value, int | np.integer):
        return value + max(1, round(share * abs(int(value))))
    if isinstance(value, list | tuple):
        items = [nudge(item, share / (1 + place % 3)) for place, item in enumerate(value)]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, float):
        return value * (1 - share) if value else share
    if isinstance(value, np.ndarray) and value.dtype.kind == "i":
        return value + np.arange(1, value.size + 1).reshape(value.shape) % 3
    if isinstance(value, np.ndarray) or is_series(value) or is_table(value):
        numbers = as_numbers(value)
        if numbers is not None:
            shares = share * np.cos(np.arange(numbers.size)).reshape(numbers.shape) ** 2
            return value * (1 - shares) + shares * (numbers == 0)
    return value


def is_degenerate(value: Any) -> bool:
    """Whether a value is one that could be written down without doing the question."""
    if value is None or isinstance(value, Absent) or is_blank(value):
        return True
    if is_table(value := translated(value)):
        return bool(value.empty)
    if isinstance(value, dict):
        return all(map(is_degenerate, value.values()))
    numbers = as_numbers(value)
    if numbers is None:
        return isinstance(value, bool) or (isinstance(value, str) and not value.strip())
    if numbers.size == 0 or np.isnan(numbers).any() or not np.isfinite(numbers).any():
        return True
    first = numbers.flat[0]
    return bool(first in (0, 1) if numbers.size == 1 else (numbers == first).all())


def _as_argument(value: Any) -> Any:
    """Lists of numbers become arrays, since a reference is written for those."""
    if type(value) in (list, tuple) and (numbers := as_numbers(value)) is not None:
        return np.array(value) if all(type(item) is int for item in value) else numbers
    if isinstance(value, np.ndarray):
        return value.item() if value.size == 1 else value.copy()
    return value


def _is_function(value: Any) -> TypeGuard[Callable[..., Any]]:
    """Whether a value is a function of the author's, with or without a cache round it."""
    return not isinstance(value, Remote) and inspect.isfunction(inspect.unwrap(value))


class Carried:
    """The student's earlier answers, and the author's rule for going on from them."""

    def __init__(self, earlier: Sequence[Any], by: Callable[..., Any] | None) -> None:
        if not isinstance(earlier, list | tuple) or bool(earlier) != (by is not None):
            raise CheckFault("follows_from (a list of earlier answers) and by go together.")
        self._given = earlier
        self._by = by
        self._tally = current_tally.get() or Tally()
        self._earlier: list[Any] = []

    def __bool__(self) -> bool:
        return self._by is not None

    def leads_to(self, matches: Callable[[Any], bool], *, strictly: bool = False) -> bool:
        """Whether the answer ``matches`` what follows from the earlier ones.

        ``strictly`` is for a rehearsal: any earlier answer is used, and any error is a fault.
        """
        if self._by is None:
            return False
        values = [as_data(value) for value in self._given]
        if self._follows(values, matches, strictly):
            return True
        # The student may have done by hand what their own function was for.
        return self._has_own_function() and self._follows(values[:-1], matches, strictly)

    def _has_own_function(self) -> bool:
        """Whether ``by`` has a function to use by default in place of the last earlier answer."""
        if not _is_function(self._by) or len(self._given) < 2:
            return False
        last = list(inspect.signature(self._by).parameters.values())[len(self._given) - 1 :][:1]
        return any(_is_function(parameter.default) for parameter in last)

    def _follows(self, values: list[Any], matches: Callable[[Any], bool], strictly: bool) -> bool:
        if self._by is None or (not strictly and any(map(is_degenerate, values))):
            return False
        self._earlier = [_Watched(v) if callable(v) else _as_argument(v) for v in values]
        try:
            found = matches(self._by(*self._earlier))
        except CheckFailed:
            return False
        except Exception as error:
            cause = error.__cause__ if isinstance(error, AuthorsCodeFailed) else error
            if not strictly and cause is not None and self._is_explained(cause):
                return False
            raise CheckFault("The rule given as `by` raised an error.") from error
        watched = [value for value in self._earlier if isinstance(value, _Watched)]
        return found and (strictly or all(function.varies() for function in watched))

    def _is_explained(self, error: BaseException) -> bool:
        """Whether the student's earlier answers account for an error in the author's rule."""
        # A wrong earlier answer may well be outside the rule's domain.
        if isinstance(error, ValueError | ArithmeticError):
            return True
        forms, read = self._tally.forms, {**self._tally.earlier, **self._tally.inputs}
        if forms.refusal(read, error):
            return True
        # Where the solution's form is unknown, any value but numbers may have caused the error.
        unknown = (value for label, value in read.items() if label not in forms.known)
        return any(as_numbers(value) is None for value in unknown)

    def slack(self, followed: Any) -> Any:
        """How far ``followed`` could move if the earlier answers were rounded after being used."""
        assert self._by is not None
        centre = as_numbers(followed)
        total: Any = 0.0
        for place, value in enumerate(self._earlier if centre is not None else ()):
            if not isinstance(value, float | np.ndarray) or np.asarray(value).dtype != float:
                continue
            numbers = np.atleast_1d(value)
            steps = rounding_step(numbers, coarsest_step(numbers))
            if numbers.size > 10 or not steps.all():
                continue
            for index in np.ndindex(numbers.shape):
                moved = numbers.copy()
                moved[index] += steps[index] / 2
                arguments = list(self._earlier)
                arguments[place] = _as_argument(moved)
                try:
                    shifted = as_numbers(as_data(self._by(*arguments)))
                except (ValueError, ArithmeticError):
                    continue
                if shifted is not None and centre is not None and shifted.shape == centre.shape:
                    total = total + np.nan_to_num(np.abs(shifted - centre), posinf=0)
        # An ill-conditioned rule must not let just any answer through.
        return total if centre is None else np.minimum(total, 0.05 * np.nan_to_num(np.abs(centre)))
