"""An object in the student's process, used by a check as though it were here."""

from __future__ import annotations

import datetime
import functools
import inspect
import operator
import re
import sys
import types
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import limits
from ..verdicts import CheckFailed, CheckFault
from .values import Fields

if TYPE_CHECKING:
    from ..wire.link import Link

_ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
]
_ORDERINGS = ["eq", "ne", "lt", "le", "gt", "ge"]
_OTHERS = ["contains", "getitem", "setitem", "delitem", "neg", "pos", "abs", "invert", "index"]
# What the object's own end can be asked to do, by the name of the special method that asks.
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, f"__{name}__") for name in (*_ARITHMETIC, *_ORDERINGS, *_OTHERS)},
    **{f"i{name}": getattr(operator, f"__i{name}__") for name in _ARITHMETIC},
    **{f.__name__: f for f in (str, repr, format, bool, int, float, round, len, iter)},
    **{f.__name__: f for f in (reversed, deepcopy, getattr, setattr, isinstance, issubclass, type)},
    "next": lambda iterator: list(islice(iterator, 1)),
    "enter": lambda manager: manager.__enter__(),
    "exit": lambda manager: manager.__exit__(None, None, None),
    "parameters": lambda function: [
        (each.name, int(each.kind), [] if each.default is each.empty else [each.default])
        for each in inspect.signature(function).parameters.values()
    ],
    "contents": lambda value: value,
}
_RESULT_TYPES: dict[str, type] = {"bool": bool, "float": float, "next": list, "parameters": list}
_RESULT_TYPES |= dict.fromkeys(("str", "repr", "format"), str)
_RESULT_TYPES |= dict.fromkeys(("int", "index", "len"), int)
# Libraries look for these names on any object that they are given.
_PROBE = re.compile(r"_repr_|_ipython_|_typ$|_fields$|_whole$|__(?!(name|qualname)__)")
_LABELS = ("columns", "column_names", "colnames", "coords", "index")
# A value of one of these types arrives as data, so no object may claim to be one.
_CONTAINERS = (list, tuple, set, frozenset, dict)
_DATA = (*_CONTAINERS, int, float, complex, str, bytes, bytearray, slice, type, re.Pattern)
_MORE_DATA = (np.ndarray, np.generic, datetime.date, datetime.time, datetime.timedelta)
# These say that they are built in, but cannot be found there by name.
_UNNAMED = {"builtins:function": types.FunctionType, "builtins:generator": types.GeneratorType}


class Remote:
    """Attributes, operators and calls are passed on to the object's own end.

    Each instance is of a subclass that has just the special methods of the object's own class.
    """

    # A plot is the one object that is also judged as data.
    _is_opaque = True
    _end: Link
    _handle: int
    _label: str
    _kind: str
    _lineage: tuple[str, ...]
    _is_labelled: bool
    # Whether it is of the student's own subclass of a list, a dictionary or the like.
    _holds_data: bool
    # It comes with the object, so that building a set of them takes no further requests.
    _hash: int

    @property
    def _refusal(self) -> str:
        """Why labelled data that no kind knows is not compared: its labels would be lost."""
        package = re.split("[.:]", "".join(self._lineage[:1]))[0].replace("__main__", "")
        name = f"{package} {self._kind}".strip()
        return f"Checks cannot read the labels of a {name}. Convert it to pandas."

    def _ask(self, name: str, *operands: Any) -> Any:
        result = self._end.operate(name, f"{name}({self._label})", operands)
        # Python insists on these types, and would raise its complaint in the check's own code.
        if name in _RESULT_TYPES and type(result) is not _RESULT_TYPES[name]:
            raise CheckFailed(f"`{name}({self._label})` could not be read.", "error")
        return result

    def __getattr__(self, name: str) -> Any:
        if name == "__signature__" and callable(self):
            parameters = self._ask("parameters", self)
            return inspect.Signature([_parameter(*each) for each in parameters])
        if name == "__code__":
            raise CheckFault(
                f"A check cannot inspect `{self._label}`, since its code stays with the student. "
                "Judge what it does instead, with called_with or behaves_like."
            )
        if _PROBE.match(name):
            raise AttributeError(name)
        return _attribute(self, name)

    def __deepcopy__(self, memo: Any) -> Remote:
        return self._ask("deepcopy", self)  # type: ignore[no-any-return]

    def __setattr__(self, name: str, value: Any) -> None:
        self._ask("setattr", self, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """``isinstance`` reads this, so it knows every class that both ends have imported."""
        known = tuple(filter(None, (_imported(name, self._holds_data) for name in self._lineage)))
        return _heir_of(known) if known else type(self)


STATE = ("_end", "_handle", "_label", "_kind", "_lineage", "_is_labelled", "_holds_data", "_hash")


def describe(value: Any) -> list[Any]:
    """What the other end needs to know in order to stand in for an object."""
    cls = type(value)
    lineage = [f"{base.__module__}:{base.__name__}"[:200] for base in cls.__mro__[:-1][:40]]
    methods: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        methods.update(vars(base))
    special = [name for name, dunder in _DUNDERS if methods.get(dunder) is not None]
    return [
        cls.__name__[:60],
        " ".join(lineage),
        " ".join(special),
        has_labels(value),
        _hash_of(value),
    ]


def stand_in(
    end: Link, handle: int, label: str, holds_data: bool, description: list[Any]
) -> Remote:
    kind, lineage, special, is_labelled, code = description
    cls = _class_for(kind[:60], special[:2000], holds_data and "sympy." in lineage)
    remote: Remote = object.__new__(cls)
    state = (
        end,
        handle,
        label,
        kind[:60],
        tuple(lineage.split()[:40]),
        is_labelled,
        holds_data,
        code,
    )
    for name, value in zip(STATE, state, strict=True):
        object.__setattr__(remote, name, value)
    return remote


def type_of(value: Any) -> Any:
    """What ``type`` gives in the notebook, so that ``type(x) is C`` holds in a check too."""
    if isinstance(value, Fields) and value._whole is not None:
        value = value._whole
    if not isinstance(value, Remote):
        return type(value)
    cls = value._ask("type", value)
    # A class that the check has not read by a name of the student's may be a library's.
    if isinstance(cls, Remote) and cls._label.startswith("type("):
        return _imported("".join(value._lineage[:1]), True) or cls
    return cls


def has_labels(value: Any) -> bool:
    """Whether a value is an array or table whose rows, columns or axes have names."""
    cls = type(value)
    return any(hasattr(cls, name) for name in ("__array__", "__dataframe__")) and any(
        hasattr(cls, name) and not callable(getattr(cls, name)) for name in _LABELS
    )


def _hash_of(value: Any) -> int:
    try:
        return hash(value)
    except Exception:  # Its stand-in cannot be hashed either, or at least equals no other.
        return id(value)


def _parameter(name: str, kind: Any, default: list[Any]) -> inspect.Parameter:
    return inspect.Parameter(name, kind, default=next(iter(default), inspect.Parameter.empty))


def _imported(name: str, holds_data: bool) -> type | None:
    module, _, attribute = name.partition(":")
    cls = _UNNAMED.get(name) or getattr(sys.modules.get(module), "__dict__", {}).get(attribute)
    if not isinstance(cls, type) or module.startswith(("__main__", "ottermark")):
        return None
    is_data = issubclass(cls, (*_DATA, *_MORE_DATA))
    return cls if not is_data or (holds_data and issubclass(cls, _CONTAINERS)) else None


@functools.lru_cache(maxsize=256)
def _heir_of(classes: tuple[type, ...]) -> type:
    if all(issubclass(classes[0], other) for other in classes):
        return classes[0]
    try:
        return type(classes[0].__name__, classes, {})
    except Exception:  # Some classes refuse to be combined, and the nearest will have to do.
        return classes[0]


def _attribute(self: Remote, name: str) -> Any:
    return self._end.operate("getattr", f"{self._label}.{name}", (self, name))


def _as_array(self: Remote, dtype: Any = None, copy: Any = None) -> Any:
    """NumPy reads a SymPy number or matrix as the data that it would otherwise have arrived as."""
    return np.asarray(self._ask("contents", self), dtype)


def _forwarded(name: str) -> Callable[..., Any]:
    return lambda self, *others: self._ask(name, self, *others)


def _reflected(name: str) -> Callable[..., Any]:
    return lambda self, other: self._ask(name, other, self)


def _ordering(name: str) -> Callable[..., Any]:
    """An object that equals everything must have no say about the author's values."""

    def compare(self: Remote, other: Any) -> Any:
        if self._end.is_reading:
            # No request can be sent while a reply is read. This is then a comparison of the keys
            # of a set or a dictionary in that reply, which are known to differ.
            return NotImplemented
        if isinstance(other, Remote) and other._end is self._end:
            return self._ask(name, self, other)
        if self._holds_data:
            return OPERATIONS[name](self._ask("contents", self), other)
        return NotImplemented

    return compare


def _items(self: Remote) -> Iterator[Any]:
    iterator = self._ask("iter", self)
    for _ in range(limits.YIELDED + 1):
        if not (items := self._ask("next", iterator)):
            return
        yield from items
    raise CheckFailed(f"`{self._label}` has more than {limits.YIELDED:,} items.", "error")


_SPECIAL: dict[str, Any] = {
    **{name: _forwarded(name) for name in (*_ARITHMETIC, *_OTHERS)},
    **{f"i{name}": _forwarded(f"i{name}") for name in _ARITHMETIC},
    **{f"r{name}": _reflected(name) for name in _ARITHMETIC},
    **{name: _ordering(name) for name in _ORDERINGS},
    **{
        name: _forwarded(name)
        for name in ["str", "repr", "format", "bool", "int", "float", "round", "len"]
    },
    **{name: _forwarded(name) for name in ("reversed", "enter")},
    "hash": lambda self: self._hash,
    "exit": lambda self, *_: self._ask("exit", self) and None,
    "call": lambda self, *args, **kwargs: self._end.call(self, args, kwargs),
    "iter": _items,
    "next": lambda self: next(iter(self._ask("next", self))),
    "instancecheck": lambda self, other: (
        isinstance(other, Remote) and bool(self._ask("isinstance", other, self))
    ),
    "subclasscheck": lambda self, other: (
        isinstance(other, Remote) and bool(self._ask("issubclass", other, self))
    ),
}


_DUNDERS = [(name, f"__{name}__") for name in _SPECIAL]


@functools.lru_cache(maxsize=256)
def _class_for(kind: str, special: str, is_numeric: bool) -> type[Remote]:
    methods = {f"__{name}__": _SPECIAL[name] for name in special.split() if name in _SPECIAL}
    if is_numeric:
        methods["__array__"] = _as_array
    for name in ("__doc__", "__dict__"):
        methods[name] = property(functools.partial(_attribute, name=name))
    return type(kind, (Remote,), methods)
