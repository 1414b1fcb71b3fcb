"""Every master of the course passes its audit."""

from pathlib import Path

import pytest

import ottermark

MASTERS = sorted(Path(__file__).parents[2].glob("assignments/*/*.ipynb"))


@pytest.fixture(scope="module")
def audits():
    return {each.name: each for each in ottermark.audit(MASTERS).assignments}


@pytest.mark.parametrize("name", [master.stem for master in MASTERS])
def test_the_checks_catch_wrong_answers_and_pass_right_ones(audits, name):
    audit = audits[name]

    assert audit.ok, str(audit)
    assert audit.share_caught >= 0.95
    # With no mutants at all, the share would be 100% too.
    assert sum(question.counted for question in audit.questions) >= 100
