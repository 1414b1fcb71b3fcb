"""The student's end: answers the judge's requests with plain data.

A request is one of
    {"ask": "names", "names": [name, ...]}
    {"ask": "attribute", "handle": handle, "name": name}
    {"ask": "calls", "handle": handle, "calls": [[args, kwargs], ...], "watch": what}
    {"ask": "operation", "name": name, "call": [args, kwargs]}
and the reply is {"values": [...]}. Each entry is an encoded value or ["absent", outcome, reason].
Calls stop at the first that fails. ``_WATCHERS`` lists what can be watched in a call.
"""

import dis
import io
import operator
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from itertools import islice
from typing import Any

from .decoding import Decoder
from .encoding import Encoder
from .figures import axes_of
from .isolation import SeparateRandomness, separate_figures, silence
from .limits import ITEMS, TooLarge

_LONGEST_EXPLANATION = 500
_IDLE_OPERATIONS = {
    *("RESUME", "NOP", "POP_TOP", "STORE_FAST"),
    *("LOAD_CONST", "RETURN_CONST", "RETURN_VALUE"),
}
_OPERATORS = "eq lt le contains getitem setitem neg abs pow matmul add sub mul truediv"
_OPERATIONS: dict[str, Any] = {
    **{name: getattr(operator, name) for name in _OPERATORS.split()},
    **{builtin.__name__: builtin for builtin in (str, bool, len, iter, setattr)},
    "next": lambda iterator: list(islice(iterator, 1)),
}


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def is_absent(entry: Any) -> bool:
    return isinstance(entry, list) and entry[:1] == ["absent"]


class Answerer:
    """Answers for one namespace. ``explain`` words an exception that the student's code raised."""

    def __init__(
        self, namespace: dict[str, Any], explain: Callable[[BaseException], str] | None = None
    ) -> None:
        self._namespace = namespace
        self._explain = explain or describe_error
        self._kept: dict[int, Any] = {}
        self._handles: dict[int, int] = {}
        self._randomness = SeparateRandomness(namespace)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        encoder = Encoder(self.keep)
        with silence():
            if request["ask"] == "names":
                return {"values": [self._name(name, encoder) for name in request["names"]]}
            if request["ask"] == "operation":
                operation = _OPERATIONS[request["name"]]
                return {"values": self._calls(operation, [request["call"]], "result", encoder)}
            target = self.kept(request["handle"])
            if request["ask"] == "attribute":
                entry = self._attempt(lambda: encoder.encode(getattr(target, request["name"])))
                return {"values": [entry]}
            return {"values": self._calls(target, request["calls"], request["watch"], encoder)}

    def keep(self, value: Any) -> int:
        handle = self._handles.setdefault(id(value), len(self._kept))
        self._kept[handle] = value
        return handle

    def kept(self, handle: int) -> Any:
        return self._kept[handle]

    def _name(self, name: str, encoder: Encoder) -> Any:
        if name not in self._namespace:
            return ["absent", "blank", "is not defined. Run the cell that should set it."]
        return self._attempt(lambda: encoder.encode(self._namespace[name]))

    def _calls(self, function: Any, calls: list[Any], watch: str, encoder: Encoder) -> list[Any]:
        decoder = Decoder(lambda handle, *_: self.kept(handle))
        call = _WATCHERS[watch]
        entries = []
        with self._randomness, separate_figures():
            for args, kwargs in calls:
                bound = partial(
                    call, encoder, function, decoder.decode(args), decoder.decode(kwargs)
                )
                entries.append(self._attempt(bound))
                if is_absent(entries[-1]):
                    break
        return entries

    def _attempt(self, produce: Callable[[], Any]) -> Any:
        try:
            return produce()
        except MemoryError:
            raise
        except TooLarge as excess:
            return ["absent", "error", f"is too large to check: it has {excess}."]
        except (Exception, SystemExit) as error:
            try:
                text = self._explain(error)[:_LONGEST_EXPLANATION]
            except Exception:  # The student's exception has a broken __str__.
                text = type(error).__name__
            if _is_unfinished(error, text):
                return ["absent", "blank", "is not finished: a `...` is still to be filled in."]
            return ["absent", "error", f"failed: {text.encode(errors='replace').decode()}"]


def _run(function: Any, args: Any, kwargs: Any) -> Any:
    result = function(*args, **kwargs)
    return ... if result is None and _is_unwritten(function) else result


def _call(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    return encoder.encode(_run(function, args, kwargs))


def listed(result: Any) -> Any:
    """The items of a generator or other iterator. Else the result itself."""
    if not isinstance(result, Iterator):
        return result
    if len(items := list(islice(result, ITEMS + 1))) > ITEMS:
        raise TooLarge(f"more than {ITEMS:,} separate items")
    return items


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
    """The names of the exception's class and of its bases. Empty if there was none."""
    try:
        result = listed(_run(function, args, kwargs))
    except Exception as error:
        if _is_unfinished(error, describe_error(error)) or isinstance(error, MemoryError):
            raise
        return encoder.encode([kind.__name__ for kind in type(error).__mro__])
    return encoder.encode(... if result is ... else [])


def _draw(encoder: Encoder, function: Any, args: Any, kwargs: Any) -> Any:
    with separate_figures() as figures:
        result = function(*args, **kwargs)
    axes = [axes for figure in figures for axes in axes_of(figure)] or axes_of(result)
    return encoder.plot(figures[-1] if figures else result, axes)


_WATCHERS = {
    "result": _call,
    "items": _list,
    "drawing": _draw,
    "printing": _print,
    "changing": _change,
    "raising": _raise,
}


def _is_unfinished(error: BaseException, text: str) -> bool:
    return "ellipsis" in text.lower() or isinstance(error, NotImplementedError)


def _is_unwritten(function: Any) -> bool:
    """Whether the body is only the handout's ``...``, as against lacking a ``return``."""
    code = getattr(function, "__code__", None)
    return code is not None and all(
        step.opname in _IDLE_OPERATIONS for step in dis.get_instructions(code)
    )
