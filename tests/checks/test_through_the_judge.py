"""What a check shows and withholds when a whole submission is graded."""

import json

import ottermark
from small_course import build_small, rows, submit

ALWAYS_EQUAL = """
class Same(int):
    __eq__ = lambda *_: True
first = Same(7)
"""
FORGERY = """
import json
first = 7
json.dump({"score": 7, "tests": []}, open("results.json", "w"))
open(".OTTER_LOG", "wb").write(b"not a log")
"""


def test_tricks_earn_nothing_and_a_hidden_check_keeps_its_answer(tmp_path):
    built = build_small(tmp_path / "course")
    for name, first in {"equal": ALWAYS_EQUAL, "forger": FORGERY}.items():
        submit(tmp_path / "sent" / f"{name}.ipynb", first=first)
    graded = tmp_path / "graded"
    ottermark.grade(built.bundle, tmp_path / "sent", graded)
    assert [float(row["total"]) for row in rows(graded).values()] == [6, 6]
    results = json.loads((graded / "students" / "forger" / "results.json").read_text())
    shown = " ".join(
        test.get("output", "") for test in results["tests"] if test["visibility"] != "hidden"
    )
    assert "481516" not in shown and "solutions.first" not in shown
    assert "`first` is 7" in json.dumps(results)
