"""Events on a fair die, and Bayes' rule."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set

import numpy as np
from numpy.typing import NDArray

FACES = frozenset(range(1, 7))

# The standard figures of the baseball question. "HR" is a home run in the first at-bat.
P_HR_GIVEN_MLB = 0.05
P_MLB = 0.01
P_HR = 0.001


def warm_up_draws() -> NDArray[np.float64]:
    """What ``np.random.seed(1); np.random.randn(100)`` gives, without touching global state."""
    return np.random.RandomState(1).randn(100)


def obeys_axioms(masses: Sequence[float]) -> bool:
    """Whether these can be the probabilities of an experiment's separate outcomes."""
    return min(masses) >= 0 and math.isclose(math.fsum(masses), 1)


def lawful(proposals: Mapping[str, Sequence[float]]) -> set[str]:
    """The labels of the proposals that obey the axioms."""
    return {label for label, masses in proposals.items() if obeys_axioms(masses)}


def chance(event: Set[int], given: Set[int] = FACES) -> float:
    """The probability that a fair die shows a face in ``event``, if it shows one in ``given``."""
    return len(event & given) / len(given)


def chance_in_turn(events: Iterable[Set[int]]) -> float:
    """The probability that successive rolls give these events, one each."""
    return math.prod(chance(event) for event in events)


def independent_of(event: Set[int], candidates: Mapping[str, Set[int]]) -> set[str]:
    """The labels of the candidates that are independent of ``event`` on the same roll."""
    return {
        label
        for label, other in candidates.items()
        if math.isclose(chance(event & other), chance(event) * chance(other))
    }


def bayes(likelihood: float, prior: float, evidence: float) -> float:
    """P(A | B) from P(B | A), P(A) and P(B)."""
    return likelihood * prior / evidence


def mlb_given_hr() -> float:
    """The probability that a player who homers in his first at-bat reaches the majors."""
    return bayes(P_HR_GIVEN_MLB, P_MLB, P_HR)


def hr_given_not_mlb(p_mlb_given_hr: float, p_hr: float = P_HR, p_mlb: float = P_MLB) -> float:
    """The probability of that home run among the players who never reach the majors."""
    return bayes(1 - p_mlb_given_hr, p_hr, 1 - p_mlb)
