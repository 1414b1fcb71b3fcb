"""Sends a SymPy object as a flat list of its nodes, each after its arguments.

No text is parsed, only the classes listed here are made, and none of them is let to evaluate.
"""

from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.printing.str import StrPrinter

from ... import limits
from ..kind import Malformed

_MOST_NODES = 5_000
_DEEPEST = 60
_LONGEST_NAME = 100
_LONGEST_NUMBER = 4_000

_CONSTANTS = {
    type(each).__name__: each
    for each in (
        *(sp.pi, sp.E, sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan, sp.EulerGamma, sp.GoldenRatio),
        *(sp.Catalan, sp.true, sp.false, sp.EmptySet, sp.Reals, sp.Complexes, sp.Integers),
        *(sp.Naturals, sp.Naturals0),
    )
}
_UNEVALUATED: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(sp.Add, sp.Mul, sp.Pow, sp.Eq, sp.Ne, sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Min, sp.Max),
        *(each for each in vars(sp.functions).values() if isinstance(each, sp.FunctionClass)),
    )
    if cls not in (sp.Piecewise, sp.hyper, sp.meijerg)
}
# The constructors of these would compare or simplify their arguments, and so are not called.
_BARE: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(sp.Tuple, sp.Piecewise, ExprCondPair, sp.Derivative, sp.Limit, sp.Order, sp.Lambda),
        *(sp.Integral, sp.Sum, sp.Product, sp.Interval, sp.FiniteSet, sp.Union, sp.Intersection),
        *(sp.Complement, sp.ImageSet, sp.And, sp.Or, sp.Not, sp.Xor, sp.Implies, sp.Equivalent),
    )
}


class Unknown(Exception):
    """The object has a part of a class that is not sent."""


def flattened(value: Any, allowance: limits.Allowance) -> list[Any]:
    nodes: list[Any] = []

    def visit(node: Any, depth: int) -> None:
        _count(len(nodes), depth, allowance)
        cls, name = type(node), type(node).__name__
        if cls in (sp.Symbol, sp.Dummy):
            facts = {fact: bool(held) for fact, held in node._assumptions_orig.items()}
            nodes.append(["symbol", f"_{node.name}" if node.is_Dummy else node.name, facts])
        elif isinstance(node, sp.Rational):
            nodes.append(["ratio", *_digits(node.p, node.q)])
        elif cls is sp.Float:
            sign, digits, exponent, _ = node._mpf_
            nodes.append(["float", *_digits((-1) ** sign * digits, exponent, node._prec)])
        elif _CONSTANTS.get(name) is node:
            nodes.append(["constant", name])
        elif isinstance(node, AppliedUndef) or cls in (_UNEVALUATED.get(name), _BARE.get(name)):
            for argument in node.args:
                visit(argument, depth + 1)
            nodes.append(
                ["own" if isinstance(node, AppliedUndef) else "call", name, len(node.args)]
            )
        else:
            raise Unknown

    visit(value, 0)
    return nodes


def rebuilt(nodes: list[Any], allowance: limits.Allowance) -> Any:
    stack: list[tuple[Any, int]] = []
    try:
        for number, node in enumerate(nodes):
            taken = node[2] if node[0] in ("own", "call") else 0
            if not 0 <= taken <= len(stack):
                raise Malformed("a formula that lacks a part")
            parts = [stack.pop() for _ in range(taken)][::-1]
            depth = max((depth + 1 for _, depth in parts), default=0)
            _count(number, depth, allowance)
            stack.append((_made(node, [part for part, _ in parts]), depth))
        ((value, _),) = stack
    except (AttributeError, AssertionError) as error:
        raise Malformed("a formula whose parts do not fit") from error
    return value


def written(value: Any) -> str:
    """As SymPy prints it, but in the order in which it is held, since sorting terms evaluates."""
    try:
        return str(StrPrinter({"order": "none"}).doprint(value))
    except Exception:  # The parts came from a student's process, and may not fit.
        return "a formula"


def _made(node: list[Any], args: list[Any]) -> Any:
    match node:
        case ["symbol", str(name), dict(facts)] if len(name) <= _LONGEST_NAME and len(facts) < 50:
            return sp.Symbol(name, **{fact: bool(held) for fact, held in facts.items()})
        case ["ratio", str(top), str(bottom)]:
            return sp.Rational(_whole(top), _whole(bottom))
        case ["float", str(digits), str(power), str(bits)]:
            number, exponent, precision = _whole(digits), _whole(power), _whole(bits)
            if abs(exponent) <= limits.INTEGER_BITS and 0 < precision <= 4 * _LONGEST_NUMBER:
                parts = (int(number < 0), abs(number), exponent, number.bit_length())
                return sp.Float._new(parts, precision, zero=False)
        case ["constant", str(name)]:
            return _CONSTANTS[name]
        case ["own", str(name), _] if len(name) <= _LONGEST_NAME:
            return sp.Function(name)(*args)
        case ["call", str(name), _] if name in _UNEVALUATED:
            return _UNEVALUATED[name](*args, evaluate=False)
        case ["call", str(name), _]:
            return _bare(_BARE[name], args)
    raise Malformed("an unknown part of a formula")


def _bare(cls: Any, args: list[Any]) -> Any:
    """An instance made without its constructor, which would evaluate the arguments."""
    made = sp.Basic.__new__(cls, *args)
    # These are all that the constructors set, beside the arguments.
    if cls in (sp.Integral, sp.Sum, sp.Product):
        made.is_commutative = True
    elif cls is sp.FiniteSet:
        made._args_set = set(args)
    elif cls in (sp.And, sp.Or, sp.Xor, sp.Equivalent, sp.Union, sp.Intersection):
        made._argset = frozenset(args)
    return made


def _count(nodes: int, depth: int, allowance: limits.Allowance) -> None:
    """Count one more node against the limits on a formula and on its message."""
    allowance.items(5)
    if nodes > _MOST_NODES or depth > _DEEPEST:
        raise limits.TooLarge(f"a formula of more than {_MOST_NODES:,} parts or {_DEEPEST} levels")


def _digits(*numbers: Any) -> list[str]:
    texts = [hex(number) for number in numbers]
    if max(map(len, texts)) > _LONGEST_NUMBER:
        raise limits.TooLarge(f"a formula with a number of over {_LONGEST_NUMBER:,} digits")
    return texts


def _whole(text: str) -> int:
    if len(text) > _LONGEST_NUMBER:
        raise Malformed("too long a number")
    return int(text, 16)
