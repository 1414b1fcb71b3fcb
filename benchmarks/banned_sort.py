"""Grades real students' programs with ``expect`` and a rule on code, against the course's labels.

    python -m benchmarks.banned_sort FOLDER

FOLDER is as for ``real_programs``. The course bans Python's own sorting in two of its five
exercises. The rule is put to the other three as well, in a question apart, to see that all their
code can be read. Each program whose grade disagrees with its label is listed.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from nbformat import v4

from benchmarks.light import write_notebook
from ottermark import build
from ottermark.gradebook import Gradebook
from ottermark.grading import grade

_BANNED_IN = ("question_4", "question_5")
_SECONDS = 0.3


def _master(exercise: Path, given: str, path: Path) -> None:
    calls = [each.read_text().strip() for each in sorted(exercise.glob("ans/input_*.txt"))]
    results = [each.read_text().strip() for each in sorted(exercise.glob("ans/output_*.txt"))]
    values = "\n".join(f"expect({a}).equals({b})" for a, b in zip(calls, results, strict=True))
    ban = f'expect({calls[-1].partition("(")[0]}).never_uses("sort", "sorted")'
    reference = next(exercise.glob("code/reference/*.py")).read_text()
    solution = f"# BEGIN SOLUTION\n{reference}\n# END SOLUTION"
    questions = {"a": [values, ban]} if exercise.name in _BANNED_IN else {"a": [values], "b": [ban]}
    sources = ["## Ignore ##\nfrom ottermark import expect", given]
    cells = [v4.new_code_cell(source) for source in sources]
    for name, checks in questions.items():
        cells.append(v4.new_raw_cell(f"# BEGIN QUESTION\nname: {name}"))
        for block, sources in (("SOLUTION", [solution]), ("TESTS", checks)):
            cells.append(v4.new_raw_cell(f"# BEGIN {block}"))
            cells += [v4.new_code_cell(source) for source in sources]
            cells.append(v4.new_raw_cell(f"# END {block}"))
        cells.append(v4.new_raw_cell("# END QUESTION"))
    write_notebook(path, cells)


def _compare(exercise: Path, work: Path) -> Counter[str]:
    given = "".join(path.read_text() for path in exercise.glob("code/global.py"))
    _master(exercise, given, work / "hw" / "hw.ipynb")
    (built,) = build(work / "hw" / "hw.ipynb", work / "dist")
    paths = [path for label in ("correct", "wrong") for path in exercise.glob(f"code/{label}/*.py")]
    for path in paths:
        cells = [v4.new_code_cell(source) for source in (given, path.read_text())]
        write_notebook(work / "class" / f"{path.stem}.ipynb", cells)
    grade(built.bundle, work / "class", work / "graded", cell_timeout=_SECONDS)
    counts: Counter[str] = Counter()
    with Gradebook.open(work / "graded") as book:
        for path in sorted(paths):
            result = book.grade(path.stem).result
            values, rule = (case for question in result.questions for case in question.cases)
            label, has_full_marks = path.parent.name, result.questions[0].score == 1
            counts.update(["programs", f"rule {rule.outcome}"])
            if exercise.name in _BANNED_IN and (values.outcome, rule.outcome) == (
                "passed",
                "wrong",
            ):
                counts[f"labelled {label}, and failed by the rule alone"] += 1
            if has_full_marks != (label == "correct") or "fault" in (values.outcome, rule.outcome):
                counts["disagreements"] += 1
                print(f"{path.stem}: {values.message[-200:]} {rule.message}", flush=True)
    return counts


def main(folder: Path) -> None:
    for exercise in sorted(folder.glob("question_*")):
        with tempfile.TemporaryDirectory() as work:
            print(exercise.name, json.dumps(_compare(exercise, Path(work))), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
