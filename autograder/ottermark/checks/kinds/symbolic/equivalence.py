"""When two formulas mean the same. They are compared by their values, and never simplified."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise, product
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from ...limits import TooLarge
from ...verdicts import CheckFault
from ..remote import Remote
from ..values import as_items, is_instance
from .families import is_same_family
from .points import FIGURES, NOT_WORKED_OUT, NOTHING, Evaluator, Point, is_real, points, symbols_in

_DIFFERENT = "It is not equivalent to what is wanted."
# Formulas may always differ by this share, since a float among the coefficients is not exact.
_LEAST_REL = 1e-9
_LAST_BITS = 1e-14
_FEWEST_POINTS = 3
_MOST_MARKS = 200


def as_formula(value: Any) -> Any:
    """A SymPy object for a formula or a number, and None for anything else. Text is not parsed."""
    if isinstance(value, Remote):
        if "sympy.polys.polytools:Poly" not in value._lineage:
            return None
        value = value.as_expr()
    if is_instance(value, "sympy", "Basic"):
        return value
    if type(value) in (int, float, complex, bool):
        return sp.sympify(value, strict=True)
    if type(value) is set and all(as_formula(item) is not None for item in value):
        return sp.Basic.__new__(sp.FiniteSet, *map(as_formula, value)) if value else sp.EmptySet
    return None


def members(value: Any) -> list[Any] | None:
    """The members of a finite set, with numbers as Python's own."""

    def plain(node: Any) -> Any:
        if isinstance(node, sp.Tuple):
            return tuple(map(plain, node))
        if node.is_Integer:
            return int(node)
        with mpmath.workdps(FIGURES):
            number = None if symbols_in(node) else Evaluator(0).at(node, {})
        return node if number is None else complex(number) if number.imag else float(number)

    if type(value) is sp.Intersection and len(value.args) == 2 and sp.Reals in value.args:
        # This is how solveset gives real solutions that have a parameter in them.
        return members(next(part for part in value.args if part is not sp.Reals))
    if not isinstance(value, Remote) and (value is sp.EmptySet or type(value) is sp.FiniteSet):
        return list(map(plain, value.args))
    return None


def right_side(formula: Any, wanted: Any) -> Any:
    """What `y = ...` says that y is, unless y is a part of the wanted expression."""
    if isinstance(formula, sp.Eq):
        for name, other in (formula.args, formula.args[::-1]):
            if _is_name(name) and str(name) not in map(str, sp.preorder_traversal(wanted)):
                return other
    return formula


class Equivalence:
    """With ``varied``, expressions may differ by anything that is constant in those symbols.

    With ``constants``, they are families of functions, which may be written with other constants.
    """

    def __init__(
        self, rel: float = 0, varied: tuple[str, ...] = (), constants: tuple[str, ...] = ()
    ) -> None:
        self._rel, self._varied, self._constants = max(rel, _LEAST_REL), varied, constants

    def difference(self, value: Any, expected: Any) -> str | None:
        """None for a match. Otherwise a sentence that keeps the expected value back."""
        if (wanted := as_formula(expected)) is None:
            return self._in_parts(value, expected)
        if isinstance(wanted, sp.Set) and isinstance(value, list | tuple):
            with suppress(TypeError):
                value = set(value) if type(wanted) is sp.FiniteSet or not value else value
        if (formula := as_formula(value)) is None:
            if isinstance(value, str):
                return "That is text. Give a SymPy object, without quotes."
            if isinstance(value, list | tuple) and isinstance(wanted, sp.Expr):
                return "Give one expression, and not a list."
            if isinstance(value, Remote) and "sympy.core.basic:Basic" in value._lineage:
                return "Checks cannot read a part of it. Write it with the usual functions."
            return "Give a SymPy object, made of the question's symbols."
        self._evaluator = Evaluator(self._rel)
        try:
            with mpmath.workdps(FIGURES):
                return self._between(formula, wanted)
        except TooLarge:
            return "It is too long to work out."

    def _in_parts(self, value: Any, expected: Any) -> str | None:
        if isinstance(expected, dict):
            given = {str(k): v for k, v in value.items()} if isinstance(value, dict) else {}
            if given.keys() != set(map(str, expected)):
                return "Give a dictionary with an entry for each unknown."
            pairs = [(given[str(key)], wanted) for key, wanted in expected.items()]
        else:
            items, wanted_items = _entries(value), _entries(expected)
            if wanted_items is None:
                raise CheckFault("The expected value must be made of SymPy objects and numbers.")
            if items is None or len(items) != len(wanted_items):
                return "It does not have the right shape."
            pairs = list(zip(items, wanted_items, strict=True))
        return next(filter(None, (self.difference(*pair) for pair in pairs)), None)

    def _between(self, formula: Any, wanted: Any) -> str | None:
        for cls in NOT_WORKED_OUT:
            if formula.has(cls) and not wanted.has(cls):
                return f"Its {cls.__name__} is still to be worked out."
        if isinstance(wanted, sp.Eq):
            return self._in_equations(formula, wanted)
        if not isinstance(wanted, sp.Expr):
            return self._in_conditions(formula, wanted)
        if not isinstance(formula := right_side(formula, wanted), sp.Expr):
            return "Give an expression."
        if self._constants:
            is_same = is_same_family(formula, wanted, self._constants, self._evaluator)
            return None if is_same else _DIFFERENT
        if formula == wanted or all(self._agree(formula, wanted, by) for by in self._slopes):
            return None
        return _DIFFERENT

    @property
    def _slopes(self) -> tuple[str | None, ...]:
        """The symbols by which slopes are compared. None stands for comparing the values."""
        return self._varied or (None,)

    def _values(self, formula: Any, wanted: Any, by: str | None = None) -> list[tuple[Any, Any]]:
        """Pairs of the two formulas' values, or of their slopes ``by`` a symbol.

        Only points where the wanted formula is real are used, unless there are too few of those.
        The list is empty if the answer has no value at many of the points.
        """
        at = self._evaluator.at
        symbols = symbols_in(wanted, formula)
        tried = [(p, at(wanted, p)) for p in (points(symbols) if symbols else [{}])]
        defined = [(point, value) for point, value in tried if value is not None]
        real = [(point, value) for point, value in defined if is_real(value)]
        if len(defined) < min(_FEWEST_POINTS, len(tried)) and wanted not in (sp.zoo, sp.nan):
            raise CheckFault("The expected formula has no value at the points that were tried.")
        is_complex = len(real) < _FEWEST_POINTS or wanted.has(sp.I)
        has_floats = formula.has(sp.Float) or wanted.has(sp.Float)
        terms = (*sp.Add.make_args(formula), *sp.Add.make_args(wanted)) if has_floats else ()
        pairs = []
        for point, value in defined if is_complex else real:
            given, right = at(formula, point, by), value if by is None else at(wanted, point, by)
            if None not in (given, right) and terms and not self._evaluator.is_close(given, right):
                # Where terms nearly cancel, the last bits of their floats are all that is left.
                size = sum(abs(at(term, point, by) or 0) for term in terms) if wanted != 0 else 1
                given = right if abs(given - right) <= _LAST_BITS * size < mpmath.inf else given
            pairs.append((given, right))
        # A right formula may overflow on the way, but only where the arguments are large.
        known = [pair for pair in pairs if pair[0] is not None and pair[1] is not None]
        return known if len(known) >= 0.7 * len(pairs) else []

    def _agree(self, formula: Any, wanted: Any, by: str | None) -> bool:
        pairs = self._values(formula, wanted, by)
        return bool(pairs) and all(self._evaluator.is_close(*pair) for pair in pairs)

    def _ratio(self, formula: Any, wanted: Any) -> Any:
        """The number, other than 0, by which one formula is a multiple of the other."""
        pairs = self._values(formula, wanted)
        ratio = next((a / b for a, b in pairs if min(abs(a), abs(b)) > NOTHING), None)
        is_steady = ratio and all(self._evaluator.is_close(a, ratio * b) for a, b in pairs)
        return ratio if is_steady else None

    def _in_equations(self, formula: Any, wanted: Any) -> str | None:
        if _is_name(wanted.lhs) and not wanted.rhs.has(wanted.lhs):
            says_the_same = isinstance(formula, sp.Eq) and str(formula.lhs) == str(wanted.lhs)
            side = formula.rhs if says_the_same else formula
            if isinstance(side, sp.Expr) and not self._between(side, wanted.rhs):
                return None
            if isinstance(formula, sp.Expr):
                return _DIFFERENT
        if not isinstance(formula, sp.Eq):
            return "Give an equation, as Eq(left, right)."
        ours, theirs = _gap(wanted), _gap(formula)
        if self._ratio(theirs, ours) or self._ratio(_fraction(theirs)[0], _fraction(ours)[0]):
            return None
        return _DIFFERENT

    def _in_conditions(self, formula: Any, wanted: Any) -> str | None:
        """Sets and conditions are tried at each number in either, and between those numbers."""
        if not isinstance(formula, sp.Set | Boolean):
            return "Give a set or a condition."
        if type(wanted) is sp.FiniteSet and type(formula) is sp.FiniteSet:
            return None if self.are_the_same_items(formula.args, wanted.args) else _DIFFERENT
        if _is_solved(wanted) and not _is_solved(formula):
            return "It is still to be solved."
        conditions = [each for each in (wanted, formula) if not isinstance(each, sp.Set)]
        symbols, names = symbols_in(wanted, formula), sorted(symbols_in(*conditions))
        if len(names) > 1 and formula.is_Relational and wanted.is_Relational:
            signs = [1 if ">" in each.rel_op else -1 for each in (formula, wanted)]
            ratio = self._ratio(_gap(formula), _gap(wanted))
            is_alike = formula.rel_op[1:] == wanted.rel_op[1:] and ratio and is_real(ratio)
            return None if is_alike and ratio * signs[0] * signs[1] > 0 else _DIFFERENT
        holds = self._evaluator.holds
        for point, member in self._trials(formula, wanted, symbols, names):
            if holds(formula, point, member) != holds(wanted, point, member):
                return _DIFFERENT
        return None

    def are_the_same_items(self, items: Any, wanted: Any) -> bool:
        """Whether each of either is among the other."""
        if len(items) > 4 * len(wanted):
            return False
        same = [[not self.difference(_plain(a), _plain(b)) for b in wanted] for a in items]
        return all(map(any, same)) and sum(map(any, zip(*same, strict=True))) == len(wanted)

    def _trials(
        self, formula: Any, wanted: Any, symbols: dict[str, Any], names: list[str]
    ) -> Iterator[tuple[Point, Any]]:
        """Each point at which to try two conditions, with the member to look for in two sets."""
        ends = [formula, wanted]
        if len(names) == 1 and not _is_solved(wanted):
            with suppress(NotImplementedError):
                ends.append(wanted.as_set())
        has_parameters = any(name not in names and name[0] != "_" for name in symbols)
        for base in islice(points(symbols), 4 if has_parameters else 1):
            marks = self._marks(ends, base, names)
            if len(names) <= 1:
                yield from ((base | dict.fromkeys(names, mark), mark) for mark in marks)
                continue
            if not any(each.has(sp.Rel) for each in ends):
                marks = [-1, 1]  # The symbols are false or true.
            for values in islice(product(marks, repeat=len(names)), 4096):
                yield base | dict(zip(names, values, strict=True)), values[0]
        if len(names) > 1:
            yield from ((point, point[names[0]]) for point in points(symbols))

    def _marks(self, formulas: list[Any], point: Point, names: list[str]) -> list[Any]:
        """The numbers at which the sets or conditions may change, and a number in each gap."""
        found = {mpmath.mpf(0)}
        for node in (node for each in formulas for node in sp.preorder_traversal(each)):
            if isinstance(node, sp.ImageSet):
                with suppress(ArithmeticError, ValueError, TypeError, LookupError):
                    found.update(self._evaluator.members_of(node, point))
            elif isinstance(node, sp.Rel | sp.Interval | sp.FiniteSet):
                sides = (side for side in node.args if isinstance(side, sp.Expr))
                fixed = (side for side in sides if not symbols_in(side).keys() & set(names))
                found.update(self._evaluator.at(side, point) for side in fixed)
        reach = 25 if any(each.has(sp.ImageSet) for each in formulas) else mpmath.inf
        near = [each for each in found if each is not None and abs(each) < reach]
        near = sorted(near, key=abs)[:_MOST_MARKS]
        real = sorted(each for each in near if not each.imag)
        edges = [real[0] - 1.7, *real, real[-1] + 1.7]
        return [*near, *((a + 2 * b) / 3 for a, b in pairwise(edges))]


def _entries(value: Any) -> list[Any] | None:
    """The items of a list, or the rows of a matrix. A row or a column alone is a list."""
    if isinstance(value, np.ndarray) and value.ndim == 2 and 1 in value.shape:
        value = value.ravel()
    return as_items(value)


def _plain(value: Any) -> Any:
    return value.args if type(value) is sp.Tuple else value


def _is_name(node: Any) -> bool:
    return bool(node.is_Symbol or isinstance(node, AppliedUndef))


def _is_solved(condition: Any) -> bool:
    """Whether each comparison in it is of a bare symbol with a number."""
    relations = (node for node in sp.preorder_traversal(condition) if node.is_Relational)
    return all(
        all(side.is_Symbol or not symbols_in(side) for side in relation.args)
        for relation in relations
    )


def _times(*factors: Any) -> Any:
    return sp.Mul(*factors, evaluate=False)


def _gap(relation: Any) -> Any:
    """The left side of an equation or inequality less its right side."""
    return sp.Add(relation.lhs, _times(sp.S.NegativeOne, relation.rhs), evaluate=False)


def _fraction(node: Any) -> tuple[Any, list[Any]]:
    """A numerator and the factors of its denominator. Nothing is evaluated on the way."""
    if node.is_Pow and node.exp.is_Integer and -20 < node.exp < 0:
        top, bottom = _fraction(node.base)
        return _times(*bottom * int(-node.exp)), [top] * int(-node.exp)
    if not (node.is_Add or node.is_Mul):
        return node, []
    parts = [_fraction(part) for part in node.args]
    if node.is_Mul:
        return _times(*(top for top, _ in parts)), [f for _, bottom in parts for f in bottom]
    common: list[Any] = []
    for _, bottom in parts:
        common += _without(bottom, common)
    terms = (_times(top, *_without(common, bottom)) for top, bottom in parts)
    return sp.Add(*terms, evaluate=False), common


def _without(factors: list[Any], others: list[Any]) -> list[Any]:
    rest = list(factors)
    for other in others:
        with suppress(ValueError):
            rest.remove(other)
    return rest
