"""Prepares a check's source for the judge, by wrapping some of its parts in hooks.

| Written | Becomes | So that |
| expect(ARG) | SUBJECT(label, lambda: ARG, names) | an error in ARG is the student's |
| solutions.f(ARG, ...) as a statement | SUBJECT(...)._judged_by(...) | its result is a verdict |
| an expression of the judge's names alone | FIXED(lambda: ...) | an error in it is a fault |
| an earlier answer, or a mistake built on one | OPTIONAL(lambda: ...) | it may be missing |
| a call of something named seed | SEEDED(function, ...) | the student's calls are seeded too |
| type(x), or x.__class__ | TYPE(x) | it is the class of the student's object |
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterator

from .source import bound_names, free_names, is_expect_call, is_expect_chain, own_check_in

SUBJECT = "__subject__"
FIXED = "__fixed__"
OPTIONAL = "__optional__"
SEEDED = "__seeded__"
TYPE = "__type__"
# A student's `max` goes by this prefix, so that the check can still call Python's own.
SHADOWING = "__student_"

_BUILTINS = frozenset(vars(builtins))
_VALUE = "__value__"
_UNNAMED = re.compile(r"(^|[.\n] ?)?`a result(?: from ([\w ]+))?`")
_ABOUT_TYPES = {"is_a", "is_exact", "has_dtype", "is_sorted"}
_ABOUT_TYPES |= {"dtype", "dtypes", "select_dtypes", "cat"}


class Rewritten:
    """``variables`` maps each name that must be set before ``tree`` runs to the student's name.

    ``inputs`` are the variables that the author's own code computes with, and ``earlier`` those
    that it needs only for a wrong answer. ``helpers`` are the judge's names that lead to functions
    in ``solutions``. A check that ``sees_types`` is sent the student's values with their own types.
    """

    def __init__(
        self, source: str, judge_names: Collection[str], helpers: Collection[str], hidden: bool
    ) -> None:
        tree = ast.parse(source, "<check>")
        local = bound_names(tree)
        for name in _answer_names(tree):
            if name.id in _BUILTINS and name.id not in judge_names and name.id not in local:
                name.id = SHADOWING + name.id
        self.names = free_names(tree)
        attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        self.asks_types = bool(self.names & {"isinstance", "type"} or "__class__" in attributes)
        self.sees_types = self.asks_types or bool(attributes & _ABOUT_TYPES)
        self.asks_order = bool(attributes & {"is_sorted", "index"})
        theirs = self.names - set(judge_names) - _BUILTINS
        self.variables = {name: name.removeprefix(SHADOWING) for name in sorted(theirs)}
        fixed = (set(judge_names) | _BUILTINS) - local
        rewriter = _Rewriter(fixed, theirs, set(helpers) - local, hidden)
        self.tree = ast.fix_missing_locations(rewriter.visit(tree))
        self.inputs = sorted(rewriter.inputs)
        self.earlier = sorted(rewriter.earlier - rewriter.inputs)

    def lines_alone(self) -> Iterator[tuple[str, ast.Module]]:
        """Each line that reads just one of the student's names, and that name."""
        for line in self.tree.body:
            if isinstance(line, ast.Expr):
                names = free_names(line.value) & self.variables.keys()
                if len(names) == 1:
                    yield names.pop(), ast.Module([line], [])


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
    def __init__(self, fixed: set[str], theirs: set[str], helpers: set[str], hidden: bool) -> None:
        self._fixed_names, self._student_names = fixed, theirs
        self._helpers, self._hidden = helpers, hidden
        self.inputs: set[str] = set()
        self.earlier: set[str] = set()

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._student_names:
            self.inputs.add(node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_class = node.attr == "__class__" and isinstance(node.ctx, ast.Load)
        return _call(TYPE, node, node.value) if is_class else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        call = own_check_in(node, self._helpers)
        if call is None or self._is_fixed(call.args[0]):
            return self.generic_visit(node)
        subject = self._subject(call.args[0])
        call.args[0] = ast.Name(_VALUE, ast.Load())
        function = _thunk(self.generic_visit(call), _VALUE)  # type: ignore[arg-type]
        method = ast.Attribute(subject, "_judged_by", ast.Load())
        node.value = ast.copy_location(ast.Call(method, [function], []), call)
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
        match node:
            case ast.Call(ast.Name("type") as name, [_]) | ast.Call(
                ast.Name("map"), [ast.Name("type") as name, _]
            ) if "type" in self._fixed_names:
                name.id = TYPE
        if getattr(node.func, "attr", getattr(node.func, "id", "")) == "seed":
            self.generic_visit(node)
            node.func, node.args = ast.Name(SEEDED, ast.Load()), [node.func, *node.args]
            return node
        if self._is_fixed(node) and free_names(node.func) - _BUILTINS:
            return _call(FIXED, node, _thunk(node))
        return self.generic_visit(node)

    def _subject(self, argument: ast.expr) -> ast.expr:
        names = sorted(free_names(argument) & self._student_names)
        label = _label_without_source(argument, names) if self._hidden else ast.unparse(argument)
        text = ast.Constant(label.replace(SHADOWING, ""))
        return _call(SUBJECT, argument, text, self._apart(argument), _texts(names))

    def _argument(self, node: ast.expr) -> ast.expr:
        return _call(FIXED, node, _thunk(node)) if self._is_fixed(node) else self.visit(node)

    def _keyword(self, name: str | None, node: ast.expr) -> ast.expr:
        if self._is_fixed(node):
            return self._argument(node)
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
        """A right answer does not need this part, so a useless earlier one must not fail it."""
        if self._is_fixed(node) or isinstance(node, ast.Starred):
            return self._argument(node)
        names = free_names(node) & self._student_names
        self.earlier |= names
        # A part that can earn marks must also rest on earlier answers that are worth something.
        return _call(OPTIONAL, node, self._apart(node), _texts(sorted(names) if earns else []))

    def _apart(self, node: ast.expr) -> ast.expr:
        """A thunk for a part whose names do not count among the inputs."""
        inputs = set(self.inputs)
        thunk = _thunk(self.visit(node))
        self.inputs = inputs
        return thunk

    def _is_fixed(self, node: ast.expr) -> bool:
        return (
            not isinstance(node, ast.Starred)
            and free_names(node) <= self._fixed_names
            and not any(is_expect_call(inner) for inner in ast.walk(node))
        )


def _label_without_source(node: ast.expr, names: list[str]) -> str:
    """Names a part of the student's work, as in ``fit.x[0]``, and quotes nothing else."""

    def path(node: ast.expr) -> str | None:
        match node:
            case ast.Name(name):
                return name
            case ast.Attribute(inner, name) if start := path(inner):
                return f"{start}.{name}"
            case ast.Subscript(inner, key) if start := path(inner):
                return f"{start}[{ast.unparse(key) if isinstance(key, ast.Constant) else '...'}]"
            case ast.Call(inner) if (start := path(inner)) and free_names(inner) & set(names):
                return f"{start}({'...' if node.args or node.keywords else ''})"
        return None

    return path(node) or (f"a result from {' and '.join(names)}" if names else "a result")


def worded(message: str) -> str:
    """The message, with a label that is not code written as the words that it is."""

    def words(found: re.Match[str]) -> str:
        start = "a" if found[1] is None else f"{found[1]}A"
        names = " and ".join(f"`{name}`" for name in (found[2] or "").split(" and ") if name)
        return f"{start} result from {names or 'your code'}"

    return _UNNAMED.sub(words, message)


def _thunk(body: ast.expr, *parameters: str) -> ast.expr:
    named = [ast.arg(name) for name in parameters]
    signature = ast.arguments(
        posonlyargs=[], args=named, kwonlyargs=[], kw_defaults=[], defaults=[]
    )
    return ast.Lambda(signature, body)


def _texts(names: list[str]) -> ast.expr:
    return ast.Tuple([ast.Constant(name) for name in names], ast.Load())


def _call(name: str, at: ast.expr, *args: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(args), []), at)
