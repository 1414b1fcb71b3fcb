"""Scores plain Otter tests from what the worker saw when it ran them."""

import ast
import doctest
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from textwrap import indent

from ottermark.checks.verdicts import Verdict
from ottermark.judge.plain.confirming import Confirmation, Objection
from ottermark.judge.replies import Run, Tested, tidy
from ottermark.judge.scoring import Unconfirmed
from ottermark.judge.session import Session
from ottermark.records.manifest import Case
from ottermark.worker.plain.evidence import NAME

# NumPy 2 prints its scalars with their type. A test must not depend on which NumPy wrote it.
_SCALAR = re.compile(
    r"""np\.(?:(True|False)_
        |complex\d+(\([^()]*\))
        |(?:u?int\d+|float\d+|str_|bytes_)\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^()]*)\))""",
    re.VERBOSE,
)
_PASSED = Verdict(outcome="passed", credit=1, message="Passed.")
_WITHHELD = (
    "The grader could not confirm that this test passes, so it has no marks until staff look at it."
)
# Any other expected output stays with the judge, and is too hard to guess to need confirming.
_SIMPLE = re.compile(r"True|False|-?[\d.]+")
_SHOWN = 500


class Doctest:
    def __init__(self, case: Case, own_builtins: Iterable[str] | None) -> None:
        self._hidden = case.hidden
        examples = doctest.DocTestParser().get_examples(case.source, case.name)
        self._examples = [each for each in examples if not each.options.get(doctest.SKIP)]
        trees = [_parsed(example) for example in self._examples]
        self._confirmation = Confirmation([*filter(None, trees)], own_builtins)
        self._sources = [
            self._watched(tree, example.want) if tree else example.source
            for example, tree in zip(self._examples, trees, strict=True)
        ]
        self._sources.append(f"{ast.unparse(self._confirmation.canary())}\n")

    def _watched(self, tree: ast.Module, want: str) -> str:
        claims = self._confirmation.claims
        match tree.body, _SIMPLE.fullmatch(_untyped(want.strip())):
            case [ast.Expr() as shown], re.Match() as simple:
                needs = {"True": True, "False": False}.get(simple[0])
                watch = partial(claims.of, needs=needs, asserted=bool(needs))
                match shown.value:
                    case ast.Call(func=ast.Name(id="print"), args=[ast.Compare() as only]):
                        shown.value.args = [watch(only)]
                    case value:
                        shown.value = watch(value)
            case statements, _:
                claims.in_statements(statements, must_hold=True)
        # An example is compiled as one statement, or as several on one line.
        return "; ".join(map(ast.unparse, tree.body)) + "\n"

    def run(self, session: Session) -> Verdict:
        tested = session.request(Tested, "examples", sources=self._sources)
        if len(tested.runs) != len(self._sources):
            session.garbled()
        for example, run in zip(self._examples, tested.runs, strict=False):
            if not _as_expected(example, run):
                return _failure(example.source, example.want, run, self._hidden)
        return _passed(self._confirmation.objection(tested))


class TestFunction:
    def __init__(self, case: Case, own_builtins: Iterable[str] | None) -> None:
        self._case = case
        tree = ast.parse(case.source)
        *helpers, function = tree.body
        assert isinstance(function, ast.FunctionDef)
        passed_on = _passed_to_exec(function)
        self._confirmation = confirmation = Confirmation([tree, *passed_on.values()], own_builtins)
        confirmation.claims.in_statements(helpers, must_hold=False)
        if not function.decorator_list:
            confirmation.claims.in_statements(function.body, must_hold=True)
            for text, code in passed_on.items():
                confirmation.claims.in_statements(code.body, must_hold=True)
                text.value = ast.unparse(code)
            if passed_on:
                function.body.insert(0, ast.parse(f"env[{NAME!r}] = {NAME}").body[0])
            ending = ast.Expr(confirmation.canary())
            # A test that returns early must reach its last claim too, and one that raises must not.
            function.body = [*_ended_by(ending, function.body), ending]
        self._source = ast.unparse(tree)
        self._lines = _lines_by_statement(tree, ast.parse(self._source))

    def run(self, session: Session) -> Verdict:
        question = self._case.name.rpartition(" - ")[0]
        tested = session.request(Tested, "function", source=self._source, question=question)
        if len(tested.runs) != 1:
            session.garbled()
        if (raised := tested.runs[0].raised) is None:
            return _passed(self._confirmation.objection(tested))
        number = self._lines.get(raised.line, 1)
        line = "".join(self._case.source.splitlines()[number - 1 :][:1]).strip()
        return _failure(line, "", tested.runs[0], self._case.hidden)


def _parsed(example: doctest.Example) -> ast.Module | None:
    """The example, unless it is meant to raise or is not Python."""
    try:
        return (
            None
            if example.exc_msg
            else ast.Module(ast.parse(example.source, mode="single").body, [])
        )
    except (SyntaxError, ValueError):
        return None


def _passed_to_exec(function: ast.FunctionDef) -> dict[ast.Constant, ast.Module]:
    """The code in each ``exec("...", env)``, by which an imported test runs in the notebook."""
    found = {}
    takes_env = any(each.arg == "env" for each in function.args.args)
    for statement in function.body if takes_env else ():
        match statement:
            case ast.Expr(
                ast.Call(ast.Name("exec"), [ast.Constant(str(code)) as text, ast.Name("env")])
            ):
                with suppress(SyntaxError, ValueError):
                    found[text] = ast.parse(code)
    return found


def _ended_by(ending: ast.Expr, statements: list[ast.stmt]) -> list[ast.stmt]:
    """The statements, with ``ending`` before each ``return`` of their own function."""
    ended: list[ast.stmt] = []
    for statement in statements:
        if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            for block in (statement, *ast.iter_child_nodes(statement)):
                is_clause = block is statement or isinstance(
                    block, ast.ExceptHandler | ast.match_case
                )
                for part in ("body", "orelse", "finalbody") if is_clause else ():
                    if inner := getattr(block, part, None):
                        setattr(block, part, _ended_by(ending, inner))
        ended += [ending, statement] if isinstance(statement, ast.Return) else [statement]
    return ended


def _lines_by_statement(rewritten: ast.Module, sent: ast.Module) -> dict[int, int]:
    """For each line that the worker gets, the line of the author's test that it comes from."""
    old, new = ([n for n in ast.walk(t) if isinstance(n, ast.stmt)] for t in (rewritten, sent))
    return {now.lineno: getattr(then, "lineno", 1) for then, now in zip(old, new, strict=True)}


def _passed(objection: Objection | None) -> Verdict:
    if objection is None:
        return _PASSED
    if objection.certain:
        return Unconfirmed("wrong", 0, _WITHHELD, objection.reason)
    return Unconfirmed("passed", 1, _PASSED.message, objection.reason)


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
    blank = raised.placeholder if raised else got == repr(...)
    return Verdict(
        outcome="blank" if blank else "error" if raised and raised.own else "wrong",
        credit=0,
        message=told if hidden else account,
        detail=account,
        answer="" if raised or got in ("True", "False") else got[:80],
    )


def _block(text: str) -> str:
    return indent(tidy(text, _SHOWN).rstrip() or "nothing", "    ")
