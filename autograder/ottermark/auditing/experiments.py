"""Puts one assignment's attempts to the engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path

from msgspec import msgpack

from ottermark.auditing.attempts import Attempt
from ottermark.auditing.exercises import Exercise
from ottermark.auditing.probes.records import Observation, Observed, Probe, Substitute
from ottermark.engine.pool import Pool
from ottermark.errors import OttermarkError
from ottermark.records.job import Job, Limits, Order
from ottermark.records.submission import Submission

# A mutant may loop for ever, so it gets little more time than the solution took.
_LEAST_SECONDS = 0.75
_TIMES_THE_SOLUTION = 4
_PATIENT = ("solution", "reseeded", "rehearsal", "also right", "variant", "copied")


@dataclass(frozen=True)
class Run:
    """One pass through a solution, with the attempts to try on the way."""

    solution: Submission
    attempts: Sequence[Attempt]
    seed: int = 0


class Experiments:
    def __init__(self, pool: Pool, root: Path, limits: Limits) -> None:
        self._pool, self._root, self._limits = pool, root, limits
        self._arguments = ""
        self._seconds: dict[Exercise, float] = {}

    def record_arguments(self, solution: Submission, names: Iterable[str]) -> None:
        """Learn what the solution's functions are called with."""
        (observed,) = self._send([(Run(solution, ()), Probe(record=tuple(names)))])
        self._arguments = observed.arguments

    def observe(self, runs: Sequence[Run]) -> list[dict[Attempt, Observation]]:
        probes = [
            Probe(
                substitutes=tuple(starmap(self._substitute, enumerate(run.attempts))),
                arguments=self._arguments,
            )
            for run in runs
        ]
        results = [
            {attempt: observed.observations[key] for key, attempt in enumerate(run.attempts)}
            for run, observed in zip(runs, self._send(zip(runs, probes, strict=True)), strict=True)
        ]
        for result in results:
            for attempt, seen in result.items():
                if attempt.purpose == "solution":
                    self._seconds.setdefault(attempt.exercise, seen.seconds)
        return results

    def _substitute(self, key: int, attempt: Attempt) -> Substitute:
        exercise = attempt.exercise
        seconds = self._limits.step_seconds
        if attempt.purpose not in _PATIENT:
            seconds = _LEAST_SECONDS + _TIMES_THE_SOLUTION * self._seconds[exercise]
        return Substitute(
            key=key,
            question=exercise.question.name,
            after=exercise.stop if attempt.afterwards else exercise.start,
            cells=attempt.cells,
            names=() if attempt.purpose in ("rehearsal", "blank", "copied") else exercise.answers,
            seconds=seconds,
            rehearsal=attempt.purpose in ("rehearsal", "variant"),
        )

    def _send(self, probes: Iterable[tuple[Run, Probe]]) -> list[Observed]:
        orders = (
            Order(
                job=Job(key=str(key), submission=run.solution, seed=run.seed),
                bundle=str(self._root),
                limits=self._limits,
                probe=msgpack.encode(probe),
            )
            for key, (run, probe) in enumerate(probes)
        )
        reports = {int(order.job.key): report for order, report in self._pool.run(orders)}
        observed = []
        for _, report in sorted(reports.items()):
            if not report.observed:
                raise OttermarkError(report.result.cause)
            observed.append(msgpack.decode(report.observed, type=Observed))
        return observed
