"""What the build refuses in a master with variants, and what the audit finds."""

import pytest

import ottermark
from masters import PREAMBLE, build_course, edited, question, write_course
from ottermark.auditing import across_variants, attempts
from ottermark.building.draft import draft
from ottermark.checks.variants.draws import Draws
from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook

START = 'me = ""\nfrom ottermark import variant\ndraw = variant(me)\n'
DRAWS = START + "n = draw.integer(2, 900, standard=5)\n"
SOLUTIONS = "def double(n):\n    return 2 * n\n"
CHECK = "# HIDDEN\nexpect(x).equals(solutions.double(n))"
DOUBLE = question("q", "x = 2 * n # SOLUTION", CHECK)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([PREAMBLE + ", variant", DOUBLE], "on a line of its own"),
        ([DRAWS, "m = variant('').integer(1, 2)", DOUBLE], "only cell 3 may use"),
        ([DRAWS.replace('""', '"ab123"'), DOUBLE], "must start with an empty id"),
        ([DRAWS + "m = len(me)", DOUBLE], "`me` may only be printed"),
        (["k = 2", DRAWS + "m = n * k", DOUBLE], "cannot use `k` from another cell"),
        ([DRAWS + "m = np.random.default_rng(n).normal()", DOUBLE], "`default_rng` does not"),
        (["from random import gauss", DRAWS + "m = gauss(0, 1)", DOUBLE], "`random` does not"),
        ([DRAWS + "m = hash('a')", DOUBLE], "`hash` does not"),
        ([DRAWS + "t = np.ones(2)\nm = t.sample(1)", DOUBLE], "`t.sample` does not"),
        ([DRAWS + "m = open('absent.csv')", DOUBLE], "raised FileNotFoundError"),
        ([DRAWS + "m = draw.choice(list({'a', 'b'}))", DOUBLE], r"Put `sorted\(...\)` round"),
        (["import time", DRAWS + "m = time.perf_counter_ns()", DOUBLE], "`m` differs from one run"),
        ([DRAWS + "max = 3", DOUBLE], "already have the name `max`"),
        ([DRAWS, PREAMBLE + "\nright = 2 * n", DOUBLE], "Only a check's own cell"),
        ([DRAWS, question("q", "n *= 2 # SOLUTION", "expect(n).number()")], "in a new name"),
        (
            [
                DRAWS,
                question("q", "x = n # SOLUTION", "expect(x).avoids({'!': solutions.double(n)})"),
            ],
            "must be worked out in the check itself",
        ),
    ],
)
def test_a_slip_is_refused_with_what_to_write(tmp_path, cells, message):
    master = write_course(tmp_path, PREAMBLE, "import numpy as np", *cells, solutions=SOLUTIONS)
    (tmp_path / "root").mkdir()
    with pytest.raises(OttermarkError, match=message):
        draft(master, tmp_path / "root")


def test_a_master_with_a_variant_of_its_own_is_left_alone(tmp_path):
    own = "def variant(gene):\n    return gene\nn = variant(5)"
    master = write_course(tmp_path, PREAMBLE, own, DOUBLE, solutions=SOLUTIONS)
    (tmp_path / "root").mkdir()
    assert draft(master, tmp_path / "root").manifest.variant_cell == ""


def test_a_typed_standard_number_stops_the_build(tmp_path):
    typed = question("q", "x = 2 * n # SOLUTION", "# HIDDEN\nexpect(x).equals(10)")
    with pytest.raises(OttermarkError, match=r'but not for the id "trial1" \(n = \d+\)'):
        build_course(tmp_path, PREAMBLE, DRAWS, typed, solutions=SOLUTIONS)


def test_a_shape_that_varies_is_not_blamed_for_an_error_in_the_check(tmp_path):
    check = "# HIDDEN\nexpect(x).equals(solutions.last(items))"
    unlucky = Draws("a").integer(2, 900)
    built = build_course(
        tmp_path,
        PREAMBLE,
        DRAWS,
        question("q", "items = list(range(n)) # SOLUTION\nx = n - 1 # SOLUTION", check),
        solutions=f"def last(items):\n    assert len(items) != {unlucky}\n    return items[-1]\n",
    )
    edited(built.solution, tmp_path / "class" / "a.ipynb", {'me = ""': 'me = "a"'})
    ottermark.grade(built.bundle, tmp_path / "class", tmp_path / "graded")
    with Gradebook.open(tmp_path / "graded") as book:
        assert book.grade("a").result.status == "fault"


def planted(name, answer, check):
    return question(name, f"{name} = {answer} # SOLUTION", f"# HIDDEN\nexpect({name}).{check}")


def test_the_audit_finds_each_planted_fault(tmp_path, monkeypatch):
    """The rare ones lie at one value among hundreds, which 20 ids picked blindly would miss."""
    monkeypatch.setattr(across_variants, "VARIANTS", 20)
    monkeypatch.setattr(attempts, "MOST_MUTANTS", 0)
    master = write_course(
        tmp_path,
        PREAMBLE,
        "import numpy as np",
        START + "n = draw.integer(2, 300, standard=50)\nm = draw.integer(0, 300, standard=7)",
        planted("sound", "n + 0.5", "close_to(n + 0.5)"),
        planted("fails", "n / m", "close_to(n / m)"),
        planted("clash", "n**2", "equals(n**2, mistakes={'Doubled.': 2 * n})"),
        planted("zero", "n - 300", "equals(n - 300)"),
        planted("nan", "np.sqrt(n - 2.5)", "close_to(np.sqrt(n - 2.5))"),
        planted("hardly", "1e9 + n", "close_to(1e9 + n)"),
        planted("never", "3.5 * n / n", "close_to(3.5)"),
        planted("function", "lambda x: 3 * x", "called_with(n).equals(3 * n)"),
        solutions="",
    )
    (audit,) = ottermark.audit(master).assignments
    found = {each.name: [f.kind for f in each.findings] for each in audit.questions}
    assert found == {
        "sound": [],
        "fails": ["variant fails"],
        "clash": ["degenerate variant"],
        "zero": ["degenerate variant"],
        "nan": ["degenerate variant"],
        "hardly": ["answer does not vary"],
        "never": ["answer does not vary"],
        "function": [],
    }, str(audit)
    for words in ("m = 0)", "ZeroDivisionError", "'Doubled.' passes", "`zero` is 0", "is NaN"):
        assert words in str(audit)
    assert "Variants tried: 20" in str(audit) and not audit.ok
