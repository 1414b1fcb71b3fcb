"""Options that `chooses` could not tell apart never reach a class."""

import pytest

from masters import PREAMBLE, build_course, question
from ottermark import OttermarkError


def build(folder, verb):
    checks = "expect(x).one_of(['AA', 'Aa', 'aa'])", f"# HIDDEN\nexpect(x).{verb}('Aa')"
    genotype = question("genotype", "x = 'Aa'  # SOLUTION", *checks)
    return build_course(folder, PREAMBLE, genotype, solutions="")


def test_chooses_among_them_stops_the_build(tmp_path):
    with pytest.raises(OttermarkError, match=r"differ only in case.*Use `equals`"):
        build(tmp_path, "chooses")


def test_equals_builds(tmp_path):
    assert build(tmp_path, "equals").possible == 1
