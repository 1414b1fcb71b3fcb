"""The verbs that check an answer's form and give nothing away."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from ..kinds import difference, show, translated
from ..kinds.numbers import not_numbers
from ..kinds.tables import table_form
from ..kinds.tolerance import DEFAULT
from ..kinds.values import Array, as_numbers
from ..kinds.wording import show_shape
from .choices import ALIKE, is_several, picked, standard
from .common_mistakes import PERCENTAGE
from .mistakes import read_mistakes
from .subject import Subject, verb

_ROUNDING_ERROR = 1e-12


class FormVerbs(Subject):
    @verb
    def number(self) -> Self:
        """One finite number, of any numeric type."""
        self._one_number()
        self._confirm("is a number.")
        return self

    @verb
    def probability(self) -> Self:
        """One number from 0 to 1."""
        number = self._one_number()
        if not -_ROUNDING_ERROR <= number <= 1 + _ROUNDING_ERROR:
            mistake = PERCENTAGE if 2 <= number <= 100 else ""
            raise self._failure(f"A probability is from 0 to 1. {mistake}".strip(), mistake=mistake)
        self._confirm("is a probability.")
        return self

    @verb
    def between(self, low: float, high: float) -> Self:
        """A number, or every number of an array, from ``low`` to ``high``."""
        numbers = self._real_numbers("a number")
        bounds = f"between {show(low)} and {show(high)}"
        if not (numbers.size and ((numbers >= low) & (numbers <= high)).all()):
            raise self._failure(f"It should be {bounds}.")
        self._confirm(f"is {bounds}.")
        return self

    @verb
    def array(self, shape: int | tuple[int | None, ...] | None = None) -> Self:
        """Numbers in an array, list, tuple or Series. None in ``shape`` allows any length."""
        numbers = self._any_numbers("an array of numbers")
        if shape is None:
            if not (numbers.ndim and numbers.size):
                raise self._failure("Give an array of numbers.")
            self._confirm("is an array of numbers.")
            return self
        wanted = tuple(shape) if isinstance(shape, tuple | list) else (int(shape),)
        if not any(_fits(found, wanted) for found in (numbers.shape, numbers.squeeze().shape)):
            raise self._failure(f"Give {show_shape(wanted)}, not {show_shape(numbers.shape)}.")
        self._confirm(f"has {show_shape(wanted)}.")
        return self

    @verb
    def table(self, columns: Iterable[Any] | None = None, rows: int | None = None) -> Self:
        """A DataFrame with just these columns, in any order, and this many rows."""
        wanted = None if columns is None else list(columns)
        if found := table_form(translated(self._value), wanted, rows, show):
            raise self._failure(found)
        self._confirm("is a table of the right form.")
        return self

    @verb
    def one_of(self, options: Iterable[Any], several: bool = False) -> Self:
        """One of the options or, with ``several``, any number of them."""
        options = sorted(options, key=str) if isinstance(options, set) else list(options)
        known = set(map(standard, options))
        if self._tally.rehearsal and len(known) < len(set(map(show, options))):
            self._tally.notes.append(
                f"Some options for `{self._label}` {ALIKE}. Use `equals`, or give them letters."
            )
        chosen = picked(self._value, known, several)
        if not chosen or not chosen <= known or (len(chosen) > 1 and not several):
            how = "from" if several else "just one of" if is_several(self._value) else "one of"
            raise self._failure(f"Choose {how} {', '.join(map(show, options))}.")
        self._confirm("is among the options.")
        return self

    @verb
    def avoids(self, mistakes: Mapping[str, Any]) -> Self:
        """None of these wrong answers."""

        def made(wrong: Any) -> bool:
            return difference(self._value, self._expected(wrong), DEFAULT) is None

        avoided = not any(made(mistake.wrong) for mistake in read_mistakes(mistakes))
        praise = "avoids the usual mistakes."
        self._decide(avoided, praise, lambda: self._failure(""), mistakes=mistakes, made=made)
        return self

    def _any_numbers(self, wanted: str) -> Array:
        numbers = as_numbers(self._value)
        if numbers is None:
            raise self._failure(not_numbers(self._value, wanted))
        return numbers

    def _real_numbers(self, wanted: str) -> Array:
        numbers = self._any_numbers(wanted)
        if np.iscomplexobj(numbers):
            raise self._failure("That is complex. Look for the root of a negative number.")
        return numbers

    def _one_number(self) -> float:
        numbers = self._real_numbers("a number")
        if numbers.size != 1:
            raise self._failure(f"Give a single number, not {show_shape(numbers.shape)}.")
        if not np.isfinite(numbers).all():
            raise self._failure("Give a finite number. Look for a division by 0, or a log of 0.")
        return float(numbers.item())


def _fits(shape: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    return len(shape) == len(wanted) and all(
        found > 0 if length is None else found == length
        for found, length in zip(shape, wanted, strict=True)
    )
