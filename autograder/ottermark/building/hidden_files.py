"""Keeps the files that only hidden checks read away from students' code.

A hidden check may pass a file's name to the student's function, which no reading of the code can
rule out. So the solution is graded once more without those files.
"""

from dataclasses import replace

from msgspec import structs

from ottermark.building.draft import Draft
from ottermark.records.job import Report
from ottermark.records.manifest import Manifest

_NAMED = 3


def may_be_withheld(manifest: Manifest) -> bool:
    """A plain test runs beside the student's code, and may pass if it finds no files."""
    hidden = (case for question in manifest.questions for case in question.cases if case.hidden)
    return bool(manifest.hidden_files) and all(case.kind == "expect" for case in hidden)


def settled(draft: Draft, solved: Report, without: Report | None) -> Draft:
    """The draft, which withholds the files if the solution did as well ``without`` them."""
    manifest = draft.manifest
    if not manifest.hidden_files:
        return draft
    if without is not None and _verdicts(without) == _verdicts(solved):
        return replace(draft, manifest=structs.replace(manifest, withholds_files=True))
    names = ", ".join(manifest.hidden_files[:_NAMED])
    more = " and others" if len(manifest.hidden_files) > _NAMED else ""
    note = (
        f"Students' code can read {names}{more} while it is graded, as a hidden test may need them "
        "there. Move any file that holds answers into 'solutions', and use it in an `expect` check."
    )
    return replace(draft, notes=(*draft.notes, note))


def _verdicts(report: Report) -> object:
    cases = (case for question in report.result.questions for case in question.cases)
    return [case.outcome for case in cases], report.result.failures
