"""Runs a submission's cells and cases, and remembers which of them took a worker down.

The notebook is then run again without that statement or case. This costs nothing on the usual
path, and leaves the same state however long the statement had been running.
"""

import errno
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ottermark.judge import scoring
from ottermark.judge.assignment import Assignment
from ottermark.judge.budget import Budget, Stopped
from ottermark.judge.causes import FailedCell, with_advice
from ottermark.judge.findings import Findings
from ottermark.judge.replies import CellError, Check, Done, tidy
from ottermark.judge.session import Bench, Session
from ottermark.judge.watch import Crowded
from ottermark.records.job import Order
from ottermark.records.manifest import Case
from ottermark.records.result import CaseResult, Failure
from ottermark.records.submission import Cell

_NO_CELL = Cell(label="", kind="code", source="")
_FULL_DISK = f"[Errno {errno.ENOSPC}]"
_ROOM_ON_A_DISK = 10_000_000

# A cell is known by its index, and a case by its position in the notebook and its name.
_Step = int | tuple[int, str]


class Steps:
    def __init__(
        self, assignment: Assignment, order: Order, bench: Bench, findings: Findings
    ) -> None:
        self._assignment, self._order, self._bench = assignment, order, bench
        self._findings = findings
        self._submission = order.job.submission
        self._shown = {index for cells in self._submission.written.values() for index in cells}
        self._cut: dict[int, tuple[int, Failure]] = {}
        self._fatal: dict[_Step, Stopped] = {}
        # A step that has ended in time once is not the one that hangs.
        self._proven: set[_Step] = set()
        self._accounted: Stopped | None = None
        self._inspecting = False
        self.budget = Budget(order.limits)
        self.credits: dict[str, tuple[float, ...]] = {}
        self.slowest = 0.0

    @contextmanager
    def new_worker(self) -> Iterator[None]:
        files = self._submission.files, self._assignment.files
        memory = self._order.limits.memory_mb
        with Session(self._bench, self.budget, memory, *files) as self._session:
            self._session.begin(self._order.job.seed)
            yield

    def run_cell(self, index: int, on_check: Callable[[str], None]) -> None:
        """``on_check`` is called with a question's name whenever the cell asks for its check."""
        cell, failed = self._submission.cells[index], self._findings.failed
        stop, failure = self._cut.get(index, (None, None))
        try:
            done = Done() if stop == 0 else self._execute(index, cell, stop, on_check)
        except Stopped as stopped:
            if self._is_to_blame(stopped):
                statement, line = self._session.progress()
                failure = _failure(cell, line, stopped)
                self._cut[index] = statement if stop is None else min(statement, stop - 1), failure
                failed[index] = FailedCell(index, cell, failure)
            raise
        if done.error is not None:
            failure = self._error(cell, done.error)
        if failure is None:
            failed.pop(index, None)
        else:
            failed[index] = FailedCell(index, cell, failure)

    def run_case(self, case: Case, position: int) -> CaseResult:
        step = position, case.name
        if earlier := self._fatal.get(step):
            return scoring.unfinished(case, "Your code, when this check called it,", earlier)
        seconds, rehearsal = self._order.limits.step_seconds, self._order.job.rehearsal
        try:
            with self._timed(step):
                verdict = self._assignment.judge(case, self._session, seconds, rehearsal)
        except Stopped as stopped:
            if self._is_to_blame(stopped):
                self._fatal[step] = stopped
            raise
        if verdict.credits:
            self.credits[case.name] = verdict.credits
        return scoring.score_case(case, verdict)

    def reseed(self) -> None:
        """Otter seeds before every cell, and so before each check, which is a cell to it."""
        if (config := self._assignment.manifest.otter).seed is not None:
            with self.budget.step():
                self._session.run_cell(_NO_CELL, config)

    def _execute(
        self, index: int, cell: Cell, stop: int | None, on_check: Callable[[str], None]
    ) -> Done:
        show = self._order.job.keep_outputs or index in self._shown
        last = not any(each.continues for each in self._submission.cells[index + 1 : index + 2])
        config = self._assignment.manifest.otter
        with self._timed(index):
            reply = self._session.run_cell(cell, config, stop=stop, show=show, last=last)
            while isinstance(reply, Check):
                on_check(reply.question)
                reply = self._session.exchange("resume")
            if not isinstance(reply, Done):
                self._session.garbled()
        if show:
            self._findings.outputs[index] = reply.outputs
        return reply

    @contextmanager
    def _timed(self, step: _Step) -> Iterator[None]:
        started = time.monotonic()
        with self.budget.step(proven=step in self._proven):
            yield
            if self._inspecting:
                self._session.inspect()
        self._proven.add(step)
        self.slowest = max(self.slowest, time.monotonic() - started)

    def _is_to_blame(self, stopped: Stopped) -> bool:
        if stopped is self._accounted:  # by a case that ran inside this cell
            return False
        self._accounted = stopped
        if isinstance(stopped, Crowded) and not self._inspecting:
            self._inspecting = True  # Run again and look after every step, to find the right one.
            return False
        return True

    def _error(self, cell: Cell, error: CellError) -> Failure:
        scratch = self._bench.scratch
        if _FULL_DISK in error.message and shutil.disk_usage(scratch).free < _ROOM_ON_A_DISK:
            raise RuntimeError(f"The disk that holds {scratch.parent} is full.")
        message = with_advice(tidy(error.message, 700), self._assignment.manifest)
        for label, line in error.trail[1:2]:
            message += f" (raised in {tidy(label, 100)}, line {line})"
        return _failure(cell, error.trail[0][1] if error.trail else None, message)


def _failure(cell: Cell, line: int | None, what: Stopped | str) -> Failure:
    lines = cell.source.splitlines()
    if line is not None and not 0 <= line - cell.first_line < len(lines):
        line = None
    return Failure(
        outcome="error" if isinstance(what, str) else what.outcome,
        cell=cell.label,
        line=line,
        code="" if line is None else tidy(lines[line - cell.first_line].strip(), 200),
        message=what if isinstance(what, str) else f"This code {what.reason}.",
    )
