"""The judge's end of the conversation with an ``Answerer``."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .answering import Answerer, describe_error, is_absent
from .decoding import Decoder, Malformed
from .encoding import Encoder
from .limits import TooLarge
from .values import Absent, Remote
from .verdicts import CheckFailed, CheckFault
from .wording import show_call

Ask = Callable[[dict[str, Any]], Any]

_UNREADABLE = Absent("error", "could not be read: the notebook sent back something else.")
_ALREADY_PLAIN = (float, int, bool, str, type(None))


class Link:
    """Fetches values through ``ask``. What cannot be had is an ``Absent``, or a failed check."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    def names(self, names: Sequence[str]) -> list[Any]:
        return self._request({"ask": "names", "names": list(names)}, names)

    def attribute(self, remote: Remote, name: str) -> Any:
        label = f"{remote._label}.{name}"
        (value,) = self._request(
            {"ask": "attribute", "handle": remote._handle, "name": name}, [label]
        )
        if isinstance(value, Absent):
            raise value.failure(label)
        return value

    def call(
        self, remote: Remote, args: tuple[Any, ...], kwargs: dict[str, Any], watch: str = "result"
    ) -> Any:
        (value,) = self.calls(remote, [encode_call(args, kwargs, self)], watch)
        if isinstance(value, Absent):
            raise value.failure(show_call(remote._label, args, kwargs))
        return value

    def calls(self, remote: Remote, calls: list[Any], watch: str = "result") -> list[Any]:
        """One result for each encoded call. Those after a failure are ``Absent`` too."""
        request = {"ask": "calls", "handle": remote._handle, "calls": calls, "watch": watch}
        return self._request(request, [f"{remote._label}(...)"] * len(calls))

    def operate(self, name: str, remote: Remote, operands: tuple[Any, ...]) -> Any:
        """Applies one of Python's operators or built-in functions at the student's end."""
        label = f"{name}({remote._label})"
        request = {"ask": "operation", "name": name, "call": encode_call(operands, {}, self)}
        (value,) = self._request(request, [label])
        if isinstance(value, Absent):
            raise value.failure(label)
        return value

    def handle_for(self, value: Any) -> int:
        if isinstance(value, Remote) and value._link is self:
            return value._handle
        return _refuse(value)

    def resolve(self, handle: int, kind: str, is_callable: bool, label: str) -> Any:
        return Remote(self, handle, kind, is_callable, label)

    def _request(self, request: dict[str, Any], labels: Sequence[str]) -> list[Any]:
        reply = self._ask(request)
        entries = reply.get("values") if isinstance(reply, dict) else None
        values: list[Any] = []

        def resolve(handle: int, kind: str, is_callable: bool) -> Any:
            return self.resolve(handle, kind, is_callable, labels[len(values)])

        decoder = Decoder(resolve)
        for entry in entries[: len(labels)] if isinstance(entries, list) else ():
            values.append(_read(entry, decoder))
        return values + [_UNREADABLE] * (len(labels) - len(values))


def _read(entry: Any, decoder: Decoder) -> Any:
    if is_absent(entry):
        match entry:
            case [_, "blank" | "error" as outcome, str(reason)]:
                return Absent(outcome, reason[:600].encode(errors="replace").decode())
    try:
        return decoder.decode(entry)
    except TooLarge as excess:
        return Absent("error", f"is too large to check: it has {excess}.")
    except Malformed:
        return _UNREADABLE


def _refuse(value: Any) -> int:
    raise CheckFault(
        f"A check cannot hand a student's function an object of type {type(value).__name__}. "
        "Pass numbers, text, arrays, tables, or the student's own objects."
    )


def encode_call(args: tuple[Any, ...], kwargs: dict[str, Any], link: Link | None) -> list[Any]:
    """Arguments as they are sent. With a ``link``, they may include that student's objects."""
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, Absent):
            raise CheckFailed(f"An earlier answer {argument.reason}", argument.outcome)
    encoder = Encoder(link.handle_for if link else _refuse)
    # The student's own class of named tuple is not to be had, so its values go as a plain tuple.
    args = tuple(tuple(arg) if isinstance(arg, tuple) else arg for arg in args)
    return [encoder.encode(args), encoder.encode(kwargs)]


class _LocalLink(Link):
    """A link to objects in this process."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._answerer = Answerer(namespace, _explain_local)
        super().__init__(self._answerer.answer)

    def handle_for(self, value: Any) -> int:
        if isinstance(value, Remote) and value._link is self:
            return value._handle
        return self._answerer.keep(value)

    def resolve(self, handle: int, kind: str, is_callable: bool, label: str) -> Any:
        kept = self._answerer.kept(handle)
        if isinstance(kept, Remote):
            return kept
        return super().resolve(handle, kind, is_callable, label)


def _explain_local(error: BaseException) -> str:
    return error.message if isinstance(error, CheckFailed) else describe_error(error)


def plain(value: Any, label: str = "value") -> Any:
    """An object of this process as it would arrive from a student's."""
    if type(value) in _ALREADY_PLAIN or isinstance(value, Remote | Absent):
        return value
    if type(value) is np.float64:
        return float(value)
    if type(value) is np.ndarray and value.ndim and value.dtype == float:
        return value
    return _LocalLink({label: value}).names([label])[0]
