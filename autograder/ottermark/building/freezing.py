"""Turns a public check into source that needs none of the course's reference code."""

import ast
import builtins
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ottermark.checks.mistakes import Partly
from ottermark.checks.running import JudgeNames
from ottermark.checks.source import bound_names, free_names, is_expect_call
from ottermark.checks.values import is_series, is_table
from ottermark.errors import OttermarkError

_LONGEST_VALUE = 200_000
_ADVICE = "Mark the check # HIDDEN, or use only plain values from the reference in it."


def freeze(source: str, names: JudgeNames) -> str:
    """The check with each expression that rests on the reference replaced by its value."""
    tree = ast.parse(source)
    imports = dict(_library_imports(names))
    freezer = _Freezer(names.namespace, set(imports), bound_names(tree))
    tree = freezer.visit(tree)
    needed = [imports[name] for name in sorted(free_names(tree) & set(imports))]
    return "\n".join([*needed, *sorted(freezer.imports), ast.unparse(tree)])


def _library_imports(names: JudgeNames) -> Iterator[tuple[str, str]]:
    """Each name that the preamble imports from an installed library, and a statement for it."""
    for node in ast.parse(names.preamble).body:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for alias in node.names:
            module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            if _is_library(module.partition(".")[0]):
                single = ast.Import([alias])
                statement = (
                    single if isinstance(node, ast.Import) else ast.ImportFrom(module, [alias], 0)
                )
                yield (alias.asname or alias.name).partition(".")[0], ast.unparse(statement)


def _is_library(name: str) -> bool:
    if name in sys.stdlib_module_names:
        return True
    folders = Path(getattr(sys.modules.get(name), "__file__", None) or "").parts
    return name != "solutions" and ("site-packages" in folders or "dist-packages" in folders)


class _Freezer(ast.NodeTransformer):
    def __init__(self, namespace: dict[str, Any], libraries: set[str], local: set[str]) -> None:
        self._namespace = namespace
        self._reference = set(namespace) - libraries - {"expect"}
        self._known = (set(namespace) | set(vars(builtins))) - local
        self._local = local
        self.imports: set[str] = set()

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.Name | ast.BinOp):
            return self.generic_visit(node)
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return self.generic_visit(node)
        read = free_names(node)
        if not (read & self._reference) - self._local:
            return node
        if not read <= self._known or any(map(is_expect_call, ast.walk(node))):
            return self.generic_visit(node)
        written = ast.unparse(node)
        try:
            value = eval(written, dict(self._namespace))
        except Exception as error:
            raise OttermarkError(f"`{written}` raised {type(error).__name__}: {error}") from error
        literal = self._literal(value, written)
        if len(literal) > _LONGEST_VALUE:
            raise OttermarkError(f"`{written}` is too large to put in a public check. {_ADVICE}")
        return ast.parse(literal, mode="eval").body

    def _literal(self, value: Any, written: str) -> str:
        def each(items: Any) -> str:
            return "".join(f"{self._literal(item, written)}, " for item in items)

        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, str, range):
            return repr(value)
        if isinstance(value, complex):
            return f"complex({each([value.real, value.imag])})"
        if hasattr(value, "as_integer_ratio"):
            return repr(float(value)) if math.isfinite(value) else f"float('{float(value)}')"
        if isinstance(value, Partly):
            return f"expect.partly({each([value.wrong, value.credit])})"
        if isinstance(value, list):
            return f"[{each(value)}]"
        if isinstance(value, tuple):
            return f"({each(value)})"
        if isinstance(value, set | frozenset):
            return f"{{{each(sorted(value, key=repr))}}}" if value else "set()"
        if isinstance(value, dict):
            pairs = (
                f"{self._literal(key, written)}: {self._literal(item, written)}"
                for key, item in value.items()
            )
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, np.ndarray):
            self.imports.add("import numpy as _numpy")
            return f"_numpy.array({each([value.tolist()])})"
        if is_series(value) or is_table(value):
            self.imports.add("import pandas as _pandas")
            data = value.tolist() if is_series(value) else value.to_dict("list")
            kind = "Series" if is_series(value) else "DataFrame"
            return f"_pandas.{kind}({each([data, value.index.tolist()])})"
        raise OttermarkError(
            f"A public check uses `{written}`, which would put reference code in the handout. "
            + _ADVICE
        )
