"""The judge's end: compiles a check once, and runs it for one student after another."""

import linecache
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .answering import describe_error
from .blame import blame
from .carrying import is_degenerate
from .expectation import Expectation, expect
from .link import Ask, Link, plain
from .marking import Marking, current_marking
from .mistakes import Partly
from .rewriting import CONSTANT, OPTIONAL, SUBJECT, Rewritten
from .values import Absent, as_numbers, is_blank
from .verdicts import CheckFailed, CheckFault, Choked, Verdict
from .wording import show, standard_form

__all__ = ["Check", "JudgeNames", "Verdict"]

_PREAMBLE_FILE = "<preamble>"
FAULT_MESSAGE = "This check could not be run. That is not your fault, and staff will look at it."


class JudgeNames:
    """The names that are the judge's in every check: ``expect``, and what the preamble binds."""

    def __init__(self, preamble: str) -> None:
        self.preamble = preamble
        self.namespace: dict[str, Any] = {"__name__": "checks", "expect": expect}
        exec(compile(preamble, _PREAMBLE_FILE, "exec"), self.namespace)
        self.namespace["expect"] = expect


class _Interrupted(BaseException):
    """Carries an exception from ``ask`` past every handler in the check."""


class Check:
    """One test cell."""

    def __init__(self, source: str, names: JudgeNames, hidden: bool) -> None:
        self.hidden = hidden
        self._names = names
        self._file = f"<check {hash(source) & 0xFFFFFF:06x}>"
        linecache.cache[self._file] = (len(source), None, source.splitlines(True), self._file)
        rewritten = Rewritten(source, names.namespace)
        self._code = compile(rewritten.tree, self._file, "exec")
        self._variables = rewritten.variables
        self._inputs = rewritten.inputs
        self.student_names = frozenset(self._variables.values())

    def run(self, ask: Ask, *, rehearsal: bool = False) -> Verdict:
        """Judge one student. Whatever ``ask`` raises is let through.

        In a ``rehearsal`` on the solution, it is also a fault if a named mistake does not get its
        own message, or a rule for carrying errors forward does not lead to the right answer.
        """

        def guarded(request: dict[str, Any]) -> Any:
            try:
                return ask(request)
            except Exception as error:
                raise _Interrupted(error) from None

        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                fetched = Link(guarded).names(list(self._variables.values()))
                values = dict(zip(self._variables, fetched, strict=True))
                return self._judge(values, rehearsal)
        except _Interrupted as interruption:
            raise interruption.args[0] from None

    def _judge(self, values: dict[str, Any], rehearsal: bool) -> Verdict:
        inputs = {self._variables[name]: values[name] for name in self._inputs}
        marking = Marking(rehearsal, inputs)
        try:
            self._execute(values, marking)
        except CheckFailed as failure:
            return _lost(failure, 0, marking)
        except (Exception, SystemExit) as error:
            cause = error.__cause__ if isinstance(error, Choked) else error
            if isinstance(cause, CheckFault) or not isinstance(cause, Exception):
                return _fault(error)
            # The author's code was written for arrays, and a list is as good an answer.
            if arrays := dict(self._lists_as_arrays(values)):
                return self._judge(values | arrays, rehearsal)
            blamed = self._blame(cause, inputs)
            return _lost(blamed, 0, marking) if blamed else _fault(error)
        if marking.partial:
            credit, named = min(marking.partial, key=lambda partial: partial[0])
            return _lost(named, credit, marking)
        if not marking.confirmed:
            return _fault(CheckFault("The check compared nothing. Add a method such as close_to."))
        if not values:
            return _fault(CheckFault("The check reads none of the student's names."))
        return Verdict(
            "passed",
            1.0,
            " ".join(dict.fromkeys(marking.confirmed)),
            answer=standard_form(marking.subject),
            credits=tuple(sorted(marking.credits)),
        )

    def _execute(self, values: dict[str, Any], marking: Marking) -> None:
        def subject(label: str, evaluate: Callable[[], Any], names: tuple[str, ...]) -> Expectation:
            read = {self._variables[name]: values[name] for name in names}
            try:
                value = evaluate()
            except (CheckFailed, CheckFault):
                raise
            except Exception as error:
                raise _failed_subject(label, error, read) from error
            if label in read:
                return Expectation(value, label)
            # `x is None` or `x == 3` gives a value even where x was never answered.
            if lacking := {n: v for n, v in read.items() if isinstance(v, Absent) or is_blank(v)}:
                raise _failed_subject(label, NameError(), lacking)
            return Expectation(plain(value, label), label)

        def optional(evaluate: Callable[[], Any], rests_on: tuple[str, ...]) -> Any:
            if any(is_degenerate(values[name]) for name in rests_on):
                return ...
            try:
                value = evaluate()
            except Exception as error:
                if marking.rehearsal or isinstance(error, CheckFault):
                    raise
                return ...
            return ... if isinstance(value, Partly) and is_degenerate(value.wrong) else value

        def constant(evaluate: Callable[[], Any]) -> Any:
            try:
                marking.fixed.append(value := evaluate())
            except Exception as error:
                raise CheckFault("The reference raised an error.") from error
            return value

        hooks = {SUBJECT: subject, CONSTANT: constant, OPTIONAL: optional}
        namespace = {**self._names.namespace, **values, **hooks}
        token = current_marking.set(marking)
        try:
            exec(self._code, namespace)
        finally:
            current_marking.reset(token)

    def _lists_as_arrays(self, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for name in self._inputs:
            value = values[name]
            if type(value) in (list, tuple) and (numbers := as_numbers(value)) is not None:
                yield name, numbers

    def _blame(self, error: Exception, inputs: dict[str, Any]) -> CheckFailed | None:
        failure = blame(error, inputs)
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, AssertionError) and files[-1] in (self._file, _PREAMBLE_FILE):
            if failure and failure.outcome != "wrong":
                return failure
            message = str(error) or "The answer does not meet a condition of the question."
            return CheckFailed(message, detail=_traceback(error))
        return failure


def _failed_subject(label: str, error: Exception, read: dict[str, Any]) -> CheckFailed:
    failure = blame(error, read)
    if failure and failure.outcome != "wrong":
        return failure
    had = "".join(f" `{name}` is {show(value)}." for name, value in read.items())
    return CheckFailed(
        f"`{label}` failed: {describe_error(error)[:300].rstrip('.')}.{had}", "error"
    )


def _lost(failure: CheckFailed, credit: float, marking: Marking) -> Verdict:
    return Verdict(
        failure.outcome,
        credit,
        failure.message,
        failure.detail,
        answer=standard_form(marking.subject) if failure.outcome == "wrong" else "",
        mistake=failure.mistake,
        credits=tuple(sorted(marking.credits)),
    )


def _fault(error: BaseException) -> Verdict:
    if not isinstance(error, CheckFault):
        return Verdict("fault", 0.0, FAULT_MESSAGE, _traceback(error))
    cause = f"\n{_traceback(error.__cause__)}" if error.__cause__ else ""
    return Verdict("fault", 0.0, FAULT_MESSAGE, f"{error}{cause}")


def _traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(error, limit=-6)).rstrip()
