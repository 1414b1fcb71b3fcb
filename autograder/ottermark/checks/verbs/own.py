"""The author's own tests of an answer."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np

from ..kinds.values import wraps_an_array
from ..verdicts import AuthorsCodeFailed, CheckFailed, CheckFault
from .subject import Subject, verb

UNMET = "The answer does not meet a condition of the question."
# A check lists the partial credits that it offers. This stands for those of the author's own
# function, which are not known beforehand.
ANY_SHARE = 0.5
_VERDICTS = "True, False, or a share of the credit from 0 to 1 and a message"


class OwnVerbs(Subject):
    @verb
    def satisfies(self, function: Callable[[Any], Any], message: str) -> Self:
        """The author's own test of the value. ``message`` is shown when it is false."""
        result = self._put_to(function, message)
        if wraps_an_array(result):
            result = result.to_numpy()
        if not (result.size and result.all() if isinstance(result, np.ndarray) else result):
            raise self._failure(message)
        self._confirm("meets the question's condition.")
        return self

    @verb
    def _judged_by(self, function: Callable[[Any], Any]) -> Self:
        """A call of a function in ``solutions``, which returns a verdict or calls ``expect``."""
        self._tally.credits.add(ANY_SHARE)
        self._tally.label = self._label
        found = len(self._tally.confirmed) + len(self._tally.partial)
        match self._put_to(function, ""):
            case bool() | np.bool_() as share:
                message = ""
            case (bool() | np.bool_() | Real() as share, str(message)) if 0 <= float(share) <= 1:
                pass
            case _:
                if len(self._tally.confirmed) + len(self._tally.partial) == found:
                    self._tally.unheard = f"A check in solutions must return {_VERDICTS}."
                return self
        if share == 1:
            self._tally.confirmed.append(message or f"`{self._label}` is right.")
        else:
            failure = CheckFailed(f"{self._said()} {message or UNMET}", mistake=message)
            self._fall_short(failure, float(share))
        return self

    def _put_to(self, function: Callable[[Any], Any], message: str) -> Any:
        """What the function makes of the value, given in the form that the solution's has."""
        forms = self._tally.forms
        if self._tally.rehearsal:
            forms.learn(self._label, self._given)
        value = forms.bring(self._label, self._given)
        try:
            return function(value)
        except (CheckFailed, CheckFault):
            raise
        except AssertionError as error:
            raise self._failure(message or str(error) or UNMET) from error
        except Exception as error:
            if (array := forms.second_try(self._label, value)) is not None:
                return type(self)(array, self._label)._put_to(function, message)
            if (refusal := forms.refusal({self._label: value}, error)) is None:
                raise AuthorsCodeFailed("The author's own test raised an error.") from error
            raise self._failure(message, refusal.detail) if message else refusal from error
