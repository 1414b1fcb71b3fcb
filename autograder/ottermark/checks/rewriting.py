"""Prepares a check's source for the judge.

``expect(ARG)`` becomes ``SUBJECT("ARG", lambda: ARG, names)``, so that messages can name the
answer and an error in ARG is the student's. An expression that needs only the judge's names becomes
``CONSTANT(lambda: EXPRESSION)``, so that an error in it is always a fault. A named
mistake that depends on the student, or an earlier answer, becomes ``OPTIONAL(lambda: EXPRESSION)``.
"""

import ast
import builtins
from collections.abc import Collection, Iterator

from .source import bound_names, free_names, is_expect_call, is_expect_chain

SUBJECT = "__subject__"
CONSTANT = "__constant__"
OPTIONAL = "__optional__"
# A student's `max` goes by this prefix, so that the check can still call Python's own.
SHADOWING = "__student_"

_BUILTINS = frozenset(vars(builtins))


class Rewritten:
    """``variables`` maps each name that must be set before ``tree`` runs to the student's name.

    ``inputs`` are those that the author's own code computes with.
    """

    def __init__(self, source: str, judge_names: Collection[str]) -> None:
        tree = ast.parse(source, "<check>")
        local = bound_names(tree)
        for name in _answer_names(tree):
            if name.id in _BUILTINS and name.id not in judge_names and name.id not in local:
                name.id = SHADOWING + name.id
        theirs = free_names(tree) - set(judge_names) - _BUILTINS
        self.variables = {name: name.removeprefix(SHADOWING) for name in sorted(theirs)}
        rewriter = _Rewriter((set(judge_names) | _BUILTINS) - local, theirs)
        self.tree = ast.fix_missing_locations(rewriter.visit(tree))
        self.inputs = sorted(rewriter.inputs)


def _answer_names(tree: ast.AST) -> Iterator[ast.Name]:
    """The names that can only be meant as answers."""
    for node in ast.walk(tree):
        answers: list[ast.expr] = []
        if is_expect_call(node):
            answers = [arg.value if isinstance(arg, ast.Subscript) else arg for arg in node.args]
        elif isinstance(node, ast.keyword) and node.arg == "follows_from":
            answers = getattr(node.value, "elts", [])
        yield from (answer for answer in answers if isinstance(answer, ast.Name))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, constant_names: set[str], student_names: set[str]) -> None:
        self._constant_names = constant_names
        self._student_names = student_names
        self.inputs: set[str] = set()

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._student_names:
            self.inputs.add(node.id)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if is_expect_call(node) and len(node.args) == 1 and not node.keywords:
            return self._subject(node.args[0])
        if is_expect_chain(node):
            node.func = self.visit(node.func)
            node.args = [self._argument(argument) for argument in node.args]
            for keyword in node.keywords:
                keyword.value = self._keyword(keyword.arg, keyword.value)
            return node
        if self._is_constant(node) and free_names(node.func) - _BUILTINS:
            return self._constant(node)
        return self.generic_visit(node)

    def _subject(self, argument: ast.expr) -> ast.expr:
        label = ast.unparse(argument).replace(SHADOWING, "")
        names = tuple(sorted(free_names(argument) & self._student_names))
        inputs = set(self.inputs)
        thunk = _thunk(self.visit(argument))
        self.inputs = inputs
        listed = ast.Tuple([ast.Constant(name) for name in names], ast.Load())
        return _call(SUBJECT, argument, ast.Constant(label), thunk, listed)

    def _argument(self, node: ast.expr) -> ast.expr:
        visited: ast.expr = self._constant(node) if self._is_constant(node) else self.visit(node)
        return visited

    def _keyword(self, name: str | None, node: ast.expr) -> ast.expr:
        if self._is_constant(node):
            return self._constant(node)
        if name == "mistakes" and isinstance(node, ast.Dict) and None not in node.keys:
            node.values = list(map(self._optional, node.values))
        elif name == "follows_from" and isinstance(node, ast.List | ast.Tuple):
            node.elts = list(map(self._optional, node.elts))
        elif name == "also" and isinstance(node, ast.List | ast.Tuple):
            node.elts = [self._optional(item, earns=True) for item in node.elts]
        else:
            return self._argument(node)
        return node

    def _optional(self, node: ast.expr, earns: bool = False) -> ast.expr:
        """A right answer does not need this, so a useless earlier one must not fail it."""
        if self._is_constant(node) or isinstance(node, ast.Starred):
            return self._argument(node)
        # What can earn marks must also rest on earlier answers that are worth something.
        names = sorted(free_names(node) & self._student_names) if earns else []
        inputs = set(self.inputs)
        thunk = _thunk(self.visit(node))
        self.inputs = inputs
        return _call(OPTIONAL, node, thunk, ast.Tuple(list(map(ast.Constant, names)), ast.Load()))

    def _is_constant(self, node: ast.expr) -> bool:
        return (
            not isinstance(node, ast.Starred)
            and free_names(node) <= self._constant_names
            and not any(is_expect_call(inner) for inner in ast.walk(node))
        )

    def _constant(self, node: ast.expr) -> ast.expr:
        return _call(CONSTANT, node, _thunk(node))


def _thunk(body: ast.expr) -> ast.expr:
    nothing = ast.arguments(posonlyargs=[], args=[], kwonlyargs=[], kw_defaults=[], defaults=[])
    return ast.Lambda(nothing, body)


def _call(name: str, at: ast.expr, *args: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(args), []), at)
