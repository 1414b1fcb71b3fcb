"""Decides whose fault it is when the author's code raises on a student's value.

The build has shown that the check works on a right answer. Even so, only two signs count against
the student: a value that is useless in itself, and an error that complains of a value's form.
Anything else may be a fault in the reference, and goes to staff.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .values import Absent, Remote, as_items, as_numbers, is_blank, is_table
from .verdicts import CheckFailed
from .wording import show

_CHOKING = (TypeError, ValueError, AttributeError, LookupError, ArithmeticError, AssertionError)
_ABOUT_SHAPE = re.compile(
    r"shape|broadcast|unpack|same (length|size)|dimension|ambiguous|unsized|0-d|scalar"
    r"|out of (range|bounds)|(length|size)-1|is (shorter|longer) than"
)


def blame(error: Exception, values: Mapping[str, Any]) -> CheckFailed | None:
    """The student's failure, if one of the values that the code was given explains the error."""
    for label, value in values.items():
        if isinstance(value, Absent):
            return value.failure(label)
        if is_blank(value):
            return unanswered(label)
    if isinstance(error, _CHOKING):
        for sign in (_is_useless, _is_complained_of):
            for label, value in values.items():
                if sign(value, error):
                    return CheckFailed(
                        f"`{label}` is {show(value)}, which is not of the form asked for.",
                        detail=f"The check raised {type(error).__name__}: {error}",
                    )
    return None


def unanswered(label: str) -> CheckFailed:
    return CheckFailed(f"`{label}` is not answered yet: replace the `...`.", "blank")


def _is_useless(value: Any, error: Exception) -> bool:
    if value is None or (isinstance(value, list | tuple | dict | set | str) and not value):
        return True
    numbers = as_numbers(value)
    if numbers is None:
        return False
    if isinstance(error, ArithmeticError) or "domain" in str(error):
        return not (np.isfinite(numbers) & (numbers > 0)).all()
    return numbers.size == 0 or not np.isfinite(numbers).all()


def _is_complained_of(value: Any, error: Exception) -> bool:
    text = str(error)
    if isinstance(error, KeyError):
        return isinstance(value, dict) or is_table(value) or error.args == (value,)
    items = as_items(value) or []
    parts = [value, *items[:100]]
    if any(isinstance(part, str) for part in parts) and re.search(r"\bstr|<U|ufunc", text):
        return True
    if any(part is None or isinstance(part, Remote) for part in parts) and "ufunc" in text:
        return True
    # The items of a numeric array are left out: a float in the message may be the reference's own.
    named = parts if as_numbers(value) is None else [value]
    if any(re.search(rf"'(\w+\.)*{type(part).__name__}'", text) for part in named):
        return True
    return bool(_ABOUT_SHAPE.search(text))
