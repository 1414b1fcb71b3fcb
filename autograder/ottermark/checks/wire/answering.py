"""The student's end of the wire, which answers the judge's requests.

A request is one of
    {"ask": "names", "names": [name, ...]}
    {"ask": "calls", "handle": handle, "calls": [[args, kwargs], ...], "watch": what}
    {"ask": "operation", "name": name, "call": [args, kwargs]}
and the reply is {"values": [entry, ...]}. Calls stop at the first that fails. ``_WATCHERS`` lists
what can be watched in a call. With "keeps_types", values are sent with their exact types.

When the student's code calls a function that the check passed in, the reply is instead
{"call": [args, kwargs], "handle": handle}. The judge runs the function, and sends
{"ask": "returned", "values": [entry]}. The first request then goes on.
"""

import io
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ..kinds.plots import encode_plot
from ..kinds.plots.figures import axes_of
from ..kinds.remote import OPERATIONS, Remote, describe
from ..limits import CALLS_BACK, ITEMS, TooLarge
from ..variants import ids
from ..verdicts import CheckFailed, CheckFault, StudentsError
from .codec import Encoder
from .end import End, class_names, describe_error, error_entry, present
from .isolation import SeparateRandomness, separate_figures, silence
from .passed_functions import function_like
from .unfinished import is_unwritten, met_a_placeholder

Message = dict[str, Any]

_OPERATIONS = OPERATIONS | {
    "random.seed": random.seed,
    "numpy.random.seed": lambda *args: np.random.seed(*args),
}
# These only look at an object, so they need not pay for keeping random numbers and figures apart.
_LOOKS = ("getattr", "contents", "isinstance", "issubclass", "type", "code")


class Answerer(End):
    """Answers for one namespace.

    ``explain`` words an exception that the student's code raised. ``exchange`` sends a reply
    before the request is finished, and returns the judge's next request.
    """

    def __init__(
        self,
        namespace: dict[str, Any],
        explain: Callable[[BaseException], str] = describe_error,
        exchange: Callable[[Message], Message] | None = None,
    ) -> None:
        super().__init__()
        self.randomness = SeparateRandomness(namespace)
        self._namespace = namespace
        self._explain = explain
        self._exchange = exchange
        self._open_requests = 0
        # The functions that the present check has passed in, by their handles.
        self._passed: dict[int, Callable[..., Any]] = {}
        self._calls_back = 0
        self._one_at_a_time = threading.RLock()

    def answer(self, request: Message) -> Message:
        self._open_requests += 1
        try:
            with silence():
                return {"values": self._entries(request)}
        finally:
            self._open_requests -= 1

    def refer(self, value: Any, holds_data: bool) -> list[Any]:
        for handle, function in self._passed.items():
            if function is value:
                return ["yours", handle]
        return ["object", self.keep(value), holds_data, *describe(value)]

    def resolve(self, data: list[Any], label: str, keeps_objects: bool) -> Any:
        tag, handle, *description = data
        if tag == "yours":
            return self.kept(handle)
        if handle not in self._passed:
            call = partial(self._call_back, handle, self._passed)
            self._passed[handle] = function_like(description, call)
        return self._passed[handle]

    def _call_back(
        self, handle: int, among: object, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if self._exchange is None or not self._open_requests or among is not self._passed:
            raise RuntimeError("A function from a check can be called only during that check.")
        self._calls_back += 1
        if self._calls_back > CALLS_BACK:
            raise RuntimeError(f"A check's function may be called only {CALLS_BACK:,} times.")
        message = {"call": self.encode_call(args, kwargs), "handle": handle}
        with self._one_at_a_time:
            while (request := self._exchange(message))["ask"] != "returned":
                message = self.answer(request)
        return present(self.read(request, ["result"])[0], "the function")

    def _entries(self, request: Message) -> list[Any]:
        wants_data = request.get("watch") == "items" or request.get("name") == "contents"
        encoder = Encoder(self.refer, not wants_data and request.get("keeps_objects", True))
        encoder.keeps_types = encoder.keeps_objects and request.get("keeps_types", False)
        if request["ask"] == "names":
            # Every check starts with this request.
            self._passed, self._calls_back = {}, 0
            self.randomness.restart()
            return [self._name(name, encoder) for name in request["names"]]
        if request["ask"] == "calls":
            function, calls, watch = (
                self.kept(request["handle"]),
                request["calls"],
                request["watch"],
            )
        elif request["name"] == "code":
            from .reading import read_code

            function, calls, watch = (
                partial(read_code, self._namespace),
                [request["call"]],
                "result",
            )
        else:
            function, calls, watch = _OPERATIONS[request["name"]], [request["call"]], "result"
        if request.get("name") in _LOOKS or self._open_requests > 1:
            return self._calls(function, calls, watch, encoder)
        with self.randomness, separate_figures():
            return self._calls(function, calls, watch, encoder)

    def _name(self, name: str, encoder: Encoder) -> Any:
        if name == ids.NAME:
            return ids.as_text()
        if name not in self._namespace:
            return ["absent", "blank", "is not defined. Run the cell that should set it."]
        return self._attempt(lambda: encoder.encode(self._namespace[name]))

    def _calls(self, function: Any, calls: list[Any], watch: str, encoder: Encoder) -> list[Any]:
        entries = []
        for call in calls:
            bound = partial(_WATCHERS[watch], encoder, function, *self.decode_call(call))
            entries.append(entry := self._attempt(bound))
            if isinstance(entry, list) and entry[0] == "absent":
                break
        return entries

    def _attempt(self, produce: Callable[[], Any]) -> Any:
        try:
            return produce()
        except (MemoryError, CheckFault):
            raise
        except TooLarge as excess:
            return ["absent", "error", f"is too large to check: it has {excess}."]
        except (Exception, SystemExit) as error:
            if _is_unfinished(error):
                return ["absent", "blank", "is not finished: a `...` is still to be filled in."]
            try:
                return error_entry(error, self._explain(error))
            except Exception:  # The student's exception has a broken __str__.
                return error_entry(error, type(error).__name__)


def listed(result: Any) -> Any:
    """The items of a generator or other iterator. Any other result is left as it is."""
    if not isinstance(result, Iterator):
        return result
    if len(items := list(islice(result, ITEMS + 1))) > ITEMS:
        raise TooLarge(f"more than {ITEMS:,} separate items")
    return items


def _is_unfinished(error: BaseException) -> bool:
    # A check's own lambda is answered for in the judge, and may have called a student's function.
    if isinstance(error, CheckFailed):
        return error.outcome == "blank"
    return met_a_placeholder(error)


def _run(function: Any, args: Any, kwargs: Any) -> Any:
    result = function(*args, **kwargs)
    if result is not None or isinstance(function, Remote):
        return result
    return ... if is_unwritten(function) else None


def _call(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    return encoder.encode(_run(function, args, kwargs))


def _list(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    return encoder.encode(listed(_run(function, args, kwargs)))


def _print(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    with redirect_stdout(io.StringIO()) as output:
        result = _run(function, args, kwargs)
    text = "\n".join(line.rstrip() for line in output.getvalue().rstrip().splitlines())
    return encoder.encode(... if result is ... else text)


def _change(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    return encoder.encode(... if _run(function, args, kwargs) is ... else args[0])


def _raise(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    """The names of the exception's class and of its bases, or none if nothing was raised."""
    try:
        result = listed(_run(function, args, kwargs))
    except (MemoryError, CheckFault):
        raise
    except Exception as error:
        is_students = isinstance(error, StudentsError) or not isinstance(error, CheckFailed)
        if not is_students or (type(error) is not NotImplementedError and _is_unfinished(error)):
            raise
        return encoder.encode(class_names(error))
    return encoder.encode(... if result is ... else [])


def _draw(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    with separate_figures() as figures:
        result = function(*args, **kwargs)
    axes = [axes for figure in figures for axes in axes_of(figure)] or axes_of(result)
    return encode_plot(figures[-1] if figures else result, axes, encoder)


_WATCHERS = {
    "result": _call,
    "items": _list,
    "drawing": _draw,
    "printing": _print,
    "changing": _change,
    "raising": _raise,
}
