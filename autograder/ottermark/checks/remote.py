"""A student's object, used from the judge's end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from . import limits
from .verdicts import CheckFailed

if TYPE_CHECKING:
    from .link import Link


def _forwarded(name: str) -> Callable[..., Any]:
    return lambda *operands: operands[0]._link.operate(name, operands[0], operands)


def _reflected(name: str) -> Callable[..., Any]:
    return lambda self, other: self._link.operate(name, self, (other, self))


def _among_their_own(name: str) -> Callable[..., Any]:
    """An object that agrees with everything must have no say about the author's values."""

    def compare(self: Remote, other: Any) -> Any:
        if not isinstance(other, Remote) or other._link is not self._link:
            return NotImplemented
        return self._link.operate(name, self, (self, other))

    return compare


class Remote:
    """An object that stays with the student. Attributes, operators and calls are asked for.

    Its own attributes start with an underscore, so that they hide none of the student's.
    """

    def __init__(self, link: Link, handle: int, kind: str, is_callable: bool, label: str) -> None:
        self._link = link
        self._handle = handle
        self._kind = kind
        self._callable = is_callable
        self._label = label

    def __getattr__(self, name: str) -> Any:
        # NumPy, pandas and IPython probe for protocols under such names.
        if name.startswith("_"):
            raise AttributeError(name)
        return self._link.attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or hasattr(type(self), name):
            super().__setattr__(name, value)
        else:
            self._link.operate("setattr", self, (self, name, value))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._link.call(self, args, kwargs)

    def __len__(self) -> int:
        try:
            return int(self._link.operate("len", self, (self,)))
        except CheckFailed as failure:
            # list() asks every iterator for a length, and forgives only this error.
            raise TypeError(failure.message) from None

    def __iter__(self) -> Iterator[Any]:
        iterator = self._link.operate("iter", self, (self,))
        for _ in range(limits.YIELDED + 1):
            if not (items := self._link.operate("next", self, (iterator,))):
                return
            yield from items
        raise CheckFailed(f"`{self._label}` has more than {limits.YIELDED:,} items.", "error")

    def __next__(self) -> Any:
        return next(iter(self._link.operate("next", self, (self,))))

    def __repr__(self) -> str:
        return "a function" if self._callable else f"an object of type {self._kind}"

    __hash__ = object.__hash__
    __eq__, __lt__, __le__ = map(_among_their_own, ("eq", "lt", "le"))
    __str__, __bool__, __contains__ = map(_forwarded, ("str", "bool", "contains"))
    __getitem__, __setitem__ = map(_forwarded, ("getitem", "setitem"))
    __neg__, __abs__, __pow__, __matmul__ = map(_forwarded, ("neg", "abs", "pow", "matmul"))
    __add__, __sub__, __mul__, __truediv__ = map(_forwarded, ("add", "sub", "mul", "truediv"))
    __radd__, __rsub__, __rmul__, __rtruediv__ = map(_reflected, ("add", "sub", "mul", "truediv"))
