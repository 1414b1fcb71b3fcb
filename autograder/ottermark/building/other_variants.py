"""Grades the solution on other ids than the standard one."""

from collections.abc import Iterable, Iterator, Mapping
from textwrap import indent

from msgspec.structs import replace

from ottermark.building.draft import Draft
from ottermark.building.variant_cell import with_id
from ottermark.building.verdict import solution_problems
from ottermark.checks.verbs.solution_forms import in_common
from ottermark.errors import OttermarkError
from ottermark.records.job import Job, Report
from ottermark.records.result import Variant
from ottermark.records.submission import Submission

# These few show a number that was typed where a given name belongs. The audit tries many more.
_TRIED_IN_A_BUILD = 3


def trial_id(number: int) -> str:
    return f"trial{number}"


def on_variant(submission: Submission, chosen: str) -> Submission:
    cells = (replace(cell, source=with_id(cell.source, chosen)) for cell in submission.cells)
    return replace(submission, cells=tuple(cells))


def jobs(draft: Draft) -> list[Job]:
    tried = map(trial_id, range(1, _TRIED_IN_A_BUILD + 1) if draft.manifest.variant_cell else ())
    return [
        Job(key=each, submission=on_variant(draft.solution, each), rehearsal=True) for each in tried
    ]


def problems(draft: Draft, reports: Mapping[str, Report]) -> Iterator[OttermarkError]:
    """What fails on the first variant on which anything does."""
    for result in (reports[key].result for key in sorted(reports)):
        if found := "\n".join(map(str, solution_problems(draft, result))):
            yield OttermarkError(
                f"The solution passes on the standard numbers, but not {described(result.variant)}."
                " Do the solution and the checks both take their numbers from the variant cell?\n"
                + indent(found, "  ")
            )
            return


def with_shared_forms(solved: Report, others: Iterable[Report]) -> Report:
    """A shape that differs between variants, as a filtered table's does, is no student's fault."""
    forms = dict(solved.forms)
    for other in others:
        for case, known in forms.items():
            theirs = dict(other.forms.get(case, ()))
            forms[case] = tuple(
                (name, in_common(form, theirs.get(name, form))) for name, form in known
            )
    return replace(solved, forms=forms)


def described(variant: Variant | None) -> str:
    if variant is None:
        return "for another id"
    given = ", ".join(f"{name} = {value}" for name, value in variant.given.items())
    return f'for the id "{variant.id}"' + (f" ({given})" if given else "")
