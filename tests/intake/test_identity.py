import pytest
from msgspec.structs import replace

from ottermark.errors import Unreadable
from ottermark.records.manifest import OtterConfig
from sent_work import MANIFEST, STOCK, another_assignment, cell, notebook, read, worked

both_bundles = pytest.mark.parametrize("manifest", [MANIFEST, STOCK], ids=["ours", "stock"])


@both_bundles
@pytest.mark.parametrize(
    "metadata", [{"ottermark": {"name": "tides"}}, {"otter": {"assignment_name": "tides"}}, {}]
)
def test_another_assignment_is_named(metadata, manifest):
    with pytest.raises(Unreadable, match=r"orbits\.ipynb is the assignment tides, not orbits"):
        read(another_assignment(**metadata), manifest=manifest)


@both_bundles
def test_an_assignment_without_a_name_is_known_by_its_checks(manifest):
    with pytest.raises(Unreadable, match=r"another assignment \(it checks ebb, flow\)"):
        read(notebook([cell('grader.check("ebb")\ngrader.check("flow")')]), manifest=manifest)


def test_a_handout_with_no_name_anywhere_is_known_by_its_text():
    with pytest.raises(Unreadable, match="it starts 'Paragraph 0 is about the tides"):
        read(notebook(another_assignment()["cells"][1:]))


def test_a_long_text_with_none_of_the_answers_is_another_assignment():
    with pytest.raises(Unreadable, match="another assignment"):
        read(notebook(another_assignment()["cells"][1:-1] * 3))


def test_one_shared_name_does_not_make_another_assignment_this_one():
    other = another_assignment()
    other["cells"].append(cell("period = 12.4"))
    with pytest.raises(Unreadable, match="tides"):
        read(other)


@both_bundles
@pytest.mark.parametrize(
    "cells",
    [
        worked(init='grader = otter.Notebook("my copy.ipynb")')["cells"],
        [cell("period = 2")],
        [cell('grader = otter.Notebook("mine.ipynb")'), cell("for period in [2]: pass")],
    ],
    ids=["renamed", "from scratch", "both"],
)
def test_weak_evidence_never_refuses(cells, manifest):
    assert len(read(notebook(cells), manifest=manifest).cells) == len(cells)


def test_a_stock_bundle_without_a_name_ignores_the_notebooks():
    assert (
        read(worked(), manifest=replace(STOCK, name="autograder", otter=OtterConfig())).notes == ()
    )


def test_this_work_in_a_copy_of_last_weeks_notebook_is_graded():
    submission = read(notebook(worked()["cells"], ottermark={"name": "tides", "edition": "x"}))
    assert submission.notes == (
        "orbits.ipynb is labelled as the assignment tides, but its content is that of orbits.",
    )


def test_an_unrelated_notebook_is_noted():
    assert "may be the wrong file" in read(notebook([cell("print('hello')")])).notes[0]


def last_term():
    return worked(
        given="transit_days = [2.0, 4.0]", answer2="ratio = 2", check2='grader.check("ratio")'
    )


DIFFERENCES = (
    "it lacks q2; it has ratio, which this edition does not; it never uses the name speed_ratio; "
    "the code given in the handout's cell 3 differs."
)


def test_another_edition_is_graded_and_its_differences_named():
    document = last_term()
    document["metadata"]["ottermark"]["edition"] = "autumn"
    assert read(document).notes == (f"orbits.ipynb is another edition of orbits: {DIFFERENCES}",)


def test_another_edition_is_seen_without_metadata():
    assert read(notebook(last_term()["cells"])).notes == (
        f"orbits.ipynb may be another edition of orbits: {DIFFERENCES}",
    )
