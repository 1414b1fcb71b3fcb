import base64

import pytest

from ottermark.intake import limits
from sent_work import CELLS, PLACEHOLDER, answer, cell, read, worked, zipped

GIVEN = {id: source for id, _, source, _ in CELLS}
PIXELS = base64.b64encode(b"\x89PNG pixels").decode()
PICTURE = f"data:image/png;base64,{PIXELS}"

with_and_without_ids = pytest.mark.parametrize("ids", [True, False], ids=["ids", "no ids"])


def prose(text, id=None, **fields):
    return cell(text, "markdown", id, **fields)


def only_cell(document):
    submission = read(document) if isinstance(document, dict) else read(document, "work.zip")
    [index] = submission.written["q3"]
    return submission.cells[index]


@with_and_without_ids
@pytest.mark.parametrize(
    "blank", [PLACEHOLDER, "*Type your answer here, replacing this text.*\n", "", " \n", []]
)
def test_an_untouched_or_emptied_placeholder_is_blank(blank, ids):
    submission = read(worked(ids=ids, answer3=blank))
    assert (submission.written["q3"], submission.notes) == ((), ())
    assert answer(submission, "q4") == ["Only a very close one."]


UNTOUCHED = prose(PLACEHOLDER, "answer3")
ANSWERS = {
    "below the placeholder": ({"answer3": f"{PLACEHOLDER}\n\nWeak."}, [f"{PLACEHOLDER}\n\nWeak."]),
    "in added cells": (
        {"answer3": [prose("First."), UNTOUCHED, cell("print(1)"), cell("Last.", "raw")]},
        ["First.", "print(1)", "Last."],
    ),
    "in the prompt": (
        {"ask3": GIVEN["ask3"] + "\n\nWeak.", "answer3": PLACEHOLDER},
        [GIVEN["ask3"] + "\n\nWeak."],
    ),
    "on the prompt's own line": (
        {"ask3": GIVEN["ask3"].replace("slower?", "slower? Weak."), "answer3": []},
        [GIVEN["ask3"].replace("slower?", "slower? Weak.")],
    ),
    "in the prompt's own words": ({"answer3": "Gravity"}, ["Gravity"]),
    "turned into code": ({"answer3": [cell("# Weak.", id="answer3")]}, ["# Weak."]),
    "with the prompt deleted": ({"ask3": [], "answer3": "Weak."}, ["Weak."]),
    "with the next prompt deleted": ({"answer3": "Weak.", "ask4": [], "answer4": []}, ["Weak."]),
}


@with_and_without_ids
@pytest.mark.parametrize(("changes", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_an_answer_is_found_wherever_it_was_typed(changes, expected, ids):
    assert answer(read(worked(ids=ids, **changes)), "q3") == expected


@with_and_without_ids
def test_an_answer_below_otters_invisible_end_marker(ids):
    document = worked(ids=ids, answer4=PLACEHOLDER, end=[prose(GIVEN["end"], "end"), prose("No.")])
    assert answer(read(document), "q4") == ["No."]


@with_and_without_ids
def test_answers_follow_their_prompts_when_reordered(ids):
    document = worked(ids=ids)
    cells = document["cells"]
    cells[9:13] = cells[11:13] + cells[9:11]
    submission = read(document)
    assert answer(submission, "q3") == ["Gravity is weaker there."]
    assert answer(submission, "q4") == ["Only a very close one."]


def test_an_answer_merged_with_both_prompts():
    merged = "\n\n".join([GIVEN["ask3"], "Weak.", GIVEN["ask4"]])
    submission = read(worked(ask3=merged, answer3=[], ask4=[]))
    assert answer(submission, "q3") == [merged]
    assert answer(submission, "q4")[-1] == "Only a very close one."


def test_an_answer_typed_into_the_next_cell_is_not_taken_for_blank():
    submission = read(worked(answer3=PLACEHOLDER, ask4="Weak.\n" + GIVEN["ask4"]))
    assert answer(submission, "q3")[0].startswith("Weak.")
    assert "taken from the next cell" in submission.notes[0]


def test_a_question_that_cannot_be_found_is_never_silently_blank():
    guessed = read(worked(ask3=[], answer3=[prose("Weak.")]))
    assert answer(guessed, "q3") == ["Weak."]
    assert "q3 were not found" in guessed.notes[0]
    lost = read(worked(ask3=[], answer3=[]))
    assert "q3" not in lost.written
    assert "q3 were not found" in lost.notes[0]


def test_a_skipped_cell_in_an_answer_is_shown_and_not_run():
    skipped = cell("slow()", metadata={"tags": ["skip-execution"]})
    assert only_cell(worked(answer3=[skipped])).kind == "raw"


def test_saved_outputs_are_kept_only_for_written_answers():
    outputs = [
        {"output_type": "stream", "text": ["\x1b[31mred\x1b[0m\n"]},
        {"output_type": "execute_result", "data": {"text/plain": "3", "text/html": "<b>3</b>"}},
        {"output_type": "display_data", "data": {"image/png": PIXELS + "\n", "text/plain": "<F>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'a'"},
    ]
    document = worked(answer1=[cell("1", outputs=outputs)], answer3=[cell("2", outputs=outputs)])
    kept = only_cell(document)
    assert (kept.text, kept.images) == ("red\n3\nKeyError: 'a'", (PICTURE,))
    assert (read(document).cells[4].text, read(document).cells[4].images) == ("", ())


@pytest.mark.parametrize(
    "pasted",
    [
        prose("See ![a](attachment:a.png)", attachments={"a.png": {"image/png": PIXELS}}),
        prose(f"See ![a]({PICTURE})"),
        prose("See ![a](./my%20sketch.png)"),
        prose('See <img width=300 src="my sketch.png">'),
    ],
)
def test_pictures_in_an_answer_reach_the_marker(pasted):
    files = {"orbits.ipynb": worked(answer3=[pasted]), "my sketch.png": b"\x89PNG pixels"}
    kept = only_cell(zipped(files))
    assert (kept.source, kept.images) == ("See *(picture)*", (PICTURE,))


def test_only_real_pictures_become_data_urls():
    outputs = [{"data": {"image/png": '"><script>'}}]
    assert only_cell(worked(answer3=[cell("1", outputs=outputs)])).images == ()
    assert only_cell(worked(answer3="![a](data:image/html;base64,AAAA)")).images == ()


def test_an_answer_is_bounded_and_says_what_is_left_out():
    outputs = [
        {"output_type": "stream", "text": "x" * 10**6},
        *[{"data": {"image/png": PIXELS}}] * 23,
    ]
    kept = only_cell(worked(answer3=[cell("1", outputs=outputs)]))
    assert len(kept.images) == limits.ANSWER_IMAGES
    assert kept.text == "x" * limits.OUTPUT_CHARACTERS + (
        "\n\n[The rest is in the student's file.]\n[3 more picture(s) are in the student's file.]"
    )
    assert len(only_cell(worked(answer3="y" * 10**6)).source) < limits.ANSWER_CHARACTERS + 50
