"""Runs a check in its author's notebook just as the judge will run it.

Left to itself, the cell would work on the solution's own objects, and could pass with something
that never reaches the judge. So IPython is asked to hand each check cell to ``run``.
"""

import ast
import re
import sys
from contextlib import suppress
from symtable import symtable
from typing import Any

from ..verdicts import CheckFailed, CheckFault
from .names import JudgeNames
from .recipe import Recipe, imports_variant, recipe_in
from .source import bound_names, is_check, names_from_solutions
from .varying import compile_check

_IGNORED = re.compile(r"\s*##\s*ignore\s*##", re.IGNORECASE)
_HIDDEN = re.compile(r"\A\s*#+\s*hidden|^hidden: *true", re.IGNORECASE | re.MULTILINE)
_OURS = re.compile(r"^\s*(from|import) (ottermark|solutions)\b", re.MULTILINE)


def watch_cells(shell: Any) -> None:
    if _hand_over not in shell.input_transformers_post:
        shell.input_transformers_post.append(_hand_over)


def run(source: str) -> None:
    """Raises unless the notebook's own answers pass the check."""
    namespace = _shell().user_ns
    preamble, names = _judges_part()
    bound = {name: namespace[name] for name in names if name in namespace}
    judges, hidden = JudgeNames(preamble, bound), bool(_HIDDEN.search(source))
    check = compile_check(source, judges, hidden, recipe=_recipe(bound), one_run=False)
    verdict = check.run_here(namespace, rehearsal=True)
    if verdict.outcome == "fault":
        raise CheckFault(verdict.detail)
    if verdict.outcome != "passed":
        raise CheckFailed(verdict.message, verdict.outcome, detail=verdict.detail)
    if verdict.detail:
        print(verdict.detail, file=sys.stderr)


def _hand_over(lines: list[str]) -> list[str]:
    source = "".join(lines)
    if _IGNORED.match(source) or not is_check(source, names_from_solutions(_judges_part()[0])):
        return lines
    return [f"__import__('sys').modules[{__name__!r}].run({source!r})\n"]


def _judges_part() -> tuple[str, set[str]]:
    """Of the cells run so far: those that set up checks, and every name that is the judge's."""
    history = _shell().history_manager.input_hist_parsed
    preamble: list[str] = []
    names: set[str] = set()
    for cell in dict.fromkeys(
        cell for cell in history if "import " in cell and __name__ not in cell
    ):
        try:
            tree = ast.parse(cell)
        except (SyntaxError, ValueError):
            continue
        if _OURS.search(cell):
            preamble.append(cell)
        for node in tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                names |= bound_names(node)
        if _OURS.search(cell) and _IGNORED.match(cell):
            names.update(
                symbol.get_name()
                for symbol in symtable(cell, "", "exec").get_symbols()
                if symbol.is_local()
            )
    return "\n".join(preamble), names


def _recipe(imported: dict[str, Any]) -> Recipe | None:
    """The variant cell as it was last run, if there is one."""
    for cell in reversed(_shell().history_manager.input_hist_parsed):
        if "import variant" in cell:
            with suppress(SyntaxError):
                if any(map(imports_variant, (tree := ast.parse(cell)).body)):
                    return Recipe(recipe_in(tree), imported)
    return None


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython()
