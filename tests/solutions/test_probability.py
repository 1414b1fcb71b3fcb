from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from solutions import probability


def test_the_warm_up_draws_are_those_of_the_seeded_global_generator():
    saved = np.random.get_state()
    np.random.seed(1)
    draws = np.random.randn(100)
    np.random.set_state(saved)

    assert probability.warm_up_draws().tolist() == draws.tolist()
    assert probability.warm_up_draws()[87] == pytest.approx(0.377564, abs=5e-7)


@pytest.mark.parametrize(
    ("event", "given", "exact"),
    [
        ({5}, probability.FACES, Fraction(1, 6)),
        (probability.FACES - {3}, probability.FACES, Fraction(5, 6)),
        ({4, 5}, probability.FACES, Fraction(1, 3)),
        ({1, 2, 3} | {2, 4, 6}, probability.FACES, Fraction(5, 6)),
        ({4, 5, 6}, probability.FACES, Fraction(1, 2)),
        ({4, 5, 6}, {1, 3, 5}, Fraction(1, 3)),
    ],
)
def test_events_on_one_roll(event, given, exact):
    assert probability.chance(event, given) == float(exact)


def test_successive_rolls_agree_with_enumeration():
    rolls = list(product(range(1, 7), repeat=2))
    low_then_even = sum(first < 3 and second % 2 == 0 for first, second in rolls)

    assert probability.chance_in_turn([{3}, {3}]) == pytest.approx(1 / 36)
    assert probability.chance_in_turn([{1, 2}, {2, 4, 6}]) == pytest.approx(low_then_even / 36)


def test_only_masses_that_are_not_negative_and_sum_to_one_are_lawful():
    proposals = {
        "too much": [0.4, 0.4, 0.4],
        "inexact in binary": [0.7, 0.2, 0.1],
        "negative": [0.8, 0.3, -0.1],
        "certain": [0, 1, 0],
    }
    assert probability.lawful(proposals) == {"inexact in binary", "certain"}


def test_exclusive_events_are_not_independent():
    candidates = {"low": {1, 2}, "odd": {1, 3, 5}, "high": {3, 4, 5, 6}, "under four": {1, 2, 3}}
    assert probability.independent_of({2, 4, 6}, candidates) == {"low", "high"}


def test_the_home_run_agrees_with_counting_players():
    players, majors, homers, majors_who_homer = 100_000, 1_000, 100, 50
    among_the_rest = (homers - majors_who_homer) / (players - majors)
    posterior = probability.mlb_given_hr()

    assert posterior == pytest.approx(majors_who_homer / homers)
    assert probability.hr_given_not_mlb(posterior) == pytest.approx(among_the_rest)
    assert probability.hr_given_not_mlb(posterior) == pytest.approx(0.000505051, abs=5e-10)
