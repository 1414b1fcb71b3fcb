"""Grades one submission: runs its cells in order, and checks each question in its place."""

import time
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from ottermark.disk import replacing
from ottermark.intake.document import checks_called
from ottermark.judge import scoring
from ottermark.judge.assignment import Assignment
from ottermark.judge.budget import Stopped
from ottermark.judge.findings import Findings
from ottermark.judge.session import Bench
from ottermark.judge.steps import Steps
from ottermark.records.job import Order, Report
from ottermark.records.submission import Cell

MAX_RUNS = 100
# A check inside an endless loop must not keep the judge at work in the student's place.
MAX_CHECKS_IN_A_CELL = 20
_START = Cell(label="", kind="raw", source="")


class Trial:
    def __init__(self, assignment: Assignment, order: Order, bench: Bench) -> None:
        self._order, self._manifest = order, assignment.manifest
        self._cells, self._places = order.job.submission.cells, order.job.submission.places
        # Otter checks what is left over in the order of the tests' file names.
        by_file = sorted(self._manifest.questions, key=lambda question: f"{question.name}.py")
        self._questions = {question.name: question for question in by_file}
        # The handout's check cells, a third of all cells, need not go to the worker and back.
        self._lone_checks = {f'grader.check("{name}")': name for name in self._questions}
        self._findings = Findings(self._manifest, order.job.submission)
        self._steps = Steps(assignment, order, bench, self._findings)
        # The position at which each question was last checked, in this run of the notebook.
        self._checked: dict[str, int] = {}

    def run(self) -> Report:
        started = time.monotonic()
        for runs in range(1, MAX_RUNS + 1):
            try:
                with self._steps.new_worker():
                    self._checked.clear()
                    self._check_at_the_end(guessed=self._run_notebook())
                break
            except Stopped as stopped:
                if self._steps.budget.left <= 0 or runs == MAX_RUNS:
                    self._give_up(stopped)
                    break
        return Report(
            result=self._findings.result(time.monotonic() - started),
            outputs=self._findings.outputs if self._order.job.keep_outputs else {},
            slowest_step_seconds=self._steps.slowest,
            credits=self._steps.credits,
        )

    def _run_notebook(self) -> set[str]:
        """Returns the questions that were checked in a place of our choosing."""
        due = defaultdict(list)
        for name, question in self._questions.items():
            if not self._places[name].inferred or question.place is not None:
                due[min(self._places[name].after, len(self._cells))].append(name)
        guessed = set()
        for position, cell in enumerate((_START, *self._cells)):
            if cell.kind == "code":
                self._run_cell(cell, position)
            for name in due[position]:
                # Any other check here is one in the cell's metadata, which Otter always runs.
                unsure = self._places[name].inferred or name in checks_called(cell.source)
                if name not in self._checked or (self._checked[name] < position and not unsure):
                    self._steps.reseed()
                    self._check(name, position)
                    if unsure:
                        guessed.add(name)
        return guessed

    def _run_cell(self, cell: Cell, position: int) -> None:
        calls: Counter[str] = Counter()

        def on_check(name: str) -> None:
            if name in self._questions:
                calls[name] += 1
                if calls[name] <= MAX_CHECKS_IN_A_CELL:
                    self._check(name, position)
                else:
                    self._checked.pop(name, None)  # It is checked once the cell has ended.

        if name := self._lone_checks.get(cell.source):
            self._steps.reseed()
            self._check(name, position)
        elif cell.source.strip() or self._manifest.otter.seed is not None:
            self._steps.run_cell(position - 1, on_check)

    def _check_at_the_end(self, guessed: set[str]) -> None:
        """Otter checks here what has no check cell, so our guess at a place must cost nothing."""
        judged, end = self._findings.judged, len(self._cells)
        for name in self._questions:
            if name not in self._checked:
                self._check(name, end)
            result, position = judged[name]
            if name in guessed and position < end and result.outcome != "passed":
                self._check(name, end)
                if (judged[name][0].score or 0) <= (result.score or 0):
                    judged[name] = result, position

    def _check(self, name: str, position: int) -> None:
        question = self._questions[name]
        cases = [self._steps.run_case(case, position) for case in question.cases]
        self._findings.judged[name] = scoring.score_question(question, cases), position
        self._checked[name] = position
        if self._order.interim is not None:
            with replacing(Path(self._order.interim)) as fresh:
                fresh.write_bytes(msgspec.msgpack.encode(self._findings.result()))

    def _give_up(self, stopped: Stopped) -> None:
        for name, question in self._questions.items():
            cases = [scoring.unfinished(case, "The notebook", stopped) for case in question.cases]
            unreached = scoring.score_question(question, cases), self._places[name].after
            self._findings.judged.setdefault(name, unreached)
