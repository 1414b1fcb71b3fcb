"""Runs a submission's cells in order, and checks each question in its place."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from ottermark.judge import scoring
from ottermark.judge.assignment import Assignment
from ottermark.judge.budget import Stopped
from ottermark.judge.causes import names_in
from ottermark.judge.doubts import stopped_early
from ottermark.judge.findings import Findings
from ottermark.judge.places import Places, Spot
from ottermark.judge.session import Bench
from ottermark.judge.steps import Again, Steps
from ottermark.judge.variants import with_variant
from ottermark.records.job import Order, Report
from ottermark.records.manifest import Manifest
from ottermark.records.result import CaseResult, Doubt, Result
from ottermark.records.submission import Cell

MAX_RUNS = 100
# A check inside an endless loop must not keep the judge at work in the student's place.
MAX_CHECKS_IN_A_CELL = 20
_START = Cell(label="", kind="raw", source="")
_SET_TWICE = (
    "A check cell was deleted or never reached, and its answer is set in more than one place. "
    "Only one of them was graded."
)


class Trial:
    """Grades by ``manifest``, which is the assignment's own or its public part.

    A question with hidden checks is scored once, at its spot among the ``places``. Any other is
    scored whenever the notebook asks, and the last time counts. What hung or crashed in an
    ``earlier`` trial of the same notebook is not waited for again.
    """

    def __init__(
        self,
        assignment: Assignment,
        manifest: Manifest,
        order: Order,
        bench: Bench,
        places: Places | None = None,
        earlier: "Trial | None" = None,
    ) -> None:
        self._assignment, self._order, self._bench = assignment, order, bench
        self._manifest, self._submission = manifest, order.job.submission
        self._cells = self._submission.cells
        self._places = places or Places(manifest, self._submission, None)
        self._spots = self._places.spots
        # Otter checks what is left over in the order of the tests' file names.
        by_file = sorted(manifest.questions, key=lambda question: f"{question.name}.py")
        self._questions = {question.name: question for question in by_file}
        # The handout's check cells, a third of all cells, need not go to the worker and back.
        self._lone_checks = {f'grader.check("{name}")': name for name in self._questions}
        self._findings = Findings(manifest, self._submission)
        self._steps = Steps(assignment, manifest, order, bench, self._findings)
        if earlier is not None:
            self._steps.learn_from(earlier._steps)
        # The position at which each question was last checked, in this run of the notebook.
        self._checked: dict[str, int] = {}
        # A crash has the notebook run again, which must not be a second try at a hidden check.
        self._first_verdicts: dict[str, CaseResult] = {}
        self.last_calls: dict[str, Spot] = {}
        self.gave_up = False

    def run(self, on_score: Callable[[], None] | None = None) -> None:
        self._on_score, started = on_score, time.monotonic()
        for runs in range(1, MAX_RUNS + 1):
            try:
                with self._steps.new_worker():
                    self._checked.clear()
                    self.last_calls.clear()
                    self._check_at_the_end(guessed=self._run_notebook())
                    self._steps.ask_for_ids()
                break
            except Again:
                continue
            except Stopped as stopped:
                if self._steps.budget.left <= 0 or runs == MAX_RUNS:
                    self._give_up(stopped)
                    break
        self._seconds = time.monotonic() - started

    def so_far(self) -> Result:
        return self._with_variant(self._findings.result())

    def report(self) -> Report:
        return Report(
            result=self._with_variant(self._findings.result(self._seconds, self._doubts())),
            failed_cells={index: each.failure for index, each in self._findings.failed.items()},
            outputs=self._findings.outputs if self._order.job.keep_outputs else {},
            slowest_step_seconds=self._steps.slowest,
            credits=self._steps.credits,
            forms=self._steps.forms,
        )

    def _with_variant(self, result: Result) -> Result:
        return with_variant(result, self._assignment, self._submission, self._steps.entered_ids)

    def _run_notebook(self) -> set[str]:
        """Returns the public questions that were checked in a place of our choosing."""
        places, due = self._submission.places, defaultdict(list)
        for name, question in self._questions.items():
            if spot := self._spots.get(name):
                if spot.call == 0 and (
                    spot.position < len(self._cells) or self._places.is_listed(name)
                ):
                    due[spot.position].append(name)
            elif not places[name].inferred or question.place is not None:
                due[min(places[name].after, len(self._cells))].append(name)
        guessed = set()
        for position, cell in enumerate((_START, *self._cells)):
            if cell.kind == "code":
                self._run_cell(cell, position)
            for name in due[position]:
                listed = self._places.is_listed(name)
                if name not in self._checked or (self._checked[name] < position and listed):
                    self._steps.reseed()
                    self._check(name, position)
                    if listed:
                        self.last_calls[name] = Spot(position)
                    elif name not in self._spots:
                        guessed.add(name)
        return guessed

    def _run_cell(self, cell: Cell, position: int) -> None:
        calls: Counter[str] = Counter()

        def on_check(name: str) -> None:
            if name not in self._questions:
                return
            calls[name] += 1
            here = self.last_calls[name] = Spot(position, calls[name])
            if self._spots.get(name) == here:
                self._check(name, position)
            elif calls[name] > MAX_CHECKS_IN_A_CELL:
                if name not in self._spots:
                    self._checked.pop(name, None)  # It is checked once the cell has ended.
            elif name in self._spots:
                # As in Jupyter, this runs the public checks, which may change the student's data.
                for case in self._questions[name].cases:
                    if not case.hidden:
                        self._steps.run_case(case, position)
            else:
                self._check(name, position)

        if name := self._lone_checks.get(cell.source):
            self._steps.reseed()
            on_check(name)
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
        question, cases = self._questions[name], []
        for case in question.cases:
            result = self._steps.run_case(case, position)
            if name in self._spots:
                result = self._first_verdicts.setdefault(case.name, result)
            cases.append(result)
        self._findings.judged[name] = scoring.score_question(question, cases), position
        self._checked[name] = position
        if self._on_score is not None:
            self._on_score()

    def _give_up(self, stopped: Stopped) -> None:
        self.gave_up = True
        for name, question in self._questions.items():
            cases = [scoring.unfinished(case, "The notebook", stopped) for case in question.cases]
            unreached = scoring.score_question(question, cases), self._submission.places[name].after
            self._findings.judged.setdefault(name, unreached)

    def _doubts(self) -> tuple[Doubt, ...]:
        doubts, failed = self._findings.doubts(), self._findings.failed
        cases = {case.name: q.name for q in self._questions.values() for case in q.cases}

        def known() -> Iterator[tuple[str, Iterable[str]]]:
            for name, (result, position) in self._findings.judged.items():
                lost = name in self._spots and result.outcome != "passed"
                if lost and self._places.set_twice(self._questions[name], position):
                    yield _SET_TWICE, [name]
            if self._steps.budget.past_deadline:
                yield "Gradescope's time ran out before the notebook had ended.", self._questions
            for step, stop in self._steps.overruns.items():
                if not (reason := stopped_early(stop, self._has_finished)):
                    continue
                if isinstance(step, str):
                    yield reason, [cases[step]]
                elif step in failed:
                    yield reason, doubts.cost_of(failed[step])

        return doubts.find(known(), self._replay)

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
        findings, ran = Findings(self._manifest, self._submission), set()
        steps = Steps(self._assignment, self._manifest, self._order, self._bench, findings)
        with suppress(Stopped, Again), steps.new_worker():
            for index in (index for index in order if index not in stopped):
                steps.run_cell(index, lambda question: None)
                ran.add(index)
        return set(indices) - (ran - findings.failed.keys())
