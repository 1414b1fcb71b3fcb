"""Comparing the public tests in a notebook's metadata with the bundle's.

They are the only sign of last term's handout when its questions have the same names and templates.
"""

import ast
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from textwrap import dedent

from ottermark.intake.document import Document
from ottermark.intake.notebooks import as_text
from ottermark.loose_data import as_dict, as_list
from ottermark.records.manifest import Case, Manifest

# The metadata is the student's, so only so much of it is parsed for one question.
_MOST_CHARACTERS = 100_000
_MOST_TESTS = 500
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)
_PROMPT = re.compile(r"(?:>>>|\.\.\.)(?: |$)")


def changed_tests(document: Document, manifest: Manifest) -> list[str]:
    """The questions whose public tests in the notebook are not those of the bundle."""
    changed = []
    for question in manifest.questions:
        public = [case for case in question.cases if not case.hidden]
        theirs = _tests_in(document.tests.get(question.name)) if public else []
        lacks_one = any(not any(_is(case, test) for test in theirs) for case in public)
        has_another = any(not any(_is(case, test) for case in question.cases) for test in theirs)
        # A further test may have been hidden since. Our own bundles show the note on Gradescope,
        # where it must not confirm a guess at a hidden test.
        if theirs and (lacks_one or (has_another and not manifest.handout)):
            changed.append(question.name)
    return changed


def _tests_in(embedded: object) -> list[str]:
    """Each test's source. Otter stores doctests in suites, and test functions as a module."""
    if isinstance(embedded, str) and len(embedded) <= _MOST_CHARACTERS:
        lines = as_text(embedded).split("\n")
        tests = [
            "\n".join(lines[node.lineno - 1 : node.end_lineno])
            for node in _statements("\n".join(lines))
            if isinstance(node, ast.FunctionDef) and node.decorator_list
        ]
    else:
        suites = map(as_dict, as_list(as_dict(embedded).get("suites")))
        cases = (case for suite in suites for case in as_list(suite.get("cases")))
        tests = [as_text(as_dict(case).get("code")) for case in cases]
    return tests if len(tests) <= _MOST_TESTS and sum(map(len, tests)) <= _MOST_CHARACTERS else []


def _is(case: Case, test: str) -> bool:
    if case.kind == "expect":
        # A handout's test passes the check's source, as a literal, to the code that runs it.
        return ascii(case.source) in test
    return case.source == test or _meaning(case.source) == _meaning(test)


@lru_cache(maxsize=1024)
def _meaning(test: str) -> tuple[tuple[str, ...], str]:
    """A test's statements and expected output, which Otter's versions lay out differently."""
    lines = dedent(test).strip("\n").split("\n")
    if not any(line.startswith(">>>") for line in lines):
        # Only a module's last statement is the test; the rest are its file's helpers.
        return _dumps("\n".join(lines))[-1:], ""
    code = "\n".join(line[4:] for line in lines if _PROMPT.match(line))
    output = " ".join(word for line in lines if not _PROMPT.match(line) for word in line.split())
    return _dumps(code), output


def _dumps(code: str) -> tuple[str, ...]:
    with suppress(RecursionError, ValueError):
        if statements := _statements(code):
            return tuple(map(ast.dump, statements))
    return (code.strip(),)


def _statements(code: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code).body
    except _NOT_PYTHON:
        return []
