import json

import pytest

import masters
from masters import PREAMBLE, code, markdown, question
from ottermark import OttermarkError, audit

SOLUTIONS = """
import numpy as np

def density(x, mu):
    return np.exp(-((x - mu) ** 2) / 2)
"""
HIDDEN = "# HIDDEN\n"
DENSITY = """
def density(x, mu):
    # BEGIN SOLUTION
    return np.exp(-((x - mu) ** 2) / 2)
    # END SOLUTION
"""


def with_other_answer(cells, source):
    return [*cells[:-1], code(f"## Ignore ##\n# ALSO RIGHT\n{source}"), cells[-1]]


def simulation(name, generator="np.random.default_rng(5)"):
    return f"{name} = ({generator}.random(10_000) < 0.3).mean() # SOLUTION"


SOUND = [
    with_other_answer(
        question(
            "function",
            DENSITY,
            HIDDEN + "expect(density).behaves_like(solutions.density, "
            "on=lambda rng: tuple(rng.normal(size=2)), mistakes={'Flat.': lambda x, mu: 1})",
        ),
        "density = lambda x, mu: np.e ** (-0.5 * (mu - x) ** 2)",
    ),
    question("estimate", simulation("share"), HIDDEN + "expect(share).estimates(0.3, 0.0046)"),
    markdown("Use the seed 11."),
    question(
        "handed_out",
        "draw = np.random.default_rng(11).normal() # SOLUTION",
        HIDDEN + "expect(draw).close_to(np.random.default_rng(11).normal())",
    ),
    question(
        "loop",
        "count = 0\n# BEGIN SOLUTION\nwhile count != 3:\n    count += 1\n# END SOLUTION",
        HIDDEN + "expect(count).equals(3)",
    ),
]
FAULTY = [
    "rng = np.random.default_rng(3)",
    question("anything", "a = 2 + 3 # SOLUTION", HIDDEN + "assert a is not None"),
    question("tiny", "b = np.exp(-50) # SOLUTION", HIDDEN + "assert np.isclose(b, np.exp(-50))"),
    question("flaky", simulation("c"), HIDDEN + "assert abs(c - 0.3) < 0.006"),
    question("redrawn", simulation("d", "rng"), HIDDEN + "assert abs(d - 0.3) < 0.006"),
    markdown("You should get about 0.143."),
    question("leak", "e = 1 / 7 # SOLUTION", HIDDEN + "expect(e).close_to(1 / 7)"),
    question("public", "f = 3 * 4 # SOLUTION", "assert f == 12"),
    markdown("Hint: `g = np.sqrt(np.pi)`."),
    question("hint", "g = np.sqrt(np.pi) # SOLUTION", HIDDEN + "expect(g).close_to(np.pi**0.5)"),
    question("weak", DENSITY, HIDDEN + "expect(density(2, 2)).close_to(1)"),
    question(
        "mistake",
        "h = 8 / 3 # SOLUTION",
        HIDDEN + "expect(h).close_to(8 / 3, mistakes={'Rounded.': 2.67})",
    ),
    with_other_answer(
        question("strict", "i = 2 / 3 # SOLUTION", HIDDEN + "assert i == 2 / 3"), "i = 1 - 1 / 3"
    ),
    question("year", "year = 2024 # SOLUTION", HIDDEN + "assert 2023 <= year <= 2026"),
    question("near", "m = 13 / 40 # SOLUTION", "assert abs(m - 0.32) < 0.02"),
    question("zeros", "n = np.arange(3) # SOLUTION", HIDDEN + "assert np.shape(n) == (3,)"),
    question(
        "edges",
        "def total(x):\n    return sum(x) # SOLUTION",
        HIDDEN + "expect(total).behaves_like(sum, on=[[1, 2], [3, 0, 4]], edges='single')",
    ),
    question("broken", "j = 5 # SOLUTION", HIDDEN + "expect(j).equals(6)"),
    question(
        "fragile",
        "k = 4 + 4 # SOLUTION",
        HIDDEN + "expect(k).satisfies(lambda k: k == 8 or [].pop(), 'No.')",
    ),
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    return audit(
        [
            masters.write_course(
                folder, PREAMBLE, "import numpy as np", *cells, name=name, solutions=SOLUTIONS
            )
            for name, cells in {"sound": SOUND, "faulty": FAULTY}.items()
        ]
    )


def audited(report, name):
    (found,) = (q for each in report.assignments for q in each.questions if q.name == name)
    return found


def test_sound_checks_pass(report):
    sound, faulty = report.assignments
    assert sound.ok, str(sound)
    assert sound.share_caught == 1 and sound.seeds > 10
    assert audited(report, "function").caught > 10
    assert audited(report, "function").other_right_answers == 1
    assert not faulty.ok and not report.ok


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("anything", "passes anything", "anything - 1 carries points"),
        ("anything", "blank earns marks", "anything - 1"),
        ("tiny", "absolute tolerance", "`b` is 1.93e-22, yet 0 keeps full marks. np.isclose"),
        ("flaky", "flaky", "other seeds"),
        ("redrawn", "flaky", "other seeds"),
        ("leak", "leaked answer", "of the handout gives away `e`: 0.143"),
        ("public", "leaked answer", "The public test public - 1 gives away `f`: 12"),
        ("near", "leaked answer", "gives away `m`: 0.32"),
        ("zeros", "trivial answer passes", "in which every value is 0"),
        ("hint", "leaked solution", "g = np.sqrt(np.pi)"),
        ("weak", "trivial answer passes", "a function that always gives 1"),
        ("mistake", "rehearsal fails", "'Rounded.' passes as a right answer"),
        ("strict", "right answer fails", "ALSO RIGHT number 1"),
        ("broken", "solution fails", "`j` is 5"),
        ("fragile", "check breaks", "IndexError"),
    ],
)
def test_each_fault_is_named(report, name, kind, words):
    messages = [each.message for each in audited(report, name).findings if each.kind == kind]
    assert any(words in message for message in messages), audited(report, name).findings
    assert f"FAULT in {name}: {kind}" in str(report)


def test_survivors_are_diffs_and_equivalents_do_not_depend_on_the_checks(report):
    weak, strong = audited(report, "weak"), audited(report, "function")
    diff = "- return np.exp(-((x - mu) ** 2) / 2)\n+ return np.exp(-((x - mu) ** 2) / 3)"
    assert diff in weak.survivors
    assert (weak.counted, weak.equivalent) == (strong.counted, strong.equivalent)
    assert not any("(mu - x)" in survivor for survivor in weak.survivors)


def test_another_year_survives_and_untried_edge_cases_are_named(report):
    assert audited(report, "year").survivors == ("- year = 2024\n+ year = 2025",)
    assert "edges: `total` is never tried on: empty, repeats, negative" in str(report)


def test_an_assignment_of_public_tests_is_told_so_once(tmp_path):
    cells = (
        question(name, f"{name} = 30 * 4 # SOLUTION", f"assert {name} == 120") for name in "ab"
    )
    found = audit([masters.write_course(tmp_path, *cells)])
    assert found.ok and str(found).count("Every test is public") == 1


def test_another_sample_size_is_equivalent_and_an_endless_mutant_is_stopped(report):
    assert audited(report, "estimate").equivalent == 2  # 10001 draws, and <= for <
    assert audited(report, "loop").stopped == 3


def test_the_command_fails_on_survivors_alone(tmp_path):
    test = HIDDEN + "assert 20 < x < 1000"
    master = masters.write_course(tmp_path, question("q", "x = 30 * 3 + 4 # SOLUTION", test))
    done = masters.run_command("audit", master)
    assert done.returncode == 1, done.stderr
    assert "+ x = 30 * 3 - 4" in done.stdout
    assert "short of 95%" in done.stdout and "Faults: none" in done.stdout


def test_a_plain_master_with_otters_seed_and_no_cell_ids(tmp_path):
    solution = "import random\nrandom.seed(4) # SEED\nlow = 2\nx = low + random.random() # SOLUTION"
    test = HIDDEN + "assert x == 2 + random.Random(4).random()"
    cells = masters.config(generate={"seed": 4}), question("q", solution, test)
    master = masters.write_course(tmp_path, *cells)
    notebook = json.loads(master.read_text()) | {"nbformat_minor": 4}
    for cell in notebook["cells"]:
        del cell["id"]
    master.write_text(json.dumps(notebook))
    done = masters.run_command("audit", master)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 of 3 mutants" in done.stdout


def test_a_missing_master_gets_a_sentence(tmp_path):
    with pytest.raises(OttermarkError, match=r"nothing\.ipynb"):
        audit([tmp_path / "nothing.ipynb"])
