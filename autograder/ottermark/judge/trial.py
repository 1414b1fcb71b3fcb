"""Grades one submission: runs its cells in order, and checks each question in its place."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from ottermark.disk import replacing
from ottermark.intake.document import checks_called
from ottermark.judge import scoring
from ottermark.judge.assignment import Assignment
from ottermark.judge.budget import Stopped
from ottermark.judge.causes import names_in
from ottermark.judge.doubts import stopped_early
from ottermark.judge.findings import Findings
from ottermark.judge.session import Bench
from ottermark.judge.steps import Again, Steps
from ottermark.records.job import Order, Report
from ottermark.records.result import Doubt
from ottermark.records.submission import Cell

MAX_RUNS = 100
# A check inside an endless loop must not keep the judge at work in the student's place.
MAX_CHECKS_IN_A_CELL = 20
_START = Cell(label="", kind="raw", source="")


class Trial:
    def __init__(self, assignment: Assignment, order: Order, bench: Bench) -> None:
        self._assignment, self._order, self._bench = assignment, order, bench
        self._manifest = assignment.manifest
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
            except Again:
                continue
            except Stopped as stopped:
                if self._steps.budget.left <= 0 or runs == MAX_RUNS:
                    self._give_up(stopped)
                    break
        seconds = time.monotonic() - started
        return Report(
            result=self._findings.result(seconds, self._doubts()),
            failed_cells={index: each.failure for index, each in self._findings.failed.items()},
            outputs=self._findings.outputs if self._order.job.keep_outputs else {},
            slowest_step_seconds=self._steps.slowest,
            credits=self._steps.credits,
            forms=self._steps.forms,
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

    def _doubts(self) -> tuple[Doubt, ...]:
        doubts, failed = self._findings.doubts(), self._findings.failed
        cases = {case.name: q.name for q in self._questions.values() for case in q.cases}

        def about_time() -> Iterator[tuple[str, Iterable[str]]]:
            if self._steps.budget.past_deadline:
                yield "Gradescope's time ran out before the notebook had ended.", self._questions
            for step, stop in self._steps.overruns.items():
                if not (reason := stopped_early(stop, self._has_finished)):
                    continue
                if isinstance(step, str):
                    yield reason, [cases[step]]
                elif step in failed:
                    yield reason, doubts.cost_of(failed[step])

        return doubts.find(about_time(), self._replay)

    def _has_finished(self, function: str) -> bool:
        """Whether a check that names the function has had an answer from it."""
        return any(
            result.outcome in ("passed", "wrong") and function in names_in(case.source)
            for name, (judged, _) in self._findings.judged.items()
            for case, result in zip(self._questions[name].cases, judged.cases, strict=True)
        )

    def _replay(self, indices: list[int]) -> set[int]:
        """Those of these cells that also fail in the order in which the student ran them."""
        failed = self._findings.failed
        stopped = {index for index, each in failed.items() if each.error.startswith("This code")}
        counts = {index: cell.count for index, cell in enumerate(self._cells) if cell.count}
        wanted = [index for index in indices if index in counts and index not in stopped]
        last = max((counts[index] for index in wanted), default=0)
        order = sorted((index for index in counts if counts[index] <= last), key=counts.__getitem__)
        as_written = [
            n for n, cell in enumerate(self._cells) if cell.kind == "code" and cell.source
        ]
        if order == as_written[: len(order)]:
            return set(indices)
        findings = Findings(self._manifest, self._order.job.submission)
        steps, ran = Steps(self._assignment, self._order, self._bench, findings), set()
        with suppress(Stopped, Again), steps.new_worker():
            for index in (index for index in order if index not in stopped):
                steps.run_cell(index, lambda question: None)
                ran.add(index)
        return set(indices) - (ran - findings.failed.keys())
