"""The one module that imports Otter. It is pinned, and contract tests hold what this relies on."""

import ast
import inspect
import json
import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ottermark.deferred import deferring
from ottermark.records.manifest import Case, Question

# Otter imports these for work that we never ask of it, and they take two thirds of its start.
with deferring("ipylab", "jupytext", "nbconvert", "pandas"):
    from otter.assign import blocks, solutions
    from otter.assign.assignment import Assignment
    from otter.assign.cell_factory import CellFactory
    from otter.assign.notebook_transformer import NotebookTransformer
    from otter.assign.question_config import QuestionConfig
    from otter.assign.tests_manager import (
        BEGIN_TEST_CONFIG_REGEX,
        END_TEST_CONFIG_REGEX,
        AssignmentTestsManager,
    )
    from otter.assign.utils import is_ignore_cell
    from otter.nbmeta_config import NBMetadataConfig
    from otter.run import AutograderConfig
    from otter.test_files import TestCase, create_test_file
    from otter.test_files.exception_test import ExceptionTestFile
    from otter.test_files.ok_test import OKTestFile

__all__ = ["is_ignore_cell"]

# Under strip_solutions_from_all_cells, Otter leaves the second where it would put the first.
ANSWER_TAGS = frozenset({solutions.ANSWER_CELL_TAG, solutions.SOLUTION_CELL_TAG})
ANSWER_HERE = CellFactory.create_markdown_response_cell().source
DEFAULT_POINTS = 1
ASSIGNMENT_KEYS = tuple(inspect.get_annotations(Assignment))
QUESTION_KEYS = ("name", "points", "manual", "check_cell", "export", "all_or_nothing")
# Otter no longer uses a test's name, but masters from its earlier versions give one.
TEST_KEYS = ("hidden", "name", "points", "success_message", "failure_message")
INNER_KEYS = {
    section: tuple(inspect.get_annotations(config))
    for section, config in {
        "export_cell": Assignment.ExportCellValue,
        "generate": AutograderConfig,
        "seed": Assignment.SeedValue,
        "tests": Assignment.TestsValue,
    }.items()
}
_OTTERS_OWN = re.compile(r"(?:from|import) otter\b|(OK_FORMAT|name|points|all_or_nothing) = ")


def split_fences(cell: NotebookNode) -> list[NotebookNode]:
    """A Markdown cell's ```otter fences as the raw cells that they stand for."""
    return list(blocks.extract_all_fenced_otter_cells([cell]))


def marker_of(cell: NotebookNode) -> str:
    """What Otter takes a cell for, such as "begin question" or "assignment config", if anything."""
    if cell.cell_type != "raw":
        return ""
    for block in blocks.BlockType:
        for end in (False, True):
            if blocks.is_block_boundary_cell(cell, block, end=end):
                return f"{'end' if end else 'begin'} {block.value}"
    return "assignment config" if blocks.is_assignment_config_cell(cell) else ""


def unpaired_comments(source: str, *, in_solution: bool) -> str:
    """The word, IGNORE or SOLUTION, of BEGIN and END comments that Otter cannot pair, if any."""
    word = "IGNORE"
    try:
        lines = solutions.remove_ignored_lines(source.split("\n"))
        word = "SOLUTION"
        solutions.replace_solutions(lines if in_solution else [], "python")
    except AssertionError:
        return word
    return ""


def split_test(source: str) -> tuple[list[str], str]:
    """The lines at the top of a test cell that Otter reads as settings, and the rest."""
    lines = source.split("\n")
    count = int(lines[0].lstrip().startswith("#"))
    if re.match(BEGIN_TEST_CONFIG_REGEX, lines[0], re.IGNORECASE):
        ends = (n for n, line in enumerate(lines) if re.match(END_TEST_CONFIG_REGEX, line, re.I))
        count = next(ends, len(lines)) + 1
    return lines[:count], "\n".join(lines[count:])


def read_test_file(path: Path) -> Question:
    """A test file of either format, with its points shared out by Otter."""
    if b"OK_FORMAT" in path.read_bytes():
        test = create_test_file(str(path), NBMetadataConfig())
    else:
        # Otter's early versions had only doctests, so their files do not state a format.
        test = OKTestFile.from_file(str(path))
    functions = isinstance(test, ExceptionTestFile)
    sources = _one_by_one(test.source) if functions else [case.body for case in test.test_cases]
    cases = tuple(
        Case(
            name=f"{path.stem} - {number}",
            kind="function" if functions else "doctest",
            source=source,
            points=case.points,
            hidden=bool(case.hidden),
            success_message=case.success_message and str(case.success_message),
            failure_message=case.failure_message and str(case.failure_message),
        )
        for number, (case, source) in enumerate(zip(test.test_cases, sources, strict=True), 1)
    )
    return Question(name=path.stem, cases=cases, all_or_nothing=bool(test.all_or_nothing))


def _one_by_one(source: str) -> list[str]:
    """Each test function with its file's helpers, so that it brings no other test to the worker."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    aliases = {n.asname for n in nodes if isinstance(n, ast.alias) and n.name == "test_case"}
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}

    def marks_a_test(node: ast.AST) -> bool:
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        return called.rpartition(".")[2] in {"test_case", *aliases}

    helpers, functions = [], {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and any(map(marks_a_test, node.decorator_list[:1])):
            del node.decorator_list[0]
            functions[node.name] = ast.unparse(node)
        elif any(map(marks_a_test, ast.walk(node))):
            raise ValueError("Ottermark needs each test to be a top-level def under @test_case")
        elif not (own := _OTTERS_OWN.match(ast.unparse(node))) or own[1] in read:
            helpers.append(ast.unparse(node))
    return ["\n".join([*helpers, function]) for function in functions.values()]


class _Tests(AssignmentTestsManager):  # type: ignore[misc]
    def _add_test_case(self, question: Any, test_case: Any) -> None:
        if not self.assignment.tests.ok_format:
            # Otter pastes these between double quotes as they are.
            messages = {
                key: json.dumps(str(text), ensure_ascii=False)[1:-1]
                for key in ("success_message", "failure_message")
                if (text := getattr(test_case, key)) is not None
            }
            test_case = replace(test_case, **messages)
        super()._add_test_case(question, test_case)

    def determine_question_point_value(self, question: Any) -> Any:
        """What the handout shows. Otter documents 1 as the default, but would print 0."""
        if question.manual and question.points is None:
            return DEFAULT_POINTS
        return super().determine_question_point_value(question)

    def read_test(self, cell: NotebookNode, question: Any) -> None:
        try:
            super().read_test(cell, question)
        except Exception as error:
            raise UnreadableTest(cell, error) from error


class UnreadableTest(Exception):
    """Its arguments are the cell and Otter's own error."""


def read_config(master: Path, settings: Iterable[Mapping[str, Any]]) -> Any:
    """Otter's ``Assignment``, given the contents of a master's configuration cells."""
    assignment = Assignment(require_valid_keys=True)
    assignment.master, assignment.lang = master, "python"
    for each in settings:
        assignment.update(dict(each))
    return assignment


class Transformed:
    """A master, less its configuration cells, after Otter has split it into its two views."""

    def __init__(self, notebook: NotebookNode, assignment: Any) -> None:
        self._assignment = assignment
        self._tests = _Tests(assignment)
        with warnings.catch_warnings(action="ignore"):
            views = NotebookTransformer(assignment, self._tests).transform_notebook(notebook)
        self._metadata = views.nbmeta_config
        self.solution: NotebookNode = views.transformed_nb
        self.handout: NotebookNode = views._get_sanitized_nb()

    def unpriced(self, question: str) -> list[Any]:
        """A question's cases whose points are left to Otter. Their ``points`` may be set."""
        if isinstance(self._tests._questions[question].points, list | dict):
            return []
        return [case for case in self._tests._tests_by_question[question] if case.points is None]

    def check_points(self, question: str) -> None:
        if self._tests._tests_by_question[question]:
            self._tests._create_test_file_info(question)

    def questions(self) -> Iterator[Question]:
        """The autograded questions in the master's order, as Otter reads its own files back."""
        with tempfile.TemporaryDirectory() as folder:
            self._tests.write_tests(NBMetadataConfig(), folder, force_files=True)
            for name in self._tests._questions:
                if (path := Path(folder, f"{name}.py")).exists():
                    yield read_test_file(path)

    def write_tests(self, questions: Sequence[Question], folder: Path, *, for_bundle: bool) -> Any:
        """Write plain tests for the bundle or the handout, and return the handout's metadata."""
        tests = _Tests(self._assignment)
        for question in questions:
            config = QuestionConfig(
                {"name": question.name, "all_or_nothing": question.all_or_nothing}
            )
            for case in question.cases:
                messages = case.success_message, case.failure_message
                tests._add_test_case(
                    config, TestCase("", case.source, case.hidden, case.points, *messages)
                )
        if for_bundle or self._assignment.tests.files:
            folder.mkdir(parents=True, exist_ok=True)
        tests.write_tests(self._metadata, folder, include_hidden=for_bundle, force_files=for_bundle)
        return nbformat.from_dict(self._metadata.get_user_config())
