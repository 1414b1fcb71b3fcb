"""Reads the source of a check: what it is, and which names it takes from outside."""

import ast
import dis
from collections.abc import Collection, Iterator
from types import CodeType
from typing import TypeGuard

RULES = {"never_uses", "uses", "is_computed"}


def is_check(source: str, helpers: Collection[str] = ()) -> bool:
    """Whether a test cell calls ``expect``, or hands an answer to a function in ``solutions``."""
    try:
        nodes = ast.walk(ast.parse(source))
        return any(is_expect_call(node) or own_check_in(node, helpers) for node in nodes)
    except (SyntaxError, ValueError):
        return False


def is_gate(source: str) -> bool:
    """Whether a check holds rules on code and judges nothing else."""
    nodes = list(ast.walk(ast.parse(source)))
    verbs = {
        node.func.attr
        for node in nodes
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and is_expect_chain(node)
    }
    statements = (node.value for node in nodes if isinstance(node, ast.Expr))
    others = [
        each for each in statements if isinstance(each, ast.Call) and not is_expect_chain(each)
    ]
    has_more = others or any(isinstance(node, ast.Assert) for node in nodes)
    return bool(verbs) and verbs <= RULES and not has_more


def own_check_in(node: ast.AST, helpers: Collection[str]) -> ast.Call | None:
    """The call, if a statement is just a call of a function that one of ``helpers`` leads to."""
    if not (isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call)):
        return None
    has_value = call.args and not isinstance(call.args[0], ast.Starred)
    return call if has_value and _root(call.func) in helpers else None


def names_from_solutions(preamble: str) -> set[str]:
    """The names that some code binds to ``solutions``, or to a module or function in it."""
    names: set[str] = set()
    for node in ast.parse(preamble).body:
        match node:
            case ast.ImportFrom(str(module)) if module.partition(".")[0] == "solutions":
                names |= bound_names(node)
            case ast.Import(aliases) | ast.ImportFrom("ottermark", aliases):
                ours = (each for each in aliases if each.name.partition(".")[0] == "solutions")
                names.update(*map(bound_names, ours))
            case ast.Assign([ast.Name(name)], value) if _root(value) in names:
                names.add(name)
    return names


def _root(node: ast.expr) -> str | None:
    """The name at the start of ``a.b.c``."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def last_name(function: ast.expr) -> str:
    """The last part of a function's name: ``sum`` for ``np.sum``. It is empty if there is none."""
    return str(getattr(function, "attr", getattr(function, "id", "")))


def is_expect_call(node: ast.AST) -> TypeGuard[ast.Call]:
    return (
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "expect"
    )


def is_expect_chain(node: ast.AST) -> bool:
    """Whether this is ``expect(...)`` followed by any number of methods."""
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        node = node.func.value
    return is_expect_call(node)


def free_names(node: ast.Module | ast.expr) -> set[str]:
    """The global names that code reads before it has bound them. The compiler knows the scopes."""
    if isinstance(node, ast.Module):
        code = compile(node, "<check>", "exec")
    else:
        code = compile(ast.Expression(node), "<check>", "eval")
    free: set[str] = set()
    bound: set[str] = set()
    for step in dis.get_instructions(code):
        if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            bound.add(step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval not in bound:
            free.add(step.argval)
    return free | (set(_read_by_inner_scopes(code)) - bound)


def bound_names(tree: ast.AST) -> set[str]:
    """Every name that is bound anywhere in the code, in any scope."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
    return names


def _read_by_inner_scopes(code: CodeType) -> Iterator[str]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            steps = dis.get_instructions(inner)
            yield from (step.argval for step in steps if step.opname == "LOAD_GLOBAL")
            yield from _read_by_inner_scopes(inner)
