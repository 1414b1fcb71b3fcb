import csv
import io

import pytest
from click.testing import CliRunner

import results
from ottermark.commands.export import command
from ottermark.errors import OttermarkError
from ottermark.gradebook import Recorder
from ottermark.lms.export import export
from ottermark.records.student import Student

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (4567),HW 10 (4568),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,20.00,(read only)
"001, Élève",101,0001,s001,"A ""early"" one",{},7.50,95.00
"002, Student",102,0002,s002,A,{},,
"002, Student",103,0003,s003,A,{},EX,
"""
MOODLE = """\
\ufeffIdentifier,"Full name","Email address",Status,Group,Grade,"Maximum Grade",\
"Grade can be changed","Feedback comments"
"Participant 11","Student 001",s001@example.edu,"Submitted,
late","Team A",{},10.00,Yes,
"Participant 12","Student 002",s002@example.edu,Submitted,"Team A",{},10.00,Yes,"=1+1"
"Participant 13","Student 003",s003@example.edu,Submitted,"Team B",{},10.00,Yes,
"""
EMPTY = ("", "", "")


def canvas(number):
    return Student(key=f"canvas-{number}", lms="canvas", lms_id=str(number))


def moodle(number, name):
    return Student(key=f"moodle-{number}", name=name, lms="moodle", lms_id=str(number))


def gradescope(name, sid="", email=""):
    return Student(key=email or sid, name=name, lms="gradescope", sid=sid, email=email)


def plain(name):
    return Student(key=name, name=name)


@pytest.fixture
def fill(tmp_path):
    """Export grades out of 10. A grade is 5 and a written mark, or else a whole result."""

    def fill(grades, sheet, column="HW 1", **options):
        with Recorder.start(tmp_path / "graded", results.manifest(), "v1") as book:
            for student, grade in grades.items():
                is_number = isinstance(grade, int | float)
                results.save(book, student, results.result() if is_number else grade)
                if is_number:
                    results.mark(book, student.key, grade - 5)
        before = sheet.encode() if isinstance(sheet, str) else sheet
        (tmp_path / "in.csv").write_bytes(before)
        paths = tmp_path / "graded", tmp_path / "in.csv", column, tmp_path / "out.csv"
        summary = export(*paths, **options)
        assert (tmp_path / "in.csv").read_bytes() == before
        after = (tmp_path / "out.csv").read_bytes()
        return after.decode() if isinstance(sheet, str) else after, summary

    return fill


def resaved(text, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(csv.reader(io.StringIO(text)))
    return buffer.getvalue()


SAVED_AS = {
    "exported": str.encode,
    "byte-order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "UTF-16 and tabs": lambda text: resaved(text, delimiter="\t").encode("utf-16"),
    "semicolons, decimal commas": lambda text: (
        resaved(text, delimiter=";").replace(".", ",").encode()
    ),
    "quoted decimal commas": lambda text: (
        resaved(text.replace(".", "_"), quoting=csv.QUOTE_ALL).replace("_", ",").encode()
    ),
    "no-break spaces": lambda text: text.replace("l P", "l\xa0P").replace("W 1", "W\xa01").encode(),
    "a row of totals": lambda text: f"{text}Mean,,,,,,7.50,\n".encode(),
    "a title and empty rows": lambda text: f"Grades, week 1\n\n{text},,,,,,,\n\n".encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_one_column_is_filled_and_every_other_byte_stays(save, fill):
    grades = {canvas(101): 9.5, canvas(103): 6.125}
    after, summary = fill(grades, save(CANVAS.format(*EMPTY)))
    assert after == save(CANVAS.format("9.50", "", "6.13"))
    assert (summary.filled, summary.column) == (2, "HW 1 (4567)")
    assert [line.split(" (")[0] for line in summary.absent] == ["002, Student"]


def test_a_row_that_lost_its_empty_cells_is_filled(fill):
    head = "Student,ID,Section,Other (1),HW 1 (2)\n"
    assert fill({canvas(1): 8}, head + 'a,1,"A"\n')[0] == head + 'a,1,"A",,8.00\n'


@pytest.mark.parametrize("old", ["", "4.00"])
@pytest.mark.parametrize(
    "ungraded", [results.UNREADABLE, results.result(), results.result(q1=None, why="")]
)
def test_an_ungraded_or_unmarked_submission_changes_nothing(ungraded, old, fill):
    after, summary = fill({canvas(101): ungraded, canvas(102): 7}, CANVAS.format(old, "", old))
    assert after == CANVAS.format(old, "7.00", old)
    assert summary.left[0].startswith("canvas-101: no ")


def test_a_real_zero_is_written(fill):
    after, _ = fill({canvas(101): results.result(0, 0, why="")}, CANVAS.format(*EMPTY))
    assert after == CANVAS.format("0.00", "", "")


def test_excused_students_stay_excused_and_replaced_grades_are_listed(fill):
    grades = {canvas(101): 9, canvas(102): 9, canvas(103): 9, canvas(999): 9}
    after, summary = fill(grades, CANVAS.format("EX", "4.00", "9E+00"))
    assert after == CANVAS.format("EX", "9.00", "9E+00")
    assert summary.left == ["001, Élève (line 4) is excused, and would have had 9.00"]
    assert summary.replaced == ["002, Student (line 5): 4.00 becomes 9.00"]
    assert summary.unmatched == ["canvas-999 has no row"]


def test_other_points_possible_need_a_decision(fill, tmp_path):
    sheet = CANVAS.replace("10.00", "100.00")
    with pytest.raises(OttermarkError, match=r"out of 10 points .* out of 100; give --scale"):
        fill({canvas(101): 9.5}, sheet.format(*EMPTY))
    assert not (tmp_path / "out.csv").exists()
    assert fill({}, sheet.format(*EMPTY), scale=True)[0] == sheet.format("95.00", "", "")
    assert fill({}, sheet.format(*EMPTY), scale=False)[0] == sheet.format("9.50", "", "")


@pytest.mark.parametrize("column", ["HW 1 (4567)", "HW 1", " hw  1 "])
def test_a_column_is_named_by_its_heading_or_its_title(column, fill):
    assert fill({canvas(101): 9}, CANVAS.format(*EMPTY), column)[0] == CANVAS.format("9.00", "", "")


@pytest.mark.parametrize(
    ("sheet", "column", "message"),
    [
        (CANVAS, "HW", r"no column called 'HW'; choose from 'HW 1 \(4567\)', 'HW 10"),
        (CANVAS.replace("HW 10", "HW 1"), "HW 1", "several columns called"),
        (CANVAS, "SIS User ID", "identifies students"),
        (CANVAS, "Current Score", "does not take a grade"),
        (MOODLE, "Feedback comments", "does not take a grade"),
        (MOODLE.replace("Maximum Grade", "Scale"), "Grade", "does not take a grade"),
        (MOODLE, "Grade", "No graded student matches .* Canvas gradebook export"),
        (CANVAS.replace('"002, Student"', "002, Student,"), "HW 1", "Line 5 .* more cells"),
        (CANVAS + '"004, Student,104\n005,105\n', "HW 1", "Line 7 .* quotation mark"),
        ("a,b\n1,2\n", "HW 1", "no row of headings"),
        ("PK\3\4", "HW 1", "save the sheet as CSV"),
        ("", "HW 1", "is empty"),
    ],
)
def test_a_file_or_column_that_cannot_be_filled(sheet, column, message, fill):
    with pytest.raises(OttermarkError, match=message):
        fill({canvas(101): 9}, sheet.format(*EMPTY), column)


def test_no_input_is_overwritten(fill, tmp_path):
    fill({canvas(101): 9}, CANVAS.format(*EMPTY))
    (tmp_path / "link.csv").symlink_to("in.csv")
    for name in ("in.csv", "link.csv", "graded/../in.csv", "graded/gradebook.sqlite"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(OttermarkError, match="name another file"):
            export(tmp_path / "graded", tmp_path / "in.csv", "HW 1", tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


GERMAN = (
    "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Feedback\n"
    + MOODLE.split("\n", 1)[1].replace("Participant ", "Teilnehmer/in")
)
both_languages = pytest.mark.parametrize(
    ("sheet", "column"), [(MOODLE, "Grade"), (GERMAN, "Bewertung")], ids=["English", "German"]
)


@both_languages
def test_a_moodle_worksheet(sheet, column, fill):
    blind = "Participant" if sheet is MOODLE else "Teilnehmerin"
    grades = {moodle(11, "Student 001"): 9, moodle(13, blind): 8}
    assert fill(grades, sheet.format(*EMPTY), column)[0] == sheet.format("9.00", "", "8.00")


@both_languages
def test_a_moodle_teams_id_is_not_taken_for_a_participants(sheet, column, fill):
    after, _ = fill({moodle(13, "Team A"): 9}, sheet.format(*EMPTY), column)
    assert after == sheet.format("9.00", "9.00", "")


def test_a_moodle_team_that_the_worksheet_lacks_takes_nobodys_row(fill):
    grades = {moodle(11, "Team A"): 9, moodle(13, "Student Council"): 6}
    after, summary = fill(grades, MOODLE.format(*EMPTY), "Grade")
    assert after == MOODLE.format("9.00", "9.00", "")
    assert "but another name" in summary.unmatched[0]


def test_a_locked_moodle_grade_is_left(fill):
    sheet = MOODLE.replace("Yes", "No", 1).format(*EMPTY)
    after, summary = fill({moodle(11, "Student 001"): 9}, sheet, "Grade")
    assert (after, summary.filled) == (sheet, 0)
    assert "locked" in summary.left[0]


def test_moodles_gradebook_export(fill):
    sheet = (
        "First name,Last name,ID number,Email address,Assignment: HW 1 (Real)\nS,1,07,a@b.edu,{}\n"
    )
    after, summary = fill({plain("07"): 9}, sheet.format("-"))
    assert after == sheet.format("9.00")
    assert "out of 10" in summary.notes[0]


@pytest.mark.parametrize(
    ("student", "sheet", "column"),
    [
        (gradescope("Stu 002", sid="0002"), CANVAS, "HW 1"),
        (gradescope("Student 002", sid="0002"), CANVAS.replace("0002", "2"), "HW 1"),
        (gradescope("Student 002", email="s002@example.edu"), CANVAS, "HW 1"),
        (gradescope("A new name", email="S002@example.edu"), MOODLE, "Grade"),
        (plain("0002"), CANVAS.replace("0002", '="0002"'), "HW 1"),
        (plain("S002"), CANVAS, "HW 1"),
        (plain("102"), CANVAS, "HW 1"),
        (plain("s002"), MOODLE, "Grade"),
        (plain("s002@example.edu"), MOODLE, "Grade"),
    ],
)
def test_other_students_match_by_id_login_or_email(student, sheet, column, fill):
    assert fill({student: 9}, sheet.format(*EMPTY), column)[0] == sheet.format("", "9.00", "")


@pytest.mark.parametrize(
    ("doubtful", "reason"),
    [
        ([plain("s002"), plain("0002")], "matches the same row as"),
        ([plain("002, Student")], "has no row"),
        ([plain("102")], "has no row"),
        ([gradescope("Visitor 9", email="s002@elsewhere.example")], "has no row"),
        ([gradescope("Visitor 9", sid="0002")], "but another name"),
        ([gradescope("Student 002", sid="0003", email="s002@example.edu")], "several rows"),
    ],
)
def test_a_doubtful_match_is_no_match(doubtful, reason, fill):
    after, summary = fill(dict.fromkeys([plain("s001"), *doubtful], 9), CANVAS.format(*EMPTY))
    assert after == CANVAS.format("9.00", "", "")
    assert [reason in line for line in summary.unmatched] == [True] * len(doubtful)


def test_the_command_lists_both_sides(fill, tmp_path, monkeypatch):
    fill({canvas(101): 9, canvas(102): results.result(), canvas(9): 9}, CANVAS.format(*EMPTY))
    monkeypatch.chdir(tmp_path)
    run = CliRunner().invoke(
        command, ["graded", "--into", "in.csv", "--column", "HW 1", "-o", "up.csv"]
    )
    assert run.output == (
        "Left as they were (1):\n  canvas-102: no mark for why\n"
        "Graded, but not matched in in.csv (1):\n  canvas-9 has no row\n"
        "In in.csv, but with no submission (1):\n  002, Student (line 6)\n"
        "Wrote up.csv with 1 grade in 'HW 1 (4567)'.\n"
    )
