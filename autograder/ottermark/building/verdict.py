"""Holds the build to its two gradings: full marks for the solution, and none for the blank."""

import re
from collections.abc import Iterator
from textwrap import indent

from ottermark.building.draft import Draft
from ottermark.building.master import MasterCell
from ottermark.checks.verbs.choices import ALIKE
from ottermark.errors import OttermarkError
from ottermark.records.manifest import Question
from ottermark.records.result import CaseResult, Failure, Result


def solution_problems(draft: Draft, result: Result) -> Iterator[OttermarkError]:
    if not result.questions and result.status != "ok":
        yield OttermarkError(f"The solution could not be graded. {result.cause}")
    unpaid = _unpaid_plain_tests(draft)
    failing = [
        question
        for question in result.questions
        if any(case.outcome != "passed" and case.name not in unpaid for case in question.cases)
    ]
    for failure in dict.fromkeys(each.cause for each in failing if each.cause):
        yield _in_master(draft, failure)
    for question in failing:
        for case in question.cases:
            if case.outcome != "passed" and case.name not in unpaid and not question.cause:
                yield _failed_check(draft.views.case_cells[case.name], case)
    yield from _alike_options(draft, result)


def _alike_options(draft: Draft, result: Result) -> Iterator[OttermarkError]:
    for question, judged in zip(draft.manifest.questions, result.questions, strict=False):
        if any(".chooses(" in case.source for case in question.cases):
            for case in (case for case in judged.cases if ALIKE in case.detail):
                yield draft.views.case_cells[case.name].error(case.detail)


def _unpaid_plain_tests(draft: Draft) -> set[str]:
    """Otter builds a master whose solution fails these, since they change no score."""
    return {
        case.name
        for question in draft.manifest.questions
        for case in question.cases
        if case.kind != "expect" and not case.points and not question.all_or_nothing
    }


def _failed_check(cell: MasterCell, case: CaseResult) -> OttermarkError:
    if case.outcome == "fault":
        # The frames above the check's own are ours.
        account = re.sub(r'(?s)^Traceback.*?(?=  File "<check)', "", case.detail)
        return cell.error(f"this check is broken.\n{indent(account.rstrip(), '    ')}")
    account = case.detail if case.message in case.detail else f"{case.message}\n{case.detail}"
    if "Expected:\n    nothing" in account and not cell.node.get("outputs"):
        account += "\nA plain test expects the output saved under it: run the cell and save."
    return cell.error(f"the solution fails this check.\n{indent(account.strip(), '    ')}")


def blank_problems(draft: Draft, result: Result) -> Iterator[OttermarkError]:
    for question, judged in zip(draft.manifest.questions, result.questions, strict=False):
        for case, earned in zip(question.cases, judged.cases, strict=True):
            if case.kind == "expect" and earned.score and judged.score:
                yield draft.views.case_cells[case.name].error(
                    "the blank handout earns points from this check. Is the answer handed out, "
                    "for want of a '# SOLUTION'?"
                )


def notes(draft: Draft, solution: Result, blank: Result) -> Iterator[str]:
    """What the author should know, though Otter would let it pass too."""
    yield from draft.notes
    if not draft.manifest.questions and not draft.manifest.written:
        yield "It has no question with tests, and none to be marked by hand."
    if draft.manifest.variant_cell and not any(each.varies for each in solution.questions):
        yield "No check reads a value of the variant cell."
    for failure in solution.failures:
        yield str(_in_master(draft, failure))
    unpaid = _unpaid_plain_tests(draft)
    cases = (case for question in draft.manifest.questions for case in question.cases)
    checks = {case.name for case in cases if case.kind == "expect"}
    for case in (case for question in solution.questions for case in question.cases):
        if case.name in unpaid and case.outcome != "passed":
            yield str(_failed_check(draft.views.case_cells[case.name], case))
        elif case.outcome == "passed" and case.detail and case.name in checks:
            yield draft.views.case_cells[case.name].note(case.detail)
    if free := [question.name for question in blank.questions if question.score]:
        yield f"The blank handout earns points from the plain tests of {', '.join(free)}."
    questions = {question.name: question for question in draft.manifest.questions}
    for start in draft.master.marked("begin question"):
        yield from _question_notes(draft, start, questions.get(start.question))


def _question_notes(draft: Draft, start: MasterCell, question: Question | None) -> Iterator[str]:
    name, settings = start.question, start.settings()
    points, manual = settings.get("points"), settings.get("manual")
    cells = [cell for cell in draft.master.kept() if cell.question == name]
    answers = [cell for cell in cells if cell.block == "solution"]
    if answers and all(cell.kind == "code" and "SOLUTION" not in cell.source for cell in answers):
        yield f"The solution of {name} has no SOLUTION comment, so all of it is handed out."
    if manual and points is None:
        yield f"{name} is marked by hand and has no 'points', so it is worth 1."
    if question is None:
        if not manual:
            yield f"{name} has no tests and is not 'manual: true', so it earns no points."
        return
    if manual and points != 0 and question.possible:
        yield f"{name} has tests and is marked by hand too, so it earns its points twice."
    if sum(cell.block == "tests" for cell in cells) > len(question.cases):
        yield f"Two test functions of {name} have one name, so only the last counts."
    if isinstance(points, int | float) and not manual and round(points, 5) != question.possible:
        yield f"{name} is worth {question.possible:g}, the sum of its tests, and not {points:g}."


def _in_master(draft: Draft, failure: Failure) -> OttermarkError:
    origin = draft.views.origins[draft.views.index_of(failure.cell)]
    line = f" at `{failure.code}`" if failure.code else ""
    message = failure.message.partition(". The grader ")[0]  # The rest is for students.
    if message.startswith(("FileNotFoundError", "ModuleNotFoundError")):
        message += ". List the master's own data and modules under 'files' in ASSIGNMENT CONFIG."
    problem = f"the solution fails{line}: {message}"
    return origin.error(problem) if origin else OttermarkError(problem)
