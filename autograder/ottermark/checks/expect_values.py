"""The methods of ``expect`` that compare an answer with the right one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from .blame import blame
from .carrying import Carried, is_degenerate
from .choices import is_several, picked, standard
from .comparing import difference, signed_like
from .estimates import margin
from .link import plain
from .rows import in_order_of
from .slips import slips_from
from .subject import CARRIED, Subject, comparison
from .tolerance import EXACT, Tolerance
from .values import as_numbers, is_table
from .verdicts import CheckFailed, CheckFault, Choked
from .wording import show

Self = TypeVar("Self", bound="ValueChecks")
Rule = Callable[..., Any] | None


class ValueChecks(Subject):
    @comparison
    def close_to(
        self: Self,
        expected: Any,
        rel: float | None = None,
        abs: float | None = None,
        up_to_sign: bool = False,
        also: Iterable[Any] = (),
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
        any_order: bool = False,
    ) -> Self:
        """Numbers, arrays, tables or dictionaries of them, to a tolerance or rightly rounded."""
        tolerance = Tolerance.of(rel, abs)
        carried = Carried(follows_from, by)
        accepted = [expected, *(other for other in also if other is not ...)]
        self._compare(accepted, lambda _: tolerance, mistakes, carried, up_to_sign, any_order)
        return self

    @comparison
    def equals(
        self: Self,
        expected: Any,
        mistakes: Mapping[str, Any] | None = None,
        any_order: bool = False,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
    ) -> Self:
        """Counts, text, truth values, None, and lists or sets of them, exactly."""
        carried = Carried(follows_from, by)
        self._compare([expected], lambda _: EXACT, mistakes, carried, any_order=any_order)
        return self

    @comparison
    def estimates(
        self: Self,
        expected: Any,
        standard_error: Any,
        mistakes: Mapping[str, Any] | None = None,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
    ) -> Self:
        """A Monte Carlo estimate. An honest one fails less than once in a million."""
        allowed = margin(self._expected(expected), self._expected(standard_error))
        tolerance = Tolerance(absolute=allowed)

        def tolerance_for(target: Any) -> Tolerance:
            fits = np.shape(as_numbers(target)) == allowed.shape  # type: ignore[arg-type]
            return tolerance if fits else Tolerance(absolute=allowed.min())

        self._compare([expected], tolerance_for, mistakes, Carried(follows_from, by))
        return self

    @comparison
    def chooses(
        self: Self,
        right: Any,
        feedback: Mapping[Any, str] | None = None,
        follows_from: Sequence[Any] = (),
        by: Rule = None,
    ) -> Self:
        """The right option or, given a collection, exactly the right options."""
        right = self._expected(right)
        carried = Carried(follows_from, by)
        comments = {standard(option): text for option, text in (feedback or {}).items()}
        wanted = picked(right, set(), several=False)
        chosen = picked(self._value, wanted | set(comments), is_several(right))

        def follows(option: Any) -> bool:
            return chosen == picked(plain(option), set(), several=False)

        if chosen == wanted:
            self._rehearse_carrying(carried, follows)
            self._confirm(" ".join(["is right.", *filter(None, map(comments.get, sorted(chosen)))]))
        elif carried.leads_to(follows):
            self._confirm(CARRIED)
        else:
            comment = " ".join(filter(None, map(comments.get, sorted(chosen - wanted))))
            if len(chosen) > 1 and not is_several(right):
                comment, advice = "", "Choose just one option."
            elif chosen < wanted:
                advice = "There is more to choose."
            else:
                advice = "That is not the right choice."
            self._marking.subject = chosen if len(chosen) != 1 else min(chosen)
            raise self._failure(comment or advice, f"Expected {show(right)}.", comment)
        return self

    @comparison
    def satisfies(self: Self, function: Callable[[Any], Any], message: str) -> Self:
        """The author's own test of the plain value. ``message`` is shown when it is false."""
        try:
            result = function(self._value)
        except (CheckFailed, CheckFault):
            raise
        except AssertionError:
            result = False
        except Exception as error:
            if (failure := blame(error, {self._label: self._value})) is None:
                raise Choked("The function given to satisfies raised an error.") from error
            raise self._failure(message, failure.detail) from error
        if isinstance(result, np.ndarray):
            result = result.size and result.all()
        if not result:
            raise self._failure(message)
        self._confirm("meets the question's condition.")
        return self

    def _compare(
        self,
        accepted: list[Any],
        tolerance_for: Callable[[Any], Tolerance],
        named: Mapping[str, Any] | None,
        carried: Carried,
        up_to_sign: bool = False,
        any_order: bool = False,
    ) -> None:
        mistakes = self._mistakes(named)
        is_fixed = any(value is accepted[0] for value in self._marking.fixed)
        accepted = [self._expected(target) for target in accepted]
        expected = accepted[0]
        if not is_fixed:
            self._require_substance(expected)
        is_exact = tolerance_for(expected) is EXACT
        if expected is None and not is_exact:
            raise CheckFault("The expected value is None. Does the reference lack a return?")

        def is_same(value: Any, target: Any, slack: Any = None) -> bool:
            target = self._expected(target)
            tolerance = tolerance_for(target)
            if slack is not None:
                tolerance = replace(tolerance, absolute=tolerance.absolute + slack)
            if any_order:
                value = in_order_of(value, target)
            if difference(value, target, tolerance) is None:
                return True
            return up_to_sign and difference(value, signed_like(value, target), tolerance) is None

        def is_right(value: Any) -> bool:
            return any(is_same(value, target) for target in accepted)

        def follows(target: Any) -> bool:
            target = plain(target)
            if is_degenerate(target) or _is_one_number(target) != _is_one_number(expected):
                return False
            return is_same(self._value, target) or (
                not is_exact and is_same(self._value, target, carried.slack(target))
            )

        if is_right(self._value):
            self._rehearse_carrying(carried, lambda t: is_right(plain(t)) or follows(t))
            self._confirm("is right.")
        elif carried.leads_to(follows):
            self._confirm(CARRIED)
        else:
            ordered = in_order_of(self._value, expected) if any_order else self._value
            advice = difference(ordered, expected, tolerance_for(expected)) or ""
            if is_table(expected) and is_same(in_order_of(self._value, expected), expected):
                advice = "It has the right rows, in another order."
            # A wide tolerance would find a slip in almost any wrong answer.
            slips = (
                message
                for message, wrong in slips_from(expected, is_exact)
                if difference(self._value, wrong, Tolerance(rel=0.02)) is None
                and is_same(self._value, wrong)
            )
            failure = self._failure(advice, f"Expected {show(expected, 9)}.")
            self._reject(failure, mistakes, lambda wrong: is_same(self._value, wrong), slips)


def _is_one_number(value: Any) -> bool:
    numbers = as_numbers(value)
    return numbers is not None and numbers.size == 1
