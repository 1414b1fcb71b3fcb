"""Scores plain Otter tests from what the worker saw when it ran them."""

import doctest
import re
from textwrap import indent

from ottermark.checks.verdicts import Verdict
from ottermark.judge.replies import Run, Tested, tidy
from ottermark.judge.session import Session
from ottermark.records.manifest import Case

# NumPy 2 prints its scalars with their type. A test must not depend on which NumPy wrote it.
_SCALAR = re.compile(
    r"""np\.(?:(True|False)_
        |complex\d+(\([^()]*\))
        |(?:u?int\d+|float\d+|str_|bytes_)\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^()]*)\))""",
    re.VERBOSE,
)
_PASSED = Verdict(outcome="passed", credit=1, message="Passed.")
_SHOWN = 500


class Doctest:
    def __init__(self, case: Case) -> None:
        self._hidden = case.hidden
        examples = doctest.DocTestParser().get_examples(case.source, case.name)
        self._examples = [each for each in examples if not each.options.get(doctest.SKIP)]

    def run(self, session: Session) -> Verdict:
        sources = [example.source for example in self._examples]
        runs = session.request(Tested, "examples", sources=sources).runs
        if len(runs) != len(sources):
            session.garbled()
        for example, run in zip(self._examples, runs, strict=True):
            if not _as_expected(example, run):
                return _failure(example.source, example.want, run, self._hidden)
        return _PASSED


class TestFunction:
    def __init__(self, case: Case) -> None:
        self._case = case

    def run(self, session: Session) -> Verdict:
        source = self._case.source
        question = self._case.name.rpartition(" - ")[0]
        runs = session.request(Tested, "function", source=source, question=question).runs
        if len(runs) != 1:
            session.garbled()
        if (raised := runs[0].raised) is None:
            return _PASSED
        line = "".join(source.splitlines()[max(0, raised.line - 1) :][:1]).strip()
        return _failure(line, "", runs[0], self._case.hidden)


def _as_expected(example: doctest.Example, run: Run) -> bool:
    flags = sum(flag for flag, on in example.options.items() if on)
    if run.raised is None:
        want, got = example.want, run.printed
        if got and not got.endswith("\n"):
            got += "\n"
    elif example.exc_msg is None:
        return False
    elif flags & doctest.IGNORE_EXCEPTION_DETAIL:
        return _exception_name(example.exc_msg) == _exception_name(run.raised.summary)
    else:
        want, got = example.exc_msg, run.raised.summary
    matches = doctest.OutputChecker().check_output
    return matches(want, got, flags) or matches(_untyped(want), _untyped(got), flags)


def _exception_name(summary: str) -> str:
    return summary.partition(":")[0].strip().rpartition(".")[2]


def _untyped(text: str) -> str:
    return _SCALAR.sub(lambda match: match[match.lastindex or 0], text)


def _failure(code: str, want: str, run: Run, hidden: bool) -> Verdict:
    raised = run.raised
    got = tidy(raised.explanation if raised else _untyped(run.printed), _SHOWN).strip()
    account = f"This test failed:\n{_block(code)}\n"
    if not raised:
        account += f"Expected:\n{_block(_untyped(want))}\n"
    account += f"{'It raised' if raised else 'Got'}:\n{_block(got)}"
    if not raised and want.split() == run.printed.split():
        expected, given = (repr(tidy(text, _SHOWN)) for text in (want, run.printed))
        account += f"\nThey differ only in spaces or blank lines: expected {expected}, got {given}."
    # An exception from the test's own lines may quote the expected value.
    told = "A hidden test failed."
    if got and (not raised or raised.own):
        told += f" Your code {'raised' if raised else 'gave'}:\n{_block(got)}"
    blank = got == "Ellipsis" or "'ellipsis'" in got
    return Verdict(
        outcome="blank" if blank else "error" if raised and raised.own else "wrong",
        credit=0,
        message=told if hidden else account,
        detail=account,
        answer="" if raised or got in ("True", "False") else got[:80],
    )


def _block(text: str) -> str:
    return indent(tidy(text, _SHOWN).rstrip() or "nothing", "    ")
