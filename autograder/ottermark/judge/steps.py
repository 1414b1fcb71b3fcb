"""Runs a submission's cells and cases, and remembers which of them took a worker down.

The notebook is then run again without that statement or case. This costs nothing on the usual
path, and leaves the same state however long the statement had been running. A function that hangs
is interrupted instead where it can be, since many checks may call it.
"""

import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from msgspec.structs import replace

from ottermark.judge import scoring, variants
from ottermark.judge.assignment import Assignment
from ottermark.judge.budget import Budget, Overran, Stopped
from ottermark.judge.causes import FailedCell, with_advice
from ottermark.judge.findings import Findings
from ottermark.judge.replies import CellError, CheckCalled, Done, tidy
from ottermark.judge.session import Bench, Session
from ottermark.judge.watch import Crowded
from ottermark.libraries.imports import named_in
from ottermark.records.job import Order
from ottermark.records.manifest import Case, Manifest
from ottermark.records.result import CaseResult, Failure
from ottermark.records.submission import Cell
from ottermark.worker import scratch
from ottermark.worker.elsewhere import file_meant

_NO_CELL = Cell(label="", kind="code", source="")
# How Python, NumPy and SQLite say that they could not write.
_FULL_DISK = re.compile(
    r"No space left on device|Disk quota exceeded|requested and \d+ written|disk is full|disk I/O"
)
_ROOM_ON_A_DISK = 10_000_000
_NOT_OPENED = re.compile(r"(?i)no such file|not ?found|not exist|no files|(unable to|not) open")
_QUOTED_PATH = re.compile(r"""["']([^"'\n]{0,500}[/\\][^"'\n]{1,255})["']""")

# A cell is known by its index, and a case by its position in the notebook and its name.
_Step = int | tuple[int, str]


class Again(BaseException):
    """The notebook is to be run again, with a path in it mended."""


class Steps:
    def __init__(
        self,
        assignment: Assignment,
        manifest: Manifest,
        order: Order,
        bench: Bench,
        findings: Findings,
    ) -> None:
        self._assignment, self._order, self._bench = assignment, order, bench
        self._findings = findings
        self._submission = order.job.submission
        self._manifest = manifest
        withholds = manifest.withholds_files or order.job.without_hidden_files
        placed = (manifest.public_part() if withholds else manifest).files
        self._staff_files = {name: assignment.files[name] for name in placed}
        self._files = {*placed, *self._submission.files}
        # What a student finds loaded must not depend on what the rest of the class uses.
        is_stock = not manifest.handout
        self._libraries = named_in(self._submission.code, manifest.preload) if is_stock else []
        self._shown = {index for cells in self._submission.written.values() for index in cells}
        self._cut: dict[int, tuple[int, FailedCell]] = {}
        self._fatal: dict[tuple[int, str], Stopped] = {}
        # A step that has ended in time once is not the one that hangs.
        self._proven: set[_Step] = set()
        self._accounted: Stopped | None = None
        self._inspecting = False
        # Paths that failed, and the files of the working folder that now take their place.
        self._mended: dict[str, str] = {}
        # Each step that ran out of time: a cell's index or a case's name.
        self.overruns: dict[int | str, Overran] = {}
        self.budget = Budget(order.limits)
        self.credits: dict[str, tuple[float, ...]] = {}
        self.forms: dict[str, tuple[tuple[str, str], ...]] = {}
        self.slowest = 0.0
        self.entered_ids: list[str] = []

    def learn_from(self, earlier: "Steps") -> None:
        """Take over what surely hangs or crashes, and not what was stopped for want of time."""
        self.budget.learn_from(earlier.budget)
        self._mended = dict(earlier._mended)
        self._findings.read_instead |= self._mended
        overruns = earlier.overruns

        def is_sure(step: int | str, outcome: str) -> bool:
            return outcome == "error" or (step in overruns and not overruns[step].early)

        self._cut = {
            n: cut for n, cut in earlier._cut.items() if is_sure(n, cut[1].failure.outcome)
        }
        self._fatal = {at: why for at, why in earlier._fatal.items() if is_sure(at[1], why.outcome)}

    @contextmanager
    def new_worker(self) -> Iterator[None]:
        files = self._submission.files, self._staff_files
        memory = self._order.limits.memory_mb
        self.budget.new_run()
        with Session(self._bench, self.budget, memory, *files) as self._session:
            self._session.begin(self._order.job.seed, self._libraries)
            yield

    def run_cell(self, index: int, on_check: Callable[[str], None]) -> None:
        """``on_check`` is called with a question's name whenever the cell asks for its check."""
        cell, failed = self._submission.cells[index], self._findings.failed
        stop, failure = self._cut.get(index, (None, None))
        try:
            done = Done() if stop == 0 else self._execute(index, cell, stop, on_check)
        except Stopped as stopped:
            if not self._is_to_blame(stopped, index):
                raise
            statement, line = self._session.progress()
            message = f"This code {stopped.reason}."
            failure = _failed(index, cell, line, stopped.outcome, message, message)
            self._cut[index] = statement if stop is None else min(statement, stop - 1), failure
            failed[index] = failure
            if self._session.interrupt(stopped):
                return
            raise
        files = self._files
        self._findings.read_instead |= {p: n for p, n in done.read_instead.items() if n in files}
        if done.error is not None:
            failure = self._error(index, cell, done.error)
        if failure is None:
            failed.pop(index, None)
        else:
            failed[index] = failure

    def run_case(self, case: Case, position: int) -> CaseResult:
        step = position, case.name
        seconds, rehearsal = self._order.limits.step_seconds, self._order.job.rehearsal
        if step not in self._fatal:
            try:
                with self._timed(step):
                    verdict = self._assignment.judge(case, self._session, seconds, rehearsal)
            except Stopped as stopped:
                if not self._is_to_blame(stopped, case.name):
                    raise
                self._fatal[step] = stopped
                if not self._session.interrupt(stopped):
                    raise
        if step in self._fatal:
            return scoring.unfinished(
                case, "Your code, when this check called it,", self._fatal[step]
            )
        if verdict.outcome == "error":
            self._require_room(f"{verdict.message} {verdict.detail}")
        if verdict.credits:
            self.credits[case.name] = verdict.credits
        if verdict.forms:
            self.forms[case.name] = verdict.forms
        return scoring.score_case(case, verdict)

    def ask_for_ids(self) -> None:
        """A worker that fails at this has been graded already, so that costs it nothing."""
        if self._manifest.variant_cell:
            with suppress(Stopped), self.budget.step():
                self.entered_ids = variants.entered_in(self._session)

    def reseed(self) -> None:
        """Otter seeds before every cell, and so before each check, which is a cell to it."""
        if (config := self._manifest.otter).seed is not None:
            with self.budget.step():
                self._session.run_cell(_NO_CELL, config, index=0)

    def _execute(
        self, index: int, cell: Cell, stop: int | None, on_check: Callable[[str], None]
    ) -> Done:
        show = self._order.job.keep_outputs or index in self._shown
        last = not any(each.continues for each in self._submission.cells[index + 1 : index + 2])
        config = self._manifest.otter
        for path, name in self._mended.items():
            for quote in "'\"":
                source = cell.source.replace(f"{quote}{path}{quote}", f"{quote}{name}{quote}")
                cell = replace(cell, source=source)
        with self._timed(index):
            reply = self._session.run_cell(
                cell, config, index=index + 1, stop=stop, show=show, last=last
            )
            while isinstance(reply, CheckCalled):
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

    def _is_to_blame(self, stopped: Stopped, step: int | str) -> bool:
        if stopped is self._accounted:  # by a case that ran inside this cell
            return False
        self._accounted = stopped
        if isinstance(stopped, Crowded) and not self._inspecting:
            self._inspecting = True  # Run again and look after every step, to find the right one.
            return False
        if isinstance(stopped, Overran):
            self.overruns[step] = stopped
        return True

    def _error(self, index: int, cell: Cell, error: CellError) -> FailedCell:
        self._require_room(error.message)
        self._mend_path(index, error.message)
        message = with_advice(bare := tidy(error.message, 700), self._manifest)
        for label, line in error.trail[1:2]:
            message += f" (raised in {tidy(label, 100)}, line {line})"
        where = error.trail[0][1] if error.trail else None
        failed = _failed(index, cell, where, "error", message, bare)
        failed.from_placeholder = error.unfinished
        return failed

    def _require_room(self, error: str) -> None:
        """A write that fails is our fault, if the disk lacks the room that we allow a student."""
        free = shutil.disk_usage(self._bench.scratch).free
        if free < (scratch.MAX_BYTES if _FULL_DISK.search(error) else _ROOM_ON_A_DISK):
            raise RuntimeError(f"The disk that holds {self._bench.scratch.parent} is full.")

    def _mend_path(self, index: int, error: str) -> None:
        """Some libraries open files in compiled code, where the worker cannot divert them."""
        if not _NOT_OPENED.search(error):
            return
        for cell in self._submission.cells[: index + 1]:
            for path in _QUOTED_PATH.findall(cell.source) if cell.kind == "code" else ():
                # SQLite does not say which file it could not open.
                is_named = path in error or error.endswith("database file")
                is_new = path not in self._mended and path not in self._files
                if is_named and is_new and (name := file_meant(path, self._files)):
                    self._mended[path] = self._findings.read_instead[path] = name
                    raise Again


def _failed(
    index: int,
    cell: Cell,
    line: int | None,
    outcome: Literal["error", "timeout"],
    message: str,
    error: str,
) -> FailedCell:
    lines = cell.source.splitlines()
    if line is not None and not 0 <= line - cell.first_line < len(lines):
        line = None
    code = "" if line is None else tidy(lines[line - cell.first_line].strip(), 200)
    failure = Failure(outcome=outcome, cell=cell.label, line=line, code=code, message=message)
    return FailedCell(index, cell, failure, error)
