"""Grades one submission: runs its cells, checks each question in its place, and recovers.

When a statement or a check takes the worker down, the notebook is run again without it. That costs
nothing on the usual path, and leaves the same state however long the statement had been running.
"""

import time
from collections import defaultdict
from pathlib import Path

import msgspec

from ottermark.checks.verdicts import Verdict
from ottermark.intake.document import checks_called
from ottermark.judge import scoring
from ottermark.judge.assignment import Assignment
from ottermark.judge.budget import Budget, Stopped
from ottermark.judge.causes import FailedCell, cause_of, root_of, with_advice
from ottermark.judge.replies import CellError, Check, Done, tidy
from ottermark.judge.session import Bench, Session
from ottermark.judge.watch import Crowded
from ottermark.judge.written import written_answers
from ottermark.records.job import Order, Output, Report
from ottermark.records.manifest import Case, Question
from ottermark.records.result import CaseResult, Failure, QuestionResult, Result
from ottermark.records.submission import Cell

MAX_RUNS = 100
MAX_FAILURES_SHOWN = 20
_NO_CELL = Cell(label="", kind="code", source="")


class Trial:
    def __init__(self, assignment: Assignment, order: Order, bench: Bench) -> None:
        self._assignment, self._order, self._bench = assignment, order, bench
        self._manifest = assignment.manifest
        self._submission = order.job.submission
        self._questions = {question.name: question for question in self._manifest.questions}
        # The handout's check cells, a third of all cells, need not go to the worker and back.
        self._lone_checks = {f'grader.check("{name}")': q for name, q in self._questions.items()}
        self._budget = Budget(order.limits)
        self._shown = {index for cells in self._submission.written.values() for index in cells}
        # What took a worker down: each cell's first such statement, and each case at a position.
        self._cut: dict[int, tuple[int, Failure]] = {}
        self._fatal: dict[tuple[int, str], Stopped] = {}
        self._blamed: Stopped | None = None
        self._inspecting = False
        self._failed: dict[int, FailedCell] = {}
        self._judged: dict[str, tuple[QuestionResult, int]] = {}
        self._outputs: dict[int, list[Output]] = {}
        self._credits: dict[str, tuple[float, ...]] = {}
        self._slowest = 0.0
        # Cells and cases that have ended in time once, and so are not the ones that hang.
        self._proven: set[tuple[int, str]] = set()

    def run(self) -> Report:
        started = time.monotonic()
        stop = None
        for _ in range(MAX_RUNS):
            with self._start() as self._session:
                try:
                    self._run_notebook()
                    break
                except Stopped as stopped:
                    stop = stopped
            if self._budget.left <= 0:
                break
        for question in self._questions.values():
            if question.name not in self._judged and stop is not None:
                cases = [_unfinished(case, "The notebook", stop) for case in question.cases]
                after = self._submission.places[question.name].after
                self._judged[question.name] = scoring.score_question(question, cases), after
        return Report(
            result=self._result(time.monotonic() - started),
            outputs=self._outputs if self._order.job.keep_outputs else {},
            slowest_step_seconds=self._slowest,
            credits=self._credits,
        )

    def _start(self) -> Session:
        files = self._submission.files, self._assignment.files
        return Session(self._bench, self._budget, self._order.limits.memory_mb, *files)

    def _run_notebook(self) -> None:
        self._session.begin(self._order.job.seed)
        places, end = self._submission.places, len(self._submission.cells)
        due = defaultdict(list)
        # Otter checks what is left over in the order of the tests' file names.
        names = sorted(self._questions, key=lambda name: f"{name}.py")
        for name in names:
            if not places[name].inferred or self._questions[name].place is not None:
                due[min(places[name].after, end)].append(name)
        seeded, guessed = self._manifest.otter.seed is not None, set()
        self._checked: dict[str, int] = {}
        for position, cell in enumerate((_NO_CELL, *self._submission.cells)):
            if lone := self._lone_checks.get(cell.source) if cell.kind == "code" else None:
                self._reseed()
                self._check(lone, position)
            elif cell.kind == "code" and (cell.source.strip() or (seeded and position)):
                self._run_cell(position - 1, cell)
            for name in due[position]:
                # Any other check here is one in the cell's metadata, which Otter always runs.
                unsure = places[name].inferred or name in checks_called(cell.source)
                if name not in self._checked or (self._checked[name] < position and not unsure):
                    self._reseed()
                    self._check(self._questions[name], position)
                    guessed |= {name} if unsure else set()
        for name in names:
            if name not in self._checked:
                self._check(self._questions[name], end)
            result, position = self._judged[name]
            if name in guessed and position < end and result.outcome != "passed":
                self._check(self._questions[name], end)
                if (self._judged[name][0].score or 0) <= (result.score or 0):
                    self._judged[name] = result, position

    def _run_cell(self, index: int, cell: Cell) -> None:
        stop, failure = self._cut.get(index, (None, None))
        self._failed.pop(index, None)
        try:
            done = Done() if stop == 0 else self._execute(index, cell, stop)
        except Stopped as stopped:
            if stopped is not self._blamed and self._is_to_blame(stopped):
                statement, line = self._session.progress()
                failure = _failure(cell, line, stopped)
                self._cut[index] = statement if stop is None else min(statement, stop - 1), failure
                self._failed[index] = FailedCell(index, cell, failure)
            raise
        if done.error is not None:
            failure = self._error(cell, done.error)
        if failure is not None:
            self._failed[index] = FailedCell(index, cell, failure)
        if done.outputs:
            self._outputs[index] = done.outputs

    def _execute(self, index: int, cell: Cell, stop: int | None) -> Done:
        show = self._order.job.keep_outputs or index in self._shown
        last = not any(each.continues for each in self._submission.cells[index + 1 : index + 2])
        started = time.monotonic()
        with self._budget.step(proven=(index, "") in self._proven):
            reply = self._session.run_cell(
                cell, self._manifest.otter, stop=stop, show=show, last=last
            )
            while isinstance(reply, Check):
                if question := self._questions.get(reply.question):
                    self._check(question, index + 1)
                reply = self._session.exchange("resume")
            if self._inspecting:
                self._session.inspect()
        if not isinstance(reply, Done):
            self._session.garbled()
        self._proven.add((index, ""))
        self._slowest = max(self._slowest, time.monotonic() - started)
        return reply if show else Done(error=reply.error)

    def _is_to_blame(self, stopped: Stopped) -> bool:
        """To learn which step left too much behind, run again and look after every one."""
        if isinstance(stopped, Crowded) and not self._inspecting:
            self._inspecting = True
            return False
        return True

    def _reseed(self) -> None:
        """Otter seeds before every cell, and so before each check, which is a cell to it."""
        if self._manifest.otter.seed is not None:
            with self._budget.step():
                self._session.run_cell(_NO_CELL, self._manifest.otter)

    def _check(self, question: Question, position: int) -> None:
        cases = [self._run_case(case, position) for case in question.cases]
        self._judged[question.name] = scoring.score_question(question, cases), position
        self._checked[question.name] = position
        if self._order.interim is not None:
            fresh = Path(f"{self._order.interim}.new")
            fresh.write_bytes(msgspec.msgpack.encode(self._result(seconds=0)))
            fresh.replace(self._order.interim)

    def _run_case(self, case: Case, position: int) -> CaseResult:
        if earlier := self._fatal.get((position, case.name)):
            return _unfinished(case, "Your code, when this check called it,", earlier)
        try:
            with self._budget.step(proven=(position, case.name) in self._proven):
                seconds = self._order.limits.step_seconds
                verdict = self._assignment.judge(
                    case, self._session, seconds, self._order.job.rehearsal
                )
                if self._inspecting:
                    self._session.inspect()
        except Stopped as stopped:
            self._blamed = stopped
            if self._is_to_blame(stopped):
                self._fatal[position, case.name] = stopped
            raise
        self._proven.add((position, case.name))
        if verdict.credits:
            self._credits[case.name] = verdict.credits
        return scoring.score_case(case, verdict)

    def _error(self, cell: Cell, error: CellError) -> Failure:
        message = with_advice(tidy(error.message, 700), self._manifest)
        for label, line in error.trail[1:2]:
            message += f" (raised in {tidy(label, 100)}, line {line})"
        return _failure(cell, error.trail[0][1] if error.trail else None, message)

    def _result(self, seconds: float) -> Result:
        failed = [self._failed[index] for index in sorted(self._failed)]
        positions = [position for _, position in self._judged.values()]
        questions = []
        for name, question in self._questions.items():
            if name not in self._judged:
                continue
            result, position = self._judged[name]
            if failed and result.outcome != "passed":
                start = max((other for other in positions if other < position), default=0)
                feedback = " ".join(case.message for case in result.cases if not case.hidden)
                cause = cause_of(question, feedback, range(start, position), failed)
                result = scoring.blame(result, cause)
            questions.append(result)
        status, cause_line = scoring.status_of(questions)
        earned = sum(case.score for each in questions if each.score for case in each.cases)
        roots = (each.failure for each in failed[:200] if root_of(each, failed) is each)
        return Result(
            status=status,
            total=None if status == "fault" else self._manifest.total(earned),
            possible=self._manifest.possible,
            cause=cause_line,
            questions=tuple(questions),
            written=written_answers(self._manifest, self._submission, self._outputs),
            failures=tuple(roots)[:MAX_FAILURES_SHOWN],
            notes=self._submission.notes,
            seconds=round(seconds, 3),
        )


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


def _unfinished(case: Case, subject: str, stop: Stopped) -> CaseResult:
    verdict = Verdict(outcome="error", credit=0, message=f"{subject} {stop.reason}.")
    return scoring.score_case(case, verdict, stop.outcome)
