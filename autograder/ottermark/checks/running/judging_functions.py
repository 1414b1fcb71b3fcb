"""The author's functions that a check hands an answer to, and what they ask about its type."""

import ast
import dis
import functools
import inspect
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import Any

from ..kinds.remote import type_of
from ..kinds.values import is_library
from .source import own_check_in

_ASKING = {"isinstance", "type"}
_ASKING_VERBS = {"is_a", "is_exact", "has_dtype"}


class _LikeType(type):
    def __call__(cls, *args: Any) -> Any:
        return type_of(*args) if len(args) == 1 else type(*args)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, type)


# Python's own `type` would give the class of the stand-in for a student's object.
_TYPE = _LikeType("type", (type,), {})


class JudgingFunctions:
    """Those that the check calls as a statement, or gives to ``satisfies``."""

    def __init__(self, source: str, namespace: Mapping[str, Any], helpers: Collection[str]) -> None:
        found = (_named_by(node, namespace) for node in _given_answers(source, helpers))
        self._asking = [
            function
            for function in map(inspect.unwrap, found)
            if isinstance(function, FunctionType)
            and not is_library(function.__module__)
            and _asks_types(function.__code__)
        ]
        self.ask_types = bool(self._asking)

    @contextmanager
    def seeing_classes(self) -> Iterator[None]:
        """Within this, ``type(x)`` in their modules is the class of the student's object."""
        scopes = [each.__globals__ for each in self._asking if "type" not in each.__globals__]
        for scope in scopes:
            scope["type"] = _TYPE
        try:
            yield
        finally:
            for scope in scopes:
                scope.pop("type", None)


def _given_answers(source: str, helpers: Collection[str]) -> Iterator[ast.expr]:
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(_, "satisfies"), [function, *_]):
                yield function
            case _ if call := own_check_in(node, helpers):
                yield call.func


def _named_by(node: ast.expr, namespace: Mapping[str, Any]) -> Any:
    """The value of a dotted name such as ``solutions.essays.brevity``, or None."""
    first, *rest = ast.unparse(node).split(".")
    return functools.reduce(lambda at, name: getattr(at, name, None), rest, namespace.get(first))


def _asks_types(code: CodeType) -> bool:
    steps = dis.get_instructions(code)
    return (
        not _ASKING_VERBS.isdisjoint(code.co_names)
        or any(step.opname == "LOAD_GLOBAL" and step.argval in _ASKING for step in steps)
        or any(_asks_types(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    )
