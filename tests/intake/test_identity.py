import pytest
from msgspec.structs import replace

from ottermark.errors import Unreadable
from ottermark.records.manifest import Case, OtterConfig, Question
from sent_work import MANIFEST, STOCK, another_assignment, cell, notebook, read, worked, zipped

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


def test_what_may_be_the_wrong_file_or_edition_goes_to_a_person():
    assert "another edition" in read(notebook(last_term()["cells"])).doubts[0]
    assert "wrong file" in read(notebook([cell("print('hello')")])).doubts[0]
    assert read(worked()).doubts == ()


def suite(*sources):
    return {"suites": [{"cases": [{"code": source} for source in sources]}]}


DOCTEST = ">>> for x in [1]:\n...     print(year, 'a')\n2024 a"
FUNCTION = "@test_case(points=None, hidden=False)\ndef test_year(year):\n    assert year == 2024\n"
CHECK = "expect(year).equals(2024)"
SOURCES = {
    "doctest": DOCTEST,
    "function": "import math\n" + FUNCTION.partition("\n")[2],
    "expect": CHECK,
}


@both_bundles
@pytest.mark.parametrize(
    ("kind", "embedded", "differs"),
    [
        ("doctest", suite(DOCTEST), False),
        ("doctest", suite(DOCTEST.replace("'a')", '"a")  # Both.') + "\n"), False),
        ("doctest", suite(DOCTEST.replace("2024", "2022")), True),
        ("doctest", suite(DOCTEST, ">>> month\n5"), "if stock"),
        ("doctest", suite(DOCTEST, ">>> secret\n1"), False),
        ("doctest", suite(">>> secret\n1"), True),
        ("doctest", None, False),
        ("function", "name = 'q1'\n" + FUNCTION, False),
        ("function", FUNCTION.replace("2024", "2022"), True),
        ("function", "not Python (", False),
        ("expect", suite(f">>> _run(globals(), {CHECK!r})"), False),
        ("expect", suite(">>> _run(globals(), 'expect(year).equals(2022)')"), True),
    ],
)
def test_other_public_tests_show_another_edition(manifest, kind, embedded, differs):
    cases = (
        Case(name="q1 - 1", kind=kind, source=SOURCES[kind], points=1, hidden=False),
        Case(name="q1 - 2", kind="doctest", source=">>> secret\n1", points=1, hidden=True),
    )
    questions = (Question(name="q1", cases=cases), manifest.questions[1])
    document = worked()
    document["metadata"]["otter"]["tests"] = {"q1": embedded, "q2": suite(">>> pass")}
    submission = read(document, manifest=replace(manifest, questions=questions))
    # With our own bundle, the note must not tell a hidden test from any other.
    differs = not manifest.handout if differs == "if stock" else differs
    told = ("orbits.ipynb is another edition of orbits: its public tests of q1 differ.",)
    assert submission.notes == (told if differs else ())
    assert len(submission.doubts) == differs


def ran(source):
    return [cell(source, execution_count=1)]


@both_bundles
@pytest.mark.parametrize(
    "changes", [{}, {"ids": False}, {"answer1": ran("period = ...")}, {"after": [cell("")]}]
)
def test_the_untouched_handout_goes_to_a_person(manifest, changes):
    submission = read(worked(blank=True, **changes), manifest=manifest)
    assert submission.notes == ("orbits.ipynb seems to have no answer filled in.",)
    assert "the handout with no answer filled in" in submission.doubts[0]


ANSWER = {"tags": ["otter_answer_cell"]}


@both_bundles
@pytest.mark.parametrize(
    "changes",
    [
        {"answer1": "period = 9"},
        {"answer1": "period = times[..., 0]\nprint('Timing...')"},
        {"answer1": [cell("period = ..."), cell("period = 9")]},
        {"answer1": ran("def period():\n    ...\n    return 9")},
        {"answer2": "period = 16\nspeed_ratio = ..."},
        {"answer3": [cell("It is far.", "markdown", metadata=ANSWER)]},
    ],
)
def test_the_least_attempt_is_not_taken_for_the_handout(manifest, changes):
    assert read(worked(blank=True, **changes), manifest=manifest).doubts == ()


def test_to_uncomment_a_line_is_an_answer():
    template = replace(MANIFEST.handout[4], source="# period = 2\n# period = 3")
    manifest = replace(MANIFEST, handout=(*MANIFEST.handout[:4], template, *MANIFEST.handout[5:]))
    assert read(worked(blank=True, answer1=template.source), manifest=manifest).doubts
    assert not read(worked(blank=True, answer1="period = 2"), manifest=manifest).doubts


def test_a_stock_bundle_grades_the_work_beside_the_blank_handout():
    files = {"orbits.ipynb": worked(blank=True), "orbits-Copy1.ipynb": worked()}
    assert read(zipped(files), "work.zip", STOCK) == read(worked(), manifest=STOCK)
