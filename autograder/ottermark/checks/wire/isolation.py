"""Keeps a check's calls from leaving a trace in the student's notebook."""

import io
import random
import sys
from collections import OrderedDict
from collections.abc import Iterable, Iterator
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
    """Lets calls draw from the notebook's generators, and then puts their states back.

    The calls' own streams carry on from one use to the next, or every call would draw the same.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._ours: dict[Any, Any] = {}
        self._theirs: dict[Any, Any] = {}

    def restart(self) -> None:
        """The next call draws from where the notebook's generators stand then."""
        self._ours = {}

    def __enter__(self) -> None:
        shared = [random, *filter(None, [sys.modules.get("numpy.random")])]
        self._theirs = states_of([*shared, *generators_in(self._namespace)])
        restore_states({each: self._ours[each] for each in self._theirs if each in self._ours})

    def __exit__(self, *_: object) -> None:
        self._ours = states_of(self._theirs)
        restore_states(self._theirs)


def generators_in(namespace: dict[str, Any]) -> list[Any]:
    """The random generators that the namespace's own names refer to."""
    numpy = sys.modules.get("numpy.random")
    classes = (random.Random, numpy.Generator, numpy.RandomState) if numpy else (random.Random,)
    return [value for value in namespace.values() if type(value) in classes]


def states_of(generators: Iterable[Any]) -> dict[Any, Any]:
    return {generator: _state(generator) for generator in generators}


def restore_states(states: dict[Any, Any]) -> None:
    for generator, state in states.items():
        _set_state(generator, state)


def _state(generator: Any) -> Any:
    if hasattr(generator, "getstate"):
        return generator.getstate()
    if hasattr(generator, "get_state"):
        return generator.get_state(legacy=False)
    return generator.bit_generator.state


def _set_state(generator: Any, state: Any) -> None:
    if hasattr(generator, "setstate"):
        generator.setstate(state)
    elif hasattr(generator, "set_state"):
        # NumPy reads a list of the state's words many times faster than an array of them.
        if hasattr(key := state["state"].get("key"), "tolist"):
            state["state"]["key"] = key.tolist()
        generator.set_state(state)
    else:
        generator.bit_generator.state = state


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
