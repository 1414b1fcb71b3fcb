"""Rewrites a plain test so that the worker keeps evidence for each claim that the test makes.

A claim is an assertion, or a doctest's expression with a simple expected value. It has two parts.
The deciding part is made of constants, operators, and the functions of Python, NumPy and ``math``
that measure a value. All the rest are sites, such as ``f(3)`` or ``table.shape``. The worker runs
the whole claim once, as Otter would, and reports the value at each site. The judge then works out
the deciding part again, where no student's code can interfere.
"""

import ast
import re
import zlib
from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

from ottermark.checks.running.source import last_name
from ottermark.worker.plain.evidence import MODULES, NAME

TAKE = "_take_"
MEASURES = frozenset(
    """abs all any bool complex dict divmod enumerate float frozenset int isinstance len list max
    min pow range reversed round set sorted sum tuple type zip""".split()  # noqa: SIM905
)
# Parts of NumPy whose results depend on more than their arguments.
_IMPURE = re.compile(r"random|load|save|from|empty|^[gs]et|err|mem|lib|print|2str|repr|_str|^_")
_LIKENESS = re.compile(r"(is|all)close|array_equal|array_equiv")
_ASSERTS = re.compile(r"assert(?!.*[Nn]ot)(.*qual.*|_allclose)")
_RELATIONS = (ast.Eq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In)
_DECIDING = (
    *(ast.Constant, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Starred, ast.Slice),
    *(ast.Tuple, ast.List, ast.Set, ast.Dict),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


@dataclass(frozen=True)
class Claim:
    """``deciding`` calls TAKE for each site's value.

    ``needs`` is the truth that the claim must have for its test to pass, where that is certain.
    """

    text: str
    deciding: str
    needs: bool | None


class Claims:
    """The claims of one test, by number. ``own`` names are the student's, and never a measure."""

    def __init__(self, own: Collection[str]) -> None:
        self.found: dict[int, Claim] = {}
        self._own = own

    def in_statements(self, statements: list[ast.stmt], *, must_hold: bool) -> None:
        """Rewrite the assertions. One that fails under ``try`` or in a helper may be meant to."""
        for statement in statements:
            match statement:
                case ast.Assert():
                    statement.test = self.of(statement.test, needs=must_hold or None, asserted=True)
                case ast.Expr(value=ast.Call(func=f)) if _ASSERTS.fullmatch(last_name(f)):
                    statement.value = self.of(statement.value, needs=None, asserted=True)
                case ast.FunctionDef(decorator_list=[_, *_]):
                    pass  # A decorator may compile the function, as numba's does.
                case _:
                    plainly = isinstance(statement, ast.For | ast.If | ast.While)
                    for part in ("body", "orelse", "finalbody"):
                        inner = getattr(statement, part, [])
                        self.in_statements(inner, must_hold=must_hold and plainly)

    def of(self, node: ast.expr, *, needs: bool | None, asserted: bool) -> ast.expr:
        """The expression as the worker is to run it. It is ``asserted`` if it should be true."""
        if asserted and isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            parts = [self.of(each, needs=needs, asserted=True) for each in node.values]
            return ast.BoolOp(ast.And(), parts)
        text = ast.unparse(node)
        # The tests of one file share their helpers, whose claims must have one number in all.
        number = zlib.crc32(f"{needs} {asserted} {text}".encode(errors="replace"))
        deciding = _Parts(self._own, None).visit(deepcopy(node))
        self.found[number] = Claim(text, ast.unparse(deciding), needs)
        watched = _Parts(self._own, number, _comparisons(node) if asserted else {}).visit(node)
        return _call("end", _call("begin", number), watched)


class _Parts(ast.NodeTransformer):
    """Splits a claim into its sites and its deciding part.

    Given the claim's number, it wraps each site in a call that records the value, for the worker to
    run. Given None, it puts a call of TAKE in each site's place, for the judge to run.
    """

    def __init__(
        self,
        own: Collection[str],
        claim: int | None,
        comparisons: dict[ast.AST, tuple[int, str]] | None = None,
    ) -> None:
        self._own, self._claim, self._comparisons = own, claim, comparisons or {}
        self._sites = 0

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
            return self.generic_visit(node)
        result: ast.expr = node
        is_measure = isinstance(node, ast.Call) and self._is_measure(node.func)
        if isinstance(node, ast.Call) and is_measure:
            node.args = [self.visit(each) for each in node.args]
            node.keywords = [self.visit(each) for each in node.keywords]
        elif self._decides(node):
            self.generic_visit(node)
        elif not _in_module(node):
            self._sites += 1
            if self._claim is None:
                return ast.Call(ast.Name(TAKE), [ast.Constant(self._sites)], [])
            result = _call("value", self._claim, self._sites, node)
        if self._claim is not None and isinstance(node, ast.Call):
            function = node.func
            if is_measure:
                node.func = _call("function", self._claim, getattr(function, "id", ""), function)
            if function in self._comparisons:
                kind = last_name(function).startswith("assert"), _is_equals(function)
                node.func = _call("likeness", self._claim, *kind, node.func)
        if self._claim is not None and self._comparisons.get(node, (0,))[0]:
            return _call("operand", self._claim, *self._comparisons[node], result)
        return result

    def _is_measure(self, function: ast.expr) -> bool:
        if isinstance(function, ast.Name):
            return function.id in MEASURES and function.id not in self._own
        return _in_module(function)

    def _decides(self, node: ast.expr) -> bool:
        """Whether the judge can work out this node, given the values of its parts."""
        match node:
            case ast.Compare(ops=relations, comparators=sides):
                # The judge gets copies of the values, so it can repeat `is` only beside None, True
                # or False.
                return all(
                    not isinstance(relation, ast.Is | ast.IsNot) or _is_singleton(side)
                    for relation, side in zip(relations, sides, strict=True)
                )
            case ast.Call(func=function) if self._is_measure(function):
                return True
            case ast.Call(func=ast.Attribute(value=owner)) | ast.Attribute(value=owner):
                return self._decides(owner)
            case ast.Subscript(value=owner):
                return self._decides(owner)
        return isinstance(node, _DECIDING)


def _comparisons(claim: ast.expr) -> dict[ast.AST, tuple[int, str]]:
    """The comparisons that must be true for the claim to be.

    Each operand has its comparison's number and its relation to the operand before it. A function
    that compares has the number 0.
    """
    found: dict[ast.AST, tuple[int, str]] = {}

    def add(sides: list[ast.expr], relations: list[Any]) -> None:
        number = len(found) + 1
        names = [
            "",
            *(type(each).__name__ * isinstance(each, (*_RELATIONS, ast.Sub)) for each in relations),
        ]
        found.update((side, (number, name)) for side, name in zip(sides, names, strict=True))

    def search(node: ast.expr) -> None:
        match node:
            case ast.Compare(left=left, ops=relations, comparators=others):
                add([left, *others], relations)
                match left, relations:
                    case (
                        ast.Call(func=f, args=[ast.BinOp(op=ast.Sub()) as gap]),
                        [ast.Lt() | ast.LtE()],
                    ) if last_name(f) in ("abs", "fabs", "absolute"):
                        add([gap.left, gap.right], [gap.op])
            case ast.Call(func=f, args=[inner]) if last_name(f) in ("all", "any", "bool"):
                search(inner)
            case ast.Call(func=ast.Attribute(value=inner, attr="all" | "any"), args=[]):
                search(inner)
            case ast.Call(func=f) if _compares(f):
                found[f] = 0, ""
            case ast.GeneratorExp(elt=inner) | ast.ListComp(elt=inner):
                search(inner)
            case ast.BoolOp(op=ast.And(), values=parts) | ast.List(elts=parts):
                for part in parts:
                    search(part)

    search(claim)
    return found


def _call(method: str, *arguments: Any) -> ast.expr:
    """The syntax for a call of one of the methods of the worker's ``Evidence``."""
    nodes = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Attribute(ast.Name(NAME), method), nodes, [])


def _compares(function: ast.expr) -> bool:
    name = last_name(function)
    return bool(_LIKENESS.fullmatch(name) or _ASSERTS.fullmatch(name)) or _is_equals(function)


def _is_equals(function: ast.expr) -> bool:
    return isinstance(function, ast.Attribute) and function.attr == "equals"


def _is_singleton(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (bool, type(None))


def _in_module(node: ast.expr) -> bool:
    """Whether it is a name such as ``np.linalg.norm``, which the judge has too."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return isinstance(node, ast.Name) and bool(names) and _is_pure(node.id, *reversed(names))


@cache
def _is_pure(module: str, *names: str) -> bool:
    """Whether this name in NumPy or ``math`` exists, and depends only on its arguments."""
    if module not in MODULES or any(map(_IMPURE.search, names)):
        return False
    try:
        reduce(getattr, names, MODULES[module])
    except AttributeError:
        return False
    return True
