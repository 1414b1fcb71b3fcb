from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from ottermark.errors import OttermarkError, Unreadable
from ottermark.intake import read_submission
from ottermark.lms.downloads import open_download
from ottermark.records.student import Student
from sent_work import MANIFEST, another_assignment, cell, notebook, worked, write, zipped

WORK, DRAFT = worked(), worked(answer1="period = 3")


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda path: stack.enter_context(open_download(path, MANIFEST))


@pytest.fixture(params=["zip", "folder", "zip of the folder"])
def download(request, tmp_path, opened):
    def download(files):
        if request.param == "folder":
            return opened(write(tmp_path, files))
        if request.param == "zip of the folder":
            files = {f"week 1/{name}": content for name, content in files.items()}
            files["__MACOSX/week 1/._a"] = ""
        return opened(write(tmp_path, {"all.zip": zipped(files)}) / "all.zip")

    return download


def listing(download):
    return {
        "+".join(student.key for student in entry.students): sorted(f.name for f in entry.files)
        for entry in download.entries
    }


def period(entry):
    return read_submission(entry.files, MANIFEST).cells[4].source


def test_a_plain_folder(download):
    found = download(
        {
            "student-001.ipynb": WORK,
            "student-001.pdf": "%PDF",
            "student.002.ipynb.txt": WORK,
            "student-003/orbits.ipynb": WORK,
            "student-003/data/extra.csv": "1",
            "student-004.zip": zipped({"orbits.ipynb": WORK}),
            "student-005.py": "period = 2",
            "student-006.docx": "",
            "roster.csv": "",
            "data/transits.csv": "",
            ".DS_Store": "",
            ".ipynb_checkpoints/student-001-checkpoint.ipynb": DRAFT,
        }
    )
    assert listing(found) == {
        "student-001": ["student-001.ipynb", "student-001.pdf"],
        "student-003": ["data/extra.csv", "orbits.ipynb"],
        "student-004": ["student-004.zip"],
        "student-005": ["student-005.py"],
        "student-006": ["student-006.docx"],
        "student.002": ["student.002.ipynb.txt"],
    }
    assert found.unplaced == ["data/transits.csv", "roster.csv"]
    assert period(found.entries[2]) == "period = 2.0"


def test_an_empty_subfolder_has_a_row_and_the_output_folder_has_none(tmp_path, opened):
    write(tmp_path, {"a.ipynb": WORK, "out/gradebook.sqlite": "", "out/students/a/f.html": ""})
    write(tmp_path, {"c/gradebook.sqlite": "", "c/orbits.ipynb": WORK})
    (tmp_path / "b").mkdir()
    found = opened(tmp_path)
    assert listing(found) == {"a": ["a.ipynb"], "b": [], "c": ["gradebook.sqlite", "orbits.ipynb"]}
    assert found.unplaced == []


def test_keys_are_safe_distinct_and_stable(tmp_path, opened):
    names = ["ab", "AB", "a:b", "a?b", "con", "x" * 200, "x" * 201, "end.", "=1+1", "é"]

    def keys(names):
        path = write(tmp_path, {"all.zip": zipped({f"0/{n}.ipynb": WORK for n in names})})
        return {e.students[0].name: e.students[0].key for e in opened(path / "all.zip").entries}

    found = keys(names)
    assert len({key.casefold() for key in found.values()}) == len(names)
    assert [name for name in names if found[name] == name] == ["ab", "=1+1", "é"]
    assert all(len(key) < 130 and not set(key) & set(":?") for key in found.values())
    assert keys(names[3:]).items() <= found.items()


@pytest.mark.parametrize(
    "files",
    [
        {"orbits.ipynb": WORK, "__zip_filename__": "", "orbits.pdf": ""},
        {"hw/orbits.ipynb": WORK, "hw/mine.py": "period = 1", "hw/figures/a.png": ""},
        {"orbits.ipynb": WORK, "orbits-Copy1.ipynb": DRAFT, "orbits (2).ipynb": DRAFT},
        {"orbits.ipynb": WORK, "tides.ipynb": another_assignment()},
        {"mine.ipynb": WORK, "Untitled.ipynb": notebook([cell("1 + 1")])},
        {"mine.ipynb": WORK, "mine.py": "period = 2", "helpers.py": "period = 1"},
        {"orbits.ipynb": WORK, "../up.txt": ""},
        {"orbits.ipynb": WORK, "run_1_2_times.csv": ""},
    ],
)
def test_one_students_zip_is_one_submission(files, tmp_path, opened):
    found = opened(write(tmp_path, {"student-001.zip": zipped(files)}) / "student-001.zip")
    assert listing(found) == {"student-001": ["student-001.zip"]}


@pytest.mark.parametrize("second", [WORK, worked(blank=True), '{"cells": ['])
@pytest.mark.parametrize("names", ["a.ipynb b.ipynb", "a/orbits.ipynb b/orbits.ipynb"])
def test_a_zip_of_two_students_is_two_submissions(names, second, download):
    assert list(listing(download(dict(zip(names.split(), [WORK, second], strict=True))))) == [
        "a",
        "b",
    ]


def test_one_file_is_one_submission(tmp_path, opened):
    write(tmp_path, {"a.ipynb": WORK, "b.zip": "damaged", "student_LATE_7_8_a.ipynb": WORK})
    assert listing(opened(tmp_path / "a.ipynb")) == {"a": ["a.ipynb"]}
    assert listing(opened(tmp_path / "b.zip")) == {"b": ["b.zip"]}
    assert listing(opened(tmp_path / "student_LATE_7_8_a.ipynb")) == {"canvas-7": ["a.ipynb"]}
    with pytest.raises(OttermarkError, match="No such file"):
        opened(tmp_path / "absent")


@pytest.mark.parametrize(
    "pattern",
    ["{}_2026_01_05T10_00_00_000001.zip", "{}_2026_10_15_orbits.ipynb", "{}_101_3_orbits.ipynb"],
)
def test_dates_and_course_numbers_are_not_canvas_ids(pattern, tmp_path, opened):
    found = opened(write(tmp_path, {pattern.format(name): WORK for name in "ab"}))
    assert [entry.students[0].lms for entry in found.entries] == ["", ""]


def test_the_time_in_an_export_zips_name_is_no_canvas_id(tmp_path, opened):
    name = "orbits_2027_01_02T14_57_45_483040"
    found = opened(write(tmp_path, {f"{name}.zip": zipped({"orbits.ipynb": WORK})}))
    assert [entry.students[0].key for entry in found.entries] == [name]


def test_canvas(download):
    found = download(
        {
            "student017_101_9001_orbits.ipynb": WORK,
            "student017_LATE_102_9002_orbits-2.ipynb": WORK,
            "student017_LATE_102_9003_mine-1.py": "",
            "student017_LATE_102_9004_run-1.csv": "",
            "élève_b_late_103_9005_orbits_2026_01_05T10_00_00_000001.zip": zipped(
                {"a.ipynb": WORK}
            ),
            "student018_104_text.html": "<p>",
            "LATE_anon_aB3xZ_9006_orbits.ipynb": WORK,
            "emailed.ipynb": WORK,
        }
    )
    assert listing(found) == {
        "canvas-101": ["orbits.ipynb"],
        "canvas-102": ["mine.py", "orbits-2.ipynb", "run-1.csv", "run.csv"],
        "canvas-103": ["orbits_2026_01_05T10_00_00_000001.zip"],
        "canvas-104": ["text.html"],
        "canvas-anon-aB3xZ": ["orbits.ipynb"],
    }
    assert [entry.late for entry in found.entries] == [False, True, True, False, True]
    assert [entry.students[0].name for entry in found.entries][1:3] == ["student017", "élève_b"]
    assert found.entries[0].students == (
        Student(
            key="canvas-101",
            name="student017",
            lms="canvas",
            lms_id="101",
            upload="9001_orbits.ipynb",
        ),
    )
    assert found.unplaced == ["emailed.ipynb"]


@pytest.mark.parametrize(
    ("again", "late"),
    [
        ("a_1_100_orbits-1.ipynb", False),
        ("a_1_100_orbits-0a1b2c3d-0000-4000-8000-0123456789ab.ipynb", False),
        ("a_LATE_1_100_final.ipynb", True),
    ],
)
def test_a_canvas_resubmission_replaces_the_earlier_upload(again, late, download):
    [entry] = download({"a_1_99_orbits.ipynb": DRAFT, again: WORK}).entries
    assert (period(entry), entry.late) == ("period = 2.0", late)
    assert entry.notes == ("orbits.ipynb was passed over for a later upload.",)


@pytest.mark.parametrize(
    ("names", "users"),
    [
        ("team_1_101_9001 team_2_102_9002", [101, 102]),
        ("sec1_1_101_9001 sec2_1_102_9002", [101, 102]),
        ("team_1_LATE_101_9001 7_102_9002", [101, 102]),
        ("team_250_101_9001 alone_102_9002", [101, 102]),
        ("a_101_9001_1 b_102_9002_20261234", [101, 102]),
        ("a_7_9001_20261234 b_8_9002", [7, 8]),
    ],
)
def test_canvas_names_with_three_numbers(names, users, download):
    found = download({f"{name}_orbits.ipynb": WORK for name in names.split()})
    assert list(listing(found)) == [f"canvas-{user}" for user in users]


@pytest.mark.parametrize("word", ["attempt", "poging"])
def test_blackboard(word, download):
    def attempt(owner, time, sender, **files):
        stem = f"HW_1_{owner}_{word}_2026-01-{time}-00-00"
        pairs = "".join(
            f"\tOriginal filename: {name} #1.ipynb\r\n\tFilename: {stem}_{name}_1.ipynb\r\n"
            for name in files
        )
        receipt = f"Name: {sender}\r\nAssignment: HW_1\r\n\r\nFiles:\r\n{pairs}"
        return {f"{stem}.txt": receipt} | {f"{stem}_{n}_1.ipynb": c for n, c in files.items()}

    found = download(
        attempt("s_1", "04-09", "Student (Stu) 017 (s_1)", draft=DRAFT)
        | attempt("s_1", "05-13", "Student (Stu) 017 (s_1)", orbits=WORK)
        | attempt("s_1", "06-13", "Student (Stu) 017 (s_1)")
        | attempt("1", "05-10", "Student 017 (1)")
        | attempt("Team A", "05-10", "Team A (labs)", orbits=WORK)
        | {"notes.txt": ""}
    )
    assert listing(found) == {
        "blackboard-1": [],
        "blackboard-HW_1_Team A": ["orbits #1.ipynb"],
        "blackboard-s_1": ["orbits #1.ipynb"],
    }
    empty, team, twice = found.entries
    assert (empty.problem, team.students[0].name) == ("This attempt has no files.", "Team A (labs)")
    assert (twice.students[0].name, twice.students[0].lms_id) == ("Student (Stu) 017", "s_1")
    assert (twice.submitted_at, found.unplaced) == (datetime(2026, 1, 5, 13), ["notes.txt"])
    assert twice.notes == ("Of 3 attempts, the last that holds code was graded.",)


@pytest.mark.parametrize("joint", ["/", " - "])
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Jan 5, 2026 926 AM", "Jan 5, 2026 1205 PM"),
        ("Dec 31, 2025 1159 PM", "Jan 5, 2026 12_05\u202fPM"),
        ("5 January 2026 1230 AM", "05 January, 2026 1205"),
    ],
)
def test_brightspace(earlier, later, joint, download):
    found = download(
        {
            f"11-80 - Student Zero-One - {earlier}{joint}orbits.ipynb": DRAFT,
            f"11-80 - Student Zero-One - {later}{joint}orbits - final.ipynb": WORK,
            f"12-80 - s2 - Student 017- {later}{joint}orbits.ipynb": WORK,
            "index.html": "",
        }
    )
    assert listing(found) == {
        "brightspace-11-80": ["orbits - final.ipynb"],
        "brightspace-12-80": ["orbits.ipynb"],
    }
    assert [e.students[0].name for e in found.entries] == ["Student Zero-One", "s2 - Student 017"]
    assert (found.entries[0].submitted_at, found.unplaced) == (datetime(2026, 1, 5, 12, 5), [])


def test_a_name_from_another_lms_does_not_claim_the_download(download):
    found = download(
        {
            "a_101_9001_HW_a_attempt_2026-01-05-10-00-00_orbits.ipynb": WORK,
            "b_102_9002_orbits.ipynb": WORK,
        }
    )
    assert list(listing(found)) == ["canvas-101", "canvas-102"]


def test_attempts_whose_dates_cannot_be_read_go_to_staff(download):
    twice, once = download(
        {
            f"{user}-80 - Student - {date} 2026 21h26/orbits.ipynb": WORK
            for user, date in [(11, "28 févr."), (11, "1 avr."), (12, "1 avr.")]
        }
    ).entries
    assert "the latest is unknown" in twice.problem
    assert (once.problem, once.submitted_at) == ("", None)


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(joint, download):
    found = download(
        {
            f"Student 017_11_assignsubmission_file{joint}orbits.ipynb": WORK,
            f"Student 017_11_assignsubmission_onlinetext{joint}onlinetext.html": "",
            f"Student 017_12_assignsubmission_file{joint}my_1_2_orbits.ipynb": DRAFT,
            f"Default group_assignsubmission_file{joint}orbits.ipynb": WORK,
            "index.html": "",
        }
    )
    assert listing(found) == {
        "moodle-11": ["onlinetext.html", "orbits.ipynb"],
        "moodle-12": ["my_1_2_orbits.ipynb"],
        "moodle-Default group": ["orbits.ipynb"],
    }
    assert found.entries[1].students == (
        Student(key="moodle-12", name="Student 017", lms="moodle", lms_id="12"),
    )
    assert (period(found.entries[1]), found.unplaced) == ("period = 3", ["index.html"])


METADATA = """\
---
submission_1:
  :submitters:
  - :name: Student 017
    :sid: 0017
    :email: Student-017@example.edu
  - :name: !binary |-
      w4lsw6h2ZSAwMTg=
    :sid:
    :email: student-018@example.edu
  :created_at: 2026-01-05 10:00:00.123456000 Z
  :results:
    output: 'An escape, \x1b, and a line that ends a quotation:

'
    tests:
    - name: q1
  :history:
  - :created_at: 2026-01-01 00:00:00.000000000 Z
...
submission_2:
  :submitters:
  - :name: Student 017
    :email: student-019@example.edu
  :created_at: 2026-01-05 02:00:00.000000000 -08:00
submission_3:
  :submitters:
  - :name: Student 020
    :sid: '020'
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_gradescope(ending, download):
    files = {
        "submission_metadata.yml": METADATA.replace("\n", ending),
        "submission_1/orbits.ipynb": WORK,
        "submission_2/hw/orbits.ipynb": DRAFT,
        "submission_9/orbits.ipynb": WORK,
    }
    found = download({f"assignment_5_export/{name}": data for name, data in files.items()})
    absent, team, alone = found.entries
    assert [(s.key, s.name, s.sid, s.group) for s in team.students] == [
        ("student-017@example.edu", "Student 017", "0017", "submission_1"),
        ("student-018@example.edu", "Élève 018", "", "submission_1"),
    ]
    assert team.submitted_at == datetime(2026, 1, 5, 10, 0, 0, 123456, UTC)
    assert alone.submitted_at == datetime(2026, 1, 5, 10, tzinfo=UTC)
    assert (period(team), period(alone)) == ("period = 2.0", "period = 3")
    assert (absent.submitted_at, absent.problem) == (
        None,
        "The download has no files for submission_3.",
    )
    assert found.unplaced == ["submission_9/orbits.ipynb"]


def test_a_submission_past_gradescopes_attempt_limit_is_not_graded(download):
    refused = METADATA.replace(
        "    tests:\n", "    extra_data:\n      past_limit: true\n    tests:\n"
    )
    files = {f"submission_{number}/orbits.ipynb": WORK for number in (1, 2)}
    _, team, alone = download({"submission_metadata.yml": refused, **files}).entries
    assert ("past the attempt limit" in team.problem, alone.problem) == (True, "")


def test_the_later_of_two_gradescope_submissions_counts(download):
    def entries(second):
        record = "submission_{}:\n  :submitters:\n  - :email: a@example.edu\n  :created_at: {}\n"
        metadata = record.format(1, "2026-01-05 10:00:00") + record.format(2, second)
        files = {"submission_1/a.ipynb": WORK, "submission_2/a.ipynb": DRAFT}
        return download({"submission_metadata.yml": metadata, **files}).entries

    [later] = entries("2026-01-04 10:00:00")
    assert (period(later), later.problem) == ("period = 2.0", "")
    [tied] = entries("2026-01-05 10:00:00")
    assert "neither is later" in tied.problem


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [("a:\n  - [b\n", "damaged at line"), ("", "lists no submissions"), ("[" * 900, "20 levels")],
    ids=["damaged", "empty", "deep"],
)
def test_gradescope_metadata_that_cannot_be_read(metadata, cause, tmp_path, opened):
    with pytest.raises(OttermarkError, match=cause):
        opened(write(tmp_path, {"submission_metadata.yml": metadata}))


def test_files_are_read_only_on_demand_and_damage_costs_one_student(tmp_path, opened):
    files = {f"student_{n}_{n}_orbits.ipynb": f"body of {n}." for n in range(1, 3001)}
    data = zipped(files, 0).replace(b"body of 1.", b"altered 1.")
    entries = opened(write(tmp_path, {"all.zip": data}) / "all.zip").entries
    assert len(entries) == 3000
    assert entries[-1].files[0].read() == b"body of 999."
    with pytest.raises(Unreadable, match="is damaged"):
        entries[0].files[0].read()
