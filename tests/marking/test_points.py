import pytest

from ottermark.marking.points import BadPoints, read_points


@pytest.mark.parametrize(
    "typed",
    ["1.5", "1,5", " 1.50\u00a0", "+1.5", "1½", "1 ½", "1.5/2", "1,5 of 2", "1.5 pts", "１.５"],
)
def test_one_and_a_half_however_it_is_typed(typed):
    assert read_points(typed, 2) == 1.5


@pytest.mark.parametrize(
    ("typed", "possible", "points"),
    [
        ("", 2, None),
        ("  ", 2, None),
        ("0", 2, 0),
        (",5", 2, 0.5),
        ("2.", 2, 2),
        ("2/2", 2, 2),
        ("7/10", 10, 7),
        ("⅓", 0.33333, 0.33333),
    ],
)
def test_other_forms(typed, possible, points):
    assert read_points(typed, possible) == points


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("15", "from 0 to 2"),
        ("-1", "out of range"),
        ("−0,5", "out of range"),
        ("1/2", "two ways"),
        ("3/4", "two ways"),
        ("nan", "not a number"),
        ("1e0", "not a number"),
        ("1 5", "not a number"),
        ("1..5", "not a number"),
        ("50%", "not a number"),
        ("9" * 5000, "not a number"),
    ],
)
def test_what_is_no_mark_is_refused_with_the_reason(typed, reason):
    with pytest.raises(BadPoints, match=reason):
        read_points(typed, 2)
