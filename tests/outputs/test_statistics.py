import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ottermark.outputs.statistics import difficulty, discrimination, distribution
from ottermark.outputs.wrong_answers import CheckAnswers
from ottermark.records.result import CaseResult


def test_the_summary_of_a_small_class():
    summary = distribution([2, 4, 4, 4, 5, 5, 7, 9], possible=10)
    assert (summary.count, summary.mean, summary.median) == (8, 5, 4.5)
    assert summary.deviation == pytest.approx((32 / 7) ** 0.5)
    assert [bar.count for bar in summary.bars] == [0, 0, 1, 0, 3, 2, 0, 1, 0, 1, 0]


def test_classes_of_none_and_one():
    assert distribution([], possible=10) is None
    assert difficulty([], possible=2) is None
    assert distribution([0], possible=0).deviation is None


def test_a_score_on_an_edge_goes_to_the_bar_that_starts_there():
    bars = distribution([0.3, 2.0], possible=2).bars
    assert [(bar.low, bar.high) for bar in bars if bar.count] == [(0.3, 0.4), (1.9, 2.0)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(0, 5000).map(lambda n: n / 8), min_size=1), st.integers(0, 500))
def test_every_score_is_in_the_bar_that_spans_it(scores, possible):
    *bars, last = distribution(scores, possible).bars
    assert sum(bar.count for bar in (*bars, last)) == len(scores)
    for bar in bars:
        assert bar.count == sum(s == bar.low or bar.low < s < bar.high for s in scores)


def test_discrimination_is_a_correlation():
    assert discrimination([0, 0, 10, 10] * 3, [0, 1, 0, 1] * 3) == pytest.approx(0)
    assert discrimination([0, 1, 2] * 4, [0, 2, 1] * 4) == pytest.approx(0.5)
    assert discrimination([0, 1] * 5, [5, 1] * 5) == pytest.approx(-1)


@pytest.mark.parametrize(
    ("scores", "rests"),
    [([0, 1] * 4, [0, 5] * 4), ([1] * 10, range(10)), ([0.1, 0.7] * 5, [0.1 + 0.2, 0.3] * 5)],
    ids=["few students", "all alike", "the rest alike"],
)
def test_discrimination_is_withheld_where_it_means_nothing(scores, rests):
    assert discrimination(scores, rests) is None


def groups_of(*kinds):
    """Each kind is (students, outcome, answer, mistake)."""
    check = CheckAnswers("value", hidden=True)
    for count, outcome, answer, mistake in kinds:
        verdict = {"outcome": outcome, "answer": answer, "mistake": mistake}
        for _ in range(count):
            check.add("key", CaseResult(name="value", hidden=True, score=0, possible=1, **verdict))
    return [(g.mistake, g.answers, len(g.students), g.casts_doubt) for g in check.groups()]


def test_a_common_answer_is_shown_however_late_it_first_appears():
    lone = [(1, "wrong", str(value), "") for value in range(20)]
    groups = groups_of(*lone, (2, "wrong", "99", ""))
    assert [answers for _, answers, _, _ in groups] == [(v,) for v in ("99", *"01234")]


def test_wrong_answers_group_by_mistake_before_value():
    assert groups_of(
        (20, "passed", "1", ""),
        (1, "wrong", "4", "Squared."),
        (2, "wrong", "4.01", "Squared."),
        (2, "wrong", "7", ""),
        (9, "error", "", ""),
    ) == [("Squared.", ("4.01", "4"), 3, False), ("", ("7",), 2, False)]


@pytest.mark.parametrize(
    ("passed", "wrong", "mistake", "doubt"),
    [
        (9, 3, "", True),
        (10, 3, "", False),
        (0, 2, "", False),
        (9, 9, "Squared.", False),
        (9, 10, "Squared.", True),
    ],
)
def test_a_shared_wrong_answer_casts_doubt_on_the_key(passed, wrong, mistake, doubt):
    kinds = (passed, "passed", "1", ""), (wrong, "wrong", "4", mistake), (50, "blank", "", "")
    assert groups_of(*kinds) == [(mistake, ("4",), wrong, doubt)]


def test_answers_with_no_value_such_as_plots_group_by_message():
    check = CheckAnswers("plot", hidden=True)
    wrong = {"name": "plot", "hidden": True, "outcome": "wrong", "score": 0, "possible": 1}
    for key, message in zip("abc", ["No legend.", "No curve.", "No curve."], strict=True):
        check.add(key, CaseResult(message=message, **wrong))
    found = [(group.example, group.students) for group in check.groups()]
    assert found == [("No curve.", ["b", "c"]), ("No legend.", ["a"])]
