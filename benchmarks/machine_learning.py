"""A scikit-learn homework for a synthetic class, with every score worked out beforehand.

    python -m benchmarks.machine_learning

Each student reads a 50 MB table and cross-validates in parallel. Some use Colab's or their own
machine's paths, and five have a function that never returns.
"""

import random
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from nbformat import v4

from benchmarks import timing
from benchmarks.light import write_notebook

NAME, TABLE = "churn", "train.csv"
STUDENTS, HANGING, LIMIT = 100, 5, 20
_ROWS, _FEATURES = 267_000, 20

_SETUP = """import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score"""
_LOAD = """table = pd.read_csv({path!r})
X, y = table.drop(columns="left")[:20_000], table["left"][:20_000]"""
_ON_COLAB = "from google.colab import drive\ndrive.mount('/content/drive')\n"
_PATHS = [
    TABLE,
    f"/content/{TABLE}",
    f"/content/drive/MyDrive/ml/{TABLE}",
    f"C:\\Users\\me\\Downloads\\{TABLE}",
]
_CROSS = "accuracy = cross_val_score(LogisticRegression(), X{}, y, cv=5, n_jobs={{jobs}}).mean()"
_SEARCH = """grid = {{{{"C": [1e-6, 1]}}}}
search = GridSearchCV(LogisticRegression(), grid, cv=3, n_jobs={{jobs}})
best = search.fit(X, y).{}"""
_STEPS = """def halvings(rate, least):
    count = 0
    while rate > least:
        rate, count = rate / {}, count + 1
    return count"""
# A right answer and a wrong one. The questions are worth 1, 2, 4 and 8 points.
_ANSWERS = [
    ("share = table['left'].mean()", "share = table['left'].sum()"),
    (_STEPS.format(2), _STEPS.format(4)),
    (_CROSS.format(""), _CROSS.format("[['x19']]")),
    (_SEARCH.format("best_params_['C']"), _SEARCH.format("best_score_")),
]


def _write_table(path: Path) -> float:
    """Returns the share of rows that are marked as having left."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(_ROWS, _FEATURES)).round(6)
    table = pd.DataFrame(features, columns=[f"x{n}" for n in range(_FEATURES)])
    table["left"] = (features[:, :3].sum(axis=1) + rng.normal(size=_ROWS) > 1).astype(int)
    table.to_csv(path, index=False)
    return float(table["left"].mean())


def write_master(course: Path) -> Path:
    raw: Any = v4.new_raw_cell
    code: Any = v4.new_code_cell
    (folder := course / "assignments" / NAME).mkdir(parents=True)
    (course / "pyproject.toml").write_text(f"[tool.ottermark]\ncell-timeout = {LIMIT}\n")
    checks = [
        [f"expect(share).close_to({_write_table(folder / TABLE)})"],
        [f"expect(halvings({2**n}, 1)).equals({n})" for n in range(2, 17)],
        ["expect(accuracy).close_to(0.85, abs=0.02)"],
        ["expect(best).equals(1)"],
    ]
    cells = [
        raw(f"# ASSIGNMENT CONFIG\nname: {NAME}\nfiles: [{TABLE}]"),
        code("## Ignore ##\nfrom ottermark import expect"),
        code(_SETUP),
        code(_LOAD.format(path=TABLE)),
    ]
    for number, ((right, _), tests) in enumerate(zip(_ANSWERS, checks, strict=True)):
        cells += [
            raw(f"# BEGIN QUESTION\nname: q{number}\npoints: {2**number}"),
            raw("# BEGIN SOLUTION"),
            code(f"# BEGIN SOLUTION\n{right.format(jobs=-1)}\n# END SOLUTION"),
            raw("# END SOLUTION"),
            raw("# BEGIN TESTS"),
            *(code(f"# HIDDEN\n{test}") for test in tests),
            raw("# END TESTS"),
            raw("# END QUESTION"),
        ]
    return write_notebook(folder / f"{NAME}.ipynb", cells)


def write_class(folder: Path, *, for_floor: bool = False) -> dict[str, int]:
    """The floor's class reads the table by its name, and has no endless function."""
    scores = {}
    for number in range(STUDENTS):
        name, rng = f"student-{number:03}", random.Random(number)
        right = [rng.random() < 0.8 for _ in _ANSWERS]
        path, jobs = rng.choices(_PATHS, [7, 1, 1, 1])[0], rng.choices([-1, 2], [9, 1])[0]
        answers = [pair[not ok].format(jobs=jobs) for pair, ok in zip(_ANSWERS, right, strict=True)]
        load = _ON_COLAB * path.startswith("/content") + _LOAD.format(path=path)
        if for_floor:
            load = _LOAD.format(path=TABLE)
        elif number % (STUDENTS // HANGING) == 0:
            answers[1], right[1] = _STEPS.format(1), False
        sources = ["import otter\ngrader = otter.Notebook()", f"{_SETUP}\nauthor = {name!r}", load]
        for question, answer in enumerate(answers):
            sources += [answer, f'grader.check("q{question}")']
        write_notebook(folder / f"{name}.ipynb", [v4.new_code_cell(each) for each in sources])
        scores[name] = sum(2**question for question, ok in enumerate(right) if ok)
    return scores


def main(work: Path) -> None:
    timing.prepare()
    master = write_master(work)
    timing.run(timing.tool("ottermark", "build", master, "-o", work / "dist"))
    scores = write_class(work / "class")
    cost = timing.grade(work / "dist" / NAME / "autograder.zip", work / "class", work / "graded")
    timing.require_scores("Ottermark", timing.totals(work / "graded"), scores)
    write_class(work / "floor", for_floor=True)
    floor = STUDENTS * timing.floor(work / "floor", master.parent)
    allowed = 1.3 * floor + 1.5 * LIMIT * HANGING
    megabytes = (master.parent / TABLE).stat().st_size / 1e6
    click.echo(
        f"{STUDENTS} students, a table of {megabytes:.0f} MB, every score as expected.\n"
        f"CPU {cost.cpu:.0f} s, and {cost.wall:.0f} s on {timing.CORES} cores. The floor is "
        f"{floor:.0f} s, so 1.3 floors and 1.5 limits for each hang allow {allowed:.0f} s of CPU."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
