"""Whether a mutant gives the solution's answers. Nothing here looks at a check."""

from collections.abc import Sequence

import numpy as np

from ottermark.records.probe import Reading

Readings = dict[str, Reading]

# Less than rounding to three figures may move a number.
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
    theirs, ours = np.array(mutant.numbers), np.array(solution.numbers)
    # In a long array, a value that should be 0 is left with rounding error from the others.
    floor = _ROUNDING_ERROR * np.abs(ours[np.isfinite(ours)]).max(initial=0) * (len(ours) > 10)
    return bool(np.allclose(theirs, ours, rtol=_SAME, atol=floor, equal_nan=True))


def _within_scatter(mutant: Reading, reruns: list[Reading]) -> bool:
    """Whether another seed could have given it."""
    alike = [run.numbers for run in reruns if len(run.numbers) == len(mutant.numbers)]
    forms = {run.form for run in reruns}
    # A sample whose very size is random is known only by its mean and spread.
    if len(forms) > 1 and len(mutant.numbers) > 1:
        alike = [run.numbers[-2:] for run in reruns if len(run.numbers) > 1]
    elif mutant.form not in forms:
        return False
    if len(alike) < _LEAST_SEEDS or not mutant.numbers:
        return False
    runs = np.array(alike)
    with np.errstate(all="ignore"):
        gaps = np.abs(np.array(mutant.numbers[-runs.shape[1] :]) - runs.mean(axis=0))
        allowed = _STANDARD_DEVIATIONS * runs.std(axis=0, ddof=1)
        close = gaps <= allowed + _ROUNDING_ERROR * np.abs(runs).max(axis=0)
    # Among hundreds of draws, a few stray that far by chance. Their mean and spread may not.
    return bool(close[-2:].all() and close.mean() >= 0.95)
