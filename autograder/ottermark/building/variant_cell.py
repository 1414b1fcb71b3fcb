"""Finds the master's variant cell, and refuses one that could give a student a wrong grade."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ottermark.building.master import Master, MasterCell
from ottermark.building.preamble import borrowed_imports
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.running.recipe import Recipe, imports_variant, recipe_in
from ottermark.checks.running.source import bound_names, free_names, is_expect_call
from ottermark.checks.variants.ids import STANDARD
from ottermark.libraries.imports import parse_cell

if TYPE_CHECKING:
    from ottermark.building.views import Views

_IMPORT = re.compile(r"^from +ottermark +import +variant[ \t]*(#.*)?$", re.MULTILINE)
# Students have no Ottermark. They have the copy of the checks that the handout carries.
_HANDED_OUT = "from ottermark_checks import variant"
_ADVICE = "  # If this line fails, run the notebook's first cell."
_UNSTABLE = {"random", "default_rng", "RandomState", "rvs", "secrets", "uuid", "urandom"}
_UNSTABLE |= {"now", "today", "random_state", "seed"}
_UNORDERED = {"set", "frozenset", "listdir", "glob", "iterdir"}


@dataclass(frozen=True)
class VariantCell:
    """``recipe`` is the code that the judge runs for each id."""

    cell: MasterCell
    recipe: str


def as_handed_out(source: str) -> str:
    return _IMPORT.sub(_HANDED_OUT + _ADVICE, source)


def with_id(source: str, chosen: str) -> str:
    """A cell of the solution or the handout. If it is the variant cell, this id is typed in it."""
    if _HANDED_OUT not in source or (blank := _blank_id(parse_cell(source))) is None:
        return source
    lines = source.encode().split(b"\n")
    line = lines[blank.lineno - 1]
    typed = ascii(chosen).encode()
    lines[blank.lineno - 1] = line[: blank.col_offset] + typed + line[blank.end_col_offset :]
    return b"\n".join(lines).decode()


def find_variant_cell(master: Master) -> VariantCell | None:
    trees = [
        (cell, parse_cell(cell.source))
        for cell in master.cells
        if cell.kind == "code" and "variant" in cell.source
    ]
    holders = [(cell, tree) for cell, tree in trees if any(map(imports_variant, ast.walk(tree)))]
    if not holders:
        return None
    (cell, tree), *more = holders
    if cell.ignored or cell.block in ("solution", "tests") or not _IMPORT.search(cell.source):
        raise cell.error(
            "write `from ottermark import variant` on a line of its own, in the cell in which "
            "students type their id. It must be handed out, outside any solution or tests block."
        )
    for other, parsed in trees:
        if other is not cell and (_calls(parsed) or (other, parsed) in more):
            raise other.error(f"only cell {cell.number} may use `variant`. Move these draws there.")
    recipe = ast.parse(recipe_in(tree))
    imports = borrowed_imports(master, free_names(recipe) - {"variant"})
    recipe = ast.parse("\n".join([*imports, ast.unparse(recipe)]))
    for problem in _problems(recipe):
        raise cell.error(problem)
    return VariantCell(cell, ast.unparse(recipe))


def given_names(found: VariantCell, names: JudgeNames, views: "Views") -> set[str]:
    """Runs the cell as the judge will, and holds the checks against the names that it gives."""
    try:
        recipes = Recipe(found.recipe), Recipe(found.recipe)
    except Exception as error:
        raise found.cell.error(
            f"this cell raised {type(error).__name__}: {error}. The judge runs it alone, beside "
            "the 'files' of ASSIGNMENT CONFIG."
        ) from error
    given, (first, second) = set(recipes[0].names), (each.shown(STANDARD) for each in recipes)
    if changing := [name for name in first if first[name] != second[name]]:
        raise found.cell.error(
            f"`{changing[0]}` differs from one run to the next. Take all that is random from the "
            "draws of `variant`."
        )
    if taken := sorted(given & (names.namespace.keys() | vars(builtins).keys())):
        raise found.cell.error(f"checks already have the name `{taken[0]}`. Choose another here.")
    own = given | names.namespace.keys() | vars(builtins).keys()
    for case in (c for question in views.questions for c in question.cases if c.kind == "expect"):
        for call in filter(is_expect_call, ast.walk(tree := ast.parse(case.source))):
            read = free_names(call) - {"expect"}
            if read & given and read <= own - bound_names(tree):
                raise views.case_cells[case.name].error(
                    f"in a check, `{min(read & given)}` is the value that the variant cell gave, "
                    "whatever the student has done to theirs. Have the answer put in a new name."
                )
    return given


def _problems(recipe: ast.Module) -> Iterator[str]:
    if (blank := _blank_id(recipe)) is None:
        yield (
            'this cell must start with an empty id, as in `student_id = ""`, and call '
            "`variant(student_id)` once."
        )
    nodes = list(ast.walk(recipe))
    (call,) = _calls(recipe)
    if call.args[0] is not blank:
        name = ast.unparse(call.args[0])
        if sum(isinstance(node, ast.Name) and node.id == name for node in nodes) > 2:
            yield (
                f"`{name}` may only be printed or given to `variant`, which forgives its case and "
                "spaces. Draw what you need from that."
            )
    if missing := sorted(free_names(recipe) - vars(builtins).keys() - {"variant", "display"}):
        yield (
            f"the judge runs this cell alone, so it cannot use `{missing[0]}` from another cell. "
            "Set that here."
        )
    if words := sorted(_unstable(recipe, call)):
        yield (
            f"`{words[0]}` does not give the same values on every machine and version, so a "
            "student's numbers could differ from the judge's. Use the draws of `variant`: "
            "integer, number, normal, choice and sample."
        )
    for source in _unordered(recipe):
        yield f"the order of `{source}` differs between machines. Put `sorted(...)` round it."


def _unordered(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Call(ast.Name("sorted" | "len") | ast.Attribute(attr="isin")) | ast.Compare():
            return
        case ast.Set() | ast.SetComp():
            yield ast.unparse(node)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _UNORDERED and (
            name != "set" or isinstance(node.func, ast.Name)
        ):
            yield ast.unparse(node)
    for child in ast.iter_child_nodes(node):
        yield from _unordered(child)


def _unstable(recipe: ast.Module, call: ast.Call) -> Iterator[str]:
    draws = {ast.unparse(call)}
    for node in ast.walk(recipe):
        match node:
            case ast.Assign([ast.Name(name)], value) if value is call:
                draws.add(name)
            case ast.FunctionDef() | ast.Lambda():
                draws |= {argument.arg for argument in node.args.args}
    for node in ast.walk(recipe):
        match node:
            case ast.Attribute(owner, "sample") if ast.unparse(owner) not in draws:
                yield ast.unparse(node)
            case ast.keyword(str(name)) if name in _UNSTABLE:
                yield name
            case ast.Call(ast.Name("hash" | "id" as name)):
                yield name
            case ast.Attribute(attr=name) | ast.alias(name) | ast.ImportFrom(str(name)):
                yield from _UNSTABLE.intersection(name.split("."))


def _calls(tree: ast.AST) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func) == "variant"]


def _blank_id(tree: ast.Module) -> ast.Constant | None:
    """The empty quotes between which a student types."""
    match _calls(tree):
        case [ast.Call(args=[ast.Constant("") as blank], keywords=[])]:
            return blank
        case [ast.Call(args=[ast.Name(wanted)], keywords=[])]:
            for node in tree.body:
                match node:
                    case ast.Assign([ast.Name(name)], ast.Constant("") as blank) if name == wanted:
                        return blank
    return None
