"""Turns verdicts into points."""

from collections.abc import Sequence

from msgspec.structs import replace

from ottermark.checks.verdicts import Verdict
from ottermark.judge.budget import Stopped
from ottermark.judge.causes import FailedCell
from ottermark.judge.replies import tidy
from ottermark.records.manifest import Case, Question
from ottermark.records.result import CaseResult, Outcome, QuestionResult, Status

_WORST_FIRST: tuple[Outcome, ...] = ("fault", "timeout", "error", "wrong", "blank", "passed")


class Unconfirmed(Verdict):
    """The worker reported a plain test's pass that its evidence does not bear out."""


def score_case(case: Case, verdict: Verdict, outcome: Outcome | None = None) -> CaseResult:
    passed = verdict.outcome == "passed"
    authors = case.success_message if passed else case.failure_message
    return CaseResult(
        name=case.name,
        hidden=case.hidden,
        outcome=outcome or verdict.outcome,
        score=case.points * verdict.credit,
        possible=case.points,
        message=tidy("\n".join(filter(None, (authors, verdict.message)))),
        detail=tidy(verdict.detail),
        answer=tidy(verdict.answer, 200),
        mistake=tidy(verdict.mistake),
        unconfirmed=isinstance(verdict, Unconfirmed),
        variant=verdict.variant,
        fits_standard=verdict.fits_standard,
    )


def unfinished(case: Case, subject: str, stop: Stopped) -> CaseResult:
    verdict = Verdict(outcome="error", credit=0, message=f"{subject} {stop.reason}.")
    return score_case(case, verdict, stop.outcome)


def score_question(question: Question, cases: Sequence[CaseResult]) -> QuestionResult:
    counted = [case for case in cases if case.possible or question.all_or_nothing] or cases
    gates = {case.name for case in question.cases if case.gate}
    shut = [case for case in cases if case.name in gates and case.outcome in ("wrong", "fault")]
    if any(case.outcome == "wrong" for case in shut):
        cases = [replace(case, score=0) for case in cases]
    outcomes = {case.outcome for case in (*counted, *shut)}
    outcome = next((each for each in _WORST_FIRST if each in outcomes), _WORST_FIRST[-1])
    score = round(sum(case.score for case in cases), 5)
    if question.all_or_nothing and outcome != "passed":
        score = 0
    return QuestionResult(
        name=question.name,
        outcome=outcome,
        score=None if outcome == "fault" else score,
        possible=question.possible,
        cases=tuple(cases),
    )


def blame(result: QuestionResult, failed: FailedCell | None) -> QuestionResult:
    if failed is None or result.outcome in ("passed", "fault"):
        return result
    outcome = result.outcome if failed.from_placeholder else failed.failure.outcome
    return replace(result, outcome=outcome, cause=failed.failure)


def status_of(questions: Sequence[QuestionResult]) -> tuple[Status, str]:
    """The submission's status, and one line on its cause that quotes no hidden check."""
    status: Status
    for status in ("fault", "timeout", "error"):
        for question in questions:
            if question.outcome != status:
                continue
            if status == "fault":
                return status, f"A check of {question.name} could not be run."
            if question.cause is not None:
                return status, str(question.cause)
            ending = "timed out" if status == "timeout" else "failed"
            return status, f"Code called by a check of {question.name} {ending}."
    return "ok", ""
