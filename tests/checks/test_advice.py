"""What a check tells a student about an answer that is not right."""

import pytest

from ottermark.checks.running.compiled import CompiledCheck
from ottermark.checks.running.names import JudgeNames

FORMS = "expect(a).number()\nexpect(a).between(0, 1)\nexpect(b).array(2)\nexpect(c).probability()"


def message(source, hidden=False, **answers):
    return CompiledCheck(source, JudgeNames(""), hidden).run_here(answers).message


def test_a_public_check_names_every_answer_in_the_wrong_form_once():
    lines = message(FORMS, a="x", b=[1, 2, 3], c=...).splitlines()
    assert [line[:3] for line in lines] == ["`a`", "`b`", "`c`"]
    assert message(FORMS, a=0.5, b=[1, 2], c=7) == message("expect(c).probability()", c=7)
    assert message(FORMS, hidden=True, a="x", b=[1, 2, 3], c=...) == lines[0]


@pytest.mark.parametrize(("answer", "may_be"), [(12.0, True), (12.37, True), (12.7, False)])
def test_rounding_is_suggested_only_where_it_could_explain_the_answer(answer, may_be):
    assert ("rounded" in message("expect(x).close_to(12.345)", x=answer)) == may_be


def test_a_fit_by_eye_is_not_asked_about_its_search():
    check = "expect(x).minimises(lambda v: (v - 3) ** 2, best=3, within=0.5)"
    assert message(check, x=5) == "`x` is 5. That is too far from the best values."
