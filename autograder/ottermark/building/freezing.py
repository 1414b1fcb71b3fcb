"""Turns a public check into source that needs none of the course's reference code."""

import ast
import builtins
from collections.abc import Iterator, Set
from typing import Any, NoReturn

from ottermark.checks.kinds.values import is_library
from ottermark.checks.limits import TooLarge
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.running.source import bound_names, free_names, is_expect_call
from ottermark.checks.verbs.mistakes import Partly
from ottermark.checks.wire.codec import Encoder
from ottermark.errors import OttermarkError

_LONGEST_VALUE = 200_000
_ADVICE = "Mark the check # HIDDEN, or use only plain values from the reference in it."
_ABOUT_VARIANTS = (
    " A value that depends on the variant must be worked out in the check itself, as in "
    "`speed * 3.6`, where students can read it."
)


def freeze(source: str, names: JudgeNames, given: Set[str] = frozenset()) -> str:
    """The check with each expression that rests on the reference replaced by its value.

    The names that a variant cell has ``given`` stay, since the handout can work those out.
    """
    tree = ast.parse(source)
    imports = dict(_library_imports(names))
    freezer = _Freezer(names.namespace, set(imports), bound_names(tree))
    advice = _ABOUT_VARIANTS if free_names(tree) & given else ""
    try:
        tree = freezer.visit(tree)
    except OttermarkError as error:
        raise OttermarkError(f"{error}{advice}") from error
    needed = [imports[name] for name in sorted(free_names(tree) & set(imports))]
    return "\n".join([*needed, ast.unparse(tree)])


def _library_imports(names: JudgeNames) -> Iterator[tuple[str, str]]:
    """Each name that the preamble imports from an installed library, and a statement for it."""
    for node in ast.parse(names.preamble).body:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for alias in node.names:
            module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            if is_library(module):
                single = ast.Import([alias])
                statement = (
                    single if isinstance(node, ast.Import) else ast.ImportFrom(module, [alias], 0)
                )
                yield (alias.asname or alias.name).partition(".")[0], ast.unparse(statement)


class _Freezer(ast.NodeTransformer):
    def __init__(self, namespace: dict[str, Any], libraries: set[str], local: set[str]) -> None:
        self._namespace = namespace
        self._reference = set(namespace) - libraries - {"expect"}
        self._known = (set(namespace) | set(vars(builtins))) - local
        self._local = local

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
        try:
            literal = _literal(value, written)
        except TooLarge:
            literal = None
        if literal is None or len(literal) > _LONGEST_VALUE:
            raise OttermarkError(f"`{written}` is too large to put in a public check. {_ADVICE}")
        return ast.parse(literal, mode="eval").body


def _literal(value: Any, written: str) -> str:
    """Source for a value: Python's own notation where it has one, or else the wire's encoding."""

    def each(items: Any) -> str:
        return "".join(f"{_literal(item, written)}, " for item in items)

    def refuse(*_: object) -> NoReturn:
        raise OttermarkError(
            f"A public check uses `{written}`, which would put reference code in the handout. "
            + _ADVICE
        )

    if isinstance(value, Partly):
        return f"expect.partly({each([value.wrong, value.credit])})"
    if type(value) in (list, tuple):
        return f"[{each(value)}]" if type(value) is list else f"({each(value)})"
    if type(value) is dict:
        pairs = (
            f"{_literal(key, written)}: {_literal(item, written)}" for key, item in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
    if type(value) in (set, frozenset):
        # Sorted, so that the same master gives the same handout.
        return f"{type(value).__name__}([{each(sorted(value, key=repr))}])"
    data = value if type(value) is range else Encoder(refuse, keeps_objects=False).encode(value)
    return f"expect._decoded({data!r})" if isinstance(data, list) else repr(data)
