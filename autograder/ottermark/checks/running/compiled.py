"""Compiles a check once, and runs it for one student after another."""

import ast
import linecache
import random
import re
import traceback
import warnings
from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any

import numpy as np

from ..kinds import show, standard_form
from ..kinds.remote import Remote, type_of
from ..verbs import Expectation
from ..verbs.carrying import is_degenerate
from ..verbs.mistakes import Partly
from ..verbs.own import UNMET
from ..verbs.solution_forms import SolutionForms, first_unanswered
from ..verbs.tally import Tally, current_tally
from ..verdicts import FAULT_MESSAGE, AuthorsCodeFailed, CheckFailed, CheckFault, Verdict
from ..wire.end import describe_error
from ..wire.isolation import SeparateRandomness, silence
from ..wire.link import Ask, Link, LocalLink, as_data
from .judging_functions import JudgingFunctions
from .names import PREAMBLE_FILE, JudgeNames
from .rewriting import FIXED, OPTIONAL, SEEDED, SUBJECT, TYPE, Rewritten, worded
from .source import is_gate

# A check that draws random numbers without a seed must draw the same ones for every student.
_SEED = 1763
_GATE_IS_SHUT = " An answer that breaks this rule earns no marks for the question."
# Python shows an object with its place in memory, which differs from one run to the next.
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}(?=>)")


class _Interrupted(BaseException):
    """Carries an exception from ``ask`` past every handler in the check."""


class CompiledCheck:
    """One test cell. ``forms`` are those that its rehearsal on the solution gave."""

    def __init__(
        self, source: str, names: JudgeNames, hidden: bool, forms: Iterable[tuple[str, str]] = ()
    ) -> None:
        self._names, self._forms = names, tuple(forms)
        self._file = f"<check {hash(source) & 0xFFFFFF:06x}>"
        linecache.cache[self._file] = (len(source), None, source.splitlines(True), self._file)
        self._parts = Rewritten(source, names.namespace, names.helpers, hidden)
        self._functions = JudgingFunctions(source, names.namespace, names.helpers)
        self._asks_types = self._parts.asks_types or self._functions.ask_types
        self._sees_types = self._parts.sees_types or self._functions.ask_types
        # An answer that is blank must not hide a broken rule further down the cell.
        self.is_gate, body = is_gate(source), self._parts.tree.body
        pieces = [[statement] for statement in body] if self.is_gate else [body]
        self._codes = [compile(ast.Module(piece, []), self._file, "exec") for piece in pieces]
        self.student_names = frozenset(self._parts.variables.values())
        names_all = not hidden and not self.is_gate and len(self.student_names) > 1
        lines = self._parts.lines_alone() if names_all else ()
        self._lines_alone = [(name, compile(line, self._file, "exec")) for name, line in lines]

    def run(self, ask: Ask, *, rehearsal: bool = False) -> Verdict:
        """Judges a student in another process. Whatever ``ask`` raises is let through.

        In a ``rehearsal`` on the solution, it is also a fault if a named mistake does not get its
        own message, or a rule for carrying errors forward does not lead to the right answer.
        """

        def guarded(request: dict[str, Any]) -> Any:
            try:
                return ask(request)
            except Exception as error:
                raise _Interrupted(error) from None

        try:
            link = Link(guarded)
            return self._run(link, self._fetch(link), rehearsal)
        except _Interrupted as interruption:
            raise interruption.args[0] from None

    def run_here(self, namespace: dict[str, Any], *, rehearsal: bool = False) -> Verdict:
        """Judges a namespace of this process, just as if it were in another."""
        link = LocalLink(namespace)
        values = self._fetch(link)
        with link.answerer.randomness:
            pass  # The student's calls now draw from the notebook's streams, and not the check's.
        with silence(), SeparateRandomness({}):
            return self._run(link, values, rehearsal)

    def _fetch(self, link: Link, *more: str) -> dict[str, Any]:
        variables = self._parts.variables | {name: name for name in more}
        if self._sees_types:
            link.keep_types()
        return dict(zip(variables, link.names(list(variables.values())), strict=True))

    def _run(self, link: Link, values: dict[str, Any], rehearsal: bool) -> Verdict:
        parts = self._parts
        # A check that asks about types must see them as the student left them.
        forms = SolutionForms(self._forms, converts=not self._asks_types)
        with np.errstate(all="ignore"), warnings.catch_warnings(), self._functions.seeing_classes():
            warnings.simplefilter("ignore")
            for name in (*parts.inputs, *parts.earlier):
                if rehearsal:
                    forms.learn(parts.variables[name], values[name])
            return self._judge(link, values, forms, rehearsal)

    def _judge(
        self, link: Link, given: dict[str, Any], forms: SolutionForms, rehearsal: bool
    ) -> Verdict:
        parts, tally = self._parts, Tally(rehearsal, self._sees_types, forms, link=link)
        tally.asks_order = parts.asks_order
        labels = {name: parts.variables[name] for name in (*parts.inputs, *parts.earlier)}
        try:
            values = given | {name: forms.bring(labels[name], given[name]) for name in labels}
            tally.inputs = {labels[name]: values[name] for name in parts.inputs}
            tally.earlier = {labels[name]: values[name] for name in parts.earlier}
            self._execute(values, _Hooks(link, parts.variables, given, tally))
        except CheckFailed as failure:
            messages = [failure.message, *self._other_failures(link, given, forms)]
            failure.message = "\n".join(dict.fromkeys(messages))
            return _lost(failure, 0, tally)
        except (Exception, SystemExit) as error:
            cause = error.__cause__ if isinstance(error, AuthorsCodeFailed) else error
            if isinstance(cause, CheckFault) or not isinstance(cause, Exception):
                return _fault(error)
            tries = {name: forms.second_try(labels[name], given[name]) for name in parts.inputs}
            if arrays := {name: array for name, array in tries.items() if array is not None}:
                return self._judge(link, given | arrays, forms, rehearsal)
            lost = self._failed_assert(cause, tally) or forms.refusal(
                {**tally.inputs, **link.results}, cause
            )
            return _lost(lost, 0, tally) if lost else _fault(error)
        if tally.partial:
            credit, named = min(tally.partial, key=lambda partial: partial[0])
            return _lost(named, credit, tally)
        if not tally.confirmed:
            return _fault(CheckFault(f"The check compared nothing. {tally.unheard}"))
        for label, result in link.results.items() if rehearsal else ():
            forms.learn(label, result)
        if not given:
            return _fault(CheckFault("The check reads none of the student's names."))
        return Verdict(
            "passed",
            1.0,
            worded(" ".join(dict.fromkeys(tally.confirmed))),
            " ".join(dict.fromkeys(tally.notes)),
            answer=standard_form(tally.subject),
            credits=tuple(sorted(tally.credits)),
            forms=tuple(sorted(forms.known.items())) if rehearsal else (),
        )

    def _other_failures(self, link: Link, given: dict[str, Any], forms: SolutionForms) -> list[str]:
        """What is wrong with each answer that a public check looks at alone, without calling it."""
        found: dict[str, str] = {}
        for name, code in self._lines_alone:
            if name not in found and not isinstance(given[name], Remote):
                hooks = _Hooks(link, self._parts.variables, given, Tally(forms=forms))
                try:
                    self._execute(given, hooks, code)
                except Exception as error:
                    # A line may count on the one that failed, so its own errors mean nothing.
                    is_verdict = isinstance(error, CheckFailed) and error.outcome != "error"
                    found[name] = str(error) if is_verdict else ""
        return list(filter(None, found.values()))

    def _execute(
        self, values: dict[str, Any], hooks: "_Hooks", line: CodeType | None = None
    ) -> None:
        namespace = self._names.fresh(self._parts.names) | values
        namespace |= {SUBJECT: hooks.subject, FIXED: hooks.fixed}
        namespace |= {OPTIONAL: hooks.optional, SEEDED: hooks.seeded, TYPE: type_of}
        random.seed(_SEED)
        np.random.seed(_SEED)
        token = current_tally.set(hooks.tally)
        unjudged = []
        try:
            for code in [line] if line else self._codes:
                try:
                    exec(code, namespace)
                except CheckFailed as failure:
                    if failure.outcome == "wrong":
                        failure.message += _GATE_IS_SHUT * self.is_gate
                        raise
                    unjudged.append(failure)
            if unjudged:
                raise unjudged[0]
        finally:
            current_tally.reset(token)

    def _failed_assert(self, error: Exception, tally: Tally) -> CheckFailed | None:
        """A bare ``assert`` in the check is a comparison. One in the reference is not."""
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
        if not isinstance(error, AssertionError) or files[-1] not in (self._file, PREAMBLE_FILE):
            return None
        failure = CheckFailed(str(error) or UNMET, detail=_traceback(error))
        return first_unanswered(tally.inputs) or failure


class _Hooks:
    """What the rewritten check calls during one run. ``given`` has its variables as they came."""

    def __init__(
        self, link: Link, labels: dict[str, str], given: dict[str, Any], tally: Tally
    ) -> None:
        self._link, self._labels, self._given = link, labels, given
        self.tally = tally

    def subject(
        self, label: str, evaluate: Callable[[], Any], names: tuple[str, ...]
    ) -> Expectation:
        read = {self._labels[name]: self._given[name] for name in names}
        self.tally.names = tuple(read)
        if label in read:
            value = read[label]
            is_live = self._link.has_live_containers
            return Expectation(as_data(value, label) if is_live else value, label, value)
        try:
            value = evaluate()
        except (CheckFailed, CheckFault):
            raise
        except Exception as error:
            had = "".join(f" `{name}` is {show(value)}." for name, value in read.items())
            message = f"`{label}` failed: {describe_error(error)[:300].rstrip('.')}.{had}"
            unanswered = first_unanswered(read | self._link.results)
            raise unanswered or CheckFailed(message, "error") from error
        # `x is None` or `x == 3` gives a value even where x was never answered.
        if failure := first_unanswered(read):
            raise failure
        return Expectation.of(value, label)

    def fixed(self, evaluate: Callable[[], Any]) -> Any:
        try:
            self.tally.fixed.append(value := evaluate())
        except Exception as error:
            raise CheckFault("The reference raised an error.") from error
        return value

    def optional(self, evaluate: Callable[[], Any], rests_on: tuple[str, ...]) -> Any:
        if any(is_degenerate(self._given[name]) for name in rests_on):
            return ...
        try:
            value = evaluate()
        except Exception as error:
            if self.tally.rehearsal or isinstance(error, CheckFault):
                raise
            return ...
        return ... if isinstance(value, Partly) and is_degenerate(value.wrong) else value

    def seeded(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        for name, seed in (("random.seed", random.seed), ("numpy.random.seed", np.random.seed)):
            if function is seed:
                self._link.operate(name, name, (*args, *kwargs.values()))
        return function(*args, **kwargs)


def _lost(failure: CheckFailed, credit: float, tally: Tally) -> Verdict:
    return Verdict(
        failure.outcome,
        credit,
        worded(_ADDRESS.sub("", failure.message)),
        failure.detail,
        answer=standard_form(tally.subject, tally.figures) if failure.outcome == "wrong" else "",
        mistake=failure.mistake,
        credits=tuple(sorted(tally.credits)),
    )


def _fault(error: BaseException) -> Verdict:
    if not isinstance(error, CheckFault):
        return Verdict("fault", 0.0, FAULT_MESSAGE, _traceback(error))
    cause = f"\n{_traceback(error.__cause__)}" if error.__cause__ else ""
    return Verdict("fault", 0.0, FAULT_MESSAGE, f"{error}{cause}")


def _traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(error, limit=-6)).rstrip()
