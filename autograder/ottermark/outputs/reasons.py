"""Why a question lost points: one reason for each loss, worded for after the deadline."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ottermark.checks.verdicts import NOTHING_DRAWN
from ottermark.records.result import CaseResult, Failure, QuestionResult

# A check's message starts by naming the answer that it is about.
_ANSWER = re.compile(r"^`([^`\n]+)`.*", re.MULTILINE)
_NO_ANSWER = "This answer, or an earlier one that it needs, was not filled in."
_ALL_OR_NOTHING = "This question earns its points only when all of it is right."


class Reason(NamedTuple):
    """``text`` is plain but for `code`. ``code`` is the student's own line that failed."""

    text: str
    points: float
    code: str = ""


def reasons(result: QuestionResult, gates: Collection[str]) -> list[Reason]:
    """Their points add up to what the question lost. Breaking one of the ``gates`` costs all."""
    for case in result.cases:
        if case.name in gates and case.outcome == "wrong" and result.score is not None:
            return [Reason(case.message, result.possible)]
    failed = [case for case in result.cases if case.outcome != "passed"]
    counted = [case for case in failed if case.possible] or failed
    blank = [case for case in counted if case.outcome == "blank"]
    found = []
    if result.cause and result.outcome != "passed":
        stopped = _stopped(result.cause, at_placeholder=result.outcome == "blank")
        found.append(Reason(stopped, sum(map(_lost, blank)), result.cause.code))
    elif blank:
        found.append(Reason(_unanswered(blank), sum(map(_lost, blank))))
    # A check of an answer's form has no points, but says best what is wrong with such an answer.
    unpaid = "\n".join(case.message for case in failed if not case.possible)
    forms = {match[1]: match[0] for match in _ANSWER.finditer(unpaid)}
    lost: defaultdict[str, float] = defaultdict(float)
    for case in counted:
        if case.outcome != "blank":
            answer = next(iter(_ANSWER.findall(case.message)), "")
            is_vague = case.possible and case.outcome == "wrong" and not case.mistake
            message = forms.get(answer, case.message) if is_vague else case.message
            lost[message or "A check failed."] += _lost(case)
    found += [Reason(text, points) for text, points in lost.items()]
    if result.score is not None:
        rest = result.possible - result.score - sum(reason.points for reason in found)
        found += [Reason(_ALL_OR_NOTHING, rest)] if rest > 0.005 and failed else []
    return found


def _stopped(cause: Failure, *, at_placeholder: bool) -> str:
    where = cause.cell if cause.line is None else f"line {cause.line} of {cause.cell}"
    if at_placeholder:
        return f"Your code stopped at {where}, which met a `...` that was not filled in."
    return f"Your code stopped at {where}. {cause.message}"


def _unanswered(cases: list[CaseResult]) -> str:
    messages = "\n".join(case.message for case in cases)
    answers = [answer.partition("(")[0] for answer in _ANSWER.findall(messages)]
    *others, last = [f"`{name}`" for name in dict.fromkeys(answers)] or [""]
    names = f"{', '.join(others)} or {last}" if others else last
    if names and all(NOTHING_DRAWN in case.message for case in cases):
        return f"Nothing was drawn on {names}. Any plot that you saw was on another figure."
    return f"No answer was found in {names}." if names else _NO_ANSWER


def _lost(case: CaseResult) -> float:
    return 0 if case.outcome == "fault" else case.possible - case.score
