"""What the report says of a class, gathered a grade at a time so that memory stays small."""

import math
from array import array
from collections import Counter, defaultdict
from typing import NamedTuple

from ottermark.gradebook import Grade, QuestionGrade, WrittenGrade
from ottermark.outputs import statistics
from ottermark.outputs.wrong_answers import CheckAnswers
from ottermark.records.manifest import Manifest


class QuestionTally:
    """``counts`` are by outcome for an autograded question, and by state for a written one."""

    def __init__(self, name: str, possible: float) -> None:
        self.name, self.possible = name, possible
        self.counts: Counter[str] = Counter()
        self._checks: dict[str, CheckAnswers] = {}
        self._scores = array("d")
        # The scores of submissions that have a total, and their points on the other questions.
        self._paired, self._rests = array("d"), array("d")

    def add_autograded(self, own: QuestionGrade, total: float | None) -> None:
        # Points from an older bundle may be out of another maximum.
        if own.score is None or round(own.possible, 5) != self.possible:
            return
        if own.override or own.result is None:
            self.counts["passed" if own.score >= own.possible else "wrong"] += 1
        else:
            self.counts[own.result.outcome] += 1
        self._add(own.score, None if total is None else total - own.score)

    def add_verdicts(self, student: str, own: QuestionGrade) -> None:
        for case in own.result.cases if own.result else ():
            if case.name not in self._checks:
                self._checks[case.name] = CheckAnswers(case.name, hidden=case.hidden)
            self._checks[case.name].add(student, case)

    def add_written(self, own: WrittenGrade, autograded: float | None) -> None:
        self.counts[own.state] += 1
        if own.score is not None:
            self._add(own.score, autograded)

    def failed_checks(self) -> list[CheckAnswers]:
        return [check for check in self._checks.values() if check.passed < check.answered]

    def difficulty(self) -> float | None:
        """None until all are marked. Blanks get their 0 at once, so it would look too hard."""
        if self.counts["unmarked"]:
            return None
        return statistics.difficulty(self._scores, self.possible)

    def discrimination(self) -> float | None:
        if self.counts["unmarked"]:
            return None
        return statistics.discrimination(self._paired, self._rests)

    def is_reversed(self) -> bool:
        """Whether stronger students do worse on it, by two standard errors or more."""
        return (self.discrimination() or 0) * math.sqrt(len(self._paired)) < -2

    def _add(self, score: float, rest: float | None) -> None:
        self._scores.append(score)
        if rest is not None:
            self._paired.append(score)
            self._rests.append(rest)


class Listed(NamedTuple):
    """A student's row in the report."""

    key: str
    total: float | None
    written: float | None
    final: float | None
    needs_a_person: bool


class ClassTally:
    """``concerns``, ``notes`` and ``failures`` map a sentence to the students that it fits.

    ``places`` has the question that such a sentence is about for a student, where there is one.
    """

    def __init__(self, manifest: Manifest) -> None:
        self.names: dict[str, str] = {}
        self.listed: list[Listed] = []
        self.titles = manifest.titles
        self.places: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self.submissions: set[int] = set()
        self.penalised = 0
        self.concerns: dict[str, list[str]] = defaultdict(list)
        self.notes: dict[str, list[str]] = defaultdict(list)
        self.failures: dict[str, list[str]] = defaultdict(list)
        self.questions = [QuestionTally(q.name, q.possible) for q in manifest.questions]
        self.written = [QuestionTally(q.name, q.points) for q in manifest.written]
        self._autograded_points = manifest.possible
        self._totals: list[float] = []
        self._finals: list[float] = []

    def add(self, grade: Grade) -> None:
        key = grade.student.key
        self.names[key] = grade.student.name
        self.listed.append(
            Listed(key, grade.total, grade.written_total, grade.final, bool(grade.attention))
        )
        self.penalised += grade.penalty is not None
        causes = _causes(grade, self.titles)
        doubts = {doubt.reason: doubt.questions[0] for doubt in grade.doubts if doubt.questions}
        for sentence, question in (causes | doubts).items():
            self.places[sentence][key] = question
        for students, sentences in (
            (self.concerns, grade.attention),
            (self.notes, grade.notes),
            (self.failures, causes),
        ):
            for sentence in sentences:
                students[sentence].append(key)
        if grade.total is not None and grade.possible == self._autograded_points:
            self._totals.append(grade.total)
        if grade.final is not None:
            self._finals.append(grade.final)
        # A group's answer is one answer, however many students share its grade.
        if grade.submission not in self.submissions:
            self.submissions.add(grade.submission)
            self._add_answers(grade)

    @property
    def to_mark(self) -> int:
        return sum(question.counts["unmarked"] for question in self.written)

    @property
    def final(self) -> bool:
        """Whether the distribution is of final grades, and not of autograded scores."""
        return not self.to_mark or not self.questions

    @property
    def possible(self) -> float:
        return self._autograded_points + sum(q.possible for q in self.written if self.final)

    def distribution(self) -> statistics.Distribution | None:
        return statistics.distribution(self._finals if self.final else self._totals, self.possible)

    def _add_answers(self, grade: Grade) -> None:
        unscaled = None if grade.total is None else sum(q.score or 0 for q in grade.questions)
        for tally, own in zip(self.questions, grade.questions, strict=True):
            tally.add_autograded(own, unscaled)
            if not grade.outdated:
                tally.add_verdicts(grade.student.key, own)
        for tally, answer in zip(self.written, grade.written, strict=True):
            tally.add_written(answer, unscaled)


def _causes(grade: Grade, titles: dict[str, str]) -> dict[str, str]:
    """Each error that cost points, and its first question. It names no cell, as those differ."""
    causes: dict[str, str] = {}
    for result in grade.result.questions:
        if result.outcome == "blank":
            continue
        if result.cause and result.outcome != "passed":
            causes.setdefault(result.cause.message, result.name)
        elif result.outcome in ("error", "timeout"):
            failed = [case.message for case in result.cases if case.outcome == result.outcome]
            for message in failed[:1]:
                causes[f"{titles.get(result.name, result.name)}: {message}"] = result.name
    return causes
