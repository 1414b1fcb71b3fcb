"""Assembles the code that binds the judge's names."""

import ast
from collections.abc import Iterable, Iterator

from ottermark.building.master import Master
from ottermark.checks.running.source import bound_names, free_names
from ottermark.libraries.imports import imports_in, packages_in, parse_cell


def preamble_of(master: Master, checks: Iterable[str]) -> str:
    """The master's own imports that the checks use, then the ignored cells that import ours."""
    own = [
        statement
        for cell in master.cells
        if cell.ignored and packages_in(cell.source) & {"ottermark", "solutions"}
        for node in parse_cell(cell.source).body
        for statement in _without_ottermark(node)
    ]
    trees = [ast.Module(own, []), *map(ast.parse, checks)]
    used = set().union(*(free_names(ast.fix_missing_locations(tree)) for tree in trees))
    return "\n".join([*borrowed_imports(master, used), *map(ast.unparse, own)])


def borrowed_imports(master: Master, used: set[str]) -> list[str]:
    """The statements by which the master's own cells import any of these names."""
    borrowed = dict.fromkeys(
        ast.unparse(single)
        for cell in master.kept("", "question", "prompt", "solution")
        if cell.kind == "code"
        for single in _single_imports(cell.source)
        if bound_names(single) & used
    )
    return list(borrowed)


def _without_ottermark(node: ast.stmt) -> Iterator[ast.stmt]:
    """The judge binds ``expect`` itself, and in a bundle ``solutions`` is a plain package."""
    if isinstance(node, ast.ImportFrom) and node.module == "ottermark":
        yield from (ast.Import([alias]) for alias in node.names if alias.name == "solutions")
    else:
        yield node


def _single_imports(source: str) -> Iterator[ast.stmt]:
    for node in imports_in(parse_cell(source)):
        for alias in node.names:
            if isinstance(node, ast.Import):
                yield ast.Import([alias])
            else:
                yield ast.ImportFrom(node.module, [alias], 0)
