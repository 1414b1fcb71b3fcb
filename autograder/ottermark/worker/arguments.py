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
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from ottermark.checks.carrying import nudge
from ottermark.checks.isolation import separate_figures
from ottermark.checks.link import plain
from ottermark.checks.values import as_numbers
from ottermark.worker.shell import CELL_PREFIX

Arguments = dict[str, Any]

_RECORDED_CALLS = (1, 2, 3, 16, 128)
_LARGEST_PICKLE = 2_000_000
_GUESSES = 30
_MOST_CALLS = 16
# Every mutant is called on all of the arguments, so slow functions get few.
_SECONDS_FOR_ALL_CALLS = 0.06
_SECONDS_FOR_ONE_CALL = 5


class Recorder:
    """Notes the arguments of some calls to the named functions, as the solution runs."""

    def __init__(self, names: list[str]) -> None:
        self._names = frozenset(names)
        self._counts: Counter[str] = Counter()
        self._calls: dict[str, list[bytes]] = defaultdict(list)
        sys.settrace(self._note)

    def finish(self, namespace: dict[str, Any]) -> str:
        sys.settrace(None)
        found = {}
        for name in sorted(self._names):
            if isinstance(function := namespace.get(name), FunctionType):
                found[name] = list(_usable(function, self._candidates(name, function, namespace)))
        return base64.b64encode(pickle.dumps(found)).decode()

    def _note(self, frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if code.co_name in self._names and code.co_filename.startswith(CELL_PREFIX):
            self._counts[code.co_name] += 1
            if self._counts[code.co_name] in _RECORDED_CALLS:
                self._calls[code.co_name] += _packed(frame.f_locals)

    def _candidates(
        self, name: str, function: FunctionType, namespace: dict[str, Any]
    ) -> Iterator[bytes]:
        parameters = inspect.signature(function).parameters
        recorded = [
            {name: value for name, value in pickle.loads(call).items() if name in parameters}
            for call in self._calls[name]
        ]
        varied = [change for arguments in recorded[:1] for change in _variations(arguments)]
        guessed = [] if recorded else list(_guesses(function, namespace))
        for arguments in (*recorded, *guessed, *varied):
            yield from _packed(arguments)


def unpack(text: str) -> dict[str, list[bytes]]:
    found: dict[str, list[bytes]] = pickle.loads(base64.b64decode(text)) if text else {}
    return found


def call(function: Callable[..., Any], arguments: Arguments) -> tuple[Any, list[Any]]:
    """What a function returns, and the figures that it made."""
    signature = inspect.signature(function)
    bound = inspect.BoundArguments(signature, arguments)  # type: ignore[arg-type]
    with separate_figures() as figures:
        return function(*bound.args, **bound.kwargs), figures


def _packed(arguments: Any) -> list[bytes]:
    with suppress(Exception):  # A lambda, say, cannot be pickled.
        if len(packed := pickle.dumps(dict(arguments))) <= _LARGEST_PICKLE:
            return [packed]
    return []


def _variations(arguments: Arguments) -> Iterator[Arguments]:
    """Nearby values, then each argument negated, to reach the branches for bad values."""
    yield {name: nudge(value, 0.3) for name, value in arguments.items()}
    for name, value in arguments.items():
        numbers = as_numbers(value)
        if numbers is None or isinstance(value, int):
            continue
        if numbers.ndim == 0:
            yield arguments | {name: -value}
        elif numbers.ndim == 1:
            for place in range(min(len(numbers), 3)):
                yield arguments | {
                    name: np.where(np.arange(len(numbers)) == place, -1, 1) * numbers
                }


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


def _usable(function: FunctionType, candidates: Iterator[bytes]) -> Iterator[bytes]:
    """Those on which the solution's function gives an answer."""
    spent, kept = 0.0, 0
    for packed in dict.fromkeys(candidates):
        started = time.process_time()
        try:
            with _time_limit():
                result, _ = call(function, pickle.loads(packed))
        except TimeoutError:
            return
        except Exception:
            continue
        numbers = as_numbers(plain(result))
        if numbers is None or not (np.isnan(numbers).any() or np.iscomplexobj(numbers)):
            yield packed
            spent, kept = spent + time.process_time() - started, kept + 1
            if kept == _MOST_CALLS or spent > _SECONDS_FOR_ALL_CALLS:
                return


@contextmanager
def _time_limit() -> Iterator[None]:
    def overrun(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, overrun)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_FOR_ONE_CALL)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
