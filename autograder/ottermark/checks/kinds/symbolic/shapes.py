"""Whether a formula is written in the form that a question asks for."""

from collections.abc import Callable
from typing import Any

import sympy as sp

# A simple answer may be put in another way, at the cost of this many more operations.
_SPARE_OPERATIONS = 2


def _is_whole_power(node: Any) -> bool:
    return bool(node.is_Pow and node.exp.is_Integer)


def _brackets(node: Any) -> int:
    """How many sums are multiplied, raised to a power or put into a function."""
    inner = (part for each in sp.preorder_traversal(node) for part in each.args if not each.is_Add)
    return sum(part.is_Add and not part.is_number for part in inner)


def _terms(node: Any) -> int:
    return sum(map(_terms, node.args)) if node.is_Add else 1


def _factors(node: Any) -> int:
    if node.is_Mul:
        return sum(map(_factors, node.args))
    if _is_whole_power(node):
        return abs(int(node.exp)) * _factors(node.base)
    return int(not node.is_number)


def _is_expanded(formula: Any, wanted: Any) -> bool:
    return _brackets(formula) <= _brackets(wanted) and _terms(formula) == _terms(wanted)


def _denominators(node: Any) -> list[int]:
    """For each term, the degree to which its symbols stand in its denominator."""

    def degree(part: Any) -> int:
        if _is_whole_power(part):
            return abs(int(part.exp)) * degree(part.base)
        degrees = map(degree, part.args)
        return sum(degrees) if part.is_Mul else max(degrees, default=int(part.is_Symbol))

    def below(part: Any) -> int:
        if part.is_Mul:
            return sum(map(below, part.args))
        return degree(part) if _is_whole_power(part) and part.exp < 0 else 0

    return [below(term) for term in sp.Add.make_args(node)]


def _is_in_partial_fractions(formula: Any, wanted: Any) -> bool:
    theirs, ours = _denominators(formula), _denominators(wanted)
    return max(theirs) <= max(ours) and sum(map(bool, theirs)) >= sum(map(bool, ours))


def _is_simple(formula: Any, wanted: Any) -> bool:
    needed = sp.count_ops(wanted)
    return bool(sp.count_ops(formula) <= needed + min(needed, _SPARE_OPERATIONS))


# Each is given a formula and an equivalent one that has the form.
FORMS: dict[str, Callable[[Any, Any], bool]] = {
    "expanded": _is_expanded,
    "factored": lambda formula, wanted: _factors(formula) >= _factors(wanted),
    "partial fractions": _is_in_partial_fractions,
    "simplified": _is_simple,
}
