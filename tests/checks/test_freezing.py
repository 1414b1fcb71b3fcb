import pytest

from judging import ferry
from ottermark.building.freezing import freeze
from ottermark.checks.running.compiled import CompiledCheck
from ottermark.checks.running.names import JudgeNames
from ottermark.errors import OttermarkError

NAMES = JudgeNames("""
import math, numpy as np
import pandas as pd
from scipy import stats
from types import SimpleNamespace
solutions = SimpleNamespace(size=lambda: np.int64(3), wrong=np.array([np.inf, 1 / 3]), f=abs)
solutions.table = pd.DataFrame({"a": [1.5]}, index=["r"])
SLIPS = {"Half.": expect.partly(2, 0.5)}
""")


def test_reference_values_are_written_in_and_only_needed_imports_kept():
    source = "# A comment.\nexpect(x).array(solutions.size()).between(0, math.pi * limit)"
    assert freeze(source, NAMES) == "import math\nexpect(x).array(3).between(0, math.pi * limit)"


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("expect(x).avoids({'No.': solutions.wrong})", [float("inf"), 1 / 3]),
        ("expect(x).avoids(SLIPS)", 2),
        ("expect(x).close_to(solutions.table)", 4),
        ("for n in range(solutions.size()):\n    expect(x[n]).equals(n)", [0, 1, 2]),
    ],
)
def test_a_frozen_check_stands_alone_and_gives_the_same_verdict(source, answer):
    frozen = CompiledCheck(freeze(source, NAMES), JudgeNames(""), hidden=False)
    assert frozen.student_names == {"x"}
    original = CompiledCheck(source, NAMES, hidden=False)
    assert frozen.run(ferry({"x": answer})) == original.run(ferry({"x": answer}))


@pytest.mark.parametrize(
    "source", ["expect(f).behaves_like(solutions.f, on=[1])", "expect(x).equals(solutions.f(y))"]
)
def test_reference_code_is_refused_with_advice(source):
    with pytest.raises(OttermarkError, match=r"`solutions\.f`.*# HIDDEN"):
        freeze(source, NAMES)
