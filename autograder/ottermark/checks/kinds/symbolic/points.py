"""Works a formula out at chosen values of its symbols, to many figures and in bounded steps."""

import operator
import random
import zlib
from collections.abc import Iterator
from typing import Any

import mpmath
import sympy as sp
from sympy.core.function import AppliedUndef

from ...limits import TooLarge

Point = dict[str, Any]

FIGURES = 120
# A number smaller than this is taken for round-off.
NOTHING = 1e-60
POINTS = 32
_HUGE = 1e300
# A special function of a larger argument can take very long to work out.
_LARGEST_ARGUMENT = 1e4
_MOST_STEPS = 500_000
_SIZES = (1, 1, 0.3, 4, 1, 12, 3, 150)
_TURNS = range(-40, 41)

_ELEMENTARY = "exp log sin cos tan cot sec csc asin acos atan sinh cosh tanh floor sign"
_FUNCTIONS = {name: getattr(mpmath, name) for name in _ELEMENTARY.split()}
_FUNCTIONS |= {"Abs": abs, "Min": min, "Max": max, "ceiling": mpmath.ceil}
_FUNCTIONS |= {"Add": lambda *terms: mpmath.fsum(terms), "Mul": lambda *parts: mpmath.fprod(parts)}
_FUNCTIONS |= {"Pow": mpmath.power}
_RELATIONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
_RELATIONS |= {">": operator.gt, ">=": operator.ge}
_CONNECTIVES: dict[type, Any] = {
    **dict.fromkeys((sp.And, sp.Intersection), all),
    **dict.fromkeys((sp.Or, sp.Union), any),
    sp.Not: lambda truths: not truths[0],
    sp.Xor: lambda truths: sum(truths) % 2 == 1,
    sp.Implies: lambda truths: not truths[0] or truths[1],
    sp.Equivalent: lambda truths: len(set(truths)) == 1,
    sp.Complement: lambda truths: truths[0] and not truths[1],
}
NOT_WORKED_OUT = (sp.Integral, sp.Sum, sp.Product, sp.Limit, sp.Derivative)
_UNDEFINED = (ArithmeticError, ValueError, TypeError, LookupError, AttributeError)


def symbols_in(*formulas: Any) -> dict[str, Any]:
    """Symbols are known by name. The first formula that has one says what values it may take."""
    found: dict[str, Any] = {}
    for formula in formulas:
        for node in sp.preorder_traversal(formula):
            if node.is_Symbol:
                found.setdefault(node.name, node)
    return found


def points(symbols: dict[str, Any]) -> Iterator[Point]:
    """Values for the symbols at which to compare formulas, the same on every run.

    Each value respects its symbol's assumptions. At every other point, all the symbols that may be
    positive are.
    """
    draws = {name: random.Random(name) for name in symbols}
    for number in range(POINTS):
        size = _SIZES[number // 2 % len(_SIZES)]
        point = {}
        for name, symbol in symbols.items():
            share, is_negative = draws[name].uniform(0.05, 1), draws[name].random() < 0.6
            value: Any = share * size
            if symbol.is_integer:
                value = int(share * 14) + (not symbol.is_nonnegative or bool(symbol.is_positive))
                value = 2 * value - bool(symbol.is_odd) if symbol.is_even is not None else value
            if symbol.is_nonpositive or (is_negative and number % 2 and not symbol.is_nonnegative):
                value = -value
            point[name] = mpmath.mpf(value)
            if symbol.is_complex and not symbol.is_real:
                point[name] += 1j * size * draws[name].uniform(-1, 1)
        yield point


def is_real(number: Any) -> bool:
    return bool(abs(number.imag) <= NOTHING * max(1, abs(number)))


class Evaluator:
    """Numbers count as equal within ``rel`` of their size. Use it within ``mpmath.workdps``."""

    def __init__(self, rel: float) -> None:
        self._rel = rel
        self._steps = 0
        self._members: dict[Any, list[Any]] = {}

    def is_close(self, number: Any, wanted: Any) -> bool:
        if mpmath.isinf(number) or mpmath.isinf(wanted):
            return bool(number == wanted)
        return bool(abs(number - wanted) <= self._rel * abs(wanted) + NOTHING)

    def at(self, formula: Any, point: Point, slope_in: str | None = None) -> Any:
        """The formula's value or its slope, or None where it has none."""
        try:
            if slope_in is None:
                return self._value(formula, point)
            return self._slope(formula, point, [slope_in])
        except (*_UNDEFINED, mpmath.libmp.NoConvergence):
            return None

    def holds(self, condition: Any, point: Point, member: Any = None) -> bool:
        """Whether a condition is true, or a set has the member. Neither is so where undefined."""
        try:
            return self._holds(condition, point, member)
        except _UNDEFINED:
            return False

    def members_of(self, images: Any, point: Point) -> list[Any]:
        """The members near 0 of a set such as {2nπ, for whole n}."""
        if (key := (images, *point.values())) not in self._members:
            ((name,), formula), base = images.args[0].args, images.args[1]
            turns = (n for n in map(mpmath.mpf, _TURNS) if self._holds(base, point, n))
            self._members[key] = [self._value(formula, point | {name.name: n}) for n in turns]
        return self._members[key]

    def _holds(self, node: Any, point: Point, member: Any) -> bool:
        if connective := _CONNECTIVES.get(type(node)):
            return bool(connective([self.holds(part, point, member) for part in node.args]))
        if node.is_Symbol:
            return bool(point[node.name] > 0)
        if node.is_Relational:
            left, right = (self._value(part, point) for part in node.args)
            return self._is_related(left, right, node.rel_op)
        if isinstance(node, sp.FiniteSet):
            return any(self.is_close(member, self._value(part, point)) for part in node.args)
        if isinstance(node, sp.ImageSet):
            return any(self.is_close(member, each) for each in self.members_of(node, point))
        if isinstance(node, sp.Interval):
            low, high = self._value(node.start, point), self._value(node.end, point)
            return self._is_related(low, member, "<" if node.left_open else "<=") and (
                self._is_related(member, high, "<" if node.right_open else "<=")
            )
        if node in (sp.Integers, sp.Naturals0, sp.Naturals):
            least = {sp.Integers: -_HUGE, sp.Naturals0: 0, sp.Naturals: 1}[node]
            return bool(mpmath.isint(member) and member >= least)
        return node in (sp.true, sp.Complexes)

    def _is_related(self, left: Any, right: Any, relation: str) -> bool:
        return bool(
            _RELATIONS[relation](*((0, 0) if self.is_close(left, right) else (left, right)))
        )

    def _value(self, node: Any, point: Point) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise TooLarge("too many parts")
        if node.is_Symbol:
            return point[node.name]
        if node.is_Rational:
            return mpmath.mpf(node.p) / node.q
        if node is sp.oo or node is -sp.oo:
            return mpmath.inf if node is sp.oo else -mpmath.inf
        value = self._worked_out(node, point)
        if not abs(value) < _HUGE:
            raise OverflowError
        return value.real if is_real(value) else value

    def _worked_out(self, node: Any, point: Point) -> Any:
        if isinstance(node, sp.Order):
            return mpmath.mpf(0)
        if isinstance(node, sp.Piecewise):
            parts = [part for part, condition in node.args if self.holds(condition, point)]
            return self._value(parts[0], point)
        if isinstance(node, sp.Derivative):
            names = [by.name for by, times in node.args[1:] for _ in range(min(times, 20))]
            return self._slope(node.args[0], point, names)
        if isinstance(node, NOT_WORKED_OUT):
            return self._as_it_stands(node, point)
        if not node.args:
            return _from_sympy(node)
        args = [self._value(part, point) for part in node.args]
        if isinstance(node, AppliedUndef):
            return _any_function(type(node).__name__, args)
        if function := _FUNCTIONS.get(type(node).__name__):
            return function(*args)
        if max(map(abs, args)) > _LARGEST_ARGUMENT:
            raise OverflowError
        exact = (sp.Integer(int(each)) if mpmath.isint(each) else sp.sympify(each) for each in args)
        return _from_sympy(node.func(*exact))

    def _slope(self, node: Any, point: Point, names: list[str]) -> Any:
        if not names:
            return self._value(node, point)
        name, rest = names[0], names[1:]
        if name not in point:
            return mpmath.mpf(0)
        if len(names) > 6:
            raise OverflowError
        return mpmath.diff(lambda at: self._slope(node, point | {name: at}, rest), point[name])

    def _as_it_stands(self, node: Any, point: Point) -> Any:
        """A number that is the same for two integrals or sums of the same terms and limits."""
        ranges = [node.args[1:3]] if isinstance(node, sp.Limit) else node.args[1:]
        inner, ends = dict(point), []
        for number, (variable, *limits) in enumerate(ranges):
            inner[variable.name] = mpmath.mpf(3 + 2 * number) if limits else point[variable.name]
            ends += [mpmath.atan(self._value(each, point)) for each in limits]
        return self._value(node.args[0], inner) * _any_function(type(node).__name__, ends)


def _any_function(name: str, args: list[Any]) -> Any:
    """A smooth function, of no special kind, that stands for one which has only a name."""
    seed = 1 + zlib.crc32(name.encode()) / 2**32
    angle = mpmath.fsum(each * seed / (place + 1.3) for place, each in enumerate(args))
    return 3 + mpmath.sin(angle + seed) + mpmath.atan(angle - seed)


def _from_sympy(number: Any) -> Any:
    real, imaginary = number.evalf(mpmath.mp.dps).as_real_imag()
    if not all(part.is_Number and part.is_finite for part in (real, imaginary)):
        raise ValueError("It is not a finite number.")
    return mpmath.mpc(real, imaginary)
