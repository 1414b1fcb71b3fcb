"""What every verb shares: the answer under test, and the one place where it is decided."""

import functools
import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar, cast

import numpy as np

from ..kinds import show
from ..kinds.remote import Remote
from ..kinds.values import Absent, is_blank
from ..verdicts import CARRIED, AuthorsCodeFailed, CheckFailed, CheckFault
from ..wire.link import as_data
from .carrying import Carried, is_degenerate
from .common_mistakes import MISSING_RETURN
from .mistakes import Mistake, read_mistakes
from .solution_forms import first_unanswered
from .tally import Tally, current_tally

Method = TypeVar("Method", bound=Callable[..., Any])
Rule = Callable[..., Any] | None


def verb(method: Method) -> Method:
    """Marks a method that judges the answer. An error inside it is not taken for the student's."""

    @functools.wraps(method)
    def judge(self: "Subject", *args: Any, **kwargs: Any) -> Any:
        self._tally.subject = self._value
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                method(self, *args, **kwargs)
                if self._tally.rehearsal:
                    self._rehearse_mistakes(lambda other: method(other, *args, **kwargs))
                return self
        except (CheckFailed, CheckFault):
            raise
        except Exception as error:
            _require_its_arguments(method, args, kwargs)
            raise AuthorsCodeFailed(f"{method.__name__} could not compare the values.") from error

    return cast(Method, judge)


def _require_its_arguments(
    method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> None:
    """A verb that is called wrongly is the author's fault, whatever the student's answer is."""
    signature = inspect.signature(method)
    try:
        signature.bind(None, *args, **kwargs)
    except TypeError as error:
        names = ", ".join(list(signature.parameters)[1:]) or "nothing"
        raise CheckFault(f"{method.__name__}: {error}. It takes {names}.") from None


class Subject:
    """A student's value, and the name that messages call it by.

    ``_value`` is the value as data. ``_given`` differs from it only where the student's own class
    of container was used, and then still has that class's methods. ``_original`` is the value as
    the check had it, with its own type and dtype.
    """

    def __init__(self, value: Any, label: str, given: Any = None) -> None:
        if failure := first_unanswered({label: value}):
            raise failure
        tally = current_tally.get()
        self._alone = tally is None
        self._tally = tally or Tally(rehearsal=True)
        self._value = value
        self._given = value if given is None else given
        self._original = self._given
        self._label = label
        self._named: list[Mistake] = []
        self._steps: list[Callable[[Subject], object]] = []

    @classmethod
    def of(cls, value: Any, label: str) -> Self:
        """The subject for a value that the check has worked out."""
        subject = cls(as_data(value, label), label, value if isinstance(value, Remote) else None)
        subject._original = value
        return subject

    def _ipython_display_(self) -> None:
        """A check that passes shows nothing in a notebook."""

    def _decide(
        self,
        is_right: bool,
        praise: str,
        failure: Callable[[], CheckFailed],
        *,
        carried: Carried | None = None,
        follows: Callable[[Any], bool] = bool,
        mistakes: Mapping[str, Any] | None = None,
        made: Callable[[Any], bool] = bool,
        common: Iterable[str] = (),
        said: Callable[[], str] | None = None,
    ) -> None:
        """Settles whether the answer is right, carried forward, a known mistake, or just wrong.

        ``follows`` says whether the answer matches a value that is ``carried`` forward, and
        ``made`` whether it matches a named mistake. ``common`` yields the message of each common
        mistake that it matches. ``said`` words the answer for those messages.
        """
        self._named = read_mistakes(mistakes)
        self._tally.credits.update(mistake.credit for mistake in self._named if mistake.credit)
        if is_right:
            # A right answer never needs `by`, so only a rehearsal can find a fault in it.
            if self._tally.rehearsal and carried and not carried.leads_to(follows, strictly=True):
                raise CheckFault(
                    f"From the right earlier answers, `by` does not give {self._label}."
                )
            return self._confirm(praise)
        if carried and carried.leads_to(follows):
            return self._confirm(CARRIED)
        wrong = failure()
        mistake = next((mistake for mistake in self._named if made(mistake.wrong)), None)
        if (message := mistake.message if mistake else next(iter(common), None)) is None:
            raise wrong
        text = f"{(said or self._said)()} {message}"
        known = CheckFailed(text, detail=wrong.detail, mistake=message)
        return self._fall_short(known, mistake.credit if mistake else 0)

    def _fall_short(self, failure: CheckFailed, credit: float) -> None:
        """A failure that earns something lets the check go on, in case a later one earns less."""
        if not credit or self._alone:
            raise failure
        self._tally.partial.append((credit, failure))

    def _confirm(self, finding: str) -> None:
        self._tally.confirmed.append(f"`{self._label}` {finding}")

    def _said(self) -> str:
        return f"`{self._label}` is {show(self._value)}."

    def _failure(self, advice: str, detail: str = "", mistake: str = "") -> CheckFailed:
        if self._value is None:
            advice = mistake = MISSING_RETURN
        elif isinstance(self._value, Remote) and self._value._is_labelled:
            advice = self._value._refusal
        return CheckFailed(f"{self._said()} {advice}", detail=detail, mistake=mistake)

    def _expected(self, value: Any) -> Any:
        """One of the author's values as data. It may have been built from the student's."""
        expected = as_data(value)
        if isinstance(expected, Absent):
            if expected is not value:
                raise CheckFault(f"The expected value {expected.reason}")
            raise CheckFailed(f"An earlier answer {expected.reason}", expected.outcome)
        if is_blank(expected):
            raise CheckFailed("An earlier answer is still `...`.", "blank")
        return expected

    def _require_substance(self, expected: Any) -> None:
        """Agreeing with what follows from an earlier answer of 0, 1 or NaN shows no work."""
        for name, value in self._tally.inputs.items():
            if is_degenerate(expected) and is_degenerate(value):
                raise CheckFailed(
                    f"`{self._label}` builds on `{name}`, which is {show(value)}. Do that first."
                )

    def _rehearse_mistakes(self, step: "Callable[[Subject], object]") -> None:
        """Puts each mistake named in this step through the chain so far, as a student's answer."""
        self._steps.append(step)
        named, self._named = self._named, []
        for mistake in named:
            other = self.of(mistake.wrong, self._label)
            other._tally, other._alone = Tally(forms=self._tally.forms), True
            try:
                for each in self._steps:
                    each(other)
            except CheckFailed as failure:
                if failure.mistake != mistake.message:
                    raise CheckFault(
                        f"The mistake {mistake.message!r} gets another message: {failure.message}"
                    ) from None
            else:
                raise CheckFault(f"The mistake {mistake.message!r} passes as a right answer.")
