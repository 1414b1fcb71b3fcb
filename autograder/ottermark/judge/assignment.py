"""An unpacked bundle, made ready to judge one submission after another."""

import os
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ottermark.bundle import FILES, read_manifest
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.running.recipe import Recipe
from ottermark.checks.running.varying import compile_check
from ottermark.checks.verdicts import FAULT_MESSAGE, Verdict
from ottermark.course import importing_from
from ottermark.judge.format_1 import migrated
from ottermark.judge.session import Session
from ottermark.records.manifest import Case
from ottermark.worker.surroundings import fix_entropy

# A check that the processor's timer cannot interrupt ends its judge after this many time limits.
_PATIENCE = 100
# Reference answers are computed on first use, which a short limit for cells must not cut off.
_LEAST_SECONDS = 60
# A check that draws unseeded random numbers must draw the same ones for every student.
_SEED = -1

_Runner = Callable[[Session, bool], Verdict]


class _Overrun(BaseException):
    """A check's own code has used up a step's time."""


class Assignment:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest = read_manifest(root)
        self.files = {name: root / FILES / name for name in self.manifest.files}
        self._runners: dict[Case, _Runner] = {}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Let checks import ``solutions`` and read the support files, as they do in Jupyter."""
        os.chdir(self.root / FILES if self.files else self.root)
        with importing_from(self.root, self.root / FILES):
            yield

    def judge(self, case: Case, session: Session, seconds: float, rehearsal: bool) -> Verdict:
        """Run one case. Whatever goes wrong on our side is a fault, never the student's zero."""
        try:
            with _time_limit(max(seconds, _LEAST_SECONDS)):
                if case not in self._runners:
                    self._runners[case] = self._prepare(case)
                return self._runners[case](session, rehearsal)
        except (Exception, SystemExit, _Overrun):
            return Verdict("fault", 0.0, FAULT_MESSAGE, traceback.format_exc())

    def _prepare(self, case: Case) -> _Runner:
        if case.kind != "expect":
            from ottermark.judge.plain.cases import Doctest, TestFunction

            kind = Doctest if case.kind == "doctest" else TestFunction
            test = kind(case, self.manifest.own_builtins)
            return lambda session, _: test.run(session)
        source = migrated(case.source) if self.manifest.format == 1 else case.source
        check = compile_check(source, self._names, case.hidden, case.forms, self.recipe)

        def run(session: Session, rehearsal: bool) -> Verdict:
            fix_entropy(_SEED)
            return check.run(session.ask, rehearsal=rehearsal)

        return run

    @cached_property
    def recipe(self) -> Recipe | None:
        return Recipe(self.manifest.variant_cell) if self.manifest.variant_cell else None

    @cached_property
    def _names(self) -> JudgeNames:
        fix_entropy(_SEED)
        return JudgeNames(self.manifest.preamble)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def overrun(*_: object) -> None:
        raise _Overrun(f"The check's own code ran for more than {seconds:g} s.")

    signal.signal(signal.SIGPROF, overrun)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, _PATIENCE * seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
