"""Puts a source notebook's cells into questions. Nothing in nbgrader links them but their order."""

import ast
import re
import sys
from importlib.metadata import packages_distributions
from textwrap import indent
from typing import Any

from ottermark.importing.converted import Cell, Converted, block, marker, new_cell
from ottermark.importing.nbgrader.cells import Part, Source, SourceCell
from ottermark.importing.nbgrader.functions import Code
from ottermark.importing.nbgrader.rehearsal import Rehearsed
from ottermark.importing.nbgrader.tests import SOLUTIONS, Tests, convert_tests
from ottermark.libraries.imports import is_library, required_by
from ottermark.libraries.names import KNOWN_AS

_PREAMBLE = "## Ignore ##\nfrom ottermark import expect, solutions"


def convert(source: Source, rehearsed: Rehearsed) -> Converted:
    tests = convert_tests(source, rehearsed)
    made = Converted(source.place, [], source.files, source.notes)
    made.cells.append(marker("ASSIGNMENT CONFIG", _config(source, rehearsed)))
    if any(each.gives_part for each in tests.values()):
        made.cells.append(new_cell("code", _PREAMBLE))
        made.solutions = SOLUTIONS
    # The cells since the last question.
    waiting: list[SourceCell] = []
    cells = list(source.cells)
    while cells:
        cell = cells.pop(0)
        if cell.role == "test":
            made.cells += _tested(waiting, tests[cell.name], source)
        elif cell.role == "task":
            answers = []
            while cells and _can_answer_a_task(cells[0]):
                answers.append(cells.pop(0))
            made.cells += _tested(waiting, None, source) + _task(cell, answers, source)
        elif cell.role == "written" or (cell.role == "answer" and cell.kind != "code"):
            is_prompt = waiting and waiting[-1].kind == "markdown"
            prompt = [_given(waiting.pop())] if is_prompt else []
            made.cells += _tested(waiting, None, source)
            settings = _marked(cell) if cell.role == "written" else {"name": cell.name}
            made.cells += block("QUESTION", [*prompt, *_answer(cell, source)], settings)
        else:
            if cell.role == "given" and cell.lines(secret=True):
                made.notes.append(f"{cell.name} is not graded, so its hidden lines were left out.")
            waiting.append(cell)
            continue
        waiting = []
    made.cells += _tested(waiting, None, source)
    return made


def _config(source: Source, rehearsed: Rehearsed) -> dict[str, Any]:
    # nbgrader's tests hold only in their places, so an export must not run them again at the end.
    config: dict[str, Any] = {"tests": {"ok_format": False}, "export_cell": {"run_tests": False}}
    if source.files:
        config["files"] = list(dict.fromkeys(name.partition("/")[0] for name in source.files))
    # The build finds the notebook's libraries, but not those that only a plain test imports.
    imported = {
        name for cell in source.cells if cell.role == "test" for name in required_by(cell.text)
    }
    imported -= sys.stdlib_module_names
    if libraries := sorted(name for name in imported if is_library(name, source.path.parent)):
        known = packages_distributions()
        config["requirements"] = [KNOWN_AS.get(n) or known.get(n, [n])[0] for n in libraries]
    tested = {cell.name for cell in source.cells if cell.role == "test"}
    if failing := [name for name in rehearsed.failures if name in tested]:
        first, cause = next(iter(rehearsed.failures.items()))
        config["run_tests"] = False
        source.notes.append(
            f"The solution fails {', '.join(failing)}, so right answers may fail too. The first "
            f"error is in {first}: `{cause.splitlines()[0][:200]}`. Mend that and import it again; "
            "this master builds only because it says 'run_tests: false'."
        )
    return config


def _tested(cells: list[SourceCell], tests: Tests | None, source: Source) -> list[Cell]:
    """The cells, of which those from the first answer's prompt on are a question with the tests."""
    start = next((n for n, cell in enumerate(cells) if cell.role == "answer"), len(cells))
    if start == len(cells) and tests is None:
        return [_given(cell) for cell in cells]
    stop = len(cells)
    if tests is None:
        stop = 1 + max(n for n, cell in enumerate(cells) if cell.role == "answer")
    settings = tests.settings if tests else {"name": cells[start].name}
    if 0 < start < len(cells) and cells[start - 1].kind == "markdown":
        start -= 1
    inside = []
    for cell in cells[start:stop]:
        # Otter locks a question's other cells, and students may have been meant to edit this one.
        is_open = cell.kind == "code" and not cell.locked
        inside += _answer(cell, source) if cell.role == "answer" or is_open else [_given(cell)]
    if tests and tests.shown:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", tests.shown))])
        inside.append(
            new_cell("markdown", f"The check below runs:\n\n{fence}python\n{tests.shown}\n{fence}")
        )
    inside += block("TESTS", tests.cells) if tests else []
    question = block("QUESTION", inside, settings)
    return [*map(_given, cells[:start]), *question, *map(_given, cells[stop:])]


def _task(cell: SourceCell, answers: list[SourceCell], source: Source) -> list[Cell]:
    cells = [_given(cell)]
    for answer in answers:
        cells += _answer(answer, source)
    if not answers:
        cells += block("PROMPT", [new_cell("markdown", source.settings["text_stub"])])
    source.notes.append(
        f"The task {cell.name} is answered in the cells straight below it. A student who writes "
        "nothing there gets 0, unless you give a mark."
    )
    if scheme := "\n".join(cell.lines(secret=True)).strip():
        cells += block("SOLUTION", [new_cell("markdown", f"**Rubric**\n\n{scheme}", cell.node)])
    return block("QUESTION", cells, _marked(cell))


def _can_answer_a_task(cell: SourceCell) -> bool:
    return cell.kind == "code" and cell.role in ("answer", "given") and not cell.locked


def _marked(cell: SourceCell) -> dict[str, Any]:
    return {"name": cell.name, "manual": True, "points": cell.points}


def _given(cell: SourceCell) -> Cell:
    given = new_cell(cell.kind, "\n".join(cell.lines(secret=False)), cell.node)
    if cell.locked:
        given["metadata"] |= {"editable": False, "deletable": False}
    return given


def _answer(cell: SourceCell, source: Source) -> list[Cell]:
    if cell.kind == "code":
        return block("SOLUTION", [new_cell("code", _with_marks(cell, source), cell.node)])
    stub = source.settings["text_stub"]
    prompt = "\n".join(
        stub if part.secret else "\n".join(part.lines)
        for part in cell.parts
        if part.is_solution or not part.secret
    )
    return [
        *block("PROMPT", [new_cell("markdown", prompt, cell.node)]),
        *block("SOLUTION", [new_cell("markdown", cell.text, cell.node)]),
    ]


def _with_marks(cell: SourceCell, source: Source) -> str:
    """The code with Otter's comments, which give students nbgrader's own stub where they can."""

    def marked(parts: list[Part], stub: str | None) -> str:
        lines = []
        for part in parts:
            if not part.secret:
                lines += part.lines
                continue
            code = (line for line in part.lines if line.strip() and line.lstrip()[0] != "#")
            margin = re.sub(r"\S.*", "", next(code, part.indent))
            begin = "# BEGIN SOLUTION"
            if not part.is_solution:
                begin += " NO PROMPT"
            elif stub is not None:
                begin = f'""" # BEGIN PROMPT\n{stub}\n"""; # END PROMPT\n{begin} NO PROMPT'
            lines += [indent(begin, margin), *part.lines, f"{margin}# END SOLUTION"]
        return "\n".join(lines)

    parts = cell.parts
    if cell.text.startswith("%%"):
        # A cell's magic must stay its first line, and what follows need not be Python.
        first = Part(False, parts[0].lines[:1])
        return marked([first, parts[0]._replace(lines=parts[0].lines[1:]), *parts[1:]], None)
    # In the master a stub is a string, which is harmless only as a statement of its own.
    with_stubs = marked(parts, source.settings.code_stub)
    return with_stubs if _stubs_stand_alone(with_stubs, parts) else marked(parts, None)


def _stubs_stand_alone(text: str, parts: list[Part]) -> bool:
    tree = Code(text).tree
    stubs = [
        node
        for node in (ast.walk(tree) if tree else ())
        if isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and str(node.value.value).startswith(" # BEGIN PROMPT")
    ]
    return len(stubs) == sum(part.is_solution for part in parts)
