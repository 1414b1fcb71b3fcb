"""Decides whose fault it is when the author's code raises on a student's value.

The build has shown that the check works on a right answer. Even so, only two signs count against
the student: a value that is useless in itself, and an error that complains of a value's form.
Anything else may be a fault in the reference, and goes to staff.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .values import Absent, as_numbers, is_blank, is_table
from .verdicts import CheckFailed
from .wording import show

_CHOKING = (TypeError, ValueError, AttributeError, LookupError, ArithmeticError, AssertionError)
_ABOUT_SHAPE = re.compile(
    r"shape|broadcast|unpack|same (length|size)|dimension|ambiguous|unsized|0-d|scalar"
    r"|out of (range|bounds)|(length|size)-1|is (shorter|longer) than"
)
_ABOUT_TEXT = re.compile(r"convert string|invalid literal|dtype|with a sequence")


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
    if as_numbers(value) is not None:
        return bool(
            re.search(rf"'(\w+\.)*{type(value).__name__}'", text) or _ABOUT_SHAPE.search(text)
        )
    # Errors of these kinds depend on types, and the right types are known to work.
    if isinstance(error, TypeError | AttributeError | IndexError):
        return True
    return bool(_ABOUT_SHAPE.search(text) or _ABOUT_TEXT.search(text))
