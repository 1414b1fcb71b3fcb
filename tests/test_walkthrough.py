"""The walkthrough's commands run, and print what it shows."""

import re

import pytest

from browsers import chromium
from starter_course import PROJECT
from walkthrough import PAGE, follow, is_shown_as


def test_each_command_prints_what_the_page_shows(tmp_path):
    with chromium() as browser:
        outputs = follow(tmp_path, browser)
    assert [line for line, *_ in outputs] == re.findall(r"(?m)^\$ (.*)", PAGE)
    assert [each for each in outputs if not is_shown_as(*each[1:])] == []


@pytest.mark.parametrize(
    ("output", "matches"),
    [
        ("one\ntwo\nGraded 5 in 10.2 s.\n", True),
        ("one\nGraded 4 in 1.3 s.\n", False),
        ("one\nGraded 5 in 1.3 s.\nmore\n", False),
    ],
)
def test_only_what_the_page_leaves_out_may_differ(output, matches):
    assert is_shown_as("...\nGraded 5 in 1.3 s.\n", output) is matches


def test_the_pictures_are_small():
    assert max(path.stat().st_size for path in (PROJECT / "docs/images").iterdir()) < 80_000
