"""What a release stored must open whole in every later one. Never regenerate these samples.

They come from the starter course and its synthetic class. A bundle's sample has the files that
`grade` reads.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from masters import write_notebook
from ottermark import grade
from ottermark.gradebook import Gradebook
from small_course import rows

FORMAT_1 = Path(__file__).with_name("format_1")


def test_a_bundle_of_format_1_grades(tmp_path):
    bundle = shutil.make_archive(tmp_path / "autograder", "zip", FORMAT_1 / "bundle")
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
    with closing(sqlite3.connect(tmp_path / "gradebook.sqlite")) as database:
        database.executescript((FORMAT_1 / "gradebook.sql").read_text(encoding="utf-8"))
    with Gradebook.open(tmp_path) as book:
        assert [each.final for each in book.grades()] == [9.5, None, None, 9, 0]
        assert book.grade("student-001").written[0].mark.comment == "Say why."
        assert "NameError" in book.grade("student-004").result.cause
