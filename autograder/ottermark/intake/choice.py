"""Choosing the one document to grade. A real tie is named, never guessed."""

from collections.abc import Sequence
from contextlib import ExitStack

from ottermark.errors import Unreadable
from ottermark.intake.files import SentFile
from ottermark.intake.identity import Identity
from ottermark.intake.search import Found, Search
from ottermark.records.manifest import Manifest


def resemblance(files: Sequence[SentFile], manifest: Manifest) -> int:
    """How surely the files are an attempt at this assignment, on the scale of ``strength``."""
    with ExitStack() as stack:
        search = Search(manifest, stack)
        search.add(files)
    strengths = (Identity(found.document, manifest).strength for found in search.found)
    return max(strengths, default=int(bool(search.failures)))


def choose(search: Search, manifest: Manifest) -> tuple[Found, Identity, list[str]]:
    """The document, the evidence on it, and notes on what was passed over."""
    everything = [(found, Identity(found.document, manifest)) for found in search.found]
    refusals = [identity.refusal for _, identity in everything if identity.refusal]
    candidates = [pair for pair in everything if not pair[1].refusal]
    problems = search.failures + refusals + search.script_failures
    if not candidates:
        raise Unreadable(problems[0] if problems else _nothing_to_grade(search.others))
    if len(candidates) == 1 and not problems:
        return *candidates[0], []

    ranked = sorted(
        ((_merit(found, identity), found, identity) for found, identity in candidates),
        key=lambda entry: (entry[0], -entry[1].depth),
        reverse=True,
    )
    merit, best, identity = ranked[0]
    # A blank handout or a stray helper must not be graded in place of work that cannot be read.
    if problems and not merit[0]:
        raise Unreadable(problems[0])
    if identity.strength < 2 and (search.failures or (refusals and best.document.is_script)):
        raise Unreadable(problems[0])
    content = _content(best)
    rivals = [found for m, found, _ in ranked if m == merit and _content(found) != content]
    if tied := [found for found in rivals if found.depth == best.depth]:
        names = ", ".join(sorted(found.path for found in [best, *tied])[:8])
        raise Unreadable(
            f"Several files that differ could each be the work to grade ({names}); keep only one."
        )
    passed_over = search.failures if identity.strength == 2 else problems
    notes = [f"{best.path} was graded. {problem}" for problem in passed_over[:3]]
    if rivals:
        notes.append(f"{best.path} was graded, not the different version in {rivals[0].path}.")
    return best, identity, notes


def _merit(found: Found, identity: Identity) -> tuple[bool, int, bool, bool]:
    """How good a candidate for grading the document is. The parts count in their order."""
    is_work = bool(identity.strength) and not identity.is_untouched
    return is_work, identity.strength, not identity.seems_unanswered, not found.document.is_script


def _content(found: Found) -> list[str]:
    return [line for cell in found.document.cells for line in cell.source.rstrip().splitlines()]


def _nothing_to_grade(others: list[str]) -> str:
    if not others:
        return "The submission holds no files."
    names = ", ".join(others[:5]) + (" and more" if len(others) > 5 else "")
    return f"The submission holds no notebook or Python script, only {names}."
