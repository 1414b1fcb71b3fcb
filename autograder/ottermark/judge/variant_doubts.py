"""When the id in a notebook needs a person. Gradescope and the gradebook go by these rules."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from ottermark.checks.variants.ids import canonical
from ottermark.records.manifest import Manifest
from ottermark.records.result import Doubt, Result

_NO_ID = "No id was typed, so this was graded on the standard numbers, which anyone can have."
_NOT_THEIRS = "The id in the notebook is not the sender's. It was graded on that id's numbers."
_ANOTHERS = "The id in the notebook is one that a classmate is listed under, and not its sender."
_UNLIKE_MOST = (
    "Most of the class typed an id that they are listed under. This notebook has another."
)
_SHARED = "More than one submission has the id “{}”, and so the same numbers."
_SEVERAL = "The notebook enters more than one id. An answer to the numbers of any of them counted."
_SAVED = (
    "The saved notebook shows the numbers of another id than the one in its code, so an answer "
    "that lost points may have been worked out from those."
)
_STANDARD = "An answer that lost points is right for the standard numbers, and not for this id's."
_ADVICE = "Type your own id in the notebook, work out your answers again, and submit it again."


def doubts_about(
    manifest: Manifest,
    result: Result,
    senders: Collection[str],
    *,
    unlike: str = "",
    is_shared: bool = False,
    may_be_blank: bool = False,
) -> Iterator[Doubt]:
    """``senders`` are all the ids of those who sent the work, if the LMS tells any.

    Where it tells none, ``unlike`` is what ``why_not_theirs`` has made of the class.
    """
    if (variant := result.variant) is None:
        return
    varying = [question for question in result.questions if question.varies]
    names = tuple(question.name for question in varying or result.questions)
    if not variant.id:
        has_gained = manifest.written or not varying or any(each.score for each in varying)
        if has_gained and not may_be_blank and not variant.others:
            yield Doubt(_NO_ID, names)
    elif _is_not_theirs(variant.id, senders):
        yield Doubt(_NOT_THEIRS, names)
    elif unlike and not is_shared:
        yield Doubt(unlike, names)
    if is_shared:
        yield Doubt(_SHARED.format(variant.id), names)
    if variant.others:
        yield Doubt(_SEVERAL, names)
    lost = [each for each in varying if each.outcome not in ("passed", "blank")]
    if fitting := [each.name for each in lost if any(c.fits_standard for c in each.cases)]:
        yield Doubt(_STANDARD, tuple(fitting))
    elif variant.saved and lost:
        yield Doubt(_SAVED, tuple(each.name for each in lost))


def why_not_theirs(*, is_anothers: bool, most_match: bool) -> str:
    """For an id that its sender is not listed under, in a list that may not hold all their ids."""
    return _ANOTHERS if is_anothers else _UNLIKE_MOST if most_match else ""


def with_advice(result: Result, senders: Collection[str]) -> Result:
    """The result with a note on the id, for a student who can still submit again."""
    if result.variant is None:
        return result
    if not result.variant.id:
        note = "You have not typed an id, so you have the standard numbers."
    elif _is_not_theirs(result.variant.id, senders):
        note = f"The id “{result.variant.id}” is not the email or student id that you have here."
    else:
        return result
    return replace(result, notes=(f"{note} {_ADVICE}", *result.notes))


def _is_not_theirs(chosen: str, senders: Collection[str]) -> bool:
    return bool(senders) and chosen not in map(canonical, senders)
