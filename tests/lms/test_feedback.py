import zipfile

import pytest

import results
from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook, Recorder
from ottermark.lms.feedback import pack_feedback
from ottermark.records.student import Student

COMMENT = "Mind `a < b` & $x^{10}$."


def canvas(user, upload):
    return Student(key=f"canvas-{user}", lms="canvas", lms_id=str(user), upload=upload)


@pytest.fixture
def pack(tmp_path):
    def pack(marked, unmarked=(), **options):
        with Recorder.start(tmp_path / "graded", results.manifest(), "v1") as book:
            wrong = results.question("q1", 0, 2, message="Got:\n    <1>\nTry again.")
            for student in (*marked, *unmarked):
                results.save(book, student, results.result(q1=wrong))
            for student in marked:
                results.mark(book, student.key, 4, COMMENT)
        packed = pack_feedback(tmp_path / "graded", tmp_path / "out.zip", **options)
        with zipfile.ZipFile(tmp_path / "out.zip") as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}, packed

    return pack


def test_feedback_on_a_script_is_a_script(pack):
    files, _ = pack([canvas(1, "9_link_list.PY")])
    script = files["feedback_1_9_feedback.py"]
    assert compile(script, "feedback", "exec").co_names == ()
    for line in ("7 / 10", "Got:", "    <1>", "Mind a < b & x^(10).", "q2 Correct 3 / 3"):
        assert f"# {line}\n" in script
    assert "SECRET" not in script


def test_anonymous_canvas_feedback(pack):
    student = Student(key="canvas-anon-aB3xZ", lms="canvas", upload="9_hw.ipynb")
    assert list(pack([student])[0]) == ["anon_aB3xZ_9_feedback.ipynb"]


def test_whoever_gets_no_feedback_is_listed(pack):
    marked = [canvas(1, "9_a.ipynb"), canvas(2, "8_a.pdf"), canvas(3, ""), Student(key="mailed")]
    files, packed = pack(marked, [canvas(4, "7_a.ipynb")])
    assert list(files) == ["feedback_1_9_feedback.ipynb"]
    reasons = ["sent only a.pdf", "no upload on record", "no mark for why", "no upload on record"]
    assert all(reason in line for reason, line in zip(reasons, packed.left, strict=True))


def test_nothing_is_written_while_nobody_has_a_grade(pack, tmp_path):
    with pytest.raises(OttermarkError, match=r"Nobody's feedback .* no mark for why"):
        pack([], [canvas(4, "7_a.ipynb")])
    assert not list(tmp_path.glob("*.zip*"))


def test_a_page_is_as_new_as_the_last_mark(pack, tmp_path):
    pack([Student(key="a")])
    with Gradebook.open(tmp_path / "graded") as book:
        results.mark(book, "a", 5, "On second thoughts.")
    assert "On second thoughts." in pack([])[0]["a.html"]


def test_moodle_needs_its_worksheet_and_then_takes_work_from_anywhere(pack, tmp_path):
    team = Student(key="moodle-11", name="Team A", lms="moodle", lms_id="11")
    with pytest.raises(OttermarkError, match="grading worksheet"):
        pack([team])
    sheet = "Full name,Identifier,Email address,Grade\nStudent 001,Participant 11,s1@example.edu,\n"
    (tmp_path / "in.csv").write_text(sheet)
    files, packed = pack([Student(key="s1")], into=tmp_path / "in.csv")
    assert "Feedback for <bdi>s1" in files.pop(
        "Participant_11_assignsubmission_file_/feedback.html"
    )
    assert not files
    assert "but another name" in packed.left[0]


def test_another_zip_is_not_overwritten(pack, tmp_path):
    with zipfile.ZipFile(tmp_path / "out.zip", "w") as download:
        download.writestr("a.ipynb", "{}")
    with pytest.raises(OttermarkError, match="not a zip of feedback"):
        pack([Student(key="a")])
