"""How far an honest Monte Carlo estimate may stray. docs/checks.md derives the bound."""

import math
from typing import Any

import numpy as np

from ..kinds.values import Array, as_numbers
from ..verdicts import CheckFault

FALSE_FAILURE_RATE = 1e-6
LEAST_STANDARD_ERRORS = 6.0


def margin(expected: Any, standard_error: Any) -> Array:
    """The allowed distance from each expected value."""
    mean, error = as_numbers(expected), as_numbers(standard_error)
    if mean is None or error is None or not (np.isfinite(error) & (error > 0)).all():
        raise CheckFault("estimates needs numbers, and a standard error above 0.")
    # The rate is shared between the two tails of every element.
    log_odds = math.log(2 * mean.size / FALSE_FAILURE_RATE)
    # For a proportion p of n draws, this is one draw's weight 1/n in standard errors.
    weight = error / np.where((mean > 0) & (mean < 1), mean * (1 - mean), np.inf)
    skew = np.where(weight <= 1, weight, 0) * log_odds / 3
    bernstein = skew + np.sqrt(skew**2 + 2 * log_odds)
    allowed: Array = error * np.maximum(bernstein, LEAST_STANDARD_ERRORS)
    return allowed
