"""Works out a student's given values from their id, by the master's own variant cell.

Checks get these values as arguments, and ``solutions`` has no other way to learn of them. So
nothing that it caches or keeps can pass from one student to the next.
"""

import ast
import functools
import linecache
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from ..kinds import show
from ..kinds.remote import Remote
from ..variants.draws import Draws
from ..variants.ids import MOST_IDS, STANDARD
from ..wire.isolation import separate_figures, silence
from ..wire.link import as_data
from .names import copied
from .source import bound_names

_FILE = "<variant cell>"
_FIGURES = 12


def imports_variant(node: ast.AST) -> TypeGuard[ast.ImportFrom]:
    return (
        isinstance(node, ast.ImportFrom)
        and node.module == "ottermark"
        and any(alias.name == "variant" for alias in node.names)
    )


def recipe_in(cell: ast.Module) -> str:
    """The variant cell, less its import of ``variant`` and the lines that only show something."""

    def is_needed(node: ast.stmt) -> bool:
        match node:
            case ast.Expr(ast.Call(ast.Name("print" | "display"))):
                return False
        is_shown = node is cell.body[-1] and isinstance(node, ast.Expr)
        # A call in the last line may still change a given value, as `rows.sort()` does.
        is_idle = is_shown and not any(isinstance(each, ast.Call) for each in ast.walk(node))
        return not imports_variant(node) and not is_idle

    return ast.unparse(ast.Module(list(filter(is_needed, cell.body)), []))


class Recipe:
    """``names`` are those of the given values. ``imported`` is what the source takes as read."""

    def __init__(self, source: str, imported: Mapping[str, Any] | None = None) -> None:
        tree = ast.parse(source)
        linecache.cache[_FILE] = (len(source), None, source.splitlines(True), _FILE)
        self._code, self._imported = compile(tree, _FILE, "exec"), dict(imported or {})
        self._not_given = {"__builtins__", "__name__", "variant"}
        for node in ast.walk(tree):
            match node:
                case ast.Import() | ast.ImportFrom():
                    self._not_given |= bound_names(node)
                case ast.Call(ast.Name("variant"), [ast.Name(name)]):
                    self._not_given.add(name)
        self._not_given |= self._imported.keys() - bound_names(tree)
        self._values = functools.lru_cache(MOST_IDS + 1)(self._work_out)
        self.names = tuple(self._values(STANDARD))

    def values(self, chosen: str, names: Iterable[str]) -> dict[str, Any]:
        """Copies of those of the names that are given values, which a check is free to change."""
        values = self._values(chosen)
        return {name: copied(values[name]) for name in names if name in values}

    def shown(self, chosen: str) -> dict[str, str]:
        """A short form of each given value that is data."""
        data = {name: as_data(value) for name, value in self.values(chosen, self.names).items()}
        return {
            n: show(value, _FIGURES) for n, value in data.items() if not isinstance(value, Remote)
        }

    def _work_out(self, chosen: str) -> dict[str, Any]:
        names = self._imported | {"__name__": "variant", "variant": lambda _: Draws(chosen)}
        with silence(), separate_figures():
            exec(self._code, names)
        return {
            name: value
            for name, value in names.items()
            if name not in self._not_given and not isinstance(value, Draws)
        }
