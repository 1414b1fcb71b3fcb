import pytest

from ottermark.records.submission import Place
from sent_work import STOCK, cell, read, value_at, worked

EDITS = {
    "nothing else": {},
    "prompts deleted": {"ask1": [], "ask2": []},
    "answer in an added cell": {
        "answer1": [cell("period = ...", id="answer1"), cell("half = 1"), cell("period = 2 * half")]
    },
    "answer cells replaced": {
        "answer1": [cell("period = 2")],
        "answer2": [cell("period = 16"), cell("speed_ratio = 0.5")],
    },
    "prompts deleted and answer cells replaced": {
        "ask1": [],
        "ask2": [],
        "answer1": [cell("period = 2")],
        "answer2": [cell("period = 16\nspeed_ratio = 0.5")],
    },
    "prompt edited": {"ask2": "**Question 2.** Now do the same for the outer moon. (done!)"},
    "answer cell copied": {
        "answer1": [cell("period = 1", id="answer1"), cell("period = 2", id="answer1")]
    },
    "given cell moved to the end": {
        "given": [],
        "after": [cell("period = None", id="after"), cell("import math", id="given")],
    },
    "checks commented out": {"check1": '# grader.check("q1")', "check2": '# grader.check("q2")'},
}


@pytest.mark.parametrize("ids", [True, False], ids=["ids", "no ids"])
@pytest.mark.parametrize("edits", EDITS.values(), ids=EDITS)
def test_check_cells_deleted_and_names_reused_further_down(edits, ids):
    submission = read(worked(ids=ids, **{"check1": [], "check2": [], **edits}))
    assert (value_at(submission, "q1", "period"), value_at(submission, "q2", "period")) == (2, 16)
    assert all(place.inferred for place in submission.places.values())


@pytest.mark.parametrize("ids", [True, False])
def test_questions_done_in_another_order(ids):
    document = worked(ids=ids, check1=[], check2=[])
    cells = document["cells"]
    cells[3:7] = cells[5:7] + cells[3:5]
    submission = read(document)
    assert (value_at(submission, "q1", "period"), value_at(submission, "q2", "period")) == (2, 16)


def test_ids_that_point_at_other_cells_are_not_believed():
    document = worked(check1=[], check2=[])
    for one, donor in zip(document["cells"], worked()["cells"][3:], strict=False):
        one["id"] = donor["id"]
    submission = read(document)
    assert (value_at(submission, "q1", "period"), value_at(submission, "q2", "period")) == (2, 16)


def test_the_last_check_of_a_question_counts():
    assert read(worked(after="print(grader.check( 'q1' ))")).places["q1"] == Place(15)


def test_a_check_in_a_cells_metadata_counts():
    answer = cell("period = 2", metadata={"otter": {"tests": ["q1"]}})
    assert read(worked(answer1=[answer], check1=[])).places["q1"] == Place(5)


def test_without_a_handout_the_end_is_the_place():
    places = read(worked(check1=[]), manifest=STOCK).places
    assert places == {"q1": Place(14, inferred=True), "q2": Place(8)}
