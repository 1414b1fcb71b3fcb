import pytest

from masters import markdown, raw, write_notebook
from ottermark.building.master import read_master
from ottermark.building.notebook_file import read_notebook
from ottermark.building.titles import titles


def titled(folder, *questions):
    """The titles of questions, each given as the text above it and its prompt."""
    cells = [
        [
            markdown(above),
            raw(f"# BEGIN QUESTION\nname: q{n}"),
            markdown(own),
            raw("# END QUESTION"),
        ]
        for n, (above, own) in enumerate(questions)
    ]
    path = write_notebook(folder / "hw.ipynb", raw("# ASSIGNMENT CONFIG"), *cells)
    return list(titles(read_master(path, read_notebook(path))).values())


@pytest.mark.parametrize(
    ("above", "prompt", "title"),
    [
        ("## Fits", "### Question 4: why $\\chi^2$?\n\nSay.", "Question 4: why $\\chi^2$?"),
        ("", "<!-- BEGIN -->\n**Question 1.2.** Assign `x`.", "Question 1.2"),
        ("---\n### Question 2b\nSome background.", "Find the mean.", "Question 2b"),
        ("### Question 2b", "**Hint:** use a loop.", "Question 2b"),
        ("## Arrays", "Some background.\n\n**Exercise 3:** Do it.", "Exercise 3"),
        ("## Arrays", "### The median\n\nFind it.", "The median"),
        ("## Arrays", "Find the mean.\n\n```\n# 1. Not a heading\n```", "Find the mean"),
    ],
)
def test_a_question_is_known_by_what_the_handout_calls_it(tmp_path, above, prompt, title):
    assert titled(tmp_path, (above, prompt)) == [title]


def test_numbers_that_start_again_are_told_apart_by_their_section(tmp_path):
    parts = ("## 1. Arrays", "**Question 1.** A"), ("## 2. Tables", "**Question 1.** B")
    assert titled(tmp_path, *parts) == ["1. Arrays › Question 1", "2. Tables › Question 1"]
