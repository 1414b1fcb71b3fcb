"""The verbs that compare an answer with the right one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..kinds import difference, show, translated
from ..kinds.rows import in_order_of, is_ranked
from ..kinds.tolerance import EXACT, Tolerance, coarsest_step
from ..kinds.values import as_numbers, is_table, wraps_an_array
from ..verdicts import CheckFailed, CheckFault
from ..wire.link import as_data
from .carrying import Carried, is_degenerate
from .choices import is_several, picked, standard
from .common_mistakes import common_mistakes
from .estimates import margin
from .subject import Rule, Subject, verb

# Where arithmetic on numbers of everyday size should give 0, it leaves a number in this range.
_ROUND_OFF = (1e-19, 1e-12)


class ValueVerbs(Subject):
    @verb
    def close_to(
        self,
        expected: Any,
        rel: float | None = None,
        abs: float | None = None,
        up_to_sign: bool | str = False,
        also: Iterable[Any] = (),
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
        any_order: bool = False,
    ) -> Self:
        """Numbers, arrays, tables or dictionaries of them, to a tolerance or rightly rounded."""
        tolerance = Tolerance.of(rel, abs)
        if up_to_sign not in (False, True, "rows", "columns"):
            raise CheckFault('up_to_sign is True, "rows" or "columns".')
        if self._tally.rehearsal and abs is None:
            self._note_round_off(expected)
        elif self._tally.rehearsal and rel is None:
            self._note_rounding(expected, tolerance)
        self._compare(
            [expected, *also], tolerance, mistakes, follows_from, by, up_to_sign, any_order
        )
        return self

    @verb
    def equals(
        self,
        expected: Any,
        mistakes: Mapping[str, Any] | None = None,
        any_order: bool = False,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
        also: Iterable[Any] = (),
    ) -> Self:
        """Counts, text, truth values, None, and lists or sets of them, exactly."""
        self._compare([expected, *also], EXACT, mistakes, follows_from, by, any_order=any_order)
        return self

    @verb
    def estimates(
        self,
        expected: Any,
        standard_error: Any,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
    ) -> Self:
        """A Monte Carlo estimate. An honest one fails less than once in a million."""
        allowed = margin(self._expected(expected), self._expected(standard_error))
        tolerance = Tolerance(absolute=allowed)
        self._compare([expected], tolerance, mistakes, follows_from, by)
        return self

    @verb
    def chooses(
        self,
        right: Any,
        feedback: Mapping[Any, str] | None = None,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
    ) -> Self:
        """The right option or, given a collection, exactly the right options."""
        right = self._expected(right)
        comments = {standard(option): text for option, text in (feedback or {}).items()}
        wanted = picked(right, set(), several=False)
        chosen = picked(self._value, wanted | set(comments), is_several(right))

        def follows(option: Any) -> bool:
            return chosen == picked(as_data(option), set(), several=False)

        def failure() -> CheckFailed:
            comment = " ".join(filter(None, map(comments.get, sorted(chosen - wanted))))
            if len(chosen) > 1 and not is_several(right):
                comment, advice = "", "Choose just one option."
            elif chosen < wanted:
                advice = "There is more to choose."
            else:
                advice = "That is not the right choice."
            self._tally.subject = chosen if len(chosen) != 1 else min(chosen)
            return self._failure(comment or advice, f"Expected {show(right)}.", comment)

        praise = " ".join(["is right.", *filter(None, map(comments.get, sorted(chosen)))])
        self._decide(
            chosen == wanted, praise, failure, carried=Carried(follows_from, by), follows=follows
        )
        return self

    def _note_round_off(self, expected: Any) -> None:
        numbers = as_numbers(self._expected(expected))
        largest = 0 if numbers is None else np.abs(numbers).max(initial=0)
        if _ROUND_OFF[0] < largest < _ROUND_OFF[1]:
            self._tally.notes.append(
                f"`{self._label}` is expected to be {show(numbers)}. If that is 0 but for "
                "round-off, add abs=1e-9, or an exact 0 will fail. If it is meant, add abs=0."
            )

    def _note_rounding(self, expected: Any, tolerance: Tolerance) -> None:
        """Students are told that three figures will do unless the question asks for more."""
        number = as_numbers(self._expected(expected))
        is_named = self._label in self._tally.names
        if tolerance.rounding or not is_named or number is None or number.size != 1:
            return
        rounded = np.round(number / coarsest_step(number)) * coarsest_step(number)
        if np.isfinite(rounded).all() and not tolerance.accepts(rounded, number).all():
            self._tally.notes.append(
                f"With abs alone, `{self._label}` fails if it is rounded to "
                f"{show(rounded.item())}. Add rel=1e-5 to let roundings pass, or rel=0 if the "
                "question asks for more figures."
            )

    def _compare(
        self,
        accepted: list[Any],
        tolerance: Tolerance,
        mistakes: Mapping[str, Any] | None,
        follows_from: Sequence[Any],
        by: Rule,
        up_to_sign: bool | str = False,
        any_order: bool = False,
    ) -> None:
        carried = Carried(follows_from, by)
        is_fixed = any(value is accepted[0] for value in self._tally.fixed)
        # An `also` that rests on a useless earlier answer has become `...`.
        others = (other for other in accepted[1:] if other is not ...)
        accepted = [self._expected(target) for target in (accepted[0], *others)]
        expected = accepted[0]
        if not is_fixed:
            self._require_substance(expected)
        is_exact = tolerance is EXACT
        if expected is None and not is_exact:
            raise CheckFault("The expected value is None. Does the reference lack a return?")

        is_order_open = self._tally.rehearsal and not (any_order or self._tally.asks_order)
        if is_order_open and is_ranked(translated(expected)):
            self._tally.notes.append(
                f"`{self._label}` is expected to be sorted, but its rows are matched by label, so "
                "an unsorted answer passes. If the question asks for the order, chain is_sorted "
                "here. If not, add any_order=True."
            )

        def ordered(value: Any, target: Any) -> Any:
            return in_order_of(translated(value, target), translated(target, value))

        def is_same(value: Any, target: Any, slack: Any = None) -> bool:
            allowed = tolerance if slack is None else _widened(tolerance, slack, target)
            if any_order:
                value = ordered(value, target)
            if difference(value, target, allowed) is None:
                return True
            if not up_to_sign:
                return False
            signed = _signed_like(value, target, by_row=up_to_sign == "rows")
            return difference(value, signed, allowed) is None

        def is_right(value: Any) -> bool:
            return any(is_same(value, target) for target in accepted)

        was_right = is_right(self._value)

        def follows(target: Any) -> bool:
            target = as_data(target)
            if was_right and is_right(target):
                return True
            if is_degenerate(target) or _is_one_number(target) != _is_one_number(expected):
                return False
            return is_same(self._value, target) or (
                not is_exact and is_same(self._value, target, carried.slack(target))
            )

        def failure() -> CheckFailed:
            value = ordered(self._value, expected) if any_order else self._value
            advice = difference(value, expected, tolerance) or ""
            if is_table(translated(expected)) and is_same(ordered(self._value, expected), expected):
                advice = "It has the right rows, in another order."
            differing = (n for n in (4, 6, 9) if show(value, n) != show(expected, n))
            self._tally.figures = next(differing, 4)
            return self._failure(advice, f"Expected {show(expected, 9)}.")

        # A wide tolerance alone would find a common mistake in almost any wrong answer.
        common = (
            message
            for message, wrong in common_mistakes(expected, is_exact)
            if difference(self._value, wrong, Tolerance(rel=0.02)) is None
            and is_same(self._value, wrong)
        )
        self._decide(
            was_right,
            "is right.",
            failure,
            carried=carried,
            follows=follows,
            mistakes=mistakes,
            made=lambda wrong: is_same(self._value, self._expected(wrong)),
            common=common,
        )


def _widened(tolerance: Tolerance, slack: Any, target: Any) -> Tolerance:
    """A table is compared part by part, so there the largest share of slack serves for all."""
    numbers = as_numbers(target)
    if numbers is None or not wraps_an_array(target):
        return replace(tolerance, absolute=tolerance.absolute + slack)
    share = np.nan_to_num(slack / np.abs(numbers), posinf=0).max(initial=0)
    return replace(tolerance, rel=tolerance.rel + float(share))


def _signed_like(value: Any, expected: Any, by_row: bool) -> Any:
    """The expected numbers with the signs that suit the value: one for each column, or each row."""
    theirs, ours = as_numbers(value), as_numbers(expected)
    if theirs is None or ours is None or theirs.squeeze().shape != ours.squeeze().shape:
        return expected
    theirs, known = np.nan_to_num(theirs.reshape(ours.shape)), np.nan_to_num(ours)
    agreement = np.abs(theirs + known) - np.abs(theirs - known)
    axis = int(by_row) if ours.ndim == ours.squeeze().ndim == 2 else None
    return np.where(np.nansum(agreement, axis=axis, keepdims=True) < 0, -ours, ours)


def _is_one_number(value: Any) -> bool:
    numbers = as_numbers(value)
    return numbers is not None and numbers.size == 1
