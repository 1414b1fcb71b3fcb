"""Confirms that a plain test passed, from the evidence that the worker kept while it ran."""

import ast
import builtins
import warnings
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from ottermark.judge.plain.claims import MEASURES, TAKE, Claim, Claims
from ottermark.judge.replies import Seen, Tested
from ottermark.worker.plain import exact
from ottermark.worker.plain.evidence import MODULES, UNKNOWN

_PYTHONS = {name: getattr(builtins, name) for name in MEASURES} | MODULES


class Objection(NamedTuple):
    """Why a pass is not believed. Unless that is ``certain``, the marks stand until staff look."""

    reason: str
    certain: bool = True


class Confirmation:
    """``own_builtins`` are those that the solution defines anew, or None if that is unknown."""

    def __init__(self, trees: Sequence[ast.AST], own_builtins: Iterable[str] | None) -> None:
        self._knows_the_solution = own_builtins is not None
        self.claims = Claims({*(own_builtins or ()), *(n for tree in trees for n in _bound(tree))})
        self._checksum = zlib.crc32("".join(map(ast.dump, trees)).encode())
        self._canary: int | None = None

    def canary(self) -> ast.expr:
        """A false claim to end the test with. A worker that only says "passed" cannot answer it."""
        text = f"f'{{{self._checksum}}}' == '{self._checksum + 1}'"
        node = self.claims.of(ast.parse(text, mode="eval").body, needs=False, asserted=False)
        self._canary = next(reversed(self.claims.found))
        return node

    def objection(self, tested: Tested) -> Objection | None:
        claims, answer = (
            self.claims.found,
            Seen(self._canary or 0, False, [(1, str(self._checksum))]),
        )
        broke_off = any(claims[n].needs is not None for n in tested.unfinished if n in claims)
        if broke_off or (self._canary is not None and answer not in tested.seen):
            return Objection("The test did not run to its end as the grader sent it.")
        found = (self._to(claims[seen.claim], seen) for seen in tested.seen if seen.claim in claims)
        return max(filter(None, found), key=lambda each: each.certain, default=None)

    def _to(self, claim: Claim, seen: Seen) -> Objection | None:
        try:
            outcome = None if seen.outcome == UNKNOWN else exact.decode(seen.outcome)
            truth = None if outcome is None or np.size(outcome) != 1 else bool(outcome)
        except Exception:
            outcome = truth = None
        if claim.needs is not None and truth is not None and truth != claim.needs:
            return Objection(
                f"`{claim.text}` was {truth}, and yet the test was reported as passed."
            )
        if seen.agrees and truth is not False:
            return Objection(f"`{claim.text}` also holds with other values in the test.")
        if seen.outcome == UNKNOWN or any(value == UNKNOWN for _, value in seen.values):
            if seen.replaced:
                reason = f"`{claim.text}` uses a standard function that the notebook has replaced."
                return Objection(reason, certain=False)
            return None
        if _works_out(claim, seen):
            return None
        return Objection(
            f"`{claim.text}` comes out otherwise with the standard functions.",
            certain=self._knows_the_solution or not seen.replaced,
        )


def _works_out(claim: Claim, seen: Seen) -> bool:
    """Whether the claim's deciding part gives here what it gave in the worker."""
    values: dict[int, deque[Any]] = defaultdict(deque)
    try:
        # Equal arrays become one object, since a list may have known them by their identity.
        arrays: dict[str, Any] = {}
        for site, form in seen.values:
            value = exact.decode(form)
            is_array = isinstance(value, np.ndarray)
            values[site].append(arrays.setdefault(str(form), value) if is_array else value)
        imported = {name: vars(MODULES[m])[name] for name, m in seen.imported.items()}
        names = _PYTHONS | imported | {TAKE: lambda site: values[site].popleft()}
        with warnings.catch_warnings(action="ignore"):
            return bool(exact.encode(eval(_compiled(claim.deciding), names)) == seen.outcome)
    except Exception:
        return False


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<claim>", "eval")


def _bound(tree: ast.AST) -> set[str]:
    """The names that a test binds for itself, or takes from the student as its parameters."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name)
    return names
