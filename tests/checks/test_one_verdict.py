"""A check gives one verdict and one message, wherever it runs and however often."""

import json
import re
import sys
from contextlib import suppress

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbclient import NotebookClient
from traitlets.config import Config

import masters
import test_docs
from checks import (
    test_algebra,
    test_charts,
    test_exactness,
    test_graphs,
    test_kinds,
    test_models,
    test_objects,
    test_plots,
    test_rules,
    test_sql,
    test_subjects,
    test_tables,
)
from judging import IMPORTS, ferry
from ottermark.building.freezing import freeze
from ottermark.checks.running import in_otter
from ottermark.checks.running.compiled import CompiledCheck
from ottermark.checks.running.names import JudgeNames
from ottermark.checks.wire.isolation import SeparateRandomness
from ottermark.errors import OttermarkError
from starter_course import PROJECT, blocks
from stock_otter import otter_results, our_results

IGNORED = "## Ignore ##\nfrom ottermark import expect\n"


class Places:
    """An author's notebook, and the other places in which one of its checks can run."""

    def __init__(self, monkeypatch):
        self.shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        self._verdicts = []
        run_here = CompiledCheck.run_here

        def noting(*args, **kwargs):
            self._verdicts.append(run_here(*args, **kwargs))
            return self._verdicts[-1]

        monkeypatch.setattr(CompiledCheck, "run_here", noting)

    def run(self, cell):
        return self.shell.run_cell(cell, store_history=True)

    def agreed(self, check, preamble, is_solution=True):
        """The outcome, credit and message on which all the places agree."""
        namespace, names = self.shell.user_ns, JudgeNames(preamble)
        hidden = "# HIDDEN" in check or "hidden: true" in check
        self._verdicts.clear()
        raised = self.run(check).error_in_exec
        with suppress(in_otter.NotPassed):
            in_otter.run(namespace, check, question="q", preamble=preamble, hidden=hidden)
        found = dict(zip(["notebook", "otter"], self._verdicts, strict=True))
        assert (raised is None) == (found["notebook"].outcome == "passed")
        # A notebook holds the solution, so it also insists that `by` leads to the answer.
        if not is_solution and "`by`" in found["notebook"].detail:
            del found["notebook"]
        compiled = CompiledCheck(check, names, hidden)
        for run in ("first", "second", "third"):
            found[run] = from_afar(compiled, namespace)
        with suppress(OttermarkError):  # It uses reference code, and so cannot be public.
            frozen = CompiledCheck(freeze(check, names), JudgeNames(""), hidden)
            found["frozen"] = from_afar(frozen, namespace)
        said = {place: (v.outcome, v.credit, v.message) for place, v in found.items()}
        assert said == dict.fromkeys(said, said["first"]), (check, found.get("notebook"))
        return said["first"]


def from_afar(check, namespace):
    """Runs a check as though its random numbers, like its requests, were another process's."""
    ask, theirs = ferry(namespace), SeparateRandomness({})
    with theirs:
        pass

    def apart(request):
        with theirs:
            return ask(request)

    with SeparateRandomness({}):
        return check.run(apart)


@pytest.fixture
def places(monkeypatch):
    monkeypatch.chdir(PROJECT)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield Places(monkeypatch)
    InteractiveShell.clear_instance()
    plt.close("all")


def tables_of_examples():
    """Each table's preamble, and its checks with the code of each of their answers."""

    def answers(ways, check="{}", code="{}"):
        return [
            (check.format(method), code.format(answer))
            for method, (right, wrong) in ways.items()
            for answer in (*right, *wrong)
        ]

    def last_of(ways):
        return {check: (right[-1:], wrong[-1:]) for check, (right, wrong) in ways.items()}

    subjects = test_subjects.PROGRAMS | test_subjects.ALGEBRA
    drawn = "fig = plt.Figure(); ax = fig.subplots()\n{}"
    return {
        "subjects": (
            test_subjects.SHARED,
            answers(subjects) + answers(test_subjects.PLOTS, code=drawn),
        ),
        "objects": (test_objects.PREAMBLE, answers(test_objects.OBJECTS)),
        "exactness": (test_exactness.DATA, answers(test_exactness.WAYS)),
        # Seaborn is slow to draw, so one right and one wrong chart stand for the rest.
        "charts": (
            test_charts.DATA,
            answers(
                last_of(test_charts.WAYS),
                "expect(fig).{}",
                drawn,
            ),
        ),
        "models": (test_models.DATA, answers(last_of(test_models.WAYS))),
        "graphs": (test_graphs.DATA, answers(last_of(test_graphs.WAYS))),
        "sql": (test_sql.DATA, answers(test_sql.WAYS)),
        "algebra": (test_algebra.DATA, answers(last_of(test_algebra.WAYS))[::3]),
        "tables": (test_tables.DATA, answers(test_tables.WAYS, "expect(a).{}", "a = {}")),
        "kinds": (test_kinds.DATA, answers(test_kinds.WAYS, "expect(a).{}", "a = {}")),
        "plots": (
            f"import matplotlib.pyplot as plt\n{test_plots.DATA}",
            answers(test_plots.WAYS, "expect(fig).{}", drawn),
        ),
    }


@pytest.mark.parametrize("table", tables_of_examples())
def test_the_examples_in_the_tests(places, table):
    preamble, examples = tables_of_examples()[table]
    assert places.run(IGNORED + IMPORTS + preamble).success
    fresh, outcomes = dict(places.shell.user_ns), set()
    for check, code in examples:
        namespace = places.shell.user_ns
        namespace.clear()
        namespace.update(fresh)
        namespace.update(test_plots.NAMES if table == "plots" else {})
        exec(code, namespace)
        namespace.update(fresh)
        outcomes.add(places.agreed(check, IMPORTS + preamble, is_solution=False)[0])
    assert {"passed", "wrong"} <= outcomes and "fault" not in outcomes


def test_the_rules_on_code(places):
    """These read the notebook's history, so their answers are run as its cells."""
    assert places.run(IGNORED + IMPORTS).success and places.run(test_rules.DATA).success
    for check, (right, wrong) in test_rules.WAYS.items():
        for code, outcome in [(right[-1], "passed"), (wrong[0], "wrong")]:
            assert all(places.run(cell).success for cell in code.split("#--"))
            assert places.agreed(check, IMPORTS, is_solution=False)[0] == outcome, code


def test_the_examples_in_the_docs(places):
    preamble = IMPORTS + test_docs.preamble_of_the_docs()
    assert places.run(IGNORED + preamble).success
    answers = test_docs.right_answers()
    checks = [text for text in blocks("docs/checks.md", "python") if test_docs.is_a_check(text)]
    for values, outcome in [(answers, "passed"), (dict.fromkeys(answers, ...), "blank")]:
        places.shell.user_ns.update(values)
        assert {places.agreed(check, preamble)[0] for check in checks} == {outcome}


@pytest.mark.parametrize(
    "master", sorted(PROJECT.glob("assignments/*/*.ipynb")), ids=lambda path: path.stem
)
def test_the_checks_of_the_course(places, master, monkeypatch):
    monkeypatch.chdir(master.parent)
    monkeypatch.syspath_prepend(master.parent)
    cells = [cell.source for cell in nbformat.read(master, 4).cells if cell.cell_type == "code"]
    imports = re.findall(r"(?m)^(?:from \S+ )?import .*$", "\n".join(cells))
    preamble = "\n".join(line for line in imports if "ottermark" not in line)
    preamble += f"\nimport solutions\nreference = solutions.{master.stem}"
    namespace, outcomes = places.shell.user_ns, set()
    for cell in (cell for cell in cells if "# ALSO RIGHT" not in cell):
        if "expect(" not in cell:
            assert places.run(cell).success
            continue
        assert places.agreed(cell, preamble)[0] == "passed"
        # The first answer that the check judges is now made wrong, if it is a number.
        name = re.search(r"expect\((\w+)", cell)[1]
        if isinstance(right := namespace.get(name), float | np.ndarray):
            namespace[name] = 1.37 * right
            outcomes.add(places.agreed(cell, preamble)[0])
            namespace[name] = right
    assert "wrong" in outcomes


OWN_CHECKS = """
from ottermark import expect

def summary(text, limit):
    words = text.split()
    if len(words) > limit:
        return limit / len(words), f"Use at most {limit} words."
    return 1, "The summary is short enough."

def sorter(function):
    expect(function).called_with([3, 1, 2]).equals([1, 2, 3])
"""
SHUFFLED = "import random\nrandom.seed(1)\ndeck = list(range(10))\nrandom.shuffle(deck)"
# Beside the objects, these need real processes or a real bundle to show anything.
IN_A_BUNDLE = {
    "solutions.summary(text, 2)": (["text = 'Two words'"], ["text = 'Now three words'"]),
    "solutions.sorter(f)": (["f = sorted"], ["f = list"]),
    "random.seed(1)\ncards = list(range(10))\nrandom.shuffle(cards)\nexpect(deck).equals(cards)": (
        [SHUFFLED],
        [SHUFFLED.replace("(1)", "(2)")],
    ),
    "expect(x).satisfies(lambda v: v.sum() == 6, 'No.')\nexpect(y).close_to(x.mean())": (
        ["x, y = np.array([1, 2, 3]), 2"],
        ["x, y = [1, 2, 3], 3"],
    ),
    "expect([f(s) for s in ['secret', 'inputs']]).equals([6, 6])": (["f = len"], ["f = bool"]),
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    """A master with a question for each example, and a notebook of its first wrong answers."""
    folder = tmp_path_factory.mktemp("course")
    examples = IN_A_BUNDLE | test_objects.FUNCTIONS_PASSED_IN | test_objects.OBJECTS
    setup = f"import random\nimport numpy as np\n{test_objects.PREAMBLE}"
    questions = [
        masters.question(
            f"q{n:02}",
            f"# BEGIN SOLUTION\n{right[0]}\n# END SOLUTION",
            f"# HIDDEN\n{check}",
            points=3,
        )
        for n, (check, (right, _)) in enumerate(examples.items())
    ]
    built = masters.build_course(folder, setup, masters.PREAMBLE, *questions, solutions=OWN_CHECKS)
    cells = [setup]
    for n, (_, wrong) in enumerate(examples.values()):
        cells += [wrong[0], f'grader.check("q{n:02}")']
    start = "import otter\ngrader = otter.Notebook()"
    sent = masters.write_notebook(folder / "sent" / "hw.ipynb", start, *cells)
    return folder, built, sent, examples


def test_a_kernel_the_judge_and_otter_run_agree(bundle, tmp_path):
    folder, built, sent, examples = bundle
    copies = {f"wrong-{n}": sent for n in range(3)} | {
        f"right-{n}": built.solution for n in range(3)
    }
    ours = our_results(built.bundle, copies, tmp_path)
    assert {ours[f"right-{n}"]["score"] for n in range(3)} == {3 * len(examples)}
    assert ours["wrong-0"]["tests"] == ours["wrong-1"]["tests"] == ours["wrong-2"]["tests"]
    stock = otter_results(built.bundle, sent)
    assert masters.scores(stock) == pytest.approx(masters.scores(ours["wrong-0"]))
    assert {name: score for name, score in masters.scores(stock).items() if score} == {"q00": 2}
    assert set(masters.scores(otter_results(built.bundle, built.solution)).values()) == {3}

    cells = [f"import random\nimport numpy as np\n{test_objects.PREAMBLE}", masters.PREAMBLE]
    for check, (right, wrong) in examples.items():
        # A notebook's own values count as the solution's, so there the list has to be an array.
        mistaken = wrong[0].replace("x, y = [1, 2, 3]", "x, y = np.array([1, 2, 3])")
        cells += [right[0], f"# HIDDEN\n{check}", mistaken, f"# HIDDEN\n{check}"]
    notebook = nbformat.v4.new_notebook(cells=[masters.code(cell) for cell in cells])
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": folder}}).execute()
    assert [cell.outputs for cell in notebook.cells[3::4]] == [[]] * len(examples)
    outputs = [
        {test["name"]: test["output"] for test in r["tests"]} for r in (ours["wrong-0"], stock)
    ]
    for n, cell in enumerate(notebook.cells[5::4]):
        message = cell.outputs[-1].evalue
        # Only the judge knows the cell and the line in which a student's error arose.
        judged, under_otter = (
            re.sub(r"cell \d+, line \d+: ", "", each[f"q{n:02}"]) for each in outputs
        )
        assert message in judged and message in under_otter, (message, judged, under_otter)
    assert "secret" not in json.dumps(ours["wrong-0"])
    assert "secret" not in (tmp_path / "graded/students/wrong-0/feedback.html").read_text()
