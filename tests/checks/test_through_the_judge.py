"""What a check shows and withholds when a whole submission is graded."""

import json

import ottermark
from masters import PREAMBLE, build_course, edited, question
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


PROGRAM = """
# BEGIN SOLUTION
class Tally:
    def __init__(self, items):
        self.items = items
    def __len__(self):
        return len(self.items)
def report(items):
    if not items:
        raise ValueError("nothing")
    items.sort()
    print("least", items[0])
def total(n):
    return n * (n + 1) // 2
# END SOLUTION
"""
PROGRAM_CHECKS = [
    "expect(len(Tally([5, 6]))).equals(2)",
    "expect(report).raises(ValueError, [])",
    "expect(report).printing([2, 1]).equals('least 1')",
    "expect(report).changing([1, 3, 2]).equals([1, 2, 3])",
    "expect(total).behaves_like(lambda n: sum(range(n + 1)), on=[10**6])",
]


def test_programs_are_judged_by_what_they_do(tmp_path):
    price = '""" # BEGIN TEST CONFIG\nhidden: {}\npoints: {}\n"""  # END TEST CONFIG\n'
    checks = [price.format(n > 2, 2**n) + check for n, check in enumerate(PROGRAM_CHECKS)]
    built = build_course(
        tmp_path / "course", PREAMBLE, question("q", PROGRAM, *checks), solutions=""
    )
    slips = {
        "a": {},
        "b": {"len(self.items)": "1", "items.sort()": "items = sorted(items)"},
        "c": {"ValueError(": "KeyError(", "(n + 1) // 2": "(n - 1) // 2"},
    }
    for name, slip in slips.items():
        edited(built.solution, tmp_path / "sent" / f"{name}.ipynb", slip)
    ottermark.grade(built.bundle, tmp_path / "sent", tmp_path / "graded")
    assert [float(row["total"]) for row in rows(tmp_path / "graded").values()] == [31, 22, 13]
