"""Tells code that a student has not finished from code that is wrong, by its values alone."""

import dis
import traceback
from collections.abc import Iterator
from itertools import pairwise
from types import FrameType
from typing import Any

from ..kinds.values import is_blank, is_library

_IDLE_OPERATIONS = {
    *("RESUME", "NOP", "POP_TOP", "STORE_FAST"),
    *("LOAD_CONST", "RETURN_CONST", "RETURN_VALUE"),
}
_INDEXING = ("BINARY_SUBSCR", "STORE_SUBSCR")
_LONGEST_SEARCHED = 100


def is_unwritten(function: Any) -> bool:
    """Whether a function's body does nothing, as when it is still the handout's ``...``."""
    code = getattr(function, "__code__", None)
    return code is not None and all(
        step.opname in _IDLE_OPERATIONS for step in dis.get_instructions(code)
    )


def met_a_placeholder(error: BaseException) -> bool:
    """Whether the student's code was working with a ``...`` when it raised this error.

    A plain NotImplementedError is the other usual placeholder, and counts too.
    """
    if type(error) is NotImplementedError:
        return True
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return any(
        value is ... or (type(value) in (list, tuple, dict) and _is_short_and_blank(value))
        for frame in {id(frame.f_code): frame for frame in frames if _is_students(frame)}.values()
        for value in _values_used(frame)
    )


def _is_short_and_blank(value: Any) -> bool:
    return len(value) <= _LONGEST_SEARCHED and is_blank(value)


def _is_students(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__", "__main__"))
    is_ours = module.startswith("ottermark")
    return module == "__main__" or not (is_ours or is_library(module))


def _values_used(frame: FrameType) -> Iterator[Any]:
    """The values of the names that the code reads, and its constants other than ``x[..., 0]``."""
    for step, following in pairwise(dis.get_instructions(frame.f_code)):
        if step.opname == "LOAD_CONST":
            if following.opname not in _INDEXING and following.argrepr != "[]":
                yield step.argval
        elif step.opname.startswith(("LOAD_FAST", "LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF")):
            for name in step.argval if isinstance(step.argval, tuple) else (step.argval,):
                yield frame.f_locals.get(name, frame.f_globals.get(name))
