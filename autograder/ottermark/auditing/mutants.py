"""Small changes to the lines that a student must write."""

import ast
import copy
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ottermark.auditing.syntax import called_name, is_seed, replace_node
from ottermark.libraries.imports import parse_cell

_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult,),
    ast.Pow: (ast.Mult,),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_CONFUSED = {
    "min": "max",
    "max": "min",
    "argmin": "argmax",
    "argmax": "argmin",
    "any": "all",
    "all": "any",
    "sum": "mean",
    "prod": "sum",
    "mean": "sum",
    "median": "mean",
    "std": "var",
    "var": "std",
    "log": "log10",
    "sin": "cos",
    "cos": "sin",
    "tan": "arctan",
    "pdf": "cdf",
    "pmf": "cdf",
    "cdf": "sf",
    "sf": "cdf",
    "ppf": "isf",
    "logpdf": "pdf",
    "logpmf": "pmf",
}
_FORGOTTEN = {"sqrt", "exp", "log", "abs"}
_CLEANING = re.compile(
    r"[lr]?strip|lower|upper|title|replace|drop_duplicates|dropna|fillna|sort_values|sort_index"
)
# A collection of this many constants is data that the question gave, and holds no reasoning.
_LEAST_DATA = 5
_GRIDS = {"linspace", "arange", "logspace", "geomspace", "range"}
# Calls and keywords that change only what is printed, or how a plot looks.
_COSMETIC_CALL = re.compile(
    r"print|display|show|subplots?|figure|grid|tight_layout|colorbar|clabel|annotate|text|margins"
    r"|tick_params|suptitle|(set_)?(title|aspect|[xy](lim|ticks|ticklabels|scale))"
)
_COSMETIC_KEYWORD = re.compile(
    r"\w*(colou?rs?|size|width|styles?|fmt)s?|alpha|ls|lw|ms|cmap|marker|zorder|label|title|loc"
    r"|levels|bins|histtype|shading|aspect|[xy](lim|ticks)|[sc]"
)
_DRAWING = re.compile(
    r"plot|scatter|errorbar|barh?|stem|step|stairs|hist|contourf?|pcolormesh|imshow|legend|set"
    r"|fill_between|ax[hv]line|[hv]lines|semilog[xy]|loglog|eventplot|(set_)?[xy]label"
)


# Where a change is: in a grid of points, in a function's condition, or elsewhere.
Site = Literal["grid", "guard", ""]


@dataclass(frozen=True)
class Mutant:
    source: str
    site: Site


def mutants(source: str, lines: Collection[int]) -> list[Mutant]:
    """Each mutant of a cell that changes one thing on one of the given lines."""
    tree = parse_cell(source)
    found: dict[str, Mutant] = {}
    grids, guards = set(_in_grids(tree)), set(_in_guards(tree))
    for node in _meaningful(tree):
        if getattr(node, "lineno", None) in lines:
            for changed in _changes(node):
                mutated = replace_node(source, node, changed)
                is_guard = node in guards and not _moves_only_boundary(node, changed)
                site: Site = "guard" if is_guard else "grid" if node in grids else ""
                found.setdefault(ast.dump(parse_cell(mutated)), Mutant(mutated, site))
    found.pop(ast.dump(tree), None)
    return list(found.values())


def _in_grids(tree: ast.AST) -> Iterator[ast.AST]:
    """The nodes inside calls that make a grid of points, such as ``linspace``."""
    for node in ast.walk(tree):
        if called_name(node) in _GRIDS:
            yield from ast.walk(node)


def _in_guards(tree: ast.AST) -> Iterator[ast.AST]:
    """The nodes inside the conditions of functions."""
    for function in ast.walk(tree):
        for node in ast.walk(function) if isinstance(function, ast.FunctionDef) else ():
            if isinstance(node, ast.If | ast.IfExp):
                yield from ast.walk(node.test)


def _moves_only_boundary(node: ast.AST, changed: ast.AST) -> bool:
    if not (isinstance(node, ast.Compare) and isinstance(changed, ast.Compare)):
        return False
    return {type(node.ops[0]), type(changed.ops[0])} in ({ast.Lt, ast.LtE}, {ast.Gt, ast.GtE})


def _meaningful(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that bear on an answer: not seeds, messages, docstrings or a plot's style."""
    call = node.value if isinstance(node, ast.Expr) else node
    if (
        isinstance(node, ast.JoinedStr | ast.Assert | ast.Raise | ast.arguments)
        or (isinstance(node, ast.Expr) and not isinstance(call, ast.Call))
        or (_COSMETIC_CALL.fullmatch(called_name(call)) and not _is_title_case(call))
        or is_seed(call)
        or _constants_in(node) >= _LEAST_DATA
    ):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        is_label = isinstance(child, ast.keyword) and _is_cosmetic(child.value, node)
        if not _is_cosmetic(child, node) and not is_label:
            yield from _meaningful(child)


def _constants_in(node: ast.AST) -> int:
    """How many constants a collection holds, if it is written out and holds nothing else."""
    if not isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
        return 0
    parts = list(ast.walk(node))
    if any(isinstance(part, ast.Call | ast.BinOp | ast.Subscript | ast.Starred) for part in parts):
        return 0
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    return sum(isinstance(part, ast.Constant) for part in parts) if names <= {"np"} else 0


def _is_title_case(call: ast.AST) -> bool:
    """Text's ``title()``, as against a plot's, which takes the words."""
    return isinstance(call, ast.Call) and called_name(call) == "title" and not call.args


def _is_cosmetic(argument: ast.AST, call: ast.AST) -> bool:
    if not _DRAWING.fullmatch(called_name(call)):
        return False
    if isinstance(argument, ast.keyword):
        return bool(_COSMETIC_KEYWORD.fullmatch(argument.arg or ""))
    return isinstance(argument, ast.Constant) and isinstance(argument.value, str)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    """Each node that a mutant may have in this one's place."""
    match node:
        case ast.BinOp(left, op, right):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(op), ()))
            yield left
            if isinstance(op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr):
                yield right
            else:
                yield _with(node, left=right, right=left)
        case ast.BoolOp(op, values):
            yield from (_with(node, op=other()) for other in _OPERATORS[type(op)])
            yield from values
        case ast.AugAssign(op=op):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(op), ()))
            yield ast.Pass()
        case ast.Compare(ops=[first, *rest]):
            yield from (_with(node, ops=[op(), *rest]) for op in _OPERATORS.get(type(first), ()))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(int(whole)):
            yield ast.Constant(whole + 1)
        case ast.Constant(float(number)):
            yield ast.Constant(2 * number or 1.0)
        case ast.Constant(str(letter)) if len(letter) == 1 and letter.isalpha():
            yield ast.Constant("b" if letter in "aA" else "a")
        case ast.List(elts) | ast.Set(elts) if len(elts) > 1 and all(map(_is_text, elts)):
            yield _with(node, elts=elts[1:])
        case ast.Expr():
            yield ast.Pass()
        case ast.Call():
            yield from _call_changes(node)


def _call_changes(call: ast.Call) -> Iterator[ast.AST]:
    name, args = called_name(call), call.args
    for place, pair in enumerate(pairwise(args)):
        if not any(_is_cosmetic(argument, call) for argument in pair):
            yield _with(call, args=[*args[:place], *reversed(pair), *args[place + 2 :]])
    for keyword in call.keywords:
        if not _is_cosmetic(keyword, call) and not is_seed(keyword):
            yield _with(call, keywords=[other for other in call.keywords if other is not keyword])
    if name in _FORGOTTEN and len(args) == 1:
        yield args[0]
    if name == "sorted" and args:
        yield ast.Call(ast.Name("list"), args[:1], [])
    if _CLEANING.fullmatch(name):
        match call.func:
            case ast.Attribute(ast.Attribute(column, "str")) | ast.Attribute(column):
                yield column
    if name in _CONFUSED and isinstance(call.func, ast.Attribute):
        yield _with(call, func=_with(call.func, attr=_CONFUSED[name]))
    elif name in ("min", "max", "any", "all"):
        yield _with(call, func=ast.Name(_CONFUSED[name]))


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _with(node: ast.AST, **fields: object) -> ast.AST:
    """A shallow copy of the node with these fields changed."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
