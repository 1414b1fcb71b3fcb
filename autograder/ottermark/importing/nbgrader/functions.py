"""Writes a test cell's code as an Otter test function.

In nbgrader the code runs among the notebook's own names, and later cells may use what it defines.
A function has names of its own, so it fetches those that it reads from ``env`` and puts back those
that other cells need. Where that could change what the code does, it is given to ``exec`` instead.
"""

import ast
import builtins
import io
import symtable
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from copy import deepcopy
from textwrap import indent

from IPython.core.inputtransformer2 import TransformerManager

_BUILT_IN = {*vars(builtins), "display"}
# Code that uses these can tell whether it runs in a function.
_REFLECTIVE = {"dir", "env", "eval", "exec", "globals", "locals", "vars", "NameError"}
_BINDING = (
    *(ast.Assign, ast.AugAssign, ast.Import, ast.ImportFrom),
    *(ast.FunctionDef, ast.ClassDef),
)


class Code:
    """A cell, or a part of one, and how it uses the notebook's names."""

    def __init__(self, text: str) -> None:
        self.text = text.strip("\n").rstrip()
        self.tree = _parse(self.text)
        if self.tree is None and (tree := _parse(plain := _without_magics(self.text))):
            self.text, self.tree = plain, tree
        self.statements = self.tree.body if self.tree else []
        # Names that it reads before it has surely set them: at once, and in its functions.
        self.needs: dict[str, None] = {}
        self.needs_later: set[str] = set()
        # All that its functions read, which a later cell may set anew before they are called.
        self.calls_on: set[str] = set()
        self.sets: set[str] = set()
        # Names that it sets, but perhaps not before it reads them.
        self.unsure: set[str] = set()
        self.declares: set[str] = set()
        surely_set: set[str] = set()
        for statement in self.statements:
            sets, reads, later = _uses(statement)
            self.unsure |= (reads - surely_set) & self.sets
            self.needs |= dict.fromkeys(sorted(reads - surely_set))
            surely_set |= sets if isinstance(statement, _BINDING) else set()
            self.needs_later |= later - surely_set
            self.calls_on |= later
            self.sets |= sets
        self.unsure |= self.needs_later & self.sets
        for node in ast.walk(self.tree) if self.tree else ():
            self.declares.update(node.names if isinstance(node, ast.Global) else ())


def as_function(
    name: str, code: Code, shared: set[str], declared: set[str], known: set[str]
) -> str:
    """A test cell of Otter's, with the call by which an author tries it.

    Other cells use the ``shared`` names, and functions rebind the ``declared`` ones. ``known`` are
    the notebook's names when the solution reaches this code.
    """
    body = _plain_body(code, shared & code.sets, declared, known)
    if body is None or _parse(f"def f():\n{body}") is None:
        fits = "'''" not in code.text and not code.text.endswith(("\\", "'"))
        quoted = f"r'''\n{code.text}\n'''" if fits else repr(code.text)
        body = f"    exec({quoted}, env)"
    return f"def {name}(env):\n{body}\n\n\n{name}(globals())"


def _plain_body(code: Code, shared: set[str], declared: set[str], known: set[str]) -> str | None:
    """The code as a function's body, or None if it would behave differently in one."""
    reads = code.needs | dict.fromkeys(sorted(code.needs_later))
    fetched = [name for name in reads if name not in _BUILT_IN and name not in code.unsure]
    if (
        code.tree is None
        or (reads.keys() | code.sets) & (_REFLECTIVE | declared)
        or reads.keys() & _BUILT_IN & (known | code.sets)
        or code.unsure & known
        or not known.intersection(_always_read(code.tree)).issuperset(fetched)
        or any(_acts_on_the_notebook(node) for node in ast.walk(code.tree))
    ):
        return None
    lines = _indented(code.text)
    for statement in reversed(code.statements):
        sets, _, later = _uses(statement)
        if names := sorted(sets & shared):
            # A function that outlives the test must go on reading the notebook's own names.
            if not isinstance(statement, _BINDING) or later - _BUILT_IN:
                return None
            end = statement.end_lineno or statement.lineno
            lines[end:end] = [f'    env["{name}"] = {name}' for name in names]
    start = 0
    if ast.get_docstring(code.tree) is not None:
        start = code.statements[0].end_lineno or 0
    lines[start:start] = [f'    {name} = env["{name}"]' for name in fetched]
    return "\n".join(lines if code.statements else [*lines, "    pass"]).strip("\n")


def _always_read(node: ast.AST) -> Iterator[str]:
    """The names that the code reads whichever way it goes.

    A right answer may lack a name that only a failure's message or one branch reads.
    """
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    match node:
        case ast.Name(id=name):
            yield name
        case ast.Assert() | ast.If() | ast.IfExp():
            children = [node.test]
        case ast.BoolOp(op=ast.Or()):
            children = node.values[:1]
        case ast.ExceptHandler():
            children = []
    for child in children:
        yield from _always_read(child)


def _acts_on_the_notebook(node: ast.AST) -> bool:
    match node:
        case ast.Name(ctx=ast.Del()) | ast.alias(name="*" | "__main__"):
            return True
        case ast.Constant(value=str(text)):
            return "__main__" in text
    return False


def _uses(statement: ast.stmt) -> tuple[set[str], set[str], set[str]]:
    """The names that a statement sets, that it reads at once, and that its functions read."""
    try:
        table = symtable.symtable(
            ast.unparse(_Generators().visit(deepcopy(statement))), "<cell>", "exec"
        )
    except SyntaxError:
        return set(), set(), set()
    symbols = table.get_symbols()
    sets = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    reads = {each.get_name() for each in symbols if each.is_referenced()}
    later: set[str] = set()
    for child in table.get_children():
        is_at_once = child.get_name().strip("<>") == "genexpr"
        (reads if is_at_once else later).update(_globals_in(child))
    # A loop or a block may set a name before it reads it.
    return sets, (reads - sets) | (_read_first(statement) & sets), later


class _Generators(ast.NodeTransformer):
    """From Python 3.12, only this kind of comprehension keeps its names out of the outer table."""

    def visit(self, node: ast.AST) -> ast.AST:
        match node := self.generic_visit(node):
            case ast.ListComp() | ast.SetComp():
                return ast.GeneratorExp(node.elt, node.generators)
            case ast.DictComp():
                return ast.GeneratorExp(ast.Tuple([node.key, node.value]), node.generators)
        return node


def _globals_in(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in table.get_symbols() if each.is_global())
    for child in table.get_children():
        yield from _globals_in(child)


def _read_first(statement: ast.stmt) -> set[str]:
    """The names whose first use in the statement, in the order in which it runs, is to be read."""
    first: dict[str, bool] = {}
    for name, is_read in _in_order(statement):
        first.setdefault(name, is_read)
    return {name for name, is_read in first.items() if is_read}


def _in_order(node: ast.AST) -> Iterator[tuple[str, bool]]:
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    match node:
        case ast.Name(id=name, ctx=context):
            yield name, not isinstance(context, ast.Store)
        case ast.AugAssign(target=ast.Name(id=name)):
            yield name, True
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name, False
            return
        case ast.ExceptHandler(name=str(name)):
            yield name, False
        case ast.alias():
            yield (node.asname or node.name).partition(".")[0], False
        case ast.Assign() | ast.AnnAssign() | ast.NamedExpr() if node.value:
            children = [node.value, *(each for each in children if each is not node.value)]
        case ast.For():
            children = [node.iter, node.target, *node.body, *node.orelse]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            children = reversed([*children])
    for child in children:
        yield from _in_order(child)


def _indented(text: str) -> list[str]:
    """The lines, one level deeper, but for those inside a string of several lines."""
    within: set[int] = set()
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        within.update(range(token.start[0] + 1, token.end[0] + 1))
    lines = enumerate(text.split("\n"), 1)
    return [line if number in within else indent(line, "    ") for number, line in lines]


def _without_magics(text: str) -> str:
    return str(TransformerManager().transform_cell(text)).rstrip()


def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<cell>", "exec")
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None
