"""Lists what a piece of code uses, following the student's own functions, classes and aliases.

A thing that is used is named in one of three ways: "for" or "**" for a part of the language,
"numpy.linalg.inv" for something of a library's, and ".sort" for a method of an unknown object.
"""

import ast
import builtins
import functools
import inspect
import linecache
import sys
from collections import defaultdict, deque
from graphlib import CycleError, TopologicalSorter
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ...kinds.values import is_installed, is_library
from .history import locals_of, own_nodes, parsed

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}
_OPERATORS |= {ast.Mod: "%", ast.Pow: "**", ast.MatMult: "@"}
_SYNTAX: dict[type, str] = {
    **dict.fromkeys((ast.For, ast.AsyncFor), "for"),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), "comprehension"),
    **dict.fromkeys((ast.If, ast.IfExp), "if"),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), "yield"),
    ast.While: "while",
    ast.Lambda: "lambda",
    ast.Try: "try",
    ast.With: "with",
}
SYNTAX = {*_SYNTAX.values(), *_OPERATORS.values(), "recursion"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
PERHAPS_RECURSION = "perhaps recursion"
_OF_CONTAINERS = {name for cls in (list, dict, set, str, deque) for name in dir(cls)}
_MOST_ITEMS = 50
# Stands for a local variable, whose value is not known.
_LOCAL = object()


class NoSource(Exception):
    """A function of the student's has no source."""


def library_name(value: Any) -> str:
    """What a module, or a function or class of a library, is called wherever it is imported."""
    if isinstance(value, ModuleType):
        return value.__name__
    name, module = getattr(value, "__name__", None), getattr(value, "__module__", None)
    if not isinstance(name, str):
        is_a_function = callable(value) and type(value).__module__ != "builtins"
        return library_name(type(value)) if is_a_function else ""
    is_method = "." in str(getattr(value, "__qualname__", "")) and not hasattr(value, "__self__")
    if is_method and getattr(sys.modules.get(module or ""), name, None) is not value:
        return f".{name}"
    module = module or type(getattr(value, "__self__", value)).__module__
    return f"{module}.{name}".lstrip("_")  # What is in heapq says that it is from _heapq.


class Survey:
    """Gathers what some code uses. Call ``read`` or ``follow``, and then ``finish``.

    In its methods, ``by`` is the identity of the function that is being read, or 0 outside any.
    ``scope`` has that function's local names, and ``names`` the global ones.
    """

    def __init__(self) -> None:
        self.variables: set[str] = set()
        self._uses: dict[str, ast.AST] = {}
        self._followed: dict[int, Any] = {}
        # Which function mentions which, each known by its identity or that of its definition.
        self._mentions: dict[int, set[int]] = defaultdict(set)
        # `self.left.insert` may be the student's own method, or a list's.
        self._doubtful: dict[int, set[int]] = defaultdict(set)
        self._classes: list[type] = []
        self._attributes: dict[str, list[tuple[int, ast.AST]]] = defaultdict(list)
        self._stored: set[str] = set()
        self._is_whole: set[type] = set()

    def follow(self, value: Any, by: int = 0, whole: bool = False) -> bool:
        """Reads a function or class if it is the student's own, and says whether it is.

        Of a class, only the methods that are mentioned are read, unless it is wanted ``whole``.
        """
        if isinstance(value, MethodType):
            self.follow(value.__self__)
            return self.follow(value.__func__, by)
        if isinstance(value, property | functools.partial | functools.cached_property):
            return self.follow(getattr(value, "fget", None) or getattr(value, "func", None), by)
        if isinstance(value, FunctionType) and not is_library(_module_of(value)):
            self._mentions[by].add(id(value))
            if self._followed.setdefault(id(value), self) is self:
                self._followed[id(value)] = value
                self._read_function(value)
            return True
        cls = value if isinstance(value, type) else type(value)
        if _is_students(cls):
            self._is_whole |= {cls} if whole else set()
            self._classes += [] if cls in self._classes else [cls]
            return True
        # A decorator of a library's, or np.vectorize, holds the student's function.
        held = (inspect.getattr_static(value, name, None) for name in ("pyfunc", "py_func"))
        inner = getattr(value, "__wrapped__", None) or next(filter(None, held), None)
        if callable(inner) and self.follow(inner, by):
            self._uses.setdefault(library_name(type(value)), ast.Name(cls.__name__))
            return True
        if whole and (name := library_name(value)):
            self._uses.setdefault(name, ast.Name(name))
        return False

    def read(self, module: ast.Module, namespace: dict[str, Any]) -> None:
        """Reads statements of the notebook's own, in the order in which they ran."""
        shadowed = locals_of(module) & vars(builtins).keys()
        # In `sum = sum(x)`, the function is still Python's.
        scope = {name: vars(builtins)[name] for name in shadowed}
        for statement in module.body:
            if not isinstance(statement, (*_FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom)):
                self._visit(statement, scope, namespace, 0)
            for name in locals_of(ast.Module([statement], [])):
                scope.pop(name, None)

    def finish(self) -> dict[str, str]:
        """Each thing that is used, with the first line of the code that uses it."""
        own: set[str] = set()
        progress = None
        while progress != (progress := (len(self._followed), len(self._classes))):
            for cls in list(self._classes):
                own |= self._follow_methods(cls)
        for name, mentions in self._attributes.items():
            if name not in own and name not in self._stored:
                self._uses.setdefault(f".{name}", mentions[0][1])
        if _has_a_cycle(self._mentions):
            self._uses["recursion"] = ast.Name("")
        elif _has_a_cycle(self._mentions, self._doubtful):
            self._uses[PERHAPS_RECURSION] = ast.Name("")
        return {name: ast.unparse(node).split("\n")[0][:80] for name, node in self._uses.items()}

    def _follow_methods(self, cls: type) -> set[str]:
        """Read the methods that are used of a student's class, and return its members' names."""
        bases = [base for base in cls.__mro__ if _is_students(base)]
        members = [pair for base in bases for pair in vars(base).items()]
        for name, member in members:
            function = getattr(member, "__func__", member)
            code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
            if code is not None and not _source_of(code.co_filename) and name.startswith("_"):
                continue  # A dataclass or a named tuple wrote it.
            for by, node in list(self._attributes.get(name, ())):
                owner = ast.unparse(getattr(node, "value", node))
                is_sure = name not in _OF_CONTAINERS or owner in ("self", cls.__name__)
                self.follow(function, by if is_sure and owner != "super()" else 0)
                if not is_sure and owner != "super()":
                    self._doubtful[by].add(id(function))
            if cls in self._is_whole or name in ("__init__", "__post_init__", "__call__"):
                self.follow(function)
        return {name for name, _ in members}

    def _read_function(self, function: FunctionType) -> None:
        scope = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            try:
                scope[name] = cell.cell_contents
            except ValueError:
                scope[name] = _LOCAL
        owner = function.__globals__.get(function.__qualname__.partition(".")[0])
        if isinstance(owner, type):
            self.follow(owner)
        self._enter(_definition_of(function), scope, function.__globals__, id(function))

    def _enter(self, node: Any, scope: dict[str, Any], names: dict[str, Any], by: int) -> None:
        """Read the definition of a function or a lambda."""
        if isinstance(node, ast.Lambda):
            self._uses.setdefault("lambda", node)
        inner = scope | dict.fromkeys(locals_of(node), _LOCAL)
        body = node.body if isinstance(node.body, list) else [node.body]
        for each in (each for statement in body for each in own_nodes(statement)):
            inner |= _bindings(each, inner)
        for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
            self._visit(default, scope, names, by)
        for statement in body:
            self._visit(statement, inner, names, by)

    def _visit(self, node: ast.AST, scope: dict[str, Any], names: dict[str, Any], by: int) -> None:
        if word := _SYNTAX.get(type(node)) or _OPERATORS.get(type(getattr(node, "op", None))):  # type: ignore[arg-type]
            self._uses.setdefault(word, node)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return None  # It is read if something mentions it.
            case ast.Lambda():
                self._mentions[by].add(id(node))
                return self._enter(node, scope, names, id(node))
            case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                scope[name] = (function, scope) if name in scope else names.get(name)
            case ast.AnnAssign(_, _, value):
                return self._visit(value, scope, names, by) if value else None
            case ast.ClassDef(body=body):
                for method in (each for each in body if isinstance(each, _FUNCTIONS)):
                    self._stored.add(getattr(method, "name", ""))
                    self._enter(method, scope, names, by)
            case ast.Attribute(_, name, ast.Store()):
                self._stored.add(name)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                self._visit(ast.Attribute(owner, name, ast.Load()), scope, names, by)
            case ast.Name(_, ast.Load()) | ast.Attribute(_, _, ast.Load()):
                return self._mention(node, scope, names, by)
        if word == "comprehension":
            scope = scope | dict.fromkeys(locals_of(node), _LOCAL)
        for child in ast.iter_child_nodes(node):
            # In `f.calls += 1`, f is not called.
            if not (isinstance(node, ast.Attribute) and isinstance(child, ast.Name)):
                self._visit(child, scope, names, by)
        return None

    def _mention(self, node: Any, scope: dict[str, Any], names: dict[str, Any], by: int) -> None:
        """Notes a name with its attributes, as in ``np.linalg.inv`` or ``items.sort``."""
        root: Any = node
        attributes: list[str] = []
        while isinstance(root, ast.Attribute):
            root, attributes = root.value, [root.attr, *attributes]
        value: Any = _LOCAL
        if not isinstance(root, ast.Name):
            self._visit(root, scope, names, by)
        elif root.id in scope:
            value = scope[root.id]
        else:
            self.variables.add(root.id)
            value = names.get(root.id, vars(builtins).get(root.id, _LOCAL))
        while attributes and isinstance(value, ModuleType):
            module, name = value.__name__, attributes.pop(0)
            if is_library(module):
                self._uses.setdefault(f"{module}.{name}", node)
            value = getattr(value, name, _LOCAL)
        for name in attributes:
            self._attributes[name].append((by, node))
        match value:
            case tuple([ast.AST() as definition, dict(around)]):
                self._mentions[by].add(id(definition))
                if id(definition) not in self._followed:
                    self._followed[id(definition)] = definition
                    self._enter(definition, around, names, id(definition))
            case _Imported():
                self._uses.setdefault(".".join([value, *attributes]), node)
            case list() | tuple() | dict() if len(value) <= _MOST_ITEMS:
                for item in value.values() if isinstance(value, dict) else value:
                    self._note(item, node, by)
            case _:
                self._note(value, node, 0 if attributes else by)

    def _note(self, value: Any, node: ast.AST, by: int) -> None:
        """Follow a value if it is the student's own code, and otherwise record its name."""
        is_code = callable(value) or isinstance(value, ModuleType)
        if not self.follow(value, by) and is_code and (name := library_name(value)):
            self._uses.setdefault(name, node)


class _Imported(str):
    """The full name of something that a function will import, from a module not yet loaded."""


def _bindings(node: ast.AST, scope: dict[str, Any]) -> dict[str, Any]:
    """The local names whose values are known: what is imported, and the functions defined."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            return {name: (node, scope)}
        case ast.Import(aliases):
            paths = {a.asname or a.name.split(".")[0]: a for a in aliases}
            full = {name: a.name if a.asname else name for name, a in paths.items()}
            return {name: sys.modules.get(path) or _Imported(path) for name, path in full.items()}
        case ast.ImportFrom(str(module), aliases):
            loaded = sys.modules.get(module)
            return {
                a.asname or a.name: getattr(loaded, a.name, _Imported(f"{module}.{a.name}"))
                for a in aliases
            }
    return {}


def _is_students(cls: type) -> bool:
    """Compiled libraries make classes in modules that have no file, as a notebook has none."""
    module = str(cls.__module__)
    has_source = module in ("__main__", "builtins") or hasattr(sys.modules.get(module), "__file__")
    return has_source and not is_installed(cls)


def _has_a_cycle(*graphs: dict[int, set[int]]) -> bool:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for function, mentioned in (pair for graph in graphs for pair in graph.items()):
        sorter.add(function, *mentioned)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


def _module_of(function: FunctionType) -> str:
    return str(function.__globals__.get("__name__", "__main__"))


def _source_of(file: str) -> str:
    return "".join(linecache.getlines(file))


def _definition_of(function: FunctionType) -> Any:
    code = function.__code__
    source = _source_of(code.co_filename)
    # A cell under %%time is compiled without a name by which to find its lines.
    cells = [source] if source else reversed(function.__globals__.get("_ih", ()))
    for cell in cells:
        found = [
            node
            for node in _functions_in(cell)
            if getattr(node, "name", "<lambda>") == code.co_name
            and (not source or _first_line(node) == code.co_firstlineno)
        ]
        # Several lambdas may share a line. The innermost that holds all the code is the one.
        spots = [(line, start) for line, _, start, end in code.co_positions() if line and end]
        holding = [node for node in found[1:] if all(_holds(node, spot) for spot in spots)]
        if found:
            return [found[0], *holding][-1]
    raise NoSource


@functools.lru_cache(maxsize=256)
def _functions_in(source: str) -> list[Any]:
    nodes = (node for statement in parsed(source) for node in ast.walk(statement))
    return [node for node in nodes if isinstance(node, _FUNCTIONS)]


def _first_line(node: Any) -> int:
    return int(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))))


def _holds(node: Any, spot: tuple[int, Any]) -> bool:
    return bool((node.lineno, node.col_offset) < spot <= (node.end_lineno, node.end_col_offset))
