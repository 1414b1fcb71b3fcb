"""The edge cases that drawn inputs miss, each made from an author's ordinary inputs."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from ..kinds.values import is_series, is_table
from ..verdicts import CheckFault

Args = tuple[Any, ...]


class Untried:
    """Gathers the inputs that a question's checks give each function, for the audit."""

    def __init__(self) -> None:
        self._inputs: dict[str, list[Args]] = {}

    def note(self, label: str, inputs: list[Args]) -> None:
        self._inputs.setdefault(label, []).extend(inputs)

    def lines(self) -> Iterator[str]:
        for label, inputs in self._inputs.items():
            if len(inputs) > 1 and (lacking := _missing_edges(inputs)):
                yield f"`{label}` is never tried on: {', '.join(lacking)}"


untried: ContextVar[Untried | None] = ContextVar("untried", default=None)

# Which of a collection's n items each edge case keeps. All of them keep sorted items sorted.
_KEPT: dict[str, Callable[[int], list[list[int]]]] = {
    "empty": lambda n: [[]],
    "single": lambda n: [[0], [n - 1]],
    "repeats": lambda n: [
        [0, 0],
        [n - 1] * 3,
        [0, *range(n), n - 1],
        sorted([*range(n), n // 2, n // 2]),
    ],
}
_CHANGED: dict[str, Callable[[Any], Any]] = {
    "zero": lambda number: number - number,
    "negative": lambda number: -abs(number) or number - 1,
    "missing": lambda number: float("nan"),
}
EDGES = (*_KEPT, "ties", *_CHANGED)


def edge_cases(name: str, inputs: list[Args]) -> Iterator[Args]:
    """``inputs`` are in order of size. The middle one and the largest are changed."""
    if name not in EDGES:
        raise CheckFault(f"There is no edge case {name!r}. Choose from {', '.join(EDGES)}.")
    for args in [inputs[len(inputs) // 2], inputs[-1]][: len(inputs)]:
        if name in _KEPT:
            yield from _with_items(args, _groups(inputs, args), _KEPT[name])
        elif name == "ties":
            yield from _with_ties(args)
        else:
            for place, argument in enumerate(args):
                for changed in _with_numbers(argument, name):
                    yield _replaced(args, {place: changed})


def _missing_edges(inputs: list[Args]) -> list[str]:
    """The edge cases that apply to these inputs, and that none of them is."""
    arguments = [argument for args in inputs for argument in args]
    # A short run of floats that is always of one length is a point or a set of parameters.
    collections = [
        args[place]
        for args in inputs
        for place in range(len(args))
        if _is_collection(args[place]) and not _is_point(place, inputs)
    ]
    wholes = [each for each in arguments if _is_number(each) and not isinstance(each, float)]
    wholes += [
        item for each in collections if type(each) is list for item in each if type(item) is int
    ]
    lists = [each for each in collections if isinstance(each, list | tuple | str)]
    met = {
        "empty": [len(each) == 0 for each in collections],
        "single": [len(each) == 1 for each in collections],
        "repeats": [len(set(map(repr, each))) < len(each) for each in lists],
        "zero": [number == 0 for number in wholes],
        "negative": [number < 0 for number in wholes],
    }
    return [name for name, cases in met.items() if cases and not any(cases)]


def _is_point(place: int, inputs: list[Args]) -> bool:
    """Whether the argument at ``place`` is always the same few floats long, as a point is."""
    values = [args[place] for args in inputs if place < len(args) and _is_collection(args[place])]
    return (
        len(inputs) > 1
        and len(set(map(len, values))) == 1
        and len(values[0]) <= 4
        and not isinstance(values[0], dict)
        and all(isinstance(item, float) for item in values[0])
    )


def _is_collection(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return type(value) in (list, tuple, str, dict, set) or is_table(value) or is_series(value)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) or isinstance(value, np.integer | np.floating)


def _groups(inputs: list[Args], args: Args) -> list[list[int]]:
    """The places of collections that change together, since they are always of one length."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for place, argument in enumerate(args):
        if _is_collection(argument) and len(argument) and not _is_point(place, inputs):
            column = (each[place] for each in inputs if place < len(each))
            lengths = tuple(len(each) if _is_collection(each) else -1 for each in column)
            groups.setdefault(lengths, []).append(place)
    return list(groups.values())


def _with_items(
    args: Args, groups: list[list[int]], kept: Callable[[int], list[list[int]]]
) -> Iterator[Args]:
    """Each group is changed by itself, and then all of them at once."""
    everything = [[place for group in groups for place in group]] if len(groups) > 1 else []
    for places in groups + everything:
        choices = ([_taken(args[p], rows) for rows in kept(len(args[p]))] for p in places)
        for values in zip(*choices, strict=True):
            yield _replaced(args, dict(zip(places, values, strict=True)))


def _taken(collection: Any, rows: list[int]) -> Any:
    """A collection of the same type that holds just the items at these places."""
    if isinstance(collection, np.ndarray):
        return collection[np.array(rows, dtype=int)]
    if is_table(collection) or is_series(collection):
        is_numbered = type(collection.index).__name__ == "RangeIndex"
        taken = collection.iloc[rows]
        return taken.reset_index(drop=True) if is_numbered else taken
    if isinstance(collection, dict):
        # Keys cannot repeat, so it is the values that do.
        values = list(collection.values())
        return dict(zip(collection, (values[row] for row in rows), strict=False))
    items = sorted(collection, key=repr) if isinstance(collection, set) else collection
    chosen = [items[row] for row in rows]
    return "".join(chosen) if isinstance(collection, str) else type(collection)(chosen)


def _with_ties(args: Args) -> Iterator[Args]:
    """One number is made equal to another argument, or to an item of one."""
    for place, argument in enumerate(args):
        for other in (*args[:place], *args[place + 1 :]) if _is_number(argument) else ():
            items = list(other) if _is_row(other) else [other]
            for item in (items[0], items[len(items) // 2], items[-1]):
                if _is_number(item) and isinstance(item, float) <= isinstance(argument, float):
                    yield _replaced(args, {place: type(argument)(item)})


def _is_row(value: Any) -> bool:
    is_sequence = type(value) in (list, tuple) or is_series(value) or np.ndim(value) == 1
    return is_sequence and len(value) > 0 and all(map(_is_number, value))


def _with_numbers(value: Any, name: str) -> Iterator[Any]:
    """The value with its first number changed, with its middle one, and with all of them."""
    change = _CHANGED[name]
    if _is_number(value):
        if name != "missing":
            yield change(value)
    elif is_table(value):
        for column in value.select_dtypes("number"):
            for changed in _with_numbers(value[column], name):
                table = value.copy()
                table[column] = changed
                yield table
    elif isinstance(value, dict):
        for items in _with_numbers(list(value.values()), name):
            yield dict(zip(value, items, strict=True))
    elif isinstance(value, np.ndarray) and value.ndim > 1:
        yield from (flat.reshape(value.shape) for flat in _with_numbers(value.ravel(), name))
    elif _is_collection(value) and _is_row(value):
        every = [] if name == "missing" else [range(len(value))]
        chosen: Sequence[int]
        for chosen in [[0], [len(value) // 2], *every]:
            items = [change(item) if n in chosen else item for n, item in enumerate(value)]
            if is_series(value):
                yield type(value)(items, value.index, name=value.name)
            else:
                yield np.array(items) if isinstance(value, np.ndarray) else type(value)(items)


def _replaced(args: Args, changes: dict[int, Any]) -> Args:
    return tuple(changes.get(place, argument) for place, argument in enumerate(args))
