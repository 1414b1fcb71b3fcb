"""Whether a mutant gives the solution's answers. Nothing here looks at a check."""

from collections.abc import Sequence

import numpy as np

from ottermark.auditing.probes.records import Reading
from ottermark.checks.kinds.values import Array

Readings = dict[str, Reading]

# Numbers within this share of each other are the same answer. Rounding to three figures can move a
# number further.
_SAME = 1e-3
_ROUNDING_ERROR = 1e-12
_STANDARD_DEVIATIONS = 4
_LEAST_SEEDS = 5


def differences(mutant: Readings, solution: Readings, reruns: Sequence[Readings] = ()) -> set[str]:
    """The parts that differ. Random ones are also held against ``reruns`` under other seeds."""
    return {
        path
        for path in mutant.keys() | solution.keys()
        if path not in mutant
        or path not in solution
        or not (
            _same(mutant[path], solution[path])
            or _within_scatter(mutant[path], [run[path] for run in reruns if path in run])
        )
    }


def _same(mutant: Reading, solution: Reading) -> bool:
    if mutant.form != solution.form or len(mutant.numbers) != len(solution.numbers):
        return False
    theirs, ours = (np.array(each.numbers + each.summary) for each in (mutant, solution))
    if _are_whole(mutant.numbers + solution.numbers):  # A year or a count is not rounded.
        return mutant.numbers == solution.numbers and np.allclose(theirs, ours, rtol=_SAME)
    # In a long array, a value that should be 0 is left with rounding error from the others.
    floor = (
        _ROUNDING_ERROR
        * np.abs(ours[np.isfinite(ours)]).max(initial=0)
        * (len(solution.numbers) > 10)
    )
    return bool(np.allclose(theirs, ours, rtol=_SAME, atol=floor, equal_nan=True))


def _are_whole(numbers: list[float]) -> bool:
    return all(abs(number) < 2**53 and number == int(number) for number in numbers)


def _within_scatter(mutant: Reading, reruns: list[Reading]) -> bool:
    """Whether the solution could have given this reading under another seed."""
    forms = {run.form for run in reruns}
    if len(reruns) < _LEAST_SEEDS or not mutant.numbers:
        return False
    if mutant.summary and not _typical(mutant.summary, [run.summary for run in reruns]).all():
        return False
    if len(forms) > 1:  # Its very size is random, so only its summary can be compared.
        return bool(mutant.summary)
    # Among hundreds of draws, a few stray far by chance.
    share = _typical(mutant.numbers, [run.numbers for run in reruns]).mean()
    return forms == {mutant.form} and bool(share >= 0.9)


def _typical(numbers: list[float], reruns: list[list[float]]) -> Array:
    """Whether each number lies within a few standard deviations of its mean over the reruns."""
    runs = np.array([run for run in reruns if len(run) == len(numbers)])
    if len(runs) < _LEAST_SEEDS:
        return np.array([False])
    with np.errstate(all="ignore"):
        allowed = _STANDARD_DEVIATIONS * runs.std(axis=0, ddof=1)
        allowed += _ROUNDING_ERROR * np.abs(runs).max(axis=0)
        typical: Array = np.abs(numbers - runs.mean(axis=0)) <= allowed
    return typical
