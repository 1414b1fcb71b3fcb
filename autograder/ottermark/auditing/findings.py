"""Draws a question's conclusions from what its attempts earned."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from ottermark.auditing.attempts import Attempt, Purpose
from ottermark.auditing.equivalence import Readings, differences
from ottermark.auditing.exercises import Exercise
from ottermark.auditing.probes.records import Observation
from ottermark.auditing.report import Finding, QuestionAudit
from ottermark.records.result import QuestionResult

# np.isclose's own absolute tolerance, which most people do not know is there.
_TINY = 1e-8
_TRACEBACK = "Traceback (most recent call last): "


class Evidence:
    """``reruns`` are the solution's under other seeds. An exercise ``is_random`` if it draws."""

    def __init__(
        self,
        exercise: Exercise,
        seen: Mapping[Attempt, Observation],
        reruns: list[Observation],
        is_random: bool,
    ) -> None:
        self._exercise, self._seen, self._reruns = exercise, seen, reruns
        ((_, self._solution),) = self._tried("solution")
        self.readings: Readings = self._solution.readings or {}
        self._redrawn = [seen for _, seen in self._tried("reseeded")]
        runs = self._redrawn or reruns
        self._scatter = [run.readings for run in runs if run.readings and is_random]
        self._others = [seen.readings for _, seen in self._tried("also right") if seen.readings]

    def conclude(self, others: list[Finding]) -> QuestionAudit:
        """``others`` are the findings on leaks and on variants."""
        tally: Counter[str] = Counter()
        survivors = []
        for attempt, seen in self._tried("mutant"):
            if seen.result is None:
                tally["stopped"] += 1
            elif self._is_equivalent(attempt, seen):
                tally["equivalent"] += 1
            elif _has_full_marks(seen.result):
                survivors.append(attempt.description)
            elif seen.result.score is not None:
                tally.update(caught=1, raised=bool(seen.error) or seen.result.outcome == "error")
        findings = [
            *self._blank(),
            *self._trivial(),
            *self._passing_anything(),
            *self._breaking(),
            *self._right_answers(),
            *self._flaky(),
            *others,
        ]
        return QuestionAudit(
            name=self._exercise.question.name,
            findings=tuple(dict.fromkeys(findings)),
            caught=tally["caught"],
            raised=tally["raised"],
            survivors=tuple(survivors),
            equivalent=tally["equivalent"],
            stopped=tally["stopped"],
            trivial_answers=len(self._tried("trivial")),
            other_right_answers=len(self._tried("also right")),
            untried_edges=tuple(
                line for _, seen in self._tried("rehearsal") for line in seen.untried_edges
            ),
        )

    def _tried(self, *purposes: Purpose) -> list[tuple[Attempt, Observation]]:
        return [
            (attempt, seen)
            for attempt, seen in self._seen.items()
            if attempt.exercise is self._exercise and attempt.purpose in purposes
        ]

    def _is_equivalent(self, attempt: Attempt, seen: Observation) -> bool:
        # The few arguments tried cannot show that a changed condition never matters.
        if seen.readings is None or attempt.site == "guard":
            return False
        differing = differences(seen.readings, self.readings, self._scatter)
        for other in self._others:
            differing &= differences(seen.readings, other)
        if attempt.site == "grid" and not seen.error:
            return all("<plot" in path for path in differing)
        return not differing

    def _wrong(self, *purposes: Purpose) -> list[tuple[Attempt, QuestionResult]]:
        return [
            (attempt, seen.result)
            for attempt, seen in self._tried(*purposes)
            if seen.result and not seen.error and not self._is_equivalent(attempt, seen)
        ]

    def _blank(self) -> Iterator[Finding]:
        for _, seen in self._tried("blank"):
            if seen.result and seen.result.score:
                cases = ", ".join(case.name for case in seen.result.cases if case.score)
                yield Finding(
                    "blank earns marks", f"Left as handed out, it earns the points of {cases}."
                )

    def _trivial(self) -> Iterator[Finding]:
        passing: dict[str, list[str]] = {}
        for attempt, result in self._wrong("trivial"):
            if len(attempt.spoilt) == 1 and _has_full_marks(result):
                passing.setdefault(attempt.spoilt[0], []).append(attempt.description)
        for name, fillers in passing.items():
            parts = {
                path: part for path, part in self.readings.items() if re.match(rf"{name}\b", path)
            }
            sizes = [abs(number) for part in parts.values() for number in part.numbers]
            tests = "".join(case.source for case in self._exercise.question.cases)
            if (
                "0" in fillers
                and 0 < max(sizes, default=0) <= _TINY
                and re.search("close|approx", tests)
            ):
                yield Finding(
                    "absolute tolerance",
                    f"`{name}` is {max(sizes):.3g}, yet 0 keeps full marks. np.isclose and "
                    "np.allclose add an absolute tolerance of 1e-08. "
                    "Pass atol=0, or use expect(...).close_to.",
                )
                continue
            what = " or ".join(fillers)
            if any(path.startswith(f"{name}<plot") for path in parts):
                what = "an empty plot"
            elif any(path.startswith(f"{name}(") for path in parts):
                what = f"a function that always gives {what}"
            elif len(sizes) > 1 and (values := [each for each in fillers if each != "text"]):
                what = f"data of the same shape in which every value is {' or '.join(values)}"
            yield Finding("trivial answer passes", f"`{name}` keeps full marks as {what}.")

    def _passing_anything(self) -> Iterator[Finding]:
        wrong = self._wrong("trivial", "mutant")
        for place, case in enumerate(self._exercise.question.cases):
            if wrong and case.points and all(r.cases[place].outcome == "passed" for _, r in wrong):
                yield Finding(
                    "passes anything",
                    f"{case.name} carries points, and passed all {len(wrong)} wrong answers tried.",
                )

    def _breaking(self) -> Iterator[Finding]:
        reported = set()
        for attempt, seen in self._tried("rehearsal", "blank", "trivial", "mutant"):
            for case in seen.result.cases if seen.result else ():
                if case.outcome != "fault" or case.name in reported:
                    continue
                reported.add(case.name)
                lines = case.detail.splitlines()
                cause = " ".join(lines[:1] + lines[1:][-1:]).removeprefix(_TRACEBACK)
                if attempt.purpose == "rehearsal":
                    yield Finding("rehearsal fails", f"{case.name}: {cause}")
                else:
                    answer = f"{attempt.purpose} answer {', '.join(attempt.spoilt)}".strip()
                    yield Finding(
                        "check breaks",
                        f"{case.name} would need staff for this {answer}. {cause}\n"
                        f"{attempt.description}".strip(),
                    )

    def _right_answers(self) -> Iterator[Finding]:
        if not passes(self._solution):
            yield Finding("solution fails", why_it_fails(self._solution))
        for attempt, seen in self._tried("also right"):
            if not passes(seen):
                yield Finding(
                    "right answer fails", f"ALSO RIGHT {attempt.description}: {why_it_fails(seen)}"
                )

    def _flaky(self) -> Iterator[Finding]:
        runs = self._reruns
        # Under a seed that is handed out, a check may want those very draws, and then fails for
        # all others unless the answer has few possible values. One that passes some is flaky.
        is_continuous = len({repr(run.readings) for run in self._redrawn}) > 0.6 * len(
            self._redrawn
        )
        if is_continuous and any(map(passes, self._redrawn)):
            runs = self._redrawn
        failed = [seen for seen in runs if not passes(seen)]
        if failed and passes(self._solution):
            yield Finding(
                "flaky",
                f"The solution fails under {len(failed)} of {len(runs)} other seeds. "
                f"Judge a simulation with expect(...).estimates.\n{why_it_fails(failed[0])}",
            )


def _has_full_marks(result: QuestionResult) -> bool:
    return result.score is not None and result.score >= result.possible


def passes(seen: Observation) -> bool:
    """A right answer passes the checks that carry no points, too."""
    return seen.result is not None and all(case.outcome == "passed" for case in seen.result.cases)


def why_it_fails(seen: Observation) -> str:
    if seen.result is None:
        return "It crashed, or ran far longer than the solution."
    case = next(case for case in seen.result.cases if case.outcome != "passed")
    return "\n".join(filter(None, [seen.error, f"{case.name}: {case.message}", case.detail]))
