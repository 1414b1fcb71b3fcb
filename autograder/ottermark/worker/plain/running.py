"""Runs plain Otter tests beside the student's objects, and reports what happened, not a score."""

import ast
import inspect
import io
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from ottermark.checks.wire.unfinished import met_a_placeholder
from ottermark.worker.origins import CELL_PREFIX
from ottermark.worker.plain.evidence import NAME, Evidence
from ottermark.worker.whereabouts import Interrupted

MAX_PRINTED = 1_000_000
_TEST = "<test>"

Explain = Callable[[BaseException], str]


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() < MAX_PRINTED:
            super().write(text[:MAX_PRINTED])
        return len(text)


def run_examples(sources: list[str], namespace: dict[str, Any], explain: Explain) -> dict[str, Any]:
    """Run a doctest's examples. What they should print stays with the judge."""
    scope = dict(namespace)  # As in Otter: a test's names vanish, its changes to objects persist.
    scope[NAME] = evidence = Evidence()

    def run(source: str) -> None:
        exec(compile(source, _TEST, "single"), scope)

    hook, sys.displayhook = sys.displayhook, sys.__displayhook__
    try:
        return evidence.reply([_attempt(partial(run, source), explain) for source in sources])
    finally:
        sys.displayhook = hook


class TestFile:
    """The test functions of the check in progress. As in Otter, they share their file's globals."""

    def __init__(self) -> None:
        self._question = ""
        self._module: dict[str, Any] = {}
        self._called: set[str] = set()

    def run(
        self, source: str, question: str, namespace: dict[str, Any], explain: Explain
    ) -> dict[str, Any]:
        """Call the function that ends ``source``, with the student's values for its parameters."""
        evidence = Evidence()

        def call() -> None:
            statements = ast.parse(source).body
            function = statements[-1]
            assert isinstance(function, ast.FunctionDef)
            if question == self._question and function.name not in self._called:
                statements = [function]
            else:
                self._question, self._module, self._called = "", {}, set()
            self._module[NAME] = evidence
            exec(compile(ast.Module(statements, []), _TEST, "exec"), self._module)
            self._question = question
            self._called.add(function.name)
            test = self._module[function.name]
            names = inspect.signature(test).parameters
            test(**{each: namespace if each == "env" else namespace.get(each) for each in names})

        return evidence.reply([_attempt(call, explain)])


def _attempt(step: Callable[[], None], explain: Explain) -> dict[str, Any]:
    with redirect_stdout(_Printed()) as printed:
        try:
            step()
        except (MemoryError, Interrupted):
            raise
        except BaseException as error:
            frames = traceback.walk_tb(error.__traceback__)
            places = [(frame.f_code.co_filename, line) for frame, line in frames]
            lines = [line for name, line in places if name == _TEST]
            raised = {
                "summary": traceback.format_exception_only(error)[-1][:MAX_PRINTED],
                "explanation": explain(error),
                "own": any(name.startswith(CELL_PREFIX) for name, _ in places),
                "placeholder": met_a_placeholder(error),
                "line": lines[-1] if lines else 1,
            }
            return {"printed": printed.getvalue(), "raised": raised}
    return {"printed": printed.getvalue()}
