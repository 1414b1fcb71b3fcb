"""From each LMS's download, through marks and a regrade, to its uploads of grades and feedback.

Each class has two namesakes, of whom the first made two attempts and the second was late, a
student with a damaged file, a group of two, and a student who sent nothing. Moodle's download
holds only the latest attempt.
"""

import csv
import html
import io
import json
import zipfile
from typing import NamedTuple

import nbformat
import pytest
from click.testing import CliRunner

from masters import PREAMBLE, build_course, markdown, question
from ottermark.cli import main
from ottermark.gradebook import Gradebook
from results import mark
from sent_work import PLACEHOLDER, write, zipped

LATE_RULE = """\
[tool.ottermark.late]
percent-per-day = 10
due = 2026-01-05T12:00:00
time-zone = "Asia/Tokyo"
flagged-days = 1
days-late = {moodle-12 = 1}
"""


class Work(NamedTuple):
    draft: str
    right: str
    harshly_graded: str
    damaged: str


class Class(NamedTuple):
    """``keys`` and ``feedback`` are those of the namesakes, the group and the damaged file."""

    download: dict
    sheet: str
    column: str
    keys: tuple
    # The upload, with a field for the grade of each namesake and of the group.
    upload: str
    feedback: tuple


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


CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (6),HW (7)
    Points Possible,,,,,5.00,10.00
"017, Student",102,002,b,A,1.00,
"017, Student",101,001,a,A,2.00,
"018, Student",103,003,c,A,3.00,4.00
"019, Student",104,004,d,A,,
"020, Student",105,005,e,A,,
"021, Student",106,006,f,A,,EX
"""
CANVAS_UPLOAD = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW (7)
"017, Student",102,002,b,A,{1}
"017, Student",101,001,a,A,{0}
"019, Student",104,004,d,A,{2}
"""


def canvas(work):
    download = {
        "017student_101_8990_hw.ipynb": work.draft,
        "017student_101_9001_hw-1.ipynb": work.right,
        "017student_LATE_102_9002_hw.zip": zipped({"hw.ipynb": work.harshly_graded}),
        "017student_LATE_102_9005_hw.pdf": "%PDF",
        "018student_103_9003_hw.ipynb": work.damaged,
        "team_1_104_9004_hw.ipynb": work.right,
    }
    names = ["101_9001_feedback.ipynb", "102_9002_feedback.zip"]
    names += ["104_9004_feedback.ipynb", "103_9003_feedback.ipynb"]
    keys = "canvas-101", "canvas-102", "canvas-104"
    return Class(download, CANVAS, "HW", keys, CANVAS_UPLOAD, [[f"feedback_{n}"] for n in names])


def moodle(work):
    download = {
        "Student 017_11_assignsubmission_file/hw.zip": zipped({"week 1/hw.ipynb": work.right}),
        "Student 017_12_assignsubmission_file/hw.ipynb": work.harshly_graded,
        "Student 018_13_assignsubmission_file/hw.ipynb": work.damaged,
        # The team's id is also the number of a student who is not in it.
        "Team 1_16_assignsubmission_file/hw.ipynb": work.right,
    }
    sheet = """\
\ufeffIdentifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 12,Student 017,Submitted for grading - 1 hour late,,,10.00,-,
Participant 11,Student 017,Submitted for grading,,2.00,10.00,"4 January 2026, 9:00 AM",Try again.
Participant 13,Student 018,Submitted for grading,,4.00,10.00,-,
Participant 14,Student 019,Submitted for grading,Team 1,,10.00,-,
Participant 15,Student 020,Submitted for grading,Team 1,,10.00,-,
Participant 16,Student 021,No submission,,,10.00,-,
"""
    upload = """\
Identifier,Full name,Grade,Last modified (grade)
Participant 12,Student 017,{1},-
Participant 11,Student 017,{0},"4 January 2026, 9:00 AM"
Participant 14,Student 019,{2},-
Participant 15,Student 020,{2},-
"""
    name = "Participant_{}_assignsubmission_file_/feedback.html".format
    feedback = [list(map(name, numbers)) for numbers in ([11], [12], [14, 15], [13])]
    return Class(
        download, sheet, "Grade", ("moodle-11", "moodle-12", "moodle-16"), upload, feedback
    )


def blackboard(work):
    download = {}
    for owner, sender, time, content in [
        ("a_1", "Student 017 (a_1)", "04-09-00", work.draft),
        ("a_1", "Student 017 (a_1)", "05-11-59", work.right),
        ("b", "Student 017 (b)", "05-12-01", work.harshly_graded),
        ("c", "Student 018 (c)", "05-11-00", work.damaged),
        ("Team 1", "Team 1", "05-11-00", work.right),
    ]:
        stem = f"HW_{owner}_attempt_2026-01-{time}-00"
        download |= {f"{stem}.txt": f"Name: {sender}\n", f"{stem}_hw.ipynb": content}
    comments = "Grading Notes,Notes Format,Feedback to Learner,Feedback Format"
    sheet = f"""\
\ufeffLast Name,First Name,Username,Student ID,Group,HW [Total Pts: 10 Score] |77,{comments}
017,Student,b,002,,Needs Grading,,,,
017,Student,a_1,001,,Needs Grading(2.00),,,,
018,Student,c,003,,4.00,,,,
019,Student,d,004,Team 1,Needs Grading,,,,
020,Student,e,005,Team 1,Needs Grading,,,,
021,Student,f,006,,,,,,
"""
    upload = """\
Last Name,First Name,Username,Student ID,HW [Total Pts: 10 Score] |77
017,Student,b,002,{1}
017,Student,a_1,001,{0}
019,Student,d,004,{2}
020,Student,e,005,{2}
"""
    keys = [f"blackboard-{owner}" for owner in ("a_1", "b", "HW_Team 1", "c")]
    return Class(download, sheet, "HW", keys[:3], upload, [[f"{key}.html"] for key in keys])


def brightspace(work):
    folders = [
        "11-80 - a Student 017 - Jan 5, 2026 1159 AM/",
        "12-80 - b Student 017 - Jan 5, 2026 1201 PM/",
        "7-80 - Team 1 - Student 020 - Jan 5, 2026 900 AM/",
        "13-80 - Student 018 - Jan 5, 2026 900 AM/",
    ]
    contents = work.right, work.harshly_graded, work.right, work.damaged
    download = {f"{f}hw.ipynb": content for f, content in zip(folders, contents, strict=True)}
    download["11-80 - a Student 017 - Jan 5, 2026 926 AM/hw.ipynb"] = work.draft
    download["index.html"] = "<html>"
    heading = "HW Points Grade <Numeric MaxPoints:10>"
    sheet = f"""\
\ufeffOrgDefinedId,Username,Last Name,First Name,Teams,Quiz Points Grade,{heading},\
End-of-Line Indicator
#002,#b,017,Student,,1,,#
#001,#a,017,Student,,2,,#
#003,#c,018,Student,,3,4,#
#004,#d,019,Student,Team 1,,,#
#005,#e,020,Student,Team 1,,,#
#006,#f,021,Student,,,,#
"""
    upload = f"""\
OrgDefinedId,Username,Last Name,First Name,{heading},End-of-Line Indicator
#002,#b,017,Student,{{1}},#
#001,#a,017,Student,{{0}},#
#004,#d,019,Student,{{2}},#
#005,#e,020,Student,{{2}},#
"""
    keys = [f"brightspace-{user}-80" for user in (11, 12, 7)]
    return Class(download, sheet, "HW", keys, upload, [[f"{f}feedback.html"] for f in folders])


def gradescope(work):
    person = "  - :name: Student 0{1}\n    :sid: '00{0}'\n    :email: s{0}@example.edu\n".format
    time = "  :created_at: 2026-01-05 0{}:00:00.000000000 Z\n".format
    download = {
        "export/submission_metadata.yml": (
            f"submission_0:\n  :submitters:\n{person(1, 17)}{time(1)}"
            f"submission_1:\n  :submitters:\n{person(1, 17)}{time(2)}"
            f"submission_2:\n  :submitters:\n{person(2, 17)}{time(4)}"
            f"submission_3:\n  :submitters:\n{person(3, 18)}{time(2)}"
            f"submission_4:\n  :submitters:\n{person(4, 19)}{person(5, 20)}{time(2)}"
        )
    } | {f"export/submission_{n}/hw.ipynb": each for n, each in enumerate([*work, work.right])}
    upload = CANVAS_UPLOAD + '"020, Student",105,005,e,A,{2}\n'
    keys = [f"s{number}@example.edu" for number in (1, 2, 4)]
    feedback = [[f"s{n}@example.edu.html" for n in own] for own in ([1], [2], [4, 5], [3])]
    return Class(download, CANVAS, "HW (7)", keys, upload, feedback)


def as_opened(name, content):
    """The text that a student sees, who opens the file with the program that its name calls for."""
    if name.endswith(".zip"):
        return zipfile.ZipFile(io.BytesIO(content)).read("feedback.html").decode()
    if name.endswith(".ipynb"):
        notebook = nbformat.reads(content.decode(), 4)
        nbformat.validate(notebook)
        return html.unescape("\n".join(cell.source for cell in notebook.cells))
    assert content.startswith(b"<!doctype html>")
    return content.decode()


@pytest.mark.parametrize("lms", [canvas, moodle, blackboard, brightspace, gradescope])
def test_from_download_to_grades_and_feedback(lms, editions, tmp_path, monkeypatch):
    strict, mended = editions
    handout = json.dumps(json.loads(strict.handout.read_text()))
    right = handout.replace("x = ...", "x = 6").replace("y = ...", "y = 3")
    right = right.replace(PLACEHOLDER, "It halves.")
    case = lms(Work(handout, right, right.replace("x = 6", "x = -6"), right[:99]))
    write(tmp_path, {"download.zip": zipped(case.download), "lms.csv": case.sheet})
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = CliRunner().invoke(main, [str(argument) for argument in arguments])
        assert done.exit_code == 0, done.output
        return done.output

    def upload(*more):
        into = "--into", "lms.csv", "--column", case.column
        output = run("export", "graded", *into, "-o", "up.csv", *more)
        assert "no score for" in output
        assert "Student 021" in output or "021, Student" in output or "021 Student" in output
        return (tmp_path / "up.csv").read_text()

    run("grade", strict.bundle, "download.zip", "--jobs", 1)
    assert upload().splitlines() == case.upload.splitlines()[:1]

    private = ["For the first.", "For the second.", "For the group.", "could not be read"]
    with Gradebook.open(tmp_path / "graded") as book:
        for key, points, comment in zip(case.keys, (4.5, 3, 1), private, strict=False):
            mark(book, key, points, comment)
    assert upload() == case.upload.format("9.50", "5.00", "6.00")

    assert case.keys[1] in run("grade", mended.bundle, "download.zip", "--jobs", 1)
    assert upload() == case.upload.format("9.50", "7.00", "6.00")

    rows = list(csv.DictReader(io.StringIO(upload("--feedback", "feedback.zip"))))
    with zipfile.ZipFile("feedback.zip") as archive:
        pages = {name: as_opened(name, archive.read(name)) for name in archive.namelist()}
    assert {name: [text for text in private if text in page] for name, page in pages.items()} == {
        name: [text] for names, text in zip(case.feedback, private, strict=True) for name in names
    }
    assert "1 day late" in pages[case.feedback[1][0]]
    if lms is blackboard:
        said = [[text for text in private if text in row["Feedback to Learner"]] for row in rows]
        assert said == [[private[index]] for index in (1, 0, 2, 2)]
