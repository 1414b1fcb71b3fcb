"""Finds arguments on which the audit can compare a mutant function with the solution's.

They pass between workers that run the author's own code, as a pickle that no judge opens.
"""

import base64
import inspect
import pickle
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from types import FrameType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from ottermark.checks.kinds.values import as_numbers
from ottermark.checks.verbs.carrying import nudge
from ottermark.checks.wire.isolation import separate_figures
from ottermark.checks.wire.link import as_data
from ottermark.worker.origins import CELL_PREFIX

Arguments = dict[str, Any]

_CALLS_OF_A_KIND = (1, 2, 3, 16, 128)
_MOST_RECORDED = 40
_LARGEST_PICKLE = 2_000_000
_LONGEST_ARRAY = 500
_GUESSES = 30
# Every mutant is called on all of the arguments. Past these limits, a call must take a new path.
_FEWEST_CALLS = 2
_MOST_CALLS = 24
_SECONDS_FOR_ALL_CALLS = 0.03
_SECONDS_TO_SEARCH = 2


class Calls(NamedTuple):
    """Pickled arguments for a function, and the lines, counted from its first, that none runs."""

    arguments: list[bytes]
    unreached: list[int]


class Listener:
    """Notes the arguments of some calls to the named functions, as the solution runs."""

    def __init__(self, names: list[str]) -> None:
        self._names = frozenset(names)
        self._counts: Counter[tuple[Any, ...]] = Counter()
        self._calls: dict[str, list[bytes]] = defaultdict(list)
        sys.settrace(self._note)

    def finish(self, namespace: dict[str, Any]) -> str:
        sys.settrace(None)
        found = {}
        for name in sorted(self._names):
            if isinstance(function := namespace.get(name), FunctionType):
                found[name] = _select(function, self._candidates(name, function, namespace))
        return base64.b64encode(pickle.dumps(found)).decode()

    def _note(self, frame: FrameType, event: str, _: Any) -> None:
        name = frame.f_code.co_name
        if name not in self._names or not frame.f_code.co_filename.startswith(CELL_PREFIX):
            return
        given = frame.f_locals
        kind = (name, *(value for value in given.values() if isinstance(value, str | bool)))
        self._counts[kind] += 1
        if self._counts[kind] in _CALLS_OF_A_KIND and len(self._calls[name]) < _MOST_RECORDED:
            self._calls[name] += _packed({key: _shortened(value) for key, value in given.items()})

    def _candidates(
        self, name: str, function: FunctionType, namespace: dict[str, Any]
    ) -> Iterator[bytes]:
        parameters = inspect.signature(function).parameters
        recorded = [
            {name: value for name, value in pickle.loads(call).items() if name in parameters}
            for call in self._calls[name]
        ]
        starts = recorded or list(_guesses(function, namespace))
        varied = (change for arguments in starts[:3] for change in _variations(arguments))
        for arguments in chain(starts, varied):
            yield from _packed(arguments)


def unpack(text: str) -> dict[str, Calls]:
    found: dict[str, Calls] = pickle.loads(base64.b64decode(text)) if text else {}
    return found


def call(function: Callable[..., Any], arguments: Arguments) -> tuple[Any, list[Any]]:
    """What a function returns, and the figures that it made."""
    signature = inspect.signature(function)
    bound = inspect.BoundArguments(signature, arguments)
    with separate_figures() as figures:
        return function(*bound.args, **bound.kwargs), figures


def _shortened(value: Any) -> Any:
    return value[:_LONGEST_ARRAY] if isinstance(value, np.ndarray) and value.ndim else value


def _packed(arguments: Any) -> list[bytes]:
    with suppress(Exception):  # A lambda, say, cannot be pickled.
        if len(packed := pickle.dumps(dict(arguments))) <= _LARGEST_PICKLE:
            return [packed]
    return []


def _variations(arguments: Arguments) -> Iterator[Arguments]:
    """Nearby values, then one number at a time moved to where a function's guards usually are."""
    yield {name: nudge(value, 0.3) for name, value in arguments.items()}
    for name, value in arguments.items():
        numbers = as_numbers(value)
        if numbers is None or numbers.ndim > 1 or isinstance(value, int):
            continue
        for place in range(numbers.size if numbers.size <= 3 else 1):
            for other in (-abs(numbers.flat[place]), 0.5, 1.5):
                changed = numbers.copy()
                changed.flat[place] = other
                yield arguments | {name: changed if changed.ndim else float(changed)}


def _guesses(function: FunctionType, namespace: dict[str, Any]) -> Iterator[Arguments]:
    """For a function that the solution never calls: numbers, arrays and namesakes."""
    parameters = inspect.signature(function).parameters
    chance, numbers = random.Random(0), np.random.default_rng(0)
    for guess in range(_GUESSES):
        size = chance.choice((2, 3, 5))
        arguments = {}
        for name in parameters:
            kinds = [
                numbers.uniform(0.1, 0.9),
                chance.randint(2, 12),
                numbers.uniform(0.2, 3, size),
            ]
            kinds += [namespace[name]] * 2 if name in namespace else []
            arguments[name] = kinds[guess] if guess < 3 else chance.choice(kinds)
        yield arguments


def _select(function: FunctionType, candidates: Iterator[bytes]) -> Calls:
    """Keep arguments on which the solution's function gives an answer."""
    code = function.__code__
    kept: list[bytes] = []
    paths: set[frozenset[int]] = set()
    spent = 0.0
    with suppress(_OutOfTime), _time_limit():
        for packed in dict.fromkeys(candidates):
            started = time.process_time()
            path = _lines_run(function, pickle.loads(packed))
            has_room = len(kept) < _MOST_CALLS and spent < _SECONDS_FOR_ALL_CALLS
            if path and (path not in paths or has_room or len(kept) < _FEWEST_CALLS):
                kept.append(packed)
                paths.add(path)
                spent += time.process_time() - started
    unreached = {line for *_, line in code.co_lines() if line}.difference(*paths)
    return Calls(kept, sorted({line - code.co_firstlineno for line in unreached} - {0}))


def _lines_run(function: FunctionType, arguments: Arguments) -> frozenset[int]:
    """The lines of a function that a call runs. None of them, if it gives no proper answer."""
    lines = set()

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code is not function.__code__:
            return None
        lines.add(frame.f_lineno)
        return trace

    sys.settrace(trace)
    try:
        result, _ = call(function, arguments)
    except Exception:
        return frozenset()
    finally:
        sys.settrace(None)
    numbers = as_numbers(as_data(result))
    is_improper = numbers is not None and (np.isnan(numbers).any() or np.iscomplexobj(numbers))
    return frozenset(() if is_improper else lines)


class _OutOfTime(BaseException):
    """A guessed argument can send even the solution into an endless loop."""


@contextmanager
def _time_limit() -> Iterator[None]:
    def overrun(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGVTALRM, overrun)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_TO_SEARCH)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
