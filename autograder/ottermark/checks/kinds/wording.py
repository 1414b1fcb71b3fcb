"""Phrases that the messages of several kinds share."""

from collections.abc import Iterable
from itertools import islice

_MOST_ITEMS = 6


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def show_shape(shape: tuple[int | None, ...]) -> str:
    if not shape:
        return "a single number"
    if len(shape) == 1 and shape[0] is not None:
        return count(shape[0], "value")
    return "shape " + " × ".join("any" if length is None else str(length) for length in shape)


def first_few(texts: Iterable[str], total: int) -> str:
    """The first few items of a collection, and how many it has if they are not all."""
    parts = list(islice(texts, _MOST_ITEMS))
    if total > _MOST_ITEMS:
        parts[-2:] = [f"… {total} in all"]
    return ", ".join(parts)
