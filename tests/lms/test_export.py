import csv
import io
import re

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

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
        return (tmp_path / "out.csv").read_bytes().decode(errors="replace"), summary

    return fill


def cells(upload):
    """The upload's grades, which follow the columns that identify students, by row's id."""
    header, *rows = csv.reader(io.StringIO(upload))
    key = header.index("ID") if header[0] == "Student" else 0
    return {int(re.sub(r"\D", "", row[key])): row[-1] for row in rows}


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
def test_an_upload_holds_only_identities_one_column_and_filled_rows(save, fill):
    grades = {canvas(101): 9.5, canvas(103): 6.125}
    after, summary = fill(grades, save(CANVAS.format(*EMPTY)))
    assert after.replace("\xa0", " ").replace("\ufffdl\ufffd", "Élè") == (
        "Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (4567)\r\n"
        '"001, Élève",101,0001,s001,"A ""early"" one",9.50\r\n'
        '"002, Student",103,0003,s003,A,6.13\r\n'
    )
    assert bool(summary.notes) == ("\ufffd" in after)
    assert (summary.filled, summary.column) == (2, "HW 1 (4567)")
    assert [line.split(" (")[0] for line in summary.absent] == ["002, Student"]


def test_a_row_that_lost_its_empty_cells_is_filled(fill):
    head = "Student,ID,Section,Other (1),HW 1 (2)\n"
    assert fill({canvas(1): 8}, head + 'a,1,"A"\n')[0].endswith("a,1,A,8.00\r\n")


@pytest.mark.parametrize("old", ["", "4.00"])
@pytest.mark.parametrize(
    "ungraded", [results.UNREADABLE, results.result(), results.result(q1=None, why="")]
)
def test_an_ungraded_or_unmarked_submission_changes_nothing(ungraded, old, fill):
    after, summary = fill({canvas(101): ungraded, canvas(102): 7}, CANVAS.format(old, "", old))
    assert cells(after) == {102: "7.00"}
    assert summary.left[0].startswith("canvas-101: no ")


def test_a_real_zero_is_written(fill):
    after, _ = fill({canvas(101): results.result(0, 0, why="")}, CANVAS.format(*EMPTY))
    assert cells(after) == {101: "0.00"}


def test_excused_students_stay_excused_and_replaced_grades_are_listed(fill):
    grades = {canvas(101): 9, canvas(102): 9, canvas(103): 9, canvas(999): 9}
    after, summary = fill(grades, CANVAS.format("EX", "4.00", "9E+00"))
    assert cells(after) == {102: "9.00", 103: "9.00"}
    assert summary.left == ["001, Élève (line 4) is excused, and would have had 9.00"]
    assert summary.replaced == ["002, Student (line 5): 4.00 becomes 9.00"]
    assert summary.unmatched == ["canvas-999 has no row"]


def test_other_points_possible_need_a_decision(fill, tmp_path):
    sheet = CANVAS.replace("10.00", "100.00")
    with pytest.raises(OttermarkError, match=r"out of 10 points .* out of 100; give --scale"):
        fill({canvas(101): 9.5}, sheet.format(*EMPTY))
    assert not (tmp_path / "out.csv").exists()
    assert cells(fill({}, sheet.format(*EMPTY), scale=True)[0]) == {101: "95.00"}
    assert cells(fill({}, sheet.format(*EMPTY), scale=False)[0]) == {101: "9.50"}


@pytest.mark.parametrize("column", ["HW 1 (4567)", "HW 1", " hw  1 "])
def test_a_column_is_named_by_its_heading_or_its_title(column, fill):
    assert cells(fill({canvas(101): 9}, CANVAS.format(*EMPTY), column)[0]) == {101: "9.00"}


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
    assert cells(fill(grades, sheet.format(*EMPTY), column)[0]) == {11: "9.00", 13: "8.00"}


@both_languages
def test_a_moodle_teams_id_is_not_taken_for_a_participants(sheet, column, fill):
    after, _ = fill({moodle(13, "Team A"): 9}, sheet.format(*EMPTY), column)
    assert cells(after) == {11: "9.00", 12: "9.00"}


def test_a_moodle_team_that_the_worksheet_lacks_takes_nobodys_row(fill):
    grades = {moodle(11, "Team A"): 9, moodle(13, "Student Council"): 6}
    after, summary = fill(grades, MOODLE.format(*EMPTY), "Grade")
    assert cells(after) == {11: "9.00", 12: "9.00"}
    assert "but another name" in summary.unmatched[0]


def test_a_locked_moodle_grade_is_left(fill):
    sheet = MOODLE.replace("Yes", "No", 1).format(*EMPTY)
    after, summary = fill({moodle(11, "Student 001"): 9}, sheet, "Grade")
    assert (cells(after), summary.filled) == ({}, 0)
    assert "locked" in summary.left[0]


def test_moodles_gradebook_export(fill):
    sheet = (
        "First name,Last name,ID number,Email address,Assignment: HW 1 (Real)\nS,1,07,a@b.edu,{}\n"
    )
    after, summary = fill({plain("07"): 9}, sheet.format("-"))
    assert after.splitlines() == sheet.format("9.00").splitlines()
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
    after, _ = fill({student: 9}, sheet.format(*EMPTY), column)
    assert cells(after) == {12 if sheet is MOODLE else 102: "9.00"}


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
    assert cells(after) == {101: "9.00"}
    assert [reason in line for line in summary.unmatched] == [True] * len(doubtful)


@pytest.mark.parametrize(
    ("typed", "listed", "same"),
    [
        ("Студент Один", "One, Student", False),
        ("Student One", "Один, Студент", False),
        ("Студент Один", "Два, Ученик", False),
        ("学生甲", "学生乙", False),
        ("छात्र एक", "छात्रा दो", False),
        ("Студент Один", "ОДИН, СТУДЕНТ", True),
        ("学生甲", "甲, 学生", True),
        ("Μαθητής Ένα", "ΕΝΑ, ΜΑΘΗΤΗΣ", True),
        ("Eleve Un", "Deux, Élève", True),
    ],
)
def test_an_id_needs_a_name_that_agrees_in_any_script(typed, listed, same, fill):
    sheet = CANVAS.replace("002, Student", listed).format(*EMPTY)
    after, _ = fill({plain("s001"): 9, gradescope(typed, sid="0002"): 8}, sheet)
    assert (102 in cells(after)) == same


def test_a_name_that_a_spreadsheet_mangled_still_agrees(fill):
    sheet = MOODLE.lstrip("\ufeff").replace("Student 001", "Élève Zoë").format(*EMPTY)
    after, _ = fill({moodle(11, "Élève Zoë"): 9}, sheet.encode("cp1252"), "Grade")
    assert cells(after) == {11: "9.00"}


def test_columns_that_were_moved_go_back_to_where_the_lms_needs_them(fill):
    after, _ = fill({canvas(1): 8}, "HW 1 (2),Section,ID,Student\n,A,1,a\n")
    assert after.splitlines() == ["Student,ID,Section,HW 1 (2)", "a,1,A,8.00"]


def test_a_name_stays_text_in_a_spreadsheet(fill):
    assert "\n'=1+1,1," in fill({canvas(1): 8}, "Student,ID,Section,HW 1 (2)\n=1+1,1,A,\n")[0]


@pytest.mark.parametrize(
    ("heads", "column", "done", "draft", "late"),
    [
        (
            "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Comments",
            None,
            *("Submitted for grading", "Draft (not submitted)", "2 days late"),
        ),
        (
            "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Geändert (Bewertung),Kommentar",
            "Bewertung",
            *("Abgegeben", "Entwurf", "2 Tage zu spät"),
        ),
    ],
    ids=["English", "German"],
)
def test_moodles_drafts_late_work_and_regrades_are_pointed_out(
    heads, column, done, draft, late, fill
):
    states = enumerate([done, draft, f"{done} - {late}"], 1)
    rows = (f"Participant {n},Student {n},{state},,10.00,-,An old comment" for n, state in states)
    grades = {moodle(n, f"Student {n}"): 9 for n in (1, 2, 3)}
    after, summary = fill(grades, "\n".join([heads, *rows]), column)
    assert after.splitlines()[1] == "Participant 1,Student 1,9.00,-"
    assert summary.to_check == [
        f"Student 2 (moodle-2): Moodle's status is '{draft}'.",
        f"Student 3 (moodle-3): Moodle's status is '{done} - {late}'.",
    ]
    assert "To upload a regrade" in summary.notes[0]


def test_a_canvas_name_with_three_numbers_must_be_borne_out(fill):
    def sent(user, name, upload):
        return replace(canvas(user), name=name, upload=upload)

    grades = {
        sent(101, "001élève", "102_7_hw.ipynb"): 9,
        sent(102, "team", "103_9001_hw.ipynb"): 8,
        sent(103, "001élève_101", "9002_hw.ipynb"): 7,
    }
    after, summary = fill(grades, CANVAS.format(*EMPTY))
    assert cells(after) == {101: "9.00"}
    assert "may be user 102 or user 103" in summary.unmatched[0]
    assert "may be user 103 or user 101" in summary.unmatched[1]


BLACKBOARD = """\
"Last Name","First Name","Username","Total [Total Pts: up to 30 Score] |1",\
"HW 1 [Total Pts: 10 Score] |2","Quiz [Total Pts: 10 Letter] |3","New [Total Pts: 10 Score]"
"001","Student","s_1","5.00","Needs Grading(4.00)","A",""
"002","Student","1","5.00","Exempt","A",""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Labs,Projects,\
HW 1 Points Grade <Numeric MaxPoints:10 Weight:5>,HW 1 Scheme Symbol,End-of-Line Indicator
#01,#s1,001,Student,Group 1,Pair,,A,#
#02,#s2,002,Student,Group 1,Trio,,A,#
#03,#s3,002,Student,Trio,Pair,,A,#
"""


@pytest.mark.parametrize(
    ("sheet", "column"),
    [(BLACKBOARD, "Total"), (BLACKBOARD, "Quiz"), (BLACKBOARD, "New"), (BRIGHTSPACE, "Labs")],
)
def test_a_column_that_takes_no_points_is_refused(sheet, column, fill):
    with pytest.raises(OttermarkError, match="does not take a grade"):
        fill({plain("s1"): 9}, sheet, column)


def test_blackboard_with_no_receipt_parts_title_and_username_by_the_column(fill):
    grades = {Student(key=name, name=name, lms="blackboard"): 9 for name in ("HW_1_s_1", "HW 1_1")}
    after, summary = fill(grades, BLACKBOARD)
    assert after.splitlines()[1:] == ["001,Student,s_1,9.00"]
    assert "'Exempt'" in summary.left[0]


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("Student 001", ["#01"]),
        ("001, student", ["#01"]),
        ("s3 Student 002", ["#03"]),
        ("02 - Student 002", ["#02"]),
        ("Group 1", ["#01", "#02"]),
        ("Pair - Student 001", ["#01", "#03"]),
        ("Student 002", "several rows"),
        ("Student", "has no row"),
        ("s1 Student 002", "has no row"),
        ("Trio", "several columns"),
    ],
)
def test_brightspace_matches_only_a_whole_name_that_is_unique(name, outcome, fill):
    grades = {Student(key="b", name=name, lms="brightspace"): 9}
    if isinstance(outcome, str):
        with pytest.raises(OttermarkError, match=outcome):
            fill(grades, BRIGHTSPACE)
    else:
        assert [line[:3] for line in fill(grades, BRIGHTSPACE)[0].splitlines()[1:]] == outcome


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
