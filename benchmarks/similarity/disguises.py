"""Synthetic disguises of a program. Each depth includes those before it."""

import ast
import builtins
from collections.abc import Collection
from random import Random

DEPTHS = ("verbatim", "reformatted", "renamed", "moved and padded", "rewritten")

_STEMS = ["val", "item", "cur", "tmp", "res", "acc", "idx", "pos", "data", "elem", "out", "count"]
_STEMS += ["num", "entry", "thing", "total", "box"]
_ENDINGS = ("", "s", "_a", "_b", "1", "2", "_list", "_now", "_new", "_x")
_REMARKS = ("check this case", "main loop", "keep track", "go through it", "done here", "set up")
_DEAD = (
    "{name} = {number}",
    "{name} = []",
    "{name} = {number} * {number} + 1",
    "{name} = str({number})",
    "assert {number} >= 0",
    "if False:\n    print({number})",
    "for {name} in range(0):\n    pass",
)
_MIRRORS: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
_MIRRORS |= {ast.Eq: ast.Eq, ast.NotEq: ast.NotEq}


def disguised(source: str, depth: int, rng: Random, keep: Collection[str] = ()) -> str:
    """``keep`` holds the names that the assignment fixes."""
    if not depth:
        return source
    tree = ast.parse(source)
    names = [stem + ending for stem in _STEMS for ending in _ENDINGS if stem + ending not in source]
    rng.shuffle(names)
    if depth >= 2:
        _rename(tree, names, keep)
    if depth >= 4:
        _Rewriter(rng, names).visit(tree)
    if depth >= 3:
        _pad(tree, rng, names)
        if all(isinstance(node, ast.FunctionDef) for node in tree.body):
            rng.shuffle(tree.body)
    lines = ast.unparse(ast.fix_missing_locations(tree)).split("\n")
    return "\n".join(
        f"{line}  # {rng.choice(_REMARKS)}" if rng.random() < 0.1 else line for line in lines
    )


def _rename(tree: ast.Module, names: list[str], keep: Collection[str]) -> None:
    nodes = list(ast.walk(tree))
    bound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    bound |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    bound |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
    new = dict(zip(sorted(bound - {*keep, *dir(builtins)}), reversed(names), strict=False))
    del names[len(names) - len(new) :]
    for node in nodes:
        field = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(node), "")
        if getattr(node, field, None) in new:
            setattr(node, field, new[getattr(node, field)])


def _pad(tree: ast.Module, rng: Random, names: list[str]) -> None:
    """Put a dead statement before about one in three of those in blocks."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef | ast.For | ast.While | ast.If):
            for place in reversed(range(len(node.body))):
                if rng.random() < 1 / 3:
                    name = f"{rng.choice(names or _STEMS)}_{rng.randrange(9)}"
                    dead = rng.choice(_DEAD).format(name=name, number=rng.randrange(20))
                    node.body[place:place] = ast.parse(dead).body


class _Rewriter(ast.NodeTransformer):
    """Says about half of the comparisons, updates, branches and returns in another way."""

    def __init__(self, rng: Random, names: list[str]) -> None:
        self._rng, self._name = rng, (names or ["returned"])[0]

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        if self._rng.random() < 0.5:
            return node
        match node:
            case ast.Compare(left, [operator], [right]) if type(operator) in _MIRRORS:
                return ast.Compare(right, [_MIRRORS[type(operator)]()], [left])
            case ast.AugAssign(ast.Name(name), sign, value):
                return ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(name), sign, value))
            case ast.If(test, body, orelse) if orelse and not isinstance(orelse[0], ast.If):
                return ast.If(ast.UnaryOp(ast.Not(), test), orelse, body)
            case ast.Return(ast.expr() as value) if not isinstance(value, ast.Name):
                return [ast.Assign([ast.Name(self._name)], value), ast.Return(ast.Name(self._name))]
        return node
