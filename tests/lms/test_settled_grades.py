"""Only a grade that takes all that is known into account is handed back."""

import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

import results
from masters import PREAMBLE, build_course, edited, question
from ottermark import grade
from ottermark.commands.export import command
from ottermark.gradebook import Desk, Gradebook, Recorder
from ottermark.lms.feedback import pack_feedback
from ottermark.records.late import Extension, LatePolicy
from ottermark.records.result import Doubt

DOUBT = Doubt("The code imports polars, which the grader lacks.", ("q2",))
SUBMISSION = """\
submission_{number}:
  :submitters:
  - :email: s{number}@example.edu
  :created_at: 2027-02-08 12:00:00.000000000 Z
  :results:
    {part}
      extended_to: '2027-02-07T23:00:00+00:00'
"""


@pytest.fixture
def hand_back(tmp_path):
    """Student a is settled, b has a doubt, and c's answer changed after it was marked."""
    with Recorder.start(tmp_path / "graded", results.manifest(), "v1") as book:
        for key in "abc":
            results.save(book, key, results.result(q2=0, doubts=(DOUBT,) if key == "b" else ()))
            results.mark(book, key, 4)
        results.save(book, "c", results.result(q2=0, why="Another reason."), files="second")
    (tmp_path / "in.csv").write_text("Student,ID,SIS Login ID,HW (1)\nA,1,a,\nB,2,b,\nC,3,c,\n")

    def hand_back(*options):
        upload, feedback = tmp_path / "out.csv", tmp_path / "feedback.zip"
        arguments = [tmp_path / "graded", "--into", tmp_path / "in.csv", "--column", "HW"]
        arguments += ["-o", upload, "--feedback", feedback, *options]
        done = CliRunner().invoke(command, map(str, arguments), catch_exceptions=False)
        filled = [line[0].lower() for line in upload.read_text().splitlines()[1:]]
        with zipfile.ZipFile(feedback) as archive:
            assert [name[0] for name in archive.namelist()] == filled
        return "".join(filled), done.output

    return hand_back


def test_a_grade_that_needs_a_person_waits_for_one(hand_back, tmp_path):
    filled, said = hand_back()
    assert filled == "a"
    assert f"b needs a person, in 'ottermark mark': {DOUBT.reason}" in said
    assert "Changed since it was marked: why." in said
    with Desk.open(tmp_path / "graded") as book:
        doubted = book.grade("b")
        book.settle_doubt(doubted.submission, DOUBT.reason, "staff", revision=doubted.revision)
        results.mark(book, "c", 3)
    assert hand_back()[0] == "abc"


def test_staff_may_let_them_all_stand(hand_back):
    filled, said = hand_back("--unsettled")
    assert (filled, "Filled, but worth a look (2)" in said) == ("abc", True)


def test_an_extension_on_gradescope_counts_in_its_export_and_cannot_be_forged(tmp_path):
    built = build_course(
        tmp_path,
        PREAMBLE,
        question("q1", "x = 1  # SOLUTION", "expect(x).equals(1)", points=10),
        solutions="",
        settings="late.percent-per-day = 10\nlate.due = 2027-02-05T23:00:00Z",
    )
    parts = {1: "extra_data:", 2: "output: |-\n      What the student's code printed:"}
    for number in parts:
        edited(built.solution, tmp_path / "export" / f"submission_{number}" / "hw.ipynb")
    (tmp_path / "export" / "submission_metadata.yml").write_text(
        "".join(SUBMISSION.format(number=number, part=part) for number, part in parts.items())
    )
    grade(built.bundle, tmp_path / "export", tmp_path / "graded", jobs=1)
    with Gradebook.open(tmp_path / "graded") as book:
        assert [each.final for each in book.grades()] == [9, 7]


def test_no_feedback_goes_to_a_student_who_may_still_resubmit(hand_back, tmp_path):
    extensions = {"a": Extension(days=1), "b": Extension(days=3)}
    late = LatePolicy(due=datetime.now(UTC) - timedelta(days=2), extensions=extensions)
    with Recorder.start(tmp_path / "graded", results.manifest(), "v1") as book:
        book.set_late(late)
    packed = pack_feedback(tmp_path / "graded", tmp_path / "feedback.zip", unsettled=True)
    assert packed.files == 2
    assert packed.left == ["b may still resubmit, and the feedback shows the hidden checks"]
