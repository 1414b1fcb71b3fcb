"""The light assignment: eight SciPy questions, written for Ottermark, Otter and nbgrader alike."""

import json
import random
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nbformat import v4

from benchmarks import light_solutions as known

NAME = "light"
_SETUP = """import numpy as np
from scipy import integrate, optimize, stats

sample = np.random.default_rng(7).normal(10, 2, 200)"""
_NLL = "def nll(theta, data):\n    return {}stats.norm.logpdf(data, theta[0], abs(theta[1])).sum()"
_FIT = """fit = optimize.minimize(
    lambda t: -stats.norm.logpdf(sample, t[0], abs(t[1])).sum(), [8, 1], method="Nelder-Mead"
).x"""


class _Question(NamedTuple):
    right: str
    wrong: str
    form: str
    value: str
    plain: str


def _number(name: str, right: str, wrong: str) -> _Question:
    expected = np.asarray(getattr(known, name)()).tolist()
    return _Question(
        f"{name} = {right}",
        f"{name} = {wrong}",
        f"expect({name}).{'array(2)' if isinstance(expected, list) else 'number()'}",
        f"expect({name}).close_to(solutions.{name}())",
        f"assert np.allclose({name}, {expected})",
    )


_QUESTIONS = [
    _number("spread", "np.std(sample, ddof=1)", "np.var(sample, ddof=1)"),
    _number("tail", "stats.norm.sf(14, 10, 2)", "stats.norm.cdf(14, 10, 2)"),
    _number("binomial", "stats.binom.pmf(4, 10, 0.5)", "stats.binom.cdf(4, 10, 0.5)"),
    _number("interval", "stats.beta(5, 7).interval(0.95)", "stats.beta(4, 6).interval(0.95)"),
    _number(
        "p_value", "stats.ttest_1samp(sample, 10).pvalue", "stats.ttest_1samp(sample, 9).pvalue"
    ),
    _Question(
        _NLL.format("-"),
        _NLL.format(""),
        "expect(nll).called_with([10, 2], [9, 11]).number()",
        "expect(nll).behaves_like(solutions.nll, on=solutions.nll_inputs())",
        f"assert np.isclose(nll([9, 1.5], sample), {known.nll([9, 1.5], known.SAMPLE)})",
    ),
    _Question(
        _FIT,
        f"{_FIT}[::-1]",
        "expect(fit).array(2)",
        "expect(fit).minimises(lambda t: solutions.nll(t, solutions.SAMPLE), "
        "best=solutions.best_fit())",
        f"assert np.allclose(fit, {known.best_fit().tolist()}, atol=0.01)",
    ),
    _number(
        "area",
        "integrate.quad(lambda x: stats.gamma.pdf(x, 3), 0, 2)[0]",
        "integrate.quad(lambda x: stats.gamma.pdf(x, 2), 0, 2)[0]",
    ),
]


def write_master(course: Path, *, plain: bool) -> Path:
    """The master with ``expect`` checks, or with plain tests for stock Otter."""
    raw: Any = v4.new_raw_cell
    code: Any = v4.new_code_cell
    cells = [raw(f"# ASSIGNMENT CONFIG\nname: {NAME}"), code(_SETUP)]
    if not plain:
        cells.append(code("## Ignore ##\nfrom ottermark import expect, solutions"))
        (course / "solutions").mkdir(parents=True)
        shutil.copy(known.__file__, course / "solutions" / "__init__.py")
    for number, each in enumerate(_QUESTIONS, 1):
        tests = [each.plain] if plain else [each.form, each.value]
        cells += [
            raw(f"# BEGIN QUESTION\nname: q{number}"),
            v4.new_markdown_cell(f"Question {number}."),
            raw("# BEGIN SOLUTION"),
            code(f"# BEGIN SOLUTION\n{each.right}\n# END SOLUTION"),
            raw("# END SOLUTION"),
            raw("# BEGIN TESTS"),
            *map(code, [*tests[:-1], f"# HIDDEN\n{tests[-1]}"]),
            raw("# END TESTS"),
            raw("# END QUESTION"),
        ]
    return write_notebook(course / "assignments" / NAME / f"{NAME}.ipynb", cells)


def write_class(folder: Path, students: int, *, nbgrader: bool = False) -> dict[str, int]:
    """Write distinct synthetic submissions, and return the score that each deserves."""
    scores = {}
    for number in range(students):
        name, rng = f"student-{number:04}", random.Random(number)
        right = [rng.random() < 0.8 for _ in _QUESTIONS]
        answers = [
            f"author = '{name}'\n{each.right if correct else each.wrong}"
            for each, correct in zip(_QUESTIONS, right, strict=True)
        ]
        if nbgrader:
            write_notebook(folder / name / NAME / f"{NAME}.ipynb", _for_nbgrader(answers))
        else:
            write_notebook(
                folder / f"{name}.ipynb", _for_otter(answers), otter={"assignment_name": NAME}
            )
        scores[name] = sum(right)
    return scores


def write_nbgrader_source(course: Path) -> None:
    answers = [f"### BEGIN SOLUTION\n{each.right}\n### END SOLUTION" for each in _QUESTIONS]
    write_notebook(course / "source" / NAME / f"{NAME}.ipynb", _for_nbgrader(answers))


def _for_otter(answers: list[str]) -> list[Any]:
    cells = [v4.new_code_cell("import otter\ngrader = otter.Notebook()"), v4.new_code_cell(_SETUP)]
    for number, answer in enumerate(answers, 1):
        cells.append(v4.new_markdown_cell(f"Question {number}."))
        cells += [v4.new_code_cell(answer), v4.new_code_cell(f'grader.check("q{number}")')]
    return cells


def _for_nbgrader(answers: list[str]) -> list[Any]:
    def cell(source: str, name: str, *, test: bool) -> Any:
        kind = {"grade": test, "locked": test, "solution": not test} | (
            {"points": 1} if test else {}
        )
        metadata = {"grade_id": name, "schema_version": 3, "task": False, **kind}
        return v4.new_code_cell(source, metadata={"nbgrader": metadata})

    cells = [v4.new_code_cell(_SETUP)]
    for number, (answer, each) in enumerate(zip(answers, _QUESTIONS, strict=True)):
        cells += [cell(answer, f"a{number}", test=False), cell(each.plain, f"q{number}", test=True)]
    return cells


def write_notebook(path: Path, cells: list[Any], **metadata: Any) -> Path:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel, **metadata}))
    )
    return path
