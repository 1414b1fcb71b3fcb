"""The judge's end of the wire, which asks an ``Answerer`` for values and calls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..kinds import show_call
from ..kinds.kind import Malformed
from ..kinds.remote import Remote, stand_in
from ..kinds.values import Absent
from ..verdicts import CheckFailed, CheckFault
from .answering import Answerer, Message
from .codec import Encoder
from .end import End, describe_error, error_entry, present
from .passed_functions import describe_function

Ask = Callable[[Message], Any]

_ALREADY_DATA = (float, int, bool, str, type(None), Absent)


class Link(End):
    """Fetches values through ``ask``.

    A value is data, a ``Remote`` for an object that stays with the student, or an ``Absent``.
    """

    def __init__(self, ask: Ask) -> None:
        super().__init__()
        self._ask = ask
        self._fault: CheckFault | None = None
        self._options: Message = {}
        self.is_reading = False
        self._stand_ins: dict[tuple[int, bool], Remote] = {}
        # Whether a container has arrived as an object, whose data would have to be asked for.
        self.has_live_containers = False
        # The last value that came from each call or attribute, by its label.
        self.results: dict[str, Any] = {}

    def keep_types(self) -> None:
        """From now on values arrive with their own types and dtypes, and not only as data."""
        self._options, self.has_live_containers = {"keeps_types": True}, True

    @contextmanager
    def closed(self) -> Iterator[None]:
        """For a while, a request fails and does not reach the student."""
        self.is_reading = True
        try:
            yield
        finally:
            self.is_reading = False

    def names(self, names: Sequence[str]) -> list[Any]:
        return self._request({"ask": "names", "names": list(names)}, names)

    def call(
        self, remote: Remote, args: tuple[Any, ...], kwargs: dict[str, Any], watch: str = "result"
    ) -> Any:
        (value,) = self.calls(remote, [self.encode_call(args, kwargs)], watch)
        if isinstance(value, Absent):
            present(value, show_call(remote._label, args, kwargs))
        self.results[f"{remote._label}(...)"] = value
        return value

    def calls(self, remote: Remote, calls: list[Any], watch: str = "result") -> list[Any]:
        """One result for each encoded call. Those after a failure are ``Absent`` too."""
        request = {"ask": "calls", "handle": remote._handle, "calls": calls, "watch": watch}
        return self._request(request, [f"{remote._label}(...)"] * len(calls), watch != "items")

    def operate(self, name: str, label: str, operands: tuple[Any, ...]) -> Any:
        """Has the student's end apply one of Python's operators or built-in functions."""
        request = {"ask": "operation", "name": name, "call": self.encode_call(operands, {})}
        (value,) = self._request(request, [label], name != "contents")
        self.results[label] = present(value, label)
        return value

    def refer(self, value: Any, holds_data: bool) -> list[Any]:
        if isinstance(value, Remote) and value._end is self:
            return ["yours", value._handle]
        if not callable(value):
            raise CheckFault(
                f"A check cannot hand a student's code an object of type {type(value).__name__}. "
                "Pass numbers, text, arrays, tables, graphs, functions or the student's objects."
            )
        return ["function", self.keep(value), *describe_function(value)]

    def resolve(self, data: list[Any], label: str, keeps_objects: bool) -> Any:
        match data:
            case ["yours", int(handle)]:
                return self.kept(handle)
            case ["object", int(handle), bool(holds_data), str(), str(), str(), bool(), int()]:
                holds_data = holds_data and keeps_objects
                self.has_live_containers |= holds_data
                # One object has one stand-in, so that `is` works.
                if (key := (handle, holds_data)) not in self._stand_ins:
                    self._stand_ins[key] = stand_in(self, handle, label, holds_data, data[3:])
                return self._stand_ins[key]
        raise Malformed("an object without its description")

    def call_back(self, message: Message) -> Message:
        """Runs a function that the check passed in. That is all that a student may ask of us."""
        try:
            args, kwargs = self.decode_call(message["call"])
            result = self.kept(message["handle"])(*args, **kwargs)
            encoder = Encoder(self.refer, keeps_objects=False)
            encoder.opens_objects = False
            entry = encoder.encode(result)
        except Exception as error:
            # The student's code is waiting for a reply, so even a fault is raised only later.
            self._fault = error if isinstance(error, CheckFault) else self._fault
            entry = error_entry(error, describe_error(error))
        return {"ask": "returned", "values": [entry]}

    def _request(
        self, request: Message, labels: Sequence[str], keeps_objects: bool = True
    ) -> list[Any]:
        if self.is_reading:
            raise Malformed("an object where data should be")
        reply = self._ask(request | self._options)
        while isinstance(reply, dict) and "call" in reply:
            reply = self._ask(self.call_back(reply))
        if self._fault is not None:
            raise self._fault
        with self.closed():
            return self.read(reply, labels, keeps_objects)


class LocalLink(Link):
    """A link to a student's namespace in this process, with all the limits of one to another."""

    def __init__(
        self, namespace: dict[str, Any], explain: Callable[[BaseException], str] = describe_error
    ) -> None:
        self.answerer = Answerer(namespace, explain, self.call_back)
        super().__init__(self.answerer.answer)


class _OwnLink(LocalLink):
    """A link to values that the check itself has made, which may hold a student's objects."""

    def refer(self, value: Any, holds_data: bool) -> list[Any]:
        if isinstance(value, Remote) and value._end is self:
            return ["yours", value._handle]
        return ["yours", self.answerer.keep(value)]

    def resolve(self, data: list[Any], label: str, keeps_objects: bool) -> Any:
        kept = self.answerer.kept(data[1])
        if not isinstance(kept, Remote):
            return super().resolve(data, label, keeps_objects)
        return kept._ask("contents", kept) if kept._holds_data else kept


def _explain_own(error: BaseException) -> str:
    return error.message if isinstance(error, CheckFailed) else describe_error(error)


def as_data(value: Any, label: str = "value") -> Any:
    """A value of this process as it would arrive from a student's, with containers as data."""
    if type(value) in _ALREADY_DATA or (isinstance(value, Remote) and not value._holds_data):
        return value
    if type(value) is np.float64:
        return float(value)
    if type(value) is np.ndarray and value.ndim and value.dtype == float:
        return value
    request = {"ask": "names", "names": [label], "keeps_objects": False}
    return _OwnLink({label: value}, _explain_own)._request(request, [label])[0]


def as_function(value: Callable[..., Any], label: str) -> Remote:
    """A stand-in for a function of this process, so that it is called as a student's is."""
    link = _OwnLink({}, _explain_own)
    remote: Remote = link.resolve(link.answerer.refer(value, False), label, False)
    return remote
