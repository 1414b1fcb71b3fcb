"""Keeps a check's calls from leaving a trace in the student's notebook."""

import io
import random
import sys
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def silence() -> Iterator[None]:
    with redirect_stdout(_Sink()), redirect_stderr(_Sink()):
        yield


class SeparateRandomness:
    """Lets calls draw from the global generators and then puts the student's state back.

    The calls' own stream carries on from one use to the next, or every call would draw the same.
    """

    def __init__(self) -> None:
        self._ours: tuple[Any, Any] | None = None

    def __enter__(self) -> None:
        self._theirs = _random_state()
        if self._ours is not None:
            _set_random_state(*self._ours)

    def __exit__(self, *_: object) -> None:
        self._ours = _random_state()
        _set_random_state(*self._theirs)


def _random_state() -> tuple[Any, Any]:
    numpy_random = sys.modules.get("numpy.random")
    return random.getstate(), numpy_random and numpy_random.get_state(legacy=False)


def _set_random_state(python: Any, numpy: Any) -> None:
    random.setstate(python)
    if numpy is not None:
        # NumPy reads a list of the state's words many times faster than an array of them.
        key = numpy["state"].get("key")
        if hasattr(key, "tolist"):
            numpy["state"]["key"] = key.tolist()
        sys.modules["numpy.random"].set_state(numpy)


class _Register(OrderedDict[Any, Any]):
    """Stands in for pyplot's open figures, and remembers those that are closed again."""

    def __init__(self, figures: list[Any]) -> None:
        super().__init__()
        self._figures = figures

    def __setitem__(self, number: Any, manager: Any) -> None:
        super().__setitem__(number, manager)
        if manager.canvas.figure not in self._figures:
            self._figures.append(manager.canvas.figure)


@contextmanager
def separate_figures() -> Iterator[list[Any]]:
    """Hides the open figures. Gives a list of those made meanwhile, which are never shown."""
    figures: list[Any] = []
    pyplot: Any = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        try:
            yield figures
        finally:
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                figures.extend(map(pyplot.figure, pyplot.get_fignums()))
                pyplot.close("all")
        return
    registry = sys.modules["matplotlib._pylab_helpers"].Gcf
    theirs, show = registry.figs, pyplot.show
    registry.figs = _Register(figures)
    pyplot.show = lambda *_, **__: registry.destroy_all()
    try:
        yield figures
    finally:
        registry.destroy_all()
        registry.figs = theirs
        pyplot.show = show
