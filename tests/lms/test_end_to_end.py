"""From each LMS's download to its grade file, with a regrade after manual marks."""

import json

import pytest
from click.testing import CliRunner

from masters import PREAMBLE, build_course, markdown, question
from ottermark.cli import main
from ottermark.gradebook import Gradebook
from results import mark
from sent_work import PLACEHOLDER, write, zipped

LATE_RULE = "late = {percent-per-day = 10, due = 2026-01-05T12:00:00Z, flagged-days = 1}"


def build(folder, key, settings):
    return build_course(
        folder,
        PREAMBLE,
        question("total", "x = 6 # SOLUTION", f"# HIDDEN\nexpect(x).{key}", points=2),
        question("half", "y = 3 # SOLUTION", "# HIDDEN\nexpect(y).equals(3)", points=3),
        question("why", [markdown("Because.")], manual=True, points=5),
        solutions="",
        settings=settings,
    )


@pytest.fixture(scope="module")
def editions(tmp_path_factory):
    """The assignment with a check that is too strict, and with that check mended."""
    keys = ("equals(6)", "close_to(6, also=[-6])")
    return [build(tmp_path_factory.mktemp("course"), key, LATE_RULE) for key in keys]


def canvas(right, harshly_graded, damaged):
    download = {
        "student017_101_9001_hw.ipynb": right,
        "student017_LATE_102_9002_hw-1.ipynb": harshly_graded,
        "student018_103_9003_hw.ipynb": damaged,
    }
    sheet = (
        "Student,ID,SIS User ID,SIS Login ID,Section,HW (7)\r\n    Points Possible,,,,,10.00\r\n"
        '"017, Student",102,002,b,A,{1}\r\n"017, Student",101,001,a,A,{0}\r\n'
        '"018, Student",103,003,c,A,4.00\r\n"019, Student",104,004,d,A,EX\r\n'
    )
    return download, sheet, "HW", ("canvas-101", "canvas-102"), 1


def moodle(right, harshly_graded, damaged):
    download = {
        "Student 017_11_assignsubmission_file/hw.zip": zipped({"week 1/hw.ipynb": right}),
        "Student 017_12_assignsubmission_file/hw.ipynb": harshly_graded,
        "Student 018_13_assignsubmission_file/hw.ipynb": damaged,
    }
    sheet = (
        '\ufeffIdentifier,"Full name",Status,Grade,"Maximum Grade","Last modified (grade)"\n'
        '"Participant 12","Student 017",,{1},10.00,-\n"Participant 11","Student 017",,{0},10.00,-\n'
        '"Participant 13","Student 018",,4.00,10.00,-\n"Participant 14","Student 019",,,10.00,-\n'
    )
    return download, sheet, "Grade", ("moodle-11", "moodle-12"), 0


def gradescope(right, harshly_graded, damaged):
    person = "  - :name: Student 017\n    :sid: '00{0}'\n    :email: s{0}@example.edu\n".format
    time = "  :created_at: 2026-01-0{} 11:00:00.000000000 Z\n".format
    download = {
        "export/submission_metadata.yml": (
            f"submission_1:\n  :submitters:\n{person(1)}{person(5)}{time(5)}"
            f"submission_2:\n  :submitters:\n{person(2)}{time(7)}"
            f"submission_3:\n  :submitters:\n{person(3)}{time(5)}"
        ),
        "export/submission_1/hw.ipynb": right,
        "export/submission_2/hw.ipynb": harshly_graded,
        "export/submission_3/hw.ipynb": damaged,
    }
    sheet = canvas(right, harshly_graded, damaged)[1] + '"017, Student",105,005,e,A,{0}\r\n'
    return download, sheet, "HW (7)", ("s1@example.edu", "s2@example.edu"), 2


@pytest.mark.parametrize("lms", [canvas, moodle, gradescope])
def test_from_download_to_grade_file(lms, editions, tmp_path, monkeypatch):
    strict, mended = editions
    handout = json.dumps(json.loads(strict.handout.read_text()))
    right = handout.replace("x = ...", "x = 6").replace("y = ...", "y = 3")
    right = right.replace(PLACEHOLDER, "It halves.")
    download, sheet, column, keys, penalty = lms(
        right, right.replace("x = 6", "x = -6"), right[:99]
    )
    write(tmp_path, {"download.zip": zipped(download), "lms.csv": sheet.format("", "")})
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = CliRunner().invoke(main, [str(argument) for argument in arguments])
        assert done.exit_code == 0, done.output
        return done.output

    def upload():
        output = run("export", "graded", "--into", "lms.csv", "--column", column, "-o", "up.csv")
        assert "no score for" in output
        assert "with no submission (1)" in output
        return (tmp_path / "up.csv").read_bytes().decode()

    run("grade", strict.bundle, "download.zip", "--jobs", 1)
    assert upload() == sheet.format("", "")

    with Gradebook.open(tmp_path / "graded") as book:
        mark(book, keys[0], 4.5)
        mark(book, keys[1], 3)
    assert upload() == sheet.format("9.50", f"{6 - penalty}.00")

    assert keys[1] in run("grade", mended.bundle, "download.zip", "--jobs", 1)
    assert upload() == sheet.format("9.50", f"{8 - penalty}.00")
