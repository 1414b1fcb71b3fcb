"""Runs the solution for the audit, and tries each other answer in a copy of the worker."""

import itertools
import time
from typing import Any

from msgspec import msgpack

from ottermark.auditing.probes.records import Observation, Observed, Probe, Reading, Substitute
from ottermark.checks.verbs.edges import Untried, untried
from ottermark.judge import replies, runs, scoring, variants
from ottermark.judge.assignment import Assignment
from ottermark.judge.budget import Budget, Stopped
from ottermark.judge.session import Bench, Session
from ottermark.records.job import Order, Report
from ottermark.records.result import QuestionResult, Result, Variant
from ottermark.records.submission import Cell
from ottermark.worker.starting import AFRESH

_MOST_RESTARTS = 10


class _Read(replies.Reply, frozen=True, tag="read"):
    readings: dict[str, Reading]
    drew_random_numbers: bool


class _Recorded(replies.Reply, frozen=True, tag="recorded"):
    arguments: str


class _Lost(replies.Reply, frozen=True, tag="lost"):
    """The copy of the worker has died."""


class _CopyLost(Stopped):
    """The copy died or ran out of time. The worker that made it is ready for the next."""


class _Session(Session):
    REPLIES = replies.REPLIES | _Read | _Recorded | _Lost

    def exchange(self, op: str, **fields: Any) -> replies.Reply:
        reply = super().exchange(op, **fields)
        if isinstance(reply, _Lost):
            raise _CopyLost("timeout", "was stopped")
        return reply


def judge(assignment: Assignment, order: Order, bench: Bench) -> Report:
    if not order.probe:
        return runs.grade(assignment, order, bench)
    return _Probing(assignment, order, bench).run()


class _Probing:
    def __init__(self, assignment: Assignment, order: Order, bench: Bench) -> None:
        probe = msgpack.decode(order.probe, type=Probe)
        self._assignment, self._order, self._probe, self._bench = assignment, order, probe, bench
        self._manifest = assignment.manifest
        self._cells = order.job.submission.cells
        self._waiting = sorted(
            probe.substitutes, key=lambda substitute: substitute.after, reverse=True
        )
        self._observations: dict[int, Observation] = {}
        self._serial = itertools.count(1)

    def run(self) -> Report:
        limits = self._order.limits
        files = self._order.job.submission.files, self._assignment.files
        for _ in range(_MOST_RESTARTS + AFRESH * len(self._waiting)):
            self._budget = Budget(limits)
            with _Session(self._bench, self._budget, limits.memory_mb, *files) as self._session:
                try:
                    arguments = self._run_solution()
                except Stopped:  # A substitute took the worker with it. The rest are wanted.
                    continue
            observed = Observed(observations=self._observations, arguments=arguments)
            result = Result(status="ok", total=0, possible=0)
            return Report(result=result, observed=msgpack.encode(observed))
        raise RuntimeError("The solution could not be run to its end.")

    def _run_solution(self) -> str:
        self._session.begin(self._order.job.seed)
        if self._probe.record:
            self._session.request(replies.Done, "record", names=self._probe.record)
        for position in range(len(self._cells) + 1):
            while self._waiting and self._waiting[-1].after == position:
                self._try(self._waiting.pop())
            if self._waiting or self._probe.record:
                self._run_cells(self._cells[position : position + 1])
        if not self._probe.record:
            return ""
        return self._session.request(_Recorded, "recorded").arguments

    def _try(self, substitute: Substitute) -> None:
        seen: dict[str, Any] = {}
        started, memory = time.monotonic(), self._order.limits.memory_mb
        try:
            self._session.request(
                replies.Done, "snapshot", seconds=substitute.seconds, memory_mb=memory
            )
            seen["error"] = self._run_cells(substitute.cells)
            untried.set(edges := Untried() if substitute.rehearsal else None)
            if self._manifest.variant_cell:
                with self._budget.step():
                    chosen = variants.entered_in(self._session)[-1]
                given = variants.given_to(chosen, self._assignment)
                seen["variant"] = Variant(id=chosen, given=given)
            seen["result"] = self._check(substitute)
            seen["untried_edges"] = tuple(edges.lines()) if edges else ()
            with self._budget.step():
                read = self._session.request(
                    _Read, "read", names=substitute.names, arguments=self._probe.arguments
                )
            seen.update(readings=read.readings, drew_random_numbers=read.drew_random_numbers)
            if AFRESH:
                raise Stopped("error", "was used up")
            self._session.request(replies.Done, "discard")
        except _CopyLost:
            pass
        finally:
            seconds = time.monotonic() - started
            self._observations[substitute.key] = Observation(**seen, seconds=seconds)

    def _run_cells(self, cells: tuple[Cell, ...]) -> str:
        """The first error, if there is one."""
        errors = []
        for cell in cells:
            if cell.kind == "code" and cell.source.strip():
                with self._budget.step():
                    reply = self._session.run_cell(
                        cell, self._manifest.otter, index=next(self._serial)
                    )
                    while isinstance(reply, replies.CheckCalled):
                        reply = self._session.exchange("resume")
                if isinstance(reply, replies.Done) and reply.error:
                    errors.append(reply.error.message)
        return errors[0] if errors else ""

    def _check(self, substitute: Substitute) -> QuestionResult:
        question = next(q for q in self._manifest.questions if q.name == substitute.question)
        if self._manifest.otter.seed is not None:
            self._run_cells((Cell(label="", kind="code", source="pass"),))
        cases = []
        for case in question.cases:
            with self._budget.step():
                seconds = self._order.limits.step_seconds
                verdict = self._assignment.judge(case, self._session, seconds, substitute.rehearsal)
            cases.append(scoring.score_case(case, verdict))
        return scoring.score_question(question, cases)
