"""Whose fault it is when the author's code raises on a student's value.

The build notes the form of each value that the solution gave that code. A student's value is first
put in the same container. If the code then raises, a value that still has another form is to
blame. If there is none, the error is a fault.

A form is written "container sign digest". The digest stands for the type, the shape, and the keys
or columns, which a handout must not show.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..kinds import show, translated
from ..kinds.remote import Remote
from ..kinds.values import (
    Absent,
    as_items,
    as_numbers,
    is_blank,
    is_series,
    is_table,
    wraps_an_array,
)
from ..verdicts import CheckFailed
from ..wire.end import describe_error
from ..wire.link import as_data

_MOST_PARTS = 50
_ANY_SHAPE = "any"
# No value is to blame for any other error, such as a missing file or an undefined name.
_FROM_A_WRONG_FORM = (
    TypeError,
    ValueError,
    AttributeError,
    LookupError,
    ArithmeticError,
    AssertionError,
)
# What is known of an object is only which of these things it can do.
_ABILITIES = "call len iter next getitem setitem delitem contains enter neg abs add sub mul truediv"


class SolutionForms:
    """``known`` maps the name of a value to its form in the solution."""

    def __init__(self, known: Iterable[tuple[str, str]] = (), *, converts: bool = True) -> None:
        self.known = dict(known)
        self._converts = converts

    def learn(self, label: str, value: Any) -> None:
        self.known[label] = _form_of(value)

    def bring(self, label: str, value: Any) -> Any:
        """The value in the solution's container, if no data are lost by that."""
        if not self._converts or label not in self.known:
            return value
        wanted = self.known[label].partition(" ")[0]
        if _container(value) == wanted or isinstance(value, Absent):
            return value
        if wanted in ("DataFrame", "Series"):
            value = translated(value)
        if wanted == "object" or _container(value) == wanted:
            return value
        return _put_in(wanted, as_data(value) if isinstance(value, Remote) else value)

    def second_try(self, label: str, value: Any) -> Any:
        """Where the solution's form is not known, a list of numbers may have to be an array."""
        is_list = type(value) in (list, tuple)
        return as_numbers(value) if is_list and label not in self.known else None

    def refusal(self, values: Mapping[str, Any], error: BaseException) -> CheckFailed | None:
        """The student's failure, if one of these values explains the error in the author's code."""
        if unanswered := first_unanswered(values):
            return unanswered
        if not isinstance(error, _FROM_A_WRONG_FORM):
            return None
        for label, value in values.items():
            if self._has_another_form(label, value, error):
                return CheckFailed(
                    f"`{label}` is {show(value)}, which is not of the form asked for.",
                    detail=f"The check raised {describe_error(error)}",
                )
        return None

    def _has_another_form(self, label: str, value: Any, error: BaseException) -> bool:
        container, sign, digest = _form_of(value).split()
        if label not in self.known:
            # No solution has been seen, but none would be missing, empty or infinite.
            return value is None or sign == "void"
        wanted_container, wanted_sign, wanted_digest = self.known[label].split()
        # A root, a logarithm or a division is all that minds about a number's sign.
        minds_sign = sign == "void" or isinstance(error, ArithmeticError | ValueError)
        is_other = container != wanted_container or wanted_digest not in (digest, _ANY_SHAPE)
        return is_other or (minds_sign and sign not in (wanted_sign, "positive"))


def in_common(form: str, other: str) -> str:
    """The form, less its digest if the solution's value has another on another variant."""
    return (
        form if form.split()[2] == other.split()[2] else f"{form.rpartition(' ')[0]} {_ANY_SHAPE}"
    )


def unanswered(label: str) -> CheckFailed:
    return CheckFailed(f"`{label}` is not answered yet: replace the `...`.", "blank")


def first_unanswered(values: Mapping[str, Any]) -> CheckFailed | None:
    for label, value in values.items():
        if isinstance(value, Absent):
            return value.failure(label)
        if is_blank(value):
            return unanswered(label)
    return None


def _container(value: Any) -> str:
    if isinstance(value, Remote):
        return "object"
    if type(value) in (int, float):
        return "number"
    # Another library's DataFrame is not pandas'.
    package = type(value).__module__.partition(".")[0]
    is_foreign = wraps_an_array(value) and package != "pandas"
    return package if is_foreign else type(value).__name__


def _put_in(container: str, value: Any) -> Any:
    items = as_items(value)
    if container == "ndarray" and as_numbers(value) is not None:
        array = np.asarray(value)
        if array.dtype == object:
            return as_numbers(value)
        return array if array.ndim else value
    if container == "dict" and is_series(value):
        return value.to_dict()
    if container == "Series" and (items is not None or isinstance(value, dict)):
        import pandas as pd

        return pd.Series(value if isinstance(value, dict) else items)
    if container == "number" and (numbers := as_numbers(value)) is not None and numbers.size == 1:
        return numbers.item()
    if container in ("list", "tuple") and items is not None:
        return items if container == "list" else tuple(items)
    return value


def _form_of(value: Any) -> str:
    numbers = None if isinstance(value, Remote) else as_numbers(value)
    if numbers is None:
        sign = "void" if type(value) in (dict, set, str) and not value else "any"
    elif not numbers.size or not np.isfinite(numbers).all():
        sign = "void"
    else:
        is_positive = np.isrealobj(numbers) and (numbers > 0).all()
        sign = "positive" if is_positive else "nonzero" if numbers.all() else "any"
    digest = hashlib.sha256(repr(_outline(value)).encode()).hexdigest()[:8]
    return f"{_container(value)} {sign} {digest}"


def _outline(value: Any) -> Any:
    """The value with its data left out."""
    if isinstance(value, Remote):
        return [name for name in _ABILITIES.split() if f"__{name}__" in vars(type(value))]
    if is_table(value := translated(value)) or is_series(value):
        labels = [] if value.index.dtype.kind in "iu" else sorted(map(str, value.index))
        columns = value.items() if is_table(value) else [("", value)]
        return (
            len(value),
            labels,
            sorted((str(name), part.dtype.kind in "iuf") for name, part in columns),
        )
    if isinstance(value, dict):
        return sorted((str(key), repr(_outline(item))) for key, item in value.items())
    if (numbers := as_numbers(value)) is not None:
        return numbers.shape, np.iscomplexobj(numbers)
    if (items := as_items(value)) is not None:
        return len(items), [_outline(item) for item in items[:_MOST_PARTS]]
    return _container(value)
