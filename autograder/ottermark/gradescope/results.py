"""A result in the format of Gradescope's results.json, laid out as Otter lays it out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from textwrap import indent
from typing import Any

from ottermark.records.late import Penalty
from ottermark.records.manifest import Manifest, Question, WrittenQuestion
from ottermark.records.result import CaseResult, Failure, QuestionResult, Result, WrittenAnswer

MAX_MESSAGE = 2_000
MAX_OUTPUT = 20_000
MAX_FAILURES = 10

# The default at the top level renders HTML, and students' own words are quoted there.
PLAIN_TEXT = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")

_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_VERDICTS = {
    "passed": "passed",
    "wrong": "failed",
    "blank": "no answer",
    "error": "error",
    "timeout": "timed out",
    "fault": "could not be checked",
}


def results_json(
    manifest: Manifest,
    result: Result,
    penalty: Penalty | None = None,
    *,
    public: Result | None = None,
    notice: str = "",
    overrides: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """The contents of results.json. ``overrides`` has the reasons for scores that staff set.

    All that is visible at once is made from ``public``, the run that saw nothing hidden. Without
    one, the file is for staff until grades are published.
    """
    visibility = _question_visibility(manifest)
    by_name = {question.name: question for question in result.questions}
    answers = {answer.name: answer for answer in result.written}
    graded, shown = result.total is not None, public or result

    tests = []
    if not manifest.otter.show_hidden or manifest.otter.force_public_test_summary:
        tests.append(_public_entry(manifest, shown))
    if not graded and shown.total is not None:
        tests.append(_entry("Not a grade", visibility, _not_a_grade(result), status="failed"))
    for question in manifest.questions:
        reason = (overrides or {}).get(question.name)
        tests.append(_question_entry(question, by_name.get(question.name), visibility, reason))
    # A hidden entry makes Gradescope conceal the total, so these are as visible as the questions.
    tests += [_written_entry(each, answers.get(each.name), visibility) for each in manifest.written]
    doubts = [f"{', '.join(each.questions)}: {each.reason}" for each in result.doubts]
    if text := _paragraphs([*doubts, _penalty_left(manifest, result, penalty)]):
        tests.append(_entry("Needs a person", visibility, text, status="failed"))
    if not graded or (result.detail and visibility == "hidden"):
        text = _paragraphs([f"Status: {result.status}", result.cause, result.detail])
        tests.append(_entry("For staff", "hidden", text, status="passed" if graded else "failed"))

    score = result.total
    if score is None:
        earned = [question.score for question in result.questions if question.score]
        score = manifest.total(sum(earned)) if earned else 0
    penalty = penalty if shown.total is not None else None
    report: dict[str, Any] = {
        "score": penalty.applied_to(score) if penalty else score,
        **PLAIN_TEXT,
        "tests": tests,
        "extra_data": {"graded": graded},
    }
    if not graded:
        report["extra_data"]["reason"] = "unreadable" if result.status == "unreadable" else "fault"
    if result.doubts:
        report["extra_data"]["needs_a_person"] = [doubt.reason for doubt in result.doubts]
    if penalty:
        report["extra_data"] |= {"days_late": penalty.days, "late_penalty": penalty.points}
    if notice and shown.total is None:
        notice = "This does not count as an attempt."
    if output := _paragraphs([_not_a_grade(shown), str(penalty or ""), notice]):
        report["output"] = _clip(output, MAX_OUTPUT)
    if manifest.otter.show_stdout:
        report["stdout_visibility"] = "after_published"
    return report


def _penalty_left(manifest: Manifest, result: Result, penalty: Penalty | None) -> str:
    """Gradescope adds the written marks later, so only a marker can charge these points."""
    if penalty is None or result.total is None or not any(q.points for q in manifest.written):
        return ""
    if (left := round(penalty.points - result.total, 5)) <= 0:
        return ""
    return (
        f"The late penalty is {left:g} more than the autograded score. On Gradescope, staff take "
        "that from the written marks."
    )


def _question_visibility(manifest: Manifest) -> str:
    if manifest.otter.show_all_public and not manifest.has_hidden:
        return "visible"
    return "after_published" if manifest.otter.show_hidden else "hidden"


def details(result: Result) -> str:
    """The expected values and tracebacks that no entry shown to students may hold."""
    cases = (case for question in result.questions for case in question.cases)
    return _case_lines((case for case in cases if case.outcome != "passed"), staff=True)


def _not_a_grade(result: Result) -> str:
    if result.total is not None:
        return ""
    if result.status == "unreadable":
        return (
            "This is not a grade: your submission could not be read.\n"
            f"{_clip(result.cause)}\n"
            "Submit it again, and tell the course staff if that does not help."
        )
    # A fault's cause may quote a hidden check.
    return (
        "This is not a grade: the grader failed, through no fault of yours.\n"
        "Tell the course staff, who can grade this submission again."
    )


def _public_entry(manifest: Manifest, result: Result) -> dict[str, Any]:
    by_name = {question.name: question for question in result.questions}
    public = {
        name: [case for case in question.cases if not case.hidden]
        for name, question in by_name.items()
    }
    checks = [
        f"{name} results:\n{indent(_case_lines(cases, staff=False), '    ')}"
        for name, cases in public.items()
        if cases
    ]
    still_to_come = _still_to_come(manifest) if by_name or result.total is not None else ""
    text = _paragraphs(
        [
            _not_a_grade(result),
            still_to_come,
            *_failed_cells(result.failures),
            *(f"Note: {_clip(note)}" for note in result.notes),
            *checks,
        ]
    )
    passed = result.total is not None and all(
        case.outcome == "passed" for cases in public.values() for case in cases
    )
    return _entry("Public Tests", "visible", text, status="passed" if passed else "failed")


def _still_to_come(manifest: Manifest) -> str:
    available = sum(question.possible for question in manifest.questions)
    hidden = sum(question.hidden_points for question in manifest.questions)
    sentences = []
    if hidden:
        points = round(hidden / available * manifest.possible, 2)
        sentences.append(
            f"Only the public checks are shown here. Hidden checks decide {points:g} of the "
            f"{manifest.possible:g} autograded points."
        )
    if written := sum(question.points for question in manifest.written):
        sentences.append(f"Staff will mark the written answers, out of {written:g}.")
    return " ".join(sentences)


def _failed_cells(failures: tuple[Failure, ...]) -> Iterator[str]:
    for index, failure in enumerate(failures[:MAX_FAILURES]):
        lead = "Also failed" if index else "The first cell that failed"
        yield f"{lead}: {_failure_lines(failure)}"
    if len(failures) > MAX_FAILURES:
        yield f"Further cells that failed: {len(failures) - MAX_FAILURES}."


def _failure_lines(failure: Failure) -> str:
    return f"{_clip(str(failure))}\n{indent(_clip(failure.code), '    ')}".rstrip()


def _question_entry(
    question: Question, result: QuestionResult | None, visibility: str, override: str | None
) -> dict[str, Any]:
    score = result.score if result else None
    parts = [f"Staff set this score: {_clip(override)}" if override else ""]
    if score is None:
        parts.append("This question was not graded, so its 0 is not a grade.")
    if result:
        parts.append(_case_lines(result.cases, staff=visibility == "hidden"))
        parts.append(f"Cause: {_failure_lines(result.cause)}" if result.cause else "")
    entry = _entry(
        question.name,
        visibility,
        _paragraphs(parts),
        score=round(score or 0, 5),
        max_score=round(result.possible, 5) if result else question.possible,
    )
    return entry if score is not None else entry | {"status": "failed"}


def _case_lines(cases: Iterable[CaseResult], *, staff: bool) -> str:
    lines = []
    for case in cases:
        lines.append(f"{case.name}: {_VERDICTS[case.outcome]}")
        texts = (case.message, case.detail if staff and case.detail not in case.message else "")
        lines += [indent(_clip(text), "    ") for text in texts if text]
    return "\n".join(lines)


def _written_entry(
    question: WrittenQuestion, answer: WrittenAnswer | None, visibility: str
) -> dict[str, Any]:
    parts = [f"For staff to mark, out of {question.points:g}."]
    if answer is None:
        parts.append("The answer could not be read.")
    elif not answer.parts:
        parts.append("Left blank.")
    for part in answer.parts if answer else ():
        parts += [part.source, f"Output:\n{_clip(part.text)}" if part.text else ""]
        parts += ["[A picture: see the submitted notebook.]"] if part.images else []
    return _entry(f"{question.name} (written)", visibility, _paragraphs(parts))


def _entry(name: str, visibility: str, output: str, **fields: object) -> dict[str, Any]:
    return {"name": name, **fields, "visibility": visibility, "output": _clip(output, MAX_OUTPUT)}


def _paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _clip(text: str, limit: int = MAX_MESSAGE) -> str:
    if len(text) > limit:
        text = f"{text[:limit]}\n[{len(text) - limit:,} more characters]"
    return _UNPRINTABLE.sub("", text)
