"""Runs the solution on many variants, and finds those that would be unfair or easy to copy."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ottermark.auditing.attempts import Attempt, handed_in_as
from ottermark.auditing.equivalence import differences
from ottermark.auditing.exercises import Exercise
from ottermark.auditing.experiments import Experiments, Run
from ottermark.auditing.findings import passes, why_it_fails
from ottermark.auditing.probes.records import Observation
from ottermark.auditing.report import Finding, Kind
from ottermark.auditing.telling_ids import telling_ids
from ottermark.checks.verdicts import CARRIED
from ottermark.judge.causes import bound_in, names_in
from ottermark.records.result import CaseResult

if TYPE_CHECKING:
    from ottermark.building.draft import Draft

# The number is fixed, so that a master that passes on a busy machine passes on an idle one.
VARIANTS = 60
# The first of them are tried with a classmate's answers too.
_WITH_COPIES = 20
# With two options to choose from, half of a class has one's own answer, and that is no fault.
_MOST_SHARE_COPIED = 0.75
_ROUND_OFF = 1e-12

# What each id's run gave for one question.
_ById = Mapping[str, Observation]


@dataclass(frozen=True)
class AcrossVariants:
    """``copied`` is the share of the points that a classmate's answers earn, typed as they are."""

    tried: int = 0
    copied: float = 1
    findings: Mapping[Exercise, list[Finding]] = field(default_factory=dict)


def try_variants(
    draft: "Draft", exercises: Sequence[Exercise], experiments: Experiments
) -> AcrossVariants:
    from ottermark.building.other_variants import on_variant

    solution = draft.solution
    pairs = enumerate(zip(solution.cells, on_variant(solution, "any").cells, strict=True))
    place = next((index for index, (blank, typed) in pairs if blank != typed), math.inf)
    if not (below := [exercise for exercise in exercises if exercise.stop > place]):
        return AcrossVariants()
    seen: dict[tuple[str, Exercise], dict[str, Observation]] = defaultdict(dict)
    ids, runs = telling_ids(draft, VARIANTS), []
    for number, chosen in enumerate(ids):
        attempts = [Attempt(exercise, "variant", exercise.cells) for exercise in below]
        if number < _WITH_COPIES:
            attempts += [handed_in_as(exercise, f"classmate{number}") for exercise in below]
        runs.append(Run(on_variant(solution, chosen), attempts))
    for chosen, observed in zip(ids, experiments.observe(runs), strict=True):
        for attempt, each in observed.items():
            seen[attempt.purpose, attempt.exercise][chosen] = each

    given = bound_in(re.sub(r"(?m)^(import|from) .*", "", draft.manifest.variant_cell))
    findings, lost = {}, 0.0
    for exercise in below:
        own, copies = seen["variant", exercise], seen["copied", exercise].values()
        results = [copy.result for copy in copies if copy.result]
        findings[exercise] = [
            *_failures(own),
            *_degenerate(exercise, own),
            *_unvarying(exercise, own, [result.cases for result in results], given),
        ]
        lost += statistics.fmean([each.possible - (each.score or 0) for each in results] or [0])
    possible = sum(question.possible for question in draft.manifest.questions)
    return AcrossVariants(len(ids), 1 - lost / possible if possible else 1, findings)


def _failures(own: _ById) -> Iterator[Finding]:
    failing: dict[str, str] = {}
    clashing: dict[str, str] = {}
    for chosen, seen in own.items():
        if not passes(seen):
            cases = seen.result.cases if seen.result else ()
            details = [case.detail for case in cases if case.outcome != "passed"]
            if details and all(detail.startswith("The mistake ") for detail in details):
                clashing[chosen] = details[0]
            else:
                failing[chosen] = why_it_fails(seen)
    yield from _on_some("variant fails", "The solution fails", failing, own)
    yield from _on_some("degenerate variant", "A named mistake clashes", clashing, own)


def _degenerate(exercise: Exercise, own: _ById) -> Iterator[Finding]:
    """An answer that could be guessed on some variants, though not on all."""
    for name in exercise.graded:
        numbers = {
            chosen: [x for path in _paths(name, seen) for x in seen.readings[path].numbers]
            for chosen, seen in own.items()
            if seen.readings and passes(seen) and not _is_function(name, seen)
        }
        sizes = [max(filter(math.isfinite, map(abs, each)), default=0) for each in numbers.values()]
        least = _ROUND_OFF * statistics.median(sizes or [0])
        found = {
            chosen: f"`{name}` is {what}."
            for chosen, each in numbers.items()
            if (what := _triviality(each, least))
        }
        if len(found) < len(numbers):
            yield from _on_some("degenerate variant", "An answer takes no work", found, own)


def _triviality(numbers: list[float], least: float) -> str:
    """What makes an answer easy to guess, or nothing. A number up to ``least`` counts as 0."""
    if not numbers:
        return "empty"
    if not any(map(math.isfinite, numbers)):
        return "NaN or infinite"
    return "0" if all(abs(number) <= least for number in numbers) else ""


def _unvarying(
    exercise: Exercise, own: _ById, copies: list[tuple[CaseResult, ...]], given: set[str]
) -> Iterator[Finding]:
    """Findings for a question on which a classmate's answer would do.

    ``copies`` has the results of the checks for each time that a classmate's answers were tried.
    """
    if not (sound := [seen for seen in own.values() if seen.readings and passes(seen)]):
        return
    # A function that is right for one student is right for all.
    functions = {name for name in exercise.graded if _is_function(name, sound[0])}
    follows = False
    for case, *results in zip(exercise.question.cases, *copies, strict=True):
        if case.points and any(each.variant is not None for each in results):
            follows = True
            passed = sum(r.outcome == "passed" and CARRIED not in r.message for r in results)
            if passed > _MOST_SHARE_COPIED * len(results) and not functions & names_in(case.source):
                yield Finding(
                    "answer does not vary",
                    f"{case.name} passes a classmate's answer in {passed} of {len(results)} tries. "
                    "Draw from a wider range, or ask for something that depends on the draws.",
                )
    written = "\n".join(exercise.cells[offset].source for offset in exercise.written_lines)
    first, read = sound[0].readings or {}, given & names_in(written) - bound_in(written)
    is_constant = len(sound) > 1 and not any(differences(s.readings or {}, first) for s in sound)
    if read and is_constant and not follows and not functions and exercise.question.possible:
        yield Finding(
            "answer does not vary",
            f"The solution uses `{min(read)}`, but gives the same answer on all {len(sound)} "
            "variants, so a classmate's will do.",
        )


def _paths(name: str, seen: Observation) -> list[str]:
    return [path for path in seen.readings or {} if re.match(rf"{name}\b", path)]


def _is_function(name: str, seen: Observation) -> bool:
    return any(path.startswith(f"{name}(") for path in _paths(name, seen))


def _on_some(kind: Kind, what: str, reasons: Mapping[str, str], own: _ById) -> Iterator[Finding]:
    """One finding if any variant has the fault. ``reasons`` says, for each such id, what it is."""
    from ottermark.building.other_variants import described

    for chosen, reason in list(reasons.items())[:1]:
        yield Finding(
            kind,
            f"{what} on {len(reasons)} of {len(own)} variants tried, such as "
            f"{described(own[chosen].variant)}.\n{reason}",
        )
