"""Ids, and the numbers that follow from them."""

import decimal
import hashlib
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from ottermark import variant
from ottermark.checks.variants import ids
from ottermark.checks.variants.draws import Draws


@pytest.fixture(autouse=True)
def no_ids_left_behind():
    yield
    ids.entered.clear()


@pytest.mark.parametrize(
    ("plain", "spellings"),
    [
        (
            "ab123",
            ["AB123", " ab 123\n", "ａｂ１２３", "ab\u00a0123", "\ufeffab\u200b123", "“ab123”"],
        ),
        ("ab123", ["ab123@example.edu", "<AB123@Mail.Example.EDU>", "ab123＠example.edu"]),
        ("4217", [4217, "004217", "4 217", 4217.0, np.int64(4217), "٤٢١٧", "04217@example.edu"]),
        ("zo\u00eb", ["Zoe\u0308", "ZO\u00cb"]),
        ("strasse", ["Straße", "STRASSE"]),
        ("", ["", "  ", None, ...]),
        ("a007", ["A007"]),
        ("0", [0, "000"]),
    ],
)
def test_spellings_of_one_id(plain, spellings):
    assert {ids.canonical(each) for each in [plain, *spellings]} == {plain}


@pytest.mark.parametrize("typed", ["ab123.", "ab123,", "(ab123)", "A. B. <ab123@example.edu>"])
def test_what_stands_around_an_id_is_no_part_of_it(typed):
    assert (ids.canonical(typed), ids.canonical("a.b123.")) == ("ab123", "a.b123")


def test_an_id_that_is_not_text_gets_advice():
    with pytest.raises(TypeError, match="between quotes"):
        variant(["ab123"])


def test_the_numbers_never_change():
    """Handouts that are out rely on these. If this fails, mend the code and leave the values."""
    draw = variant("ab123")
    found = [
        draw.integer(1, 1_000_000),
        draw.number(-2, 2, step=0.01),
        draw.normal(10, 2, step=1e-12),
        draw.choice("abcdefgh"),
        draw.sample(range(100), 5),
        draw.normal(0, 1, step=0.001, size=3).tolist(),
        draw.integer(0, 10**80) % 10**9,
        variant("Zoë").integer(1, 1_000_000),
        variant("").integer(1, 1_000_000),
    ]
    assert found == [
        5986,
        0.17,
        7.704626916063,
        "d",
        [94, 18, 32, 4, 87],
        [-1.111, -0.21, 0.5],
        490303441,
        492843,
        101163,
    ]


def test_a_draw_follows_the_rule_in_the_docs():
    draw = variant("ab123")
    draw.integer(0, 1)
    texts = [f"ottermark variant\nab123\n2\n{k}" for k in range(3)]
    words = [int(hashlib.sha256(text.encode()).hexdigest(), 16) for text in texts]
    assert draw.integer(5, 104, size=3).tolist() == [5 + word % 100 for word in words]


def test_nothing_that_a_notebook_sets_changes_a_draw():
    expected = Draws("a").normal(0, 1, step=1e-15), Draws("a").number(0, 0.3, step=0.1, size=30)
    with decimal.localcontext(prec=3, rounding=decimal.ROUND_UP):
        assert Draws("a").normal(0, 1, step=1e-15) == expected[0]
    for high in (0.1 * 3, np.nextafter(0.3, 0)):
        assert Draws("a").number(0, high, step=0.1, size=30).tolist() == expected[1].tolist()
    assert set(expected[1]) == {0, 0.1, 0.2, 0.3}


def test_the_draws_have_their_distributions():
    normals = [Draws(str(number)).normal(3, 2, step=1e-6, size=100) for number in range(100)]
    assert stats.kstest(np.ravel(normals), "norm", (3, 2)).pvalue > 0.01
    by_id = Counter(Draws(str(number)).integer(1, 6) for number in range(3000))
    orders = Counter(tuple(Draws(str(number)).sample("abcd", 2)) for number in range(3000))
    assert (sorted(by_id), len(orders)) == ([1, 2, 3, 4, 5, 6], 12)
    assert min(stats.chisquare([*each.values()]).pvalue for each in (by_id, orders)) > 0.01


def test_a_sample_keeps_its_container_and_takes_the_same_rows():
    places = Draws("a").sample(range(50), 7)
    table = pd.DataFrame({"n": range(50)}, index=range(100, 150))
    assert Draws("a").sample(table, 7).equals(table.iloc[places])
    assert Draws("a").sample(pl.DataFrame({"n": range(50)}), 7)["n"].to_list() == places
    assert Draws("a").sample(np.arange(50), 7).tolist() == places


def test_the_standard_value_is_for_no_id_and_moves_no_other_draw():
    with_it, without = Draws(""), Draws("")
    assert with_it.integer(1, 9, standard=50) == 50 != without.integer(1, 9)
    assert with_it.integer(1, 10**9) == without.integer(1, 10**9)
    assert Draws("a").integer(1, 9, standard=50) == Draws("a").integer(1, 9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda draw: draw.integer(3, 2), "no whole number"),
        (lambda draw: draw.number(0, 1, step=0), "above 0"),
        (lambda draw: draw.number(0, np.inf, step=1), "finite"),
        (lambda draw: draw.choice({"a", "b"}), "order is fixed"),
        (lambda draw: draw.choice([]), "nothing to choose"),
        (lambda draw: draw.sample([1], 2), "cannot be taken"),
        (lambda draw: draw.integer(0, 1, size=10**9), "100,000"),
    ],
)
def test_a_draw_that_cannot_be_made_says_why(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(Draws("a"))


def test_a_student_who_changes_id_is_told_and_the_notebook_keeps_that(capsys):
    variant("")
    assert "Type your id" in capsys.readouterr().out
    variant("ab132")
    capsys.readouterr()
    variant("AB123")
    assert "work it out again" in (said := capsys.readouterr().out)
    assert ids.announced_in(said) == ["ab123", "", "ab132"]
