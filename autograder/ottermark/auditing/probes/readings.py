"""Reads a question's answers for the audit, and spoils them, without a look at its checks."""

import hashlib
import linecache
import pickle
import random
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ottermark.auditing.probes.arguments import Calls, call, unpack
from ottermark.checks.kinds import graphs, show, translated
from ottermark.checks.kinds.plots.figures import axes_of
from ottermark.checks.kinds.plots.panels import Plot
from ottermark.checks.kinds.remote import Remote
from ottermark.checks.kinds.values import Array, Record, as_items, as_numbers, is_table
from ottermark.checks.variants import ids
from ottermark.checks.wire.link import as_data
from ottermark.worker import surroundings

_SAMPLE = 400
_MOST_COLUMNS = 10
_GENERATORS = (np.random.Generator, np.random.RandomState)

Part = tuple[str, dict[str, Any]]


def read(namespace: dict[str, Any], names: list[str], arguments: str) -> dict[str, Any]:
    """Each part of each answer, by a path such as ``fit.x`` or ``lnl(3)``."""
    calls = unpack(arguments)
    parts: dict[str, Any] = {}
    for name in names:
        value = namespace.get(name)
        if isinstance(value, FunctionType):
            parts.update(_function(name, value, calls.get(name, Calls([], []))))
        elif not isinstance(value, (ModuleType, *_GENERATORS)):
            parts.update(_parts(name, as_data(value)))
            if isinstance(as_data(value), Remote) and not axes_of(value):
                fields = getattr(value, "__dict__", {})
                parts.update(
                    _parts(name, as_data({k: v for k, v in fields.items() if k[0] != "_"}))
                )
    return parts


def random_state(namespace: dict[str, Any]) -> bytes:
    """Something that changes whenever the notebook draws a random number."""
    entropy = getattr(sys.modules["numpy.random.bit_generator"].randbits, "__self__", None)
    generators = [value for value in namespace.values() if isinstance(value, _GENERATORS)]
    return pickle.dumps((random.getstate(), np.random.get_state(), entropy, generators))


def take_id(namespace: dict[str, Any], chosen: str) -> None:
    """Have the checks take this for the only id that the notebook has entered."""
    ids.entered[:] = [chosen]


def reseed(namespace: dict[str, Any], seed: int) -> None:
    """Move every generator to another stream, as a different order of draws would."""
    surroundings.fix_entropy(seed)
    for place, value in enumerate(namespace.values()):
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)([seed, place]).state
        elif isinstance(value, np.random.RandomState):
            value.seed([seed, place])


def spoil(namespace: dict[str, Any], names: list[str], filler: Any) -> None:
    """Put a trivial answer of the same shape in the place of each of these."""
    for name in names:
        if name in namespace:
            namespace[name] = _trivial(namespace[name], filler)


def _trivial(value: Any, filler: Any) -> Any:
    if axes := axes_of(value):
        for each in filter(None, axes):
            each.clear()
        return value
    if isinstance(value, FunctionType):
        return lambda *args, **kwargs: _trivial(value(*args, **kwargs), filler)
    if isinstance(filler, str):
        return filler
    if is_table(value):
        return value.map(lambda _: filler)
    if isinstance(value, dict):
        return type(value)({key: _trivial(item, filler) for key, item in value.items()})
    if isinstance(value, list | tuple) and len(value) < 100:
        return [_trivial(item, filler) for item in value]
    numbers = as_numbers(value)
    return np.full(numbers.shape, filler) if numbers is not None and numbers.ndim else filler


def _function(name: str, function: FunctionType, calls: Calls) -> Iterator[Part]:
    # Nothing is known of a line that no call runs, so any change to it has to count.
    code = function.__code__
    lines = (linecache.getline(code.co_filename, code.co_firstlineno + n) for n in calls.unreached)
    yield f"{name}(unreached)", {"form": "".join(lines)}
    for place, packed in enumerate(calls.arguments):
        try:
            arguments = {
                name: np.random.default_rng() if isinstance(value, np.random.Generator) else value
                for name, value in pickle.loads(packed).items()
            }
            result, figures = call(function, arguments)
        except Exception as error:
            yield f"{name}({place})", {"form": type(error).__name__}
        else:
            yield from _parts(
                f"{name}({place})", as_data([result, *figures] if figures else result)
            )


def _parts(path: str, value: Any) -> Iterator[Part]:
    value = translated(value)
    if isinstance(value, Plot):
        for place, panel in enumerate(value.panels):
            kinds = [kind for kind, _ in panel.marks]
            labels = [bool(label) for label in (panel.xlabel, panel.ylabel, panel.legend)]
            yield f"{path}<plot {place}>", {"form": f"{kinds} {labels}"}
            yield from _parts(
                f"{path}<plot {place}>", {n: list(m[1]) for n, m in enumerate(panel.marks)}
            )
    elif isinstance(value, Record) and "x" in value:
        # The rest of an optimiser's result tells how it got there.
        yield from _parts(path, {"x": value["x"], "fun": value.get("fun")})
    elif graphs.KIND.recognises(value):
        yield from _graph(path, value)
    elif isinstance(value, dict) or is_table(value):
        for key, item in value.items():
            yield from _parts(f"{path}.{key}", item)
    elif isinstance(value, list | tuple) and any(isinstance(i, np.ndarray) for i in value[:20]):
        yield from _parts(path, dict(enumerate(value)))
    elif (numbers := as_numbers(value)) is not None and numbers.size:
        yield from _numbers(path, (numbers.real + numbers.imag).squeeze())
    elif (items := as_items(value)) and len(items) <= 20:
        yield from _parts(path, dict(enumerate(items)))
    elif isinstance(value, Remote):
        yield path, {"form": show(value)}
    else:
        yield path, {"form": repr(sorted(map(repr, value)) if isinstance(value, set) else value)}


def _graph(path: str, graph: Any) -> Iterator[Part]:
    """The order of the nodes and edges is no part of a graph."""
    ends = list if graph.is_directed() else sorted
    nodes = sorted(
        (repr(node), repr(sorted(map(repr, data.items())))) for node, data in graph.nodes.items()
    )
    edges = sorted(
        (ends(map(repr, pair)), repr(sorted(map(repr, data.items()))))
        for *pair, data in graph.edges(data=True)
    )
    yield (
        path,
        {"form": hashlib.sha256(repr([graph.is_directed(), nodes, edges]).encode()).hexdigest()},
    )


def _numbers(path: str, numbers: Array) -> Iterator[Part]:
    if numbers.ndim == 2 and numbers.shape[1] <= _MOST_COLUMNS < len(numbers):
        for place, column in enumerate(numbers.T):
            yield from _numbers(f"{path}.{place}", column)
        return
    flat = numbers.ravel()
    summary = []
    if flat.size > 1:
        quantiles = np.sort(flat)[[flat.size // 10, flat.size // 2, -1 - flat.size // 10]]
        summary = [float(flat.mean()), float(flat.std()), *quantiles.tolist()]
    sample = flat[:: -(-flat.size // _SAMPLE)].tolist()
    yield path, {"form": str(numbers.shape), "numbers": sample, "summary": summary}
