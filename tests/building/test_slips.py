"""Each slip is one small master, and one build tries them all."""

import re

import pytest

import ottermark
from masters import PREAMBLE, code, config, markdown, question, raw, write_notebook

ANSWER = "x = 3 # SOLUTION"
CHECK = "# HIDDEN\nexpect(x).equals(3)"
GOOD = question("q1", ANSWER, CHECK)


def changed(position, cell):
    return [*GOOD[:position], cell, *GOOD[position + 1 :]]


def settings(text):
    return f'""" # BEGIN TEST CONFIG\n{text}\n""" # END TEST CONFIG\n'


# The cells, the number of the cell to blame, and a part of the message.
SLIPS = {
    "marker_in_markdown": (changed(2, markdown("# BEGIN SOLUTION")), 3, "in a Markdown cell"),
    "header_in_markdown": (changed(0, markdown(GOOD[0].source)), 1, "in a Markdown cell"),
    "marker_in_code": (changed(5, code("# BEGIN TESTS")), 6, "in a code cell"),
    "marker_misspelt": (changed(5, raw("# BEGIN TEST")), 6, "does not see the marker"),
    "marker_on_second_line": (changed(2, raw("\n# BEGIN SOLUTION")), 3, "first line"),
    "block_left_open": (changed(4, markdown("Text.")), 3, "'# END SOLUTION' closes"),
    "question_left_open": (GOOD[:-1], 1, "'# END QUESTION' closes"),
    "block_outside_question": (GOOD[1:], 2, "outside any question"),
    "fence_left_open": ([markdown("```otter\n# BEGIN QUESTION")], 1, "never closed"),
    "solution_outside_block": ([GOOD, "y = 4 # SOLUTION"], 10, "would be handed out"),
    "solution_in_prose": ([GOOD, markdown("It is 3. # SOLUTION")], 10, "would be handed out"),
    "solution_in_raw_cell": (changed(3, raw("It is 3.")), 4, "hands out a raw cell"),
    "solution_on_last_line": (changed(3, "x = sum([1,\n    2]) # SOLUTION"), 4, "lines 1 to 2"),
    "solution_on_first_line": (changed(3, "x = (1 # SOLUTION\n + 2)"), 4, "lines 1 to 2"),
    "solution_after_backslash": (changed(3, "x = 1 + \\\n  2 # SOLUTION"), 4, "lines 1 to 2"),
    "solution_above_its_line": (changed(3, "# SOLUTION\nx = 3"), 4, "answer below it"),
    "solution_in_lower_case": (changed(3, "x = 3 # solution"), 4, "comment on line 1"),
    "solution_never_ended": (changed(3, "# BEGIN SOLUTION\nx = 3"), 4, "in pairs"),
    "solution_as_in_nbgrader": (
        changed(3, "### BEGIN SOLUTION\nx = 3\n### END SOLUTION"),
        4,
        "stand alone",
    ),
    "ignore_in_a_test": (changed(6, "# ignore the order\nx"), 7, "Otter deletes"),
    "ignore_misspelt": ([GOOD, "## Ignore\nx = 3"], 10, "would hand this cell out"),
    "ignore_never_ended": ([GOOD, "# BEGIN IGNORE\ny = 1"], 10, "'# END IGNORE'"),
    "question_key": (question("q1", ANSWER, CHECK, pionts=2), 1, "did you mean 'points'?"),
    "question_key_shortened": (question("q1", ANSWER, CHECK, pts=2), 1, "mean 'points'?"),
    "manual_misspelt": (question("q1", ANSWER, CHECK, Manual=True), 1, "mean 'manual'?"),
    "question_hidden": (question("q1", ANSWER, CHECK, hidden=True), 1, "hide a whole question"),
    "nothing_to_scale": (
        [config(generate={"points_possible": 10}), question("q1", ANSWER, CHECK, points=0)],
        1,
        "every student would get 0",
    ),
    "threshold_in_percent": ([config(generate={"score_threshold": 70}), GOOD], 1, "such as 0.7"),
    "question_name_repeated": ([GOOD, question("Q1", ANSWER, CHECK)], 10, "cell 1 has already"),
    "question_without_name": (changed(0, raw("# BEGIN QUESTION\npoints: 1")), 1, "needs a name"),
    "question_name_is_a_path": (question("../q", ANSWER, CHECK), 1, "needs a name"),
    "question_without_space": (changed(0, raw("# BEGIN QUESTION\nname:q1")), 1, "with the space"),
    "question_bad_yaml": (changed(0, raw("# BEGIN QUESTION\nname: [q1")), 1, "not valid YAML"),
    "points_of_other_length": (question("q1", ANSWER, CHECK, points=[1, 2]), 1, "cannot be shared"),
    "points_overspent": (
        question("q1", ANSWER, settings("points: 5") + "expect(x).equals(3)", points=1),
        1,
        "cannot be shared",
    ),
    "points_of_written": (
        question("q1", markdown("Yes."), manual=True, points="two"),
        1,
        "one number",
    ),
    "test_key": (changed(6, settings("hiden: true") + "x"), 7, "did you mean 'hidden'?"),
    "hidden_on_second_line": (changed(6, f"# The value.\n{CHECK}"), 7, "handed out"),
    "hidden_below_settings": (changed(6, settings("points: 1") + CHECK), 7, "hidden: true"),
    "hidden_after_code": (changed(6, "expect(x).equals(3) # HIDDEN"), 7, "handed out"),
    "settings_on_second_line": (changed(6, f"# HIDDEN\n{settings('points: 2')}x"), 7, "first line"),
    "test_is_empty": (changed(6, "# HIDDEN"), 7, "empty"),
    "test_is_not_python": (changed(6, "# HIDDEN\nexpect(x).equals(3"), 7, "line 2"),
    "test_is_markdown": (changed(6, markdown("A test.")), 7, "only code cells"),
    "test_outside_block": ([*GOOD[:-1], "# HIDDEN\nx == 3", GOOD[-1]], 9, "never counted"),
    "check_outside_block": ([GOOD, "expect(x).equals(3)"], 10, "never counted"),
    "test_is_no_function": (
        [config(tests={"ok_format": False}), changed(6, "assert x")],
        8,
        "Otter cannot read this test",
    ),
    "solution_is_wrong": (changed(3, "x = 4 # SOLUTION"), 7, "solution fails this check"),
    "solution_raises": (changed(3, "x = 3 / 0 # SOLUTION"), 4, "ZeroDivisionError"),
    "solution_fails_late": (
        [*["[][0]"] * 21, changed(3, "x = 3 / 0 # SOLUTION")],
        25,
        "ZeroDivisionError",
    ),
    "solution_fails_a_free_check": (
        question("q1", ANSWER, "expect(x).probability()", CHECK),
        7,
        "solution fails this check",
    ),
    "output_not_saved": (changed(6, "x == 3"), 7, "run the cell and save"),
    "check_is_broken": (changed(6, "# HIDDEN\nexpect(x).equal(3)"), 7, "check is broken"),
    "file_not_listed": (changed(3, "x = open('x.csv') # SOLUTION"), 4, "under 'files'"),
    "other_os_error": (changed(3, "raise OSError(\"'a' is no style\")"), 4, "is no style\n"),
    "blank_earns_points": (changed(3, "x = 3"), 7, "blank handout earns points"),
    "reference_in_handout": (["from ottermark import expect", GOOD], 1, "only the checks"),
    "reference_in_public_check": (
        [PREAMBLE, changed(6, "expect(x).satisfies(solutions.is_three, 'No.')")],
        8,
        "reference code in the handout",
    ),
    "seed_not_set": ([GOOD, "seed = 1 # SEED"], 10, "sets no seed"),
    "seed_is_a_number": ([config(seed=42), GOOD], 1, "under 'generate'"),
    "assignment_key": ([config(fiels=[]), GOOD], 1, "fiels"),
    "grading_key": ([config(generate={"show_hiden": True}), GOOD], 1, "mean 'show_hidden'"),
    "file_missing": ([config(files=["gone.csv"]), GOOD], 1, "no file 'gone.csv'"),
    "file_above": ([config(files=["../x.csv"]), GOOD], 1, "master's folder or below"),
    "file_is_the_master": ([config(files=["."]), GOOD], 1, "to the students"),
    "config_file_missing": ([config(config_file="gone.yml"), GOOD], 1, "no file 'gone.yml'"),
    "plugin": ([config(plugins=["a.B"]), GOOD], 1, "plugins"),
    "log": ([config(generate={"grade_from_log": True}), GOOD], 1, "from the log"),
}
WHY = question("why", markdown("Because."), manual=True, points=2)
# What neither leaks nor changes a grade: the cells, and a part of the note.
NOTED = {
    "ignore_warnings": (["# ignore warnings\nimport warnings", GOOD], "Otter deletes"),
    "ignore_heading": ([markdown("# Ignore friction"), GOOD], "Otter deletes"),
    "key_that_otter_ignores": (question("q1", ANSWER, CHECK, check=False), "'check' is ignored"),
    "key_beside_the_real_one": (question("q1", ANSWER, CHECK, points=1, point=2), "'points'?"),
    "harmless_key_misspelt": (question("q1", ANSWER, CHECK, check_cel=True), "'check_cell'?"),
    "message_misspelt": (changed(6, settings("failure_mesage: No") + "assert x == 3"), "mean"),
    "pdf_key_misspelt": ([config(export_cell={"filterng": False}), GOOD], "'filtering'?"),
    "written_name_repeated": ([GOOD, WHY, WHY], "this one is why_2"),
    "written_name_of_a_later_question": (
        [question("q1", markdown("Yes."), manual=True, points=2), GOOD],
        "this one is q1_2",
    ),
    "plugin_call": ([GOOD, "# BEGIN PLUGIN\nplugin: a.B\n# END PLUGIN"], "runs none"),
    "unpaid_test_fails": (
        question("q1", ANSWER, CHECK, settings("points: 0") + "assert x == 4"),
        "solution fails this check",
    ),
    "one_argument_blanked": (changed(3, "x = round(\n  number=3, # SOLUTION\n)"), "only part"),
    "requirement_not_installed": ([config(requirements=["absent-one"]), GOOD], "lists absent-one"),
    "requirement_unreadable": ([config(requirements=["-e ."]), GOOD], "It is left out"),
    "pdf_upload": ([config(generate={"course_id": 1}), GOOD], "no PDF is uploaded"),
    "no_question": (["y = 1"], "no question"),
}
# What only looks like a slip.
SOUND = {
    "name_with_brackets": question("1(a): why?", ANSWER, CHECK),
    "name_is_a_number": question(1.2, ANSWER, CHECK),
    "marker_in_a_model_answer": [
        GOOD,
        question("why", markdown("# BEGIN SOLUTION\nx = 3\n# END SOLUTION"), manual=True, points=1),
    ],
    "import_of_colabs": ["from google.colab import drive", GOOD],
    "quoted_marker": [markdown("Staff write:\n```\n# BEGIN SOLUTION\n```"), GOOD],
    "comment_for_students": ["# SOLUTION GOES HERE\n# Solutions vary.", GOOD],
    "statement_in_a_block": changed(
        3, "# BEGIN SOLUTION\nx = sum([1, # SOLUTION\n  2])\n# END SOLUTION"
    ),
    "magic_and_docstring": changed(3, "%time 1\n'''Two\nlines.'''\nx = 3  #SOLUTION"),
    "prompt": changed(
        3, 'x = 3 # SOLUTION NO PROMPT\n""" # BEGIN PROMPT\nx = ...\n"""; # END PROMPT'
    ),
    "hidden_imports": ["# HIDDEN\nimport math", GOOD],
    "key_of_an_old_otter": [config(generate={"public_multiplier": 0}), GOOD],
    "named_test": changed(6, settings("name: value\nhidden: true") + "expect(x).equals(3)"),
    "own_expect": [
        "def expect(values): return sum(values) / len(values)",
        changed(6, code("expect([x, x])", "3.0")),
    ],
    "fences": [markdown(f"```otter\n{c.source}\n```") if c.cell_type == "raw" else c for c in GOOD],
    "stripped_everywhere": [config(strip_solutions_from_all_cells=True), "y = 1 # SOLUTION", GOOD],
    "test_reads_the_notebook": changed(
        6, "assert x == 3 and open(__import__('glob').glob('*.ipynb')[0])"
    ),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slips")
    (folder / "solutions").mkdir()
    (folder / "solutions" / "__init__.py").write_text("def is_three(x): return x == 3")
    every = {name: each[0] for name, each in (SLIPS | NOTED).items()} | SOUND
    masters = [write_notebook(folder / name / f"{name}.ipynb", *every[name]) for name in every]
    notes = {}
    with pytest.raises(ottermark.OttermarkError) as raised:
        ottermark.build(
            masters, folder / "dist", on_built=lambda b: notes.update({b.name: b.notes})
        )
    parts = re.split(r"^\S*/(\w+)\.ipynb was not built:\n", str(raised.value), flags=re.MULTILINE)
    return folder / "dist", dict(zip(parts[1::2], parts[2::2], strict=True)), notes


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_stops_the_build_and_names_its_cell(course, name):
    dist, problems, _ = course
    _, number, words = SLIPS[name]
    assert problems[name].startswith(f"  cell {number} (")
    assert words in problems[name]
    assert not (dist / name).exists()


@pytest.mark.parametrize("name", NOTED)
def test_a_harmless_slip_gets_a_note(course, name):
    _, problems, notes = course
    assert problems.get(name) is None
    assert NOTED[name][1] in "\n".join(notes[name])


@pytest.mark.parametrize("name", [*NOTED, *SOUND])
def test_a_sound_master_is_built_beside_them(course, name):
    dist, problems, _ = course
    assert problems.get(name) is None
    assert "x = 3" not in (dist / name / "student" / f"{name}.ipynb").read_text()
