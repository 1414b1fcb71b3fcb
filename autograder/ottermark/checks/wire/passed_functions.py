"""A function that a check passes to a student's code, as that code sees it.

The function stays in the judge. The student gets a real function with the same name, docstring and
parameters, since decorators and libraries such as SciPy look at those.
"""

import inspect
from collections.abc import Callable
from typing import Any


def describe_function(function: Callable[..., Any]) -> list[Any]:
    try:
        parameters = inspect.signature(function).parameters.values()
        listed = [
            [each.name, int(each.kind), each.default is not each.empty] for each in parameters
        ]
    except (TypeError, ValueError):  # Many compiled functions have no signature.
        listed = None
    is_written = inspect.isfunction(function)
    name = str(getattr(function, "__name__", "function"))
    return [name, function.__doc__ if is_written else None, listed]


def function_like(description: list[Any], call: Callable[..., Any]) -> Callable[..., Any]:
    """A function that hands its arguments to ``call``. The values of its defaults are not known."""

    def function(*args: Any, **kwargs: Any) -> Any:
        return call(args, kwargs)

    function.__name__, function.__doc__, parameters = description
    function.__qualname__ = function.__name__
    if parameters is not None:
        vars(function)["__signature__"] = inspect.Signature(
            [
                inspect.Parameter(name, kind, default=None if optional else inspect.Parameter.empty)
                for name, kind, optional in parameters
            ]
        )
    return function
