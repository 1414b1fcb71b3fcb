"""What a release stored must open whole in every later one. Never regenerate these samples.

They come from the starter course and its synthetic class. A bundle's sample has the files that
`grade` reads. Each `marked.csv` is the grades.csv that was written from the `marked.sql` beside it.
"""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from masters import write_notebook
from ottermark import grade
from ottermark.gradebook import Desk, Gradebook
from ottermark.outputs.folder import refresh
from small_course import rows

FORMAT_1 = Path(__file__).with_name("format_1")
FORMAT_2 = Path(__file__).with_name("format_2")

KILLED_WHILE_MIGRATING = """
import os, pathlib, signal, sqlite3, sys
from ottermark.gradebook import Gradebook

def connect(*arguments, real=sqlite3.connect, **options):
    db = real(*arguments, **options)
    # With so small a cache, unfinished work reaches the disk.
    db.execute("PRAGMA cache_size = 1")
    db.set_trace_callback(lambda sql: sys.argv[2] in sql and os.kill(os.getpid(), signal.SIGKILL))
    return db

sqlite3.connect = connect
Gradebook.open(pathlib.Path(sys.argv[1]))
"""


def restore(sample, folder):
    with closing(sqlite3.connect(folder / "gradebook.sqlite")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.executescript(sample.read_text(encoding="utf-8"))


def dump(folder):
    with closing(sqlite3.connect(folder / "gradebook.sqlite")) as database:
        return [database.execute("PRAGMA user_version").fetchone(), *database.iterdump()]


@pytest.mark.parametrize("samples", [FORMAT_1, FORMAT_2], ids=["1", "2"])
def test_a_bundle_grades(samples, tmp_path):
    bundle = shutil.make_archive(tmp_path / "autograder", "zip", samples / "bundle")
    sent = write_notebook(
        tmp_path / "student-001.ipynb",
        "from statistics import mean, pstdev as spread",
        "waits = [4, 7, 3, 6, 5, 8, 4, 6, 31]\nmean_wait = mean(waits)",
        "z_longest = (max(waits) - mean_wait) / spread(waits)",
    )
    grade(bundle, sent, tmp_path / "graded")
    row = rows(tmp_path / "graded")["student-001"]
    assert [row[name] for name in ("mean", "spread", "unusual", "possible")] == ["2", "2", "2", "8"]


def test_a_gradebook_of_format_1_keeps_its_scores_marks_and_overrides(tmp_path):
    restore(FORMAT_1 / "gradebook.sql", tmp_path)
    with Gradebook.open(tmp_path) as book:
        assert [each.final for each in book.grades()] == [9.5, None, None, 9, 0]
        assert book.grade("student-001").written[0].mark.comment == "Say why."
        assert "NameError" in book.grade("student-004").result.cause


@pytest.mark.parametrize("samples", [FORMAT_1, FORMAT_2], ids=["1", "2"])
def test_a_marked_gradebook_gives_the_grades_that_it_gave_then(samples, tmp_path):
    restore(samples / "marked.sql", tmp_path)
    with Gradebook.open(tmp_path) as book:
        refresh(book)
    assert (tmp_path / "grades.csv").read_text() == (samples / "marked.csv").read_text()


def test_format_1_keeps_its_comments_and_flags_and_gains_a_rubric(tmp_path):
    restore(FORMAT_1 / "marked.sql", tmp_path)
    with Gradebook.open(tmp_path) as book:
        marks = [each.written[0].mark for each in book.grades()]
        assert [mark and (mark.points, mark.comment, mark.changed) for mark in marks] == [
            (1.5, r"Say *why*: $\bar x$ moves — the median does not.", False),
            (0.5, "Not the mean.", True),
            (None, "A comment with no points yet.", False),
            None,
            (1, "Read from the PDF.", False),
        ]
        override = book.grade("student-002").questions[0].override
        assert (override.points, override.comment, override.changed) == (1, "Right method.", True)
        assert [item.points for item in book.rubric("typical").items] == [1, 1]
        assert (book.files("student-001"), list(book.work("student-001"))) == ((), ["typical"])
        revision = book.grade("student-004").written[0].revision
        marked = book.set_mark("student-004", "typical", None, items=[1], revision=revision)
        assert marked.written_total == 1


@pytest.mark.parametrize("moment", ["INSERT INTO marks", "CREATE TABLE work", "COMMIT"])
def test_a_killed_migration_leaves_format_1_as_it_was(moment, tmp_path):
    restore(FORMAT_1 / "marked.sql", tmp_path)
    before = dump(tmp_path)
    run = subprocess.run([sys.executable, "-c", KILLED_WHILE_MIGRATING, tmp_path, moment])
    assert run.returncode == -signal.SIGKILL
    assert dump(tmp_path) == before
    with Gradebook.open(tmp_path) as book:
        assert book.grade("student-001").final == 3.5


def test_format_2_keeps_work_rubrics_markers_and_history(tmp_path):
    restore(FORMAT_2 / "marked.sql", tmp_path)
    with Desk.open(tmp_path) as book:
        (part,) = book.work("student-001")["mean"].parts
        assert (part.text, len(part.images)) == ("saved", 1)
        assert book.files("student-005")[0].content == b"%PDF-1.4 synthetic"
        mark = book.grade("student-001").written[0].mark
        assert ([item.points for item in mark.items], mark.adjustment) == ([1, 1, -0.5], -0.25)
        changed = book.grade("student-002")
        assert changed.questions[0].comment == "That is the median."
        assert book.as_marked(changed.submission, "mark", "typical")[0].source == "The mean."
        assert book.team.markers() == {"Marker 1": True, "Marker 2": False}
        (settled,) = book.history(1)
        assert (settled.marker, settled.action) == ("Marker 1", "settle")
        book.undo(settled.number, "Marker 2")
        assert book.grade("student-005").total is None


@pytest.mark.parametrize(("samples", "score"), [(FORMAT_1, "2"), (FORMAT_2, "0")], ids=["1", "2"])
def test_abs_alone_keeps_the_meaning_that_it_had_in_its_format(samples, score, tmp_path):
    root = shutil.copytree(samples / "bundle", tmp_path / "bundle")
    manifest = json.loads((root / "ottermark.json").read_bytes())
    for case in manifest["questions"][0]["cases"]:
        case["source"] = "expect(mean_wait).close_to(123.456, abs=0.03)"
    (root / "ottermark.json").write_text(json.dumps(manifest))
    sent = write_notebook(tmp_path / "student-001.ipynb", "mean_wait = 123")
    grade(shutil.make_archive(tmp_path / "autograder", "zip", root), sent, tmp_path / "graded")
    assert rows(tmp_path / "graded")["student-001"]["mean"] == score
