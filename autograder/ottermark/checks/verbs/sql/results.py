"""When the results of two queries count as the same."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import isclose
from typing import Any

from ...kinds import show
from ...kinds.wording import count
from .text import Query

Row = tuple[Any, ...]

# Sums that are taken in another order differ in their last bits.
_ROUND_OFF = 1e-9
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")


@dataclass
class Result:
    names: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    reads_a_table: bool = False
    ticks: int = 0


class Wanted:
    """The reference's result on one database, and which of its rows may change places."""

    def __init__(
        self, query: Query, run: Callable[[str], Result], ordered: bool, allowed: float
    ) -> None:
        self.result = result = run(query.text)
        self._allowed = allowed
        self._ends = [0, len(result.rows)]
        self.is_cut_in_a_tie = False
        if query.is_limited or (ordered and query.is_sorted):
            # Rows that tie are those that move when ties are broken one way and then the other.
            up, down = (run(query.breaking_ties(len(result.names), to)) for to in ("ASC", "DESC"))
            self.is_cut_in_a_tie = Counter(up.rows) != Counter(down.rows)
            if ordered and not self.is_cut_in_a_tie:
                self._ends = [0, *_ends_of_ties(up.rows, down.rows)]

    def difference(self, given: Result, columns: Sequence[str] | None) -> str | None:
        """None for a match. Otherwise words that follow the query's name, and show no row."""
        names, wanted = self.result.names, self.result.rows
        if columns is not None and list(map(_spelling, given.names)) != list(
            map(_spelling, columns)
        ):
            return f"should give the columns {', '.join(columns)}, so named and in that order."
        if len(given.names) != len(names):
            return f"gives {count(len(given.names), 'column')}, and should give {len(names)}."
        if len(given.rows) != len(wanted):
            repeats = " Some are repeated." if set(given.rows) == set(wanted) else ""
            if len(given.rows) > len(wanted):
                return f"gives too many rows on a test database.{repeats}"
            return "gives too few rows on a test database."
        layouts = [given.rows]
        if columns is None and (places := _places(given, self.result)):
            layouts.append([tuple(row[place] for place in places) for row in given.rows])
        advice = "gives the right number of rows on a test database, but not the right values."
        for layout in layouts:
            rows, right = _with_numbers_alike(layout, wanted)
            if all(self._same(rows[a:b], right[a:b]) for a, b in pairwise(self._ends)):
                return None
            if self._same(rows, right):
                advice = "gives the right rows, in another order."
        return advice

    def beside(self, given: Result) -> str:
        return f"it gives {show(given.rows)}. Expected {show(self.result.rows)}."

    def _same(self, rows: list[Row], wanted: list[Row]) -> bool:
        if rows == wanted or Counter(rows) == Counter(wanted):
            return True
        # The rows are sorted so that they can be paired. Columns of floats count last in that,
        # since round-off could put them in another order.
        columns = zip(*rows, *wanted, strict=True)
        has_fractions = [any(type(each) is float for each in column) for column in columns]
        order = sorted(range(len(has_fractions)), key=has_fractions.__getitem__)

        def key(row: Row) -> list[Any]:
            return [_sort_key(row[place]) for place in order]

        pairs = zip(sorted(rows, key=key), sorted(wanted, key=key), strict=True)
        return all(all(map(self._is_close, row, right)) for row, right in pairs)

    def _is_close(self, value: Any, wanted: Any) -> bool:
        if {type(value), type(wanted)} not in ({float}, {int, float}):
            return bool(value == wanted)
        allowed = self._allowed * (1 + 1e-6) + (1e-12 if 0 in (value, wanted) else 0)
        return isclose(value, wanted, rel_tol=_ROUND_OFF, abs_tol=allowed)


def _ends_of_ties(up: list[Row], down: list[Row]) -> Iterator[int]:
    """Each length at which the two lists have so far held the same rows."""
    balance: Counter[Row] = Counter()
    for length, pair in enumerate(zip(up, down, strict=True), 1):
        for row, change in zip(pair, (1, -1), strict=True):
            balance[row] += change
            if not balance[row]:
                del balance[row]
        if not balance:
            yield length


def _places(given: Result, wanted: Result) -> list[int] | None:
    """Where each wanted column is, if its name or else its type leaves no doubt."""
    found: dict[int, int] = {}
    marks: tuple[Callable[[Result, int], Any], ...] = (
        lambda result, place: _spelling(result.names[place]),
        lambda result, place: {type(row[place]) for row in result.rows} - {type(None)},
        lambda result, place: any(type(row[place]) is str for row in result.rows),
    )
    everywhere = range(len(wanted.names))
    for mark in marks:
        ours = {place: mark(wanted, place) for place in everywhere if place not in found}
        theirs = {place: mark(given, place) for place in everywhere if place not in found.values()}
        for place, sign in ours.items():
            alike = [other for other in theirs if theirs[other] == sign]
            if len(alike) == 1 == list(ours.values()).count(sign):
                found[place] = alike[0]
    rest = (place for place in everywhere if place not in found.values())
    places = [found[place] if place in found else next(rest) for place in everywhere]
    return None if places == list(everywhere) else places


def _with_numbers_alike(rows: list[Row], wanted: list[Row]) -> tuple[list[Row], list[Row]]:
    """A year is text from strftime and a number from CAST, so such a column is read as numbers."""
    columns = zip(*rows, *wanted, strict=True)
    mixed = [str in (types := set(map(type, each))) and types & {int, float} for each in columns]

    def read(row: Row) -> Row:
        return tuple(
            float(each) if is_mixed and type(each) is str and _NUMBER.fullmatch(each) else each
            for each, is_mixed in zip(row, mixed, strict=True)
        )

    return (list(map(read, rows)), list(map(read, wanted))) if any(mixed) else (rows, wanted)


def _sort_key(value: Any) -> tuple[str, Any]:
    if isinstance(value, int | float):
        return "number", float(f"{value:.8g}") if type(value) is float else value
    return type(value).__name__, "" if value is None else value


def _spelling(name: str) -> str:
    return "".join(name.casefold().split())
