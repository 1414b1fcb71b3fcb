"""Reads and edits a cell's source, leaving its comments and layout as they are."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from ottermark.checks.running.source import last_name
from ottermark.libraries.imports import parse_cell

_SEEDING = {"seed", "default_rng", "RandomState", "Random", "SeedSequence", "PCG64", "MT19937"}
_SEED_NAME = re.compile(r"(\w+_)?seed|rng|random_state", re.IGNORECASE)


def called_name(node: ast.AST) -> str:
    """The last part of the name that a call goes by: ``sum`` for ``np.sum(x)``."""
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def is_seed(node: ast.AST) -> bool:
    """Whether this is a call, keyword or assignment that seeds a generator."""
    match node:
        case ast.keyword(str(name), ast.Constant()) | ast.Assign([ast.Name(name)], ast.Constant()):
            return bool(_SEED_NAME.fullmatch(name))
    return called_name(node) in _SEEDING


def literal_seeds(source: str) -> list[ast.Constant]:
    """The whole numbers that serve as seeds, last first, so that they can be replaced in turn."""
    seeds = {
        (child.lineno, child.col_offset): child
        for node in ast.walk(parse_cell(source))
        if is_seed(node)
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.Constant) and type(child.value) is int
    }
    return [seeds[place] for place in sorted(seeds, reverse=True)]


def replace_node(source: str, old: Any, new: ast.AST) -> str:
    """The source with one node rewritten, in brackets only where they change its meaning."""
    lines = source.encode().splitlines(keepends=True)
    start = sum(map(len, lines[: old.lineno - 1])) + old.col_offset
    end = sum(map(len, lines[: old.end_lineno - 1])) + old.end_col_offset
    before, after = source.encode()[:start].decode(), source.encode()[end:].decode()
    bare = f"{before}{ast.unparse(new)}{after}"
    if not isinstance(new, ast.expr):
        return bare
    bracketed = f"{before}({ast.unparse(new)}){after}"
    return bare if ast.dump(parse_cell(bare)) == ast.dump(parse_cell(bracketed)) else bracketed


def touched_names(node: ast.AST) -> Iterator[tuple[str, range]]:
    """Each global name that a cell binds or changes in place, with the lines that do so."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.ClassDef):
            yield child.name, _lines(child)
        elif isinstance(child, ast.Assign | ast.AugAssign | ast.AnnAssign):
            targets = child.targets if isinstance(child, ast.Assign) else [child.target]
            yield from ((name, _lines(child)) for target in targets for name in _roots(target))
        elif isinstance(child, ast.Expr) and isinstance(child.value, ast.Call):
            if isinstance(child.value.func, ast.Attribute):
                yield from ((name, _lines(child)) for name in _roots(child.value.func))
        elif isinstance(child, ast.stmt):
            yield from touched_names(child)


def _roots(target: ast.AST) -> Iterator[str]:
    match target:
        case ast.Name(name):
            yield name
        case ast.Attribute(value) | ast.Subscript(value) | ast.Starred(value):
            yield from _roots(value)
        case ast.Tuple(elts) | ast.List(elts):
            yield from (name for element in elts for name in _roots(element))


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
