"""Holds the build to its two gradings: full marks for the solution, and none for the blank."""

from collections.abc import Iterator
from textwrap import indent

from ottermark.building.draft import Draft
from ottermark.errors import OttermarkError
from ottermark.records.result import Failure, Result


def solution_problems(draft: Draft, result: Result) -> Iterator[OttermarkError]:
    if not result.questions and result.status != "ok":
        yield OttermarkError(f"The solution could not be graded. {result.cause}")
    causes = {question.cause for question in result.questions if question.cause}
    for failure in filter(causes.__contains__, result.failures):
        yield _in_master(draft, failure)
    for question in result.questions:
        for case in question.cases:
            if case.outcome != "passed" and not question.cause:
                cell = draft.views.case_cells[case.name]
                account = (
                    case.detail if case.message in case.detail else f"{case.message}\n{case.detail}"
                )
                what = (
                    "this check is broken"
                    if case.outcome == "fault"
                    else "the solution fails this check"
                )
                if "Expected:\n    nothing" in account and not cell.node.get("outputs"):
                    account += (
                        "\nA plain test expects the output saved under it: run the cell and save."
                    )
                yield cell.error(f"{what}.\n{indent(account.strip(), '    ')}")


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
    yield from draft.config.notes
    for failure in solution.failures:
        yield str(_in_master(draft, failure))
    if free := [question.name for question in blank.questions if question.score]:
        yield f"The blank handout earns points from the plain tests of {', '.join(free)}."
    for question in draft.manifest.questions:
        tests = [cell for cell in draft.master.kept("tests") if cell.question == question.name]
        if len(tests) > len(question.cases):
            yield f"Two test functions of {question.name} have one name, so only the last counts."


def _in_master(draft: Draft, failure: Failure) -> OttermarkError:
    origin = draft.views.origins[int(failure.cell.removeprefix("cell ")) - 1]
    line = f" at `{failure.code}`" if failure.code else ""
    problem = f"the solution fails{line}: {failure.message}"
    return origin.error(problem) if origin else OttermarkError(problem)
