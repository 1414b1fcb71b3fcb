"""Stands in for ``google.colab``, whose calls are skipped as an install is.

An import under ``try`` is how a notebook asks whether it is on Colab, so that one still fails.
"""

import ast
from types import SimpleNamespace
from typing import Any

from ottermark.worker.elsewhere import Elsewhere

_PACKAGE = "google.colab"


class _Skipped:
    """Whatever is asked of it, nothing happens."""

    def __getattr__(self, name: str) -> "_Skipped":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> None:
        pass


class _Files(_Skipped):
    def upload(self, *_: Any, **__: Any) -> dict[str, bytes]:
        """As if the student had chosen the files in the working folder, data before code."""
        here = Elsewhere.current
        paths = sorted(here.files() if here else (), key=lambda p: p.suffix in (".py", ".ipynb"))
        return {path.name: path.read_bytes() for path in paths if path.is_file()}


class _Colab(_Skipped):
    files = _Files()
    upload = files.upload


colab = _Colab()
google = SimpleNamespace(colab=colab)


def __getattr__(name: str) -> Any:
    return getattr(colab, name)


def divert_imports(node: ast.AST) -> None:
    """Have the code import from this module what it would import from Colab's."""
    for field in ("body", "orelse"):
        statements: list[ast.stmt] = getattr(node, field, [])
        for place, statement in enumerate(statements):
            if names := _wanted(statement):
                diverted = ast.ImportFrom(__name__, names, 0)
                statements[place] = ast.fix_missing_locations(
                    ast.copy_location(diverted, statement)
                )
            elif not isinstance(statement, ast.Try):
                divert_imports(statement)


def _wanted(statement: ast.stmt) -> list[ast.alias]:
    """The names to import from this module in place of the statement, if it imports Colab's."""
    match statement:
        case ast.ImportFrom(module=str(module), names=names) if _is_colabs(module):
            return names
        case ast.ImportFrom(module="google", names=[ast.alias(name="colab") as only]):
            return [only]
        case ast.Import(names=[only]) if _is_colabs(only.name):
            return [
                ast.alias(only.name.rpartition(".")[2] if only.asname else "google", only.asname)
            ]
    return []


def _is_colabs(module: str) -> bool:
    return f"{module}.".startswith(f"{_PACKAGE}.")
