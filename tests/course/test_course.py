"""The seven assignments, built and graded as an instructor would, with stock Otter beside us.

``second_solutions/`` holds a model-written answer to every autograded question, made from the
handouts alone and in a style unlike the worked solution's. If one of them loses marks, mend the
question or its check, and leave the answer as it is.
"""

import csv
import re
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest

import ottermark
from course.slips import follow_slips
from masters import edited, handed_out, scores
from ottermark.bundle import open_bundle
from solutions import bees, coin
from stock_otter import otter_results, our_results, outcome

HERE = Path(__file__).parent
MASTERS = {path.stem: path for path in sorted(HERE.parents[1].glob("assignments/*/*.ipynb"))}

# A weaker student's work is the second solution with these slips, and these questions left blank.
# The questions that build on a slip must keep their marks.
SLIPS = {
    "probability": {
        "indexing": ("place == 88", "place == 89"),
        "one_roll": ("face < 4 or face", "face < 4 and face"),
    },
    "distributions": {
        "tails": ("6.33e-5", "3.17e-5"),
        "plot_families": ("np.exp(-2 * x_families)", "np.exp(-x_families / 2) / 64"),
    },
    "likelihood": {
        "make_data": ("seed=2009", "seed=209"),
        "last_value": ('last_value_reason = "c"', 'last_value_reason = "b"'),
    },
    "model_selection": {
        "bic_function": ("k / 2 * math.log(n)", "k / 2 * math.log10(n)"),
        "t_test": ("popmean=0", 'popmean=0, alternative="greater"'),
    },
    "bees": {
        "component": ("rowvar=False))[1][:, -1]", "rowvar=False))[1][:, -2]"),
    },
    "coin": {
        "ratio_interval": ("np.exp(-1.92)", "np.exp(-0.5)"),
        "edge_posterior": ("0.05 ** (1 / 12)", "0.025 ** (1 / 12)"),
    },
    "evidence": {
        "prior_shape": ("8 * a + 4", "8 * a + 8"),
        "longest_game": ("5 + 5 + 1", "6 + 6"),
    },
}
LEFT_BLANK = {
    "probability": ["bonus", "rain"],
    "distributions": ["lopsided", "many_histogram"],
    "likelihood": ["plot_lines"],
    "model_selection": ["beta_surface", "any_sample"],
    "bees": ["strips", "fits_plot_day1"],
    "coin": ["plot_update"],
    "evidence": ["factor_plot", "simulation"],
}


def without_guard(right):
    """What SciPy's densities give for impossible parameters, where the guard gives infinity."""
    return lambda theta, data: np.nan if np.isinf(value := right(theta, data)) else value


def unit_length(values):
    return values / np.linalg.norm(values)


# Mistakes that no check names, or names only for one call, each made from the right answer.
OTHER_SLIPS = {
    "nll_beta": {"No guard.": without_guard},
    "nll_t": {"No guard.": without_guard},
    "nll_landau": {"No guard.": without_guard},
    "lnl": {"No minus sign.": lambda right: lambda *given: -right(*given)},
    "nll": {"No minus sign.": lambda right: lambda *given: -right(*given)},
    "first_component": {
        "Not centred.": lambda _: lambda levels: bees.first_component(levels, centre=False),
        "Standardised.": lambda _: lambda levels: bees.first_component(levels, standardise=True),
        "A column of U.": lambda right: lambda levels: unit_length(right(levels)),
    },
    "ratio_interval": {
        "Twice the drop.": lambda _: lambda *counts: coin.ratio_interval(*counts, drop=3.84),
        "Logs to base 10.": lambda _: lambda *counts: coin.ratio_interval(*counts, drop=4.42),
        "Always 4 and 6.": lambda right: lambda *counts: right(4, 6),
    },
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    built = ottermark.build(list(MASTERS.values()), tmp_path_factory.mktemp("dist"))
    return {each.name: each for each in built}


@pytest.fixture(scope="module", params=MASTERS)
def built(request, course):
    return course[request.param]


@pytest.fixture(scope="module")
def submissions(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("submissions")
    answers = second_solution(built.name)
    some = {
        cell: code
        for cell, code in answers.items()
        if cell not in map(answer_cell, LEFT_BLANK[built.name])
    }
    for question, (right, wrong) in SLIPS[built.name].items():
        assert some[answer_cell(question)].count(right) == 1
        some[answer_cell(question)] = some[answer_cell(question)].replace(right, wrong)
    return {
        "solution": built.solution,
        "blank": built.handout,
        "second": filled_in(built.handout, answers, folder / "second"),
        "weaker": filled_in(built.handout, some, folder / "weaker"),
    }


@pytest.fixture(scope="module")
def results(built, submissions, tmp_path_factory):
    return our_results(built.bundle, submissions, tmp_path_factory.mktemp("grading"))


def second_solution(name):
    """The code for each of the handout's cells that it replaces, by the cell's id."""
    text = (HERE / "second_solutions" / f"{name}.py").read_text(encoding="utf-8")
    _, *parts = re.split(r"^# %% (\S+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def answer_cell(question):
    return f"{question.replace('_', '-')}-answer"


def filled_in(handout, answers, folder):
    def fill(cells):
        assert answers.keys() <= {cell["id"] for cell in cells}
        return [cell | {"source": answers.get(cell["id"], cell["source"])} for cell in cells]

    return edited(handout, folder / handout.name, edit=fill)


def losses(results):
    """What was said of each question that fell short of full marks."""
    questions = [test for test in results["tests"] if "score" in test]
    return {q["name"]: q["output"] for q in questions if q["score"] < q["max_score"]}


def cells_of(path):
    return nbformat.read(path, as_version=4).cells


def words(text):
    """The words alone, so that a text is found however JSON and Python have quoted it."""
    unescaped = re.sub(r"\\n|\\[xu][0-9a-f]+", " ", text)
    return " ".join(re.findall(r"\w+", unescaped, flags=re.ASCII))


def hidden_checks(built):
    with open_bundle(built.bundle) as bundle:
        cases = [case for question in bundle.manifest.questions for case in question.cases]
    return [case.source for case in cases if case.hidden]


def staff_prose(cells):
    """Each line of the model answers, the rubrics and the remarks on the solutions."""
    inside = False
    for cell in cells:
        if cell.cell_type == "raw":
            inside = cell.source == "# BEGIN SOLUTION"
        elif inside and cell.cell_type == "markdown":
            yield from (line for line in cell.source.splitlines() if len(line) > 50)


def test_every_assignment_has_a_master_and_a_second_solution():
    solved = {path.stem for path in HERE.glob("second_solutions/*.py")}

    assert MASTERS.keys() == solved == SLIPS.keys() == LEFT_BLANK.keys()


@pytest.mark.parametrize("key", ["solution", "second"])
def test_right_answers_get_full_marks(built, results, key):
    assert losses(results[key]) == {}
    assert results[key]["score"] == built.possible > 0
    assert outcome(results[key])["public"] == ["passed"]


def test_the_blank_handout_gets_nothing(results):
    assert set(scores(results["blank"]).values()) == {0}


def test_a_weaker_student_loses_marks_only_for_slips_and_blanks(built, results):
    blank = LEFT_BLANK[built.name]

    assert losses(results["weaker"]).keys() == {*SLIPS[built.name], *blank}
    assert {scores(results["weaker"])[question] for question in blank} == {0}


def test_a_slip_is_caught_in_time_or_costs_only_its_own_question(built):
    slips = follow_slips(built, OTHER_SLIPS)

    assert [slip for slip in slips if slip.question not in slip.lost] == []
    assert [slip for slip in slips if len(slip.lost) > 1 and not slip.warned] == []
    with (HERE / "slips.csv").open(encoding="utf-8", newline="") as file:
        recorded = [row[1:] for row in csv.reader(file) if row[0] == built.name]
    assert [slip.row for slip in slips] == recorded


@pytest.mark.parametrize("key", ["solution", "weaker", "blank"])
def test_stock_otter_gives_the_same_scores(built, submissions, results, key):
    assert outcome(otter_results(built.bundle, submissions[key])) == outcome(results[key])


@pytest.mark.parametrize("name", MASTERS)
def test_a_master_holds_no_outputs(name):
    code = [cell for cell in cells_of(MASTERS[name]) if cell.cell_type == "code"]

    assert code
    assert [cell.id for cell in code if cell.outputs or cell.execution_count] == []


def test_a_handout_holds_no_hidden_check_or_model_answer(built):
    secrets = [*hidden_checks(built), *staff_prose(cells_of(MASTERS[built.name]))]
    for_students = handed_out(built.handout).values()
    tests = (zipfile.Path(built.bundle) / "tests").iterdir()
    for_staff = [path.read_bytes() for path in (built.solution, *tests)]

    def found_in(files):
        text = words(b"\n".join(files).decode())
        return [secret for secret in secrets if words(secret) in text]

    assert found_in(for_staff) == secrets != []
    assert found_in(for_students) == []
