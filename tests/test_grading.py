"""Whole runs of `grade`, with the real engine, on a synthetic assignment."""

import csv
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import nullcontext

import pytest

from masters import PREAMBLE, build_course, edited, markdown, question, run_command
from ottermark import OttermarkError, engine, grade
from ottermark.gradebook import Gradebook
from ottermark.grading import Move, batch
from results import mark, override, result

RULE = "[tool.ottermark.late]\npercent-per-day = 10\ndue = 2027-02-0{}T12:00:00Z\n"


def build(folder, check="equals(6)", name="hw"):
    return build_course(
        folder,
        PREAMBLE,
        question("total", "x = 6 # SOLUTION", f"# HIDDEN\nexpect(x).{check}", points=2),
        question("half", "y = 3 # SOLUTION", "# HIDDEN\nexpect(y).equals(3)", points=3),
        question("why", [markdown("Because.")], manual=True, points=5),
        name=name,
        solutions="",
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("course"))


@pytest.fixture
def hand_in(built, tmp_path):
    def hand_in(name, x="6", why=None):
        answers = {"x = ...": f"x = {x}", "y = ...": "y = 3"}
        if why:
            answers["_Type your answer here, replacing this text._"] = why
        [notebook] = built.handout.glob("*.ipynb") if built.handout.is_dir() else [built.handout]
        return edited(notebook, tmp_path / "sent" / f"{name}.ipynb", answers)

    return hand_in


@pytest.fixture
def sent(tmp_path):
    return tmp_path / "sent"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "graded"


@pytest.fixture
def forbid_engine(monkeypatch):
    return lambda: monkeypatch.setattr(engine, "Engine", lambda *_, **__: pytest.fail("started"))


def column(folder, name):
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row[name] for row in csv.DictReader(file)}


def saved(folder):
    try:
        with Gradebook.open(folder) as book:
            return len(book)
    except OttermarkError:
        return 0


def test_the_command_gives_every_submission_a_row(built, hand_in, sent, out):
    hand_in("right", why="It adds up.")
    hand_in("wrong", x="7")
    hand_in("broken", x="1 / 0")
    (sent / "empty.ipynb").touch()
    (sent / "roster.txt").touch()
    done = run_command("grade", built.bundle, sent, "-o", out)
    assert (done.returncode, done.stderr) == (0, "")
    assert column(out, "status") == {
        "broken": "error",
        "empty": "unreadable",
        "right": "ok",
        "wrong": "ok",
    }
    assert column(out, "total") == {"broken": "3", "empty": "", "right": "5", "wrong": "3"}
    assert column(out, "total (question)")["right"] == "2"
    assert column(out, "final") == {"broken": "3", "empty": "", "right": "", "wrong": "3"}
    assert json.loads((out / "students/wrong/results.json").read_text())["score"] == 3
    assert "ZeroDivisionError" in (out / "students/broken/feedback.html").read_text()
    assert (out / "report.html").is_file()
    for line in ("  roster.txt", "  empty: Unreadable", "To mark 1 written answer"):
        assert line in done.stdout


def test_a_regrade_redoes_what_changed_and_keeps_the_marks(built, hand_in, sent, out, tmp_path):
    hand_in("a", x="7", why="First thoughts.")
    hand_in("b", x="7", why="First thoughts.")
    away = hand_in("c")
    grade(built.bundle, sent, out)
    with Gradebook.open(out) as book:
        mark(book, "a", 4)
        mark(book, "b", 4)
        override(book, "b", "total", 1)

    hand_in("a", x="7", why="Second thoughts.")
    summary = grade(built.bundle, sent, out)
    assert (summary.graded, summary.unchanged, summary.moves) == (1, 2, ())
    assert summary.attention == {"a": ("Changed since it was marked: why.",)}

    away.unlink()
    fixed = build(tmp_path / "fixed", check="close_to(6, also=[7])")
    summary = grade(fixed.bundle, sent, out)
    assert summary.moves == (Move("a", "total", 0, 2), Move("b", "total", 0, 2, overridden=True))
    assert "  a: total 0 -> 2\n" in str(summary)
    assert (summary.absent, summary.attention["c"]) == (("c",), ("Graded with an older bundle.",))
    assert column(out, "final") == {"a": "9", "b": "8", "c": "5"}


def test_an_old_download_does_not_silently_undo_a_resubmission(built, hand_in, sent, out, tmp_path):
    hand_in("a_101_9001_hw", x="5")
    hand_in("b_102_9002_hw")
    grade(built.bundle, sent, out)
    later = hand_in("a_LATE_101_9050_hw-1").rename(tmp_path / "a_LATE_101_9050_hw-1.ipynb")
    assert grade(built.bundle, later, out).attention == {}

    for graded in (1, 0):
        summary = grade(built.bundle, sent, out)
        assert (summary.graded, list(summary.attention)) == (graded, ["canvas-101"])
        assert "An earlier attempt has taken the place" in column(out, "notes")["canvas-101"]
    assert grade(built.bundle, later, out).attention == {}
    assert column(out, "final")["canvas-101"] == "5"


def test_the_lms_tells_which_attempt_is_earlier_where_it_can(built, hand_in, out):
    late, on_time = hand_in("a_LATE_101_9050_hw-1"), hand_in("a_101_9001_hw", x="5")
    grade(built.bundle, late, out)
    assert list(grade(built.bundle, on_time, out).attention) == ["canvas-101"]
    assert grade(built.bundle, late, out).attention == {}


def test_the_untouched_handout_needs_a_person_and_a_hint_can_be_pasted(
    built, hand_in, sent, tmp_path
):
    hand_in("wrong", x="5", why="So it is.")
    shutil.copy(built.handout, sent / "blank.ipynb")
    summary = grade(built.bundle, sent, tmp_path / "week 1")
    assert list(summary.attention) == ["blank"]
    hint = str(summary).rpartition(": ")[2]
    assert shlex.split(hint) == ["ottermark", "mark", str(tmp_path / "week 1")]


def test_new_outputs_are_no_change_to_the_code(built, hand_in, sent, out):
    path = hand_in("student", x="5")
    grade(built.bundle, sent, out)
    with Gradebook.open(out) as book:
        code = book.grade("student").receipt.code
    edited(path, path, edit=lambda cells: [cell | {"execution_count": 7} for cell in cells])
    assert grade(built.bundle, sent, out).graded == 1
    with Gradebook.open(out) as book:
        assert book.grade("student").receipt.code == code


def test_a_change_to_a_notebook_beside_a_huge_file_is_regraded(built, hand_in, sent, out):
    (folder := sent / "student").mkdir(parents=True)
    with (folder / "video.mp4").open("wb") as file:
        file.truncate(300_000_000)
    for x, total in (("5", "3"), ("6", "5")):
        hand_in("student/hw", x=x)
        grade(built.bundle, sent, out)
        assert column(out, "total") == {"student": total}
    assert "video.mp4 was left out" in column(out, "notes")["student"]


def test_nothing_to_run_starts_no_engine(built, hand_in, sent, forbid_engine):
    out = sent / "graded"
    hand_in("a")
    cut_short = hand_in("b")
    grade(built.bundle, sent, out)
    before = (out / "grades.csv").read_bytes()
    forbid_engine()

    shutil.rmtree(out / "students")
    summary = grade(built.bundle, sent, out)
    assert (summary.graded, summary.unchanged, summary.unplaced) == (0, 2, ())
    assert (out / "grades.csv").read_bytes() == before
    assert (out / "students/a/feedback.html").is_file()

    cut_short.write_bytes(cut_short.read_bytes()[:200])
    assert "The earlier grade stands" in grade(built.bundle, sent, out).attention["b"][0]
    assert column(out, "total") == {"a": "5", "b": "5"}


def test_a_slip_of_ours_is_one_fault_and_is_retried(built, hand_in, sent, out, monkeypatch):
    def read(files, manifest, real=batch.read_with_work):
        return real(files, manifest) if files[0].name == "a.ipynb" else {}["slip"]

    hand_in("a")
    hand_in("b")
    with monkeypatch.context() as patch:
        patch.setattr(batch, "read_with_work", read)
        grade(built.bundle, sent, out)
    assert column(out, "status") == {"a": "ok", "b": "fault"}
    assert column(out, "total")["b"] == ""
    assert grade(built.bundle, sent, out).graded == 1
    assert column(out, "total") == {"a": "5", "b": "5"}


def test_a_result_that_is_lost_or_cannot_be_stored_is_a_fault(
    built, hand_in, sent, out, monkeypatch
):
    class Erratic(nullcontext):
        protections = ""

        def __init__(self, bundle, private, **_):
            super().__init__(self)
            assert private == [built.bundle, sent, out]

        def run(self, jobs):
            assert [job.key for job in jobs] == ["a", "b", "c"]
            yield "a", result(q1=float("nan"))
            yield "b", result(notes=("\udc80",))

    for name in "abc":
        hand_in(name)
    monkeypatch.setattr(engine, "Engine", Erratic)
    assert grade(built.bundle, sent, out).statuses == {"fault": 3}


def test_a_moved_deadline_needs_no_rebuild_and_no_engine(
    built, hand_in, out, tmp_path, forbid_engine
):
    export, course = tmp_path / "export.zip", tmp_path / "course"
    with zipfile.ZipFile(export, "w") as archive:
        archive.write(hand_in("a"), "submission_1/hw.ipynb")
        archive.writestr(
            "submission_metadata.yml",
            "submission_1:\n  :submitters:\n  - :name: Student 001\n    :email: s1@example.edu\n"
            "  :created_at: 2027-02-04 05:00:00.000000000 -08:00\n",
        )
    course.mkdir()
    bundle = shutil.copy(built.bundle, course)
    settings = course / "pyproject.toml"
    settings.write_text(RULE.format(2))
    grade(bundle, export, out)
    assert column(out, "final") == {"s1@example.edu": "2"}
    forbid_engine()

    settings.write_text(RULE.format(4) + "extensions.s9.days = 1")
    summary = grade(bundle, export, out)
    assert summary.moves == (Move("s1@example.edu", None, 3, 1),)
    assert summary.warnings == ("The late settings name students who are not here: s9.",)
    assert json.loads((out / "students/s1@example.edu/results.json").read_text())["score"] == 4

    # Away from its course, and inside an unrelated project, the rule is remembered.
    (tmp_path / "pyproject.toml").write_text("[project]\nname = 'other'")
    bundle = shutil.copy(bundle, tmp_path)
    shutil.rmtree(course)
    grade(bundle, export, out)
    assert column(out, "final") == {"s1@example.edu": "4"}
    grade(bundle, export, out, course=tmp_path)
    assert column(out, "final") == {"s1@example.edu": "5"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_goes_on_where_it_stopped(built, hand_in, sent, out, how):
    hand_in("a")
    hand_in("b", x="7")
    hand_in("c", x="__import__('time').sleep(50)")
    command = [sys.executable, "-m", "ottermark", "grade", built.bundle, sent, "-o", out, "-j1"]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test runner in the background may have been told to ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            while saved(out) < 2:
                assert run.poll() is None
                time.sleep(0.02)
            with pytest.raises(OttermarkError, match="Another `ottermark grade`"):
                grade(built.bundle, sent, out)
        finally:
            os.killpg(run.pid, how)
        errors = run.communicate()[1]
    if how == signal.SIGINT:
        assert (run.returncode, errors.split(".")[0].strip()) == (130, "Stopped")
        assert column(out, "total") == {"a": "5", "b": "3"}

    hand_in("c")
    summary = grade(built.bundle, sent, out)
    assert (summary.graded, summary.unchanged) == (1, 2)
    assert column(out, "total") == {"a": "5", "b": "3", "c": "5"}
    assert len(list(out.glob("students/*/*"))) == 9


def test_a_full_disk_loses_nothing_that_was_finished(built, hand_in, sent, out):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, resource.RLIM_INFINITY))

    for number in range(12):
        hand_in(f"student-{number:02}", why=f"Reason {number}. " * 3000)
    done = run_command("grade", built.bundle, sent, "-o", out, preexec_fn=limit_files)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "free some disk space" in done.stderr
    finished = saved(out)
    assert 0 < finished < 12
    assert grade(built.bundle, sent, out).unchanged == finished
    assert list(column(out, "total").values()) == ["5"] * 12


def test_a_row_made_by_mistake_can_be_forgotten(built, sent, out):
    sent.mkdir()
    (sent / "Untitled.ipynb").touch()
    grade(built.bundle, sent, out)
    with pytest.raises(OttermarkError, match="first take their files out"):
        grade(built.bundle, sent, out, forget=["Untitled"])
    (sent / "Untitled.ipynb").rename(sent / "a.ipynb")
    with pytest.raises(OttermarkError, match=r"no student \.\. to forget"):
        grade(built.bundle, sent, out, forget=["Untitled", ".."])
    assert saved(out) == 1
    grade(built.bundle, sent, out, forget=["Untitled"])
    assert list(column(out, "status")) == os.listdir(out / "students") == ["a"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sent bundle.zip new", "The bundle comes first: try `ottermark grade bundle.zip sent`"),
        ("bundle.zip bundle.zip new", "is a bundle"),
        ("sent/a.ipynb sent new", "is a notebook"),
        ("nothing.zip sent new", "no bundle nothing.zip"),
        ("bundle.zip nothing new", "There are no submissions at nothing"),
        ("bundle.zip empty new", "holds no submissions"),
        ("bundle.zip sent sent", "holds the submissions"),
        ("bundle.zip sent bundle.zip", "is a file"),
        ("bundle.zip sent bundle.zip/new", "is a file"),
        ("bundle.zip sent mine", "already holds a grades.csv"),
    ],
)
def test_wrong_arguments_get_a_sentence_and_change_nothing(
    built, hand_in, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    hand_in("a")
    shutil.copy(built.bundle, "bundle.zip")
    for folder in ("empty", "mine"):
        os.mkdir(folder)
    (tmp_path / "mine/grades.csv").write_text("my own")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    with pytest.raises(OttermarkError, match=message):
        grade(*arguments.split())
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_everyone_is_graded_when_there_is_no_time_to_read_ahead(
    built, hand_in, sent, out, monkeypatch
):
    monkeypatch.setattr(batch, "_SECONDS_AHEAD_AT_FIRST", 0)
    monkeypatch.setattr(batch, "_SECONDS_AHEAD", 0)
    for name in "abc":
        hand_in(name)
    assert grade(built.bundle, sent, out).statuses == {"ok": 3}
