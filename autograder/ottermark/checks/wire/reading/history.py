"""Finds the statements that gave a variable its value, among the cells that have been run."""

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# These only put a value in another form, so a number that is typed into one is still typed in.
_WRAPPERS = """
    int float complex str bool round list tuple set dict array asarray float32 float64 int64
    Series DataFrame Fraction Decimal Rational Integer Float S sympify Matrix copy append
""".split()  # noqa: SIM905
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.keyword, ast.Starred)
# The methods that are called in order to change their object. So is any with `inplace`.
_CHANGING = """
    append appendleft extend insert remove pop popleft clear sort reverse add discard update
    setdefault fill fit partial_fit
""".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class _Statement:
    """It ``sets`` names afresh. It ``changes`` those that keep something of their last value."""

    node: ast.stmt
    sets: frozenset[str]
    changes: frozenset[str]
    reads: frozenset[str]


class History:
    """The statements that a notebook has run, read from IPython's list of its inputs."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    @functools.cached_property
    def _statements(self) -> list[tuple[int, _Statement]]:
        cells = enumerate(self._namespace.get("_ih", ()))
        return [(number, each) for number, cell in cells for each in _read_cell(cell)]

    def behind(self, name: str) -> list[ast.stmt]:
        """Every statement that the variable rests on."""
        return self._slice(name, None)

    def in_own_cells(self, name: str) -> list[ast.stmt]:
        """The statements behind the variable, but only from the cells that set it.

        What earlier cells left counts as the question's data, and not as part of the answer.
        """
        places = self._setting(name, len(self._statements))
        cells = {self._statements[place][0] for place in places}
        return self._slice(name, cells)

    def is_typed(self, name: str, before: int | None = None) -> bool:
        """Whether the variable holds only literals, arithmetic on literals, or copies of such."""
        places = self._setting(name, len(self._statements) if before is None else before)
        return bool(places) and all(self._types_in(place, name) for place in places)

    def _types_in(self, place: int, variable: str) -> bool:
        """Whether the statement at ``place`` gives the variable only literals."""

        def is_typed(node: ast.AST, may_be_a_copy: bool) -> bool:
            if isinstance(node, ast.Name):
                return may_be_a_copy and self.is_typed(node.id, place)
            parts = [part for part in ast.iter_child_nodes(node) if not _is_a_mark(part)]
            if isinstance(node, ast.Call):
                name = getattr(node.func, "attr", getattr(node.func, "id", ""))
                owner = getattr(node.func, "value", None)
                is_of_a_module = isinstance(owner, ast.Name) and self._is_imported(owner.id, place)
                parts = [*parts[1:], *([] if owner is None or is_of_a_module else [owner])]
                return name in _WRAPPERS and all(is_typed(each, may_be_a_copy) for each in parts)
            if isinstance(node, ast.BinOp | ast.UnaryOp):
                return all(is_typed(part, False) for part in parts)
            is_plain = isinstance(node, (ast.Constant, *_DISPLAYS))
            return is_plain and all(is_typed(part, may_be_a_copy) for part in parts)

        node = self._statements[place][1].node
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                pairs = zip(targets, values, strict=True)
                return all(is_typed(value, True) for to, value in pairs if _root(to) == variable)
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr) and node.value is not None:
            return is_typed(node.value, True)
        return False

    def _is_imported(self, name: str, before: int) -> bool:
        places = self._setting(name, before)
        return all(isinstance(self._statements[place][1].node, ast.Import) for place in places[-1:])

    def _setting(self, name: str, before: int) -> list[int]:
        """The places of the last statement to set a name afresh, and of those that changed it."""
        places = []
        for place in reversed(range(before)):
            statement = self._statements[place][1]
            if name in statement.sets | statement.changes:
                places.append(place)
                if name not in statement.changes:
                    break
        return places

    def _slice(self, name: str, cells: set[int] | None) -> list[ast.stmt]:
        """The statements that the variable rests on, within these cells or within any."""
        found: set[int] = set()
        wanted = [(name, len(self._statements))]
        while wanted:
            for place in self._setting(*wanted.pop()):
                cell, statement = self._statements[place]
                if place not in found and (cells is None or cell in cells):
                    found.add(place)
                    wanted += [(each, place) for each in statement.reads]
        return [self._statements[place][1].node for place in sorted(found)]


def parsed(cell: str) -> list[ast.stmt]:
    """A cell's statements, with those under a magic such as %%time."""
    try:
        body = ast.parse(cell).body
    except (SyntaxError, ValueError):
        from IPython.core.inputtransformer2 import TransformerManager

        try:
            body = ast.parse(TransformerManager().transform_cell(cell)).body
        except (SyntaxError, ValueError):
            return []
    statements = []
    for statement in body:
        match statement:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(_, "run_cell_magic" | "run_line_magic"),
                    [ast.Constant("time" | "capture" | "prun"), *_, ast.Constant(str(inner))],
                )
            ):
                statements += parsed(inner)
            case _:
                statements.append(statement)
    return statements


@functools.lru_cache(maxsize=2048)
def _read_cell(cell: str) -> list[_Statement]:
    return list(map(_read_statement, parsed(cell)))


def _read_statement(statement: ast.stmt) -> _Statement:
    sets, changes = set(), set()
    for node in own_nodes(statement):
        sets.update(bound_by(node))
        match node:
            case ast.Subscript(inner, _, ast.Store()) | ast.Attribute(inner, _, ast.Store()):
                changes.add(_root(inner))
            case ast.AugAssign(target):
                changes.add(_root(target))
            case ast.Call(ast.Attribute(inner, method), _, keywords):
                if method in _CHANGING or any(each.arg == "inplace" for each in keywords):
                    changes.add(_root(inner))
    if hasattr(statement, "body") and not isinstance(statement, (*_SCOPES, ast.With)):
        changes |= sets & read_by(statement)
    return _Statement(statement, frozenset(sets), frozenset(changes), read_by(statement))


def read_by(node: ast.AST) -> frozenset[str]:
    """The names that a piece of code takes from outside it."""
    if isinstance(node, ast.Name):
        return frozenset([node.id] if isinstance(node.ctx, ast.Load) else [])
    inner = frozenset().union(*map(read_by, ast.iter_child_nodes(node)))
    if isinstance(node, ast.AugAssign):
        return inner | {_root(node.target)}
    return inner - locals_of(node) if isinstance(node, _SCOPES + _COMPREHENSIONS) else inner


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those within it, but for what is in a scope of its own."""
    yield node
    if not isinstance(node, _SCOPES + _COMPREHENSIONS):
        for child in ast.iter_child_nodes(node):
            yield from own_nodes(child)


def locals_of(scope: ast.AST) -> set[str]:
    """The names that a module, function, class or comprehension binds in its own scope."""
    nodes = [node for child in ast.iter_child_nodes(scope) for node in own_nodes(child)]
    shared = (node.names for node in nodes if isinstance(node, ast.Global | ast.Nonlocal))
    return {name for node in nodes for name in bound_by(node)}.difference(*shared)


def bound_by(node: ast.AST) -> list[str]:
    """The names that this one node binds."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ExceptHandler(_, str(name)):
            return [name]
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
    return []


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_a_mark(node: ast.AST) -> bool:
    """Whether a node is only an operator, or says whether a name is read or set."""
    return isinstance(node, ast.expr_context | ast.operator | ast.unaryop)
