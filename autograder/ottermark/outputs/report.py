"""The instructor's page on the whole class."""

import ast
from pathlib import Path

from ottermark.checks.running.source import is_expect_call
from ottermark.gradebook import Gradebook
from ottermark.libraries.imports import parse_cell
from ottermark.outputs.tallies import ClassTally
from ottermark.outputs.templating import environment
from ottermark.records.manifest import Case


def write_report(gradebook: Gradebook, path: Path) -> None:
    """Write the report. Its links to students' feedback work from the gradebook's folder."""
    tally = ClassTally(gradebook.manifest)
    for grade in gradebook.grades():
        tally.add(grade)
    pieces = (
        environment()
        .get_template("report.html")
        .generate(
            assignment=gradebook.manifest.name,
            tally=tally,
            subjects={
                case.name: _subject(case)
                for question in gradebook.manifest.questions
                for case in question.cases
            },
            concerns=_commonest_first(tally.concerns),
            notes=_commonest_first(tally.notes),
            failures=_commonest_first(tally.failures),
            unplaced=gradebook.unplaced,
        )
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def _subject(case: Case) -> str:
    """The answers that a check looks at, or the last line of a plain test."""
    if case.kind != "expect":
        lines = case.source.strip().splitlines() or [""]
        examples = [line.strip()[4:] for line in lines if line.lstrip().startswith(">>> ")]
        return (examples or lines)[-1].strip()
    tree = parse_cell(case.source)
    # A check of the author's own is a function in `solutions`, and takes the answer first too.
    statements = (node for node in tree.body if isinstance(node, ast.Expr))
    calls = [node for node in ast.walk(tree) if is_expect_call(node)] or [
        node.value for node in statements if isinstance(node.value, ast.Call)
    ]
    calls.sort(key=lambda call: call.lineno)
    return ", ".join(dict.fromkeys(ast.unparse(call.args[0]) for call in calls if call.args))


def _commonest_first(students: dict[str, list[str]]) -> list[tuple[str, list[str]]]:
    return sorted(students.items(), key=lambda item: -len(item[1]))
