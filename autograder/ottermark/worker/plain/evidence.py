"""Keeps the values on which each claim of a plain test rested, for the judge to check it again.

The judge rewrites a test so that it calls this object, which hands every value on unchanged.
"""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ottermark.worker.plain import decoys, exact

NAME = "_evidence_"
MODULES = {"np": np, "numpy": np, "math": math}
UNKNOWN = ["unknown"]
# A claim in a loop is kept this many times, and a claim over many values is not kept whole.
_MOST_TIMES, _MOST_VALUES = 10, 200
_MOST_DECOYS = 3


@dataclass
class _Open:
    """What has been seen of a claim that has begun and not yet ended."""

    claim: int
    values: list[tuple[int, Any, Any]] = field(default_factory=list)
    operands: dict[int, Any] = field(default_factory=dict)
    imported: dict[str, str] = field(default_factory=dict)
    decoys: int = 0
    agrees: bool = False
    replaced: bool = False


class Evidence:
    """A rewritten test calls ``begin`` and ``end`` round each claim, and the rest within it."""

    def __init__(self) -> None:
        self._seen: list[dict[str, Any]] = []
        self._times: Counter[int] = Counter()
        self._open: dict[int, _Open] = {}

    def reply(self, runs: list[dict[str, Any]]) -> dict[str, Any]:
        return {"kind": "tested", "runs": runs, "seen": self._seen, "unfinished": [*self._open]}

    def begin(self, claim: int) -> _Open | None:
        self._times[claim] += 1
        # A claim that is begun twice, as by recursion or an exception, is not kept that time.
        if self._open.pop(claim, None) or self._times[claim] > _MOST_TIMES:
            return None
        return self._open.setdefault(claim, _Open(claim))

    def end(self, begun: _Open | None, outcome: Any) -> Any:
        if begun is not None and self._open.pop(begun.claim, None) is begun:
            values = [[site, form] for site, _, form in begun.values]
            # A value that changed while the claim was worked out cannot be compared again.
            changed = (_form(value) != form for _, value, form in begun.values[:-1])
            if len(values) >= _MOST_VALUES or any(changed):
                values = [[0, UNKNOWN]]
            flags = {"agrees": begun.agrees, "replaced": begun.replaced, "imported": begun.imported}
            self._seen.append(
                {"claim": begun.claim, "outcome": _form(outcome), "values": values, **flags}
            )
        return outcome

    def value(self, claim: int, site: int, value: Any) -> Any:
        """A value that the judge cannot work out by itself."""
        if (begun := self._open.get(claim)) and len(begun.values) < _MOST_VALUES:
            begun.values.append((site, value, _form(value)))
        return value

    def function(self, claim: int, name: str, function: Any) -> Any:
        """A function of Python's or NumPy's, unless the notebook has replaced it."""
        if begun := self._open.get(claim):
            begun.replaced |= decoys.is_the_notebooks(function)
            # A notebook that imports everything from NumPy has NumPy's `round` and `sum`.
            for module in ("numpy", "math"):
                if vars(MODULES[module]).get(name) is function:
                    begun.imported[name] = module
        return function

    def operand(self, claim: int, comparison: int, relation: str, value: Any) -> Any:
        """One side of a comparison. ``relation`` is how the side before it must stand to it."""
        if begun := self._open.get(claim):
            before, begun.operands[comparison] = begun.operands.get(comparison), value
            if relation and begun.decoys < _MOST_DECOYS:
                begun.decoys += 1
                if any(unknown := (_is_unknown(before), _is_unknown(value))):
                    with suppress(Exception):
                        begun.agrees |= decoys.fools(relation, before, value, unknown)
        return value

    def likeness(self, claim: int, asserts: bool, is_method: bool, function: Any) -> Any:
        """A function such as ``isclose`` or ``assert_equal``, or a method such as ``equals``."""
        if not (begun := self._open.get(claim)) or begun.decoys >= _MOST_DECOYS:
            return function
        begun.decoys += 1

        def call(*values: Any, **options: Any) -> Any:
            result = function(*values, **options)
            pair = (function, *values) if is_method else values

            def compare(left: Any, right: Any) -> Any:
                first = () if is_method else (left,)
                answer = function(*first, right, *pair[2:], **options)
                return asserts or answer

            if len(pair) > 1:
                own = decoys.is_the_notebooks(function)
                sides = own or _is_unknown(pair[0]), not is_method and _is_unknown(pair[1])
                with suppress(Exception):
                    begun.agrees |= decoys.agrees_with_all(compare, pair[0], pair[1], sides)
            return result

        return call


def _form(value: Any) -> Any:
    """The value as JSON, or UNKNOWN if no exact copy of it can be sent."""
    try:
        return exact.encode(value)
    except exact.Inexact:
        return UNKNOWN


def _is_unknown(value: Any) -> bool:
    return type(value) not in (int, float, str, bool) and _form(value) is UNKNOWN
