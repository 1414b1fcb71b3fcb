"""Records which variant a submission was graded on."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from ottermark.checks.variants import ids
from ottermark.checks.wire.link import Link
from ottermark.judge.assignment import Assignment
from ottermark.judge.replies import tidy
from ottermark.judge.session import Session
from ottermark.records.result import Result, Variant
from ottermark.records.submission import Submission

_MOST_SHOWN = 20


def entered_in(session: Session) -> list[str]:
    """The ids that the notebook has given to ``variant``, the latest last."""
    return ids.from_text(Link(session.ask).names([ids.NAME])[0])


def with_variant(
    result: Result, assignment: Assignment, submission: Submission, entered: Sequence[str]
) -> Result:
    """``entered`` is empty if the notebook never ended. Its checks have then seen all there is."""
    if not assignment.manifest.variant_cell:
        return result
    cases = (case for question in result.questions for case in question.cases)
    used = [*(case.variant for case in cases if case.variant is not None), *entered]
    if not used:
        return result
    chosen = used[-1]
    variant = Variant(
        id=chosen,
        given=given_to(chosen, assignment),
        others=tuple(sorted(set(used) - {chosen})),
        saved=tuple(each for each in submission.saved_ids if each not in used),
    )
    return replace(result, variant=variant)


def given_to(chosen: str, assignment: Assignment) -> dict[str, str]:
    """A short form of each given value whose name does not start with an underscore."""
    # Where the cell fails for this id, the checks that need it have already reported the fault.
    with suppress(Exception):
        recipe = assignment.recipe
        assert recipe is not None
        shown = [pair for pair in recipe.shown(chosen).items() if not pair[0].startswith("_")]
        return {name: tidy(text) for name, text in shown[:_MOST_SHOWN]}
    return {}
