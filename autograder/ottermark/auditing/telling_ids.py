"""Picks the ids whose variants are likeliest to show a fault.

Running the variant cell alone is far quicker than running the solution, so many ids are looked at,
and those with extreme, equal or not yet tried values go first.
"""

import itertools
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import chdir
from numbers import Real
from typing import TYPE_CHECKING, Any

from ottermark.bundle import FILES
from ottermark.checks.running.recipe import Recipe
from ottermark.checks.variants.ids import STANDARD
from ottermark.course import importing_from

if TYPE_CHECKING:
    from ottermark.building.draft import Draft

_MOST_LOOKED_AT = 2000
# A cell that gives tables or arrays is run for fewer ids, by their size and not by the clock, so
# that every run picks the same ones.
_MOST_ITEMS = 100_000
# Only a cell that is slow for another reason, such as a large file, meets this limit on CPU time.
_SECONDS = 30
_MOST_PAIRED = 8
# Traits are tried in this order.
_FAILS, _SPECIAL, _CORNER, _VALUE = range(4)

_Trait = tuple[Any, ...]


def telling_ids(draft: "Draft", count: int) -> list[str]:
    from ottermark.building.other_variants import trial_id

    scalars = dict(_scalars(draft))
    columns: dict[str, list[Any]] = {}
    for values in filter(None, scalars.values()):
        for name, value in values.items():
            if isinstance(value, Real):
                columns.setdefault(name, []).append(value)
    ranked = {name: sorted(column) for name, column in columns.items() if len(set(column)) > 1}
    traits = {chosen: set(_traits(values, ranked)) for chosen, values in scalars.items()}
    picked: list[str] = []
    for rank in (_FAILS, _SPECIAL, _CORNER, _VALUE):
        new = {chosen: {t for t in own if t[0] == rank} for chosen, own in traits.items()}
        covered = set().union(*(new[chosen] for chosen in picked))
        while len(picked) < count:
            best = max(new, key=lambda chosen: len(new[chosen] - covered))
            if new[best] <= covered:
                break
            picked.append(best)
            covered |= new[best]
    return list(dict.fromkeys([*picked, *map(trial_id, range(1, count + 1))]))[:count]


def _scalars(draft: "Draft") -> list[tuple[str, dict[str, Any] | None]]:
    """Each id's given numbers and texts, or None where the cell fails."""
    from ottermark.building.other_variants import trial_id

    found: list[tuple[str, dict[str, Any] | None]] = []
    with chdir(draft.root / FILES), importing_from(draft.root / FILES):
        recipe, started = Recipe(draft.manifest.variant_cell), time.process_time()
        items = sum(map(_size, recipe.values(STANDARD, recipe.names).values()))
        count = min(_MOST_LOOKED_AT, _MOST_ITEMS // max(items, 1) + 1)
        for chosen in map(trial_id, range(1, count + 1)):
            try:
                values = recipe.values(chosen, recipe.names).items()
                found.append((chosen, {n: v for n, v in values if isinstance(v, Real | str)}))
            except Exception:
                found.append((chosen, None))
            if time.process_time() > started + _SECONDS:
                break
    return found


def _size(value: Any) -> int:
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return int(math.prod(shape))
    return len(value) if isinstance(value, list | tuple | dict) else 1


def _traits(values: dict[str, Any] | None, ranked: Mapping[str, list[Any]]) -> Iterator[_Trait]:
    """What is notable about one id's values, as tuples that start with their rank.

    A value is special if it is 0, 1, an extreme, or as large as another. A corner is a pair of
    values that both lie in the top or bottom tenth of theirs. ``ranked`` has each name's values
    over all the ids, in order.
    """
    if values is None:
        yield (_FAILS,)
        return
    yield from ((_VALUE, name, value) for name, value in values.items())
    numbers = {n: v for n, v in values.items() if n in ranked and isinstance(v, Real)}
    sides = {}
    for name, value in numbers.items():
        column, tenth = ranked[name], len(ranked[name]) // 10
        if value in (0, 1, column[0], column[-1]):
            yield _SPECIAL, name, value
        sides[name] = (value >= column[-1 - tenth]) * 1 - (value <= column[tenth])
    for one, other in itertools.combinations(list(numbers)[:_MOST_PAIRED], 2):
        if numbers[one] in (numbers[other], -numbers[other]):
            yield _SPECIAL, one, other, numbers[one] == numbers[other]
        if sides[one] and sides[other]:
            yield _CORNER, one, other, sides[one], sides[other]
