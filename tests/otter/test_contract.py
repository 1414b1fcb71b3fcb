"""What the adapter and the build's guards assume of Otter. Run these first after an upgrade."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from nbformat import v4
from otter.assign.question_config import QuestionConfig
from otter.run import AutograderConfig

import otter
import ottermark
from masters import code, markdown, question, raw
from ottermark import otter_adapter
from ottermark.libraries.imports import packages_in
from ottermark.records.manifest import OtterConfig
from stock_otter import doctests


def transformed(*cells, **settings):
    assignment = otter_adapter.read_config(Path("hw.ipynb"), [settings])
    flat = [each for cell in cells for each in (cell if isinstance(cell, list) else [cell])]
    return otter_adapter.Transformed(v4.new_notebook(cells=flat), assignment)


def test_only_the_adapter_imports_otter():
    package = Path(ottermark.__file__).parent
    importers = [
        path.name
        for path in package.rglob("*.py")
        if "otter" in packages_in(path.read_text(encoding="utf-8"))
    ]
    # The other one is packed into handouts, and runs only on students' machines.
    assert sorted(importers) == ["grader.py", "otter_adapter.py"]
    loaded = "import sys, ottermark.grading, ottermark.engine; sys.exit('otter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", loaded], check=False).returncode == 0


def test_the_version_and_the_keys_are_those_that_we_know():
    assert otter.__version__ == "7.0.0"
    assert set(otter_adapter.QUESTION_KEYS) == set(inspect.get_annotations(QuestionConfig))
    assert otter_adapter.INNER_KEYS["tests"] == ("files", "ok_format", "url_prefix")


def test_each_grading_key_is_honoured_refused_or_known_to_be_harmless():
    harmless = """
        assignment_id autograder_dir course_id debug filtering log_level logo miniconda_path
        otter_run pagebreaks pdf pdf_via_html print_score print_summary serialized_variables
        submit_blank_pdf_on_export_failure token use_submission_pdf warn_missing_pdf zips
    """
    honoured = set(OtterConfig.__struct_fields__) - {"rate_limits"}
    ours = {*honoured, "plugins", "grade_from_log", "lang", *harmless.split()}
    assert ours == set(otter_adapter.INNER_KEYS["generate"])
    for key in honoured:
        assert getattr(OtterConfig(), key) == AutograderConfig()[key]


@pytest.mark.parametrize(
    ("cell", "marker"),
    [
        (raw("#  begin   Question\nname: q1"), "begin question"),
        (raw("# END TESTS"), "end tests"),
        (raw("# ASSIGNMENT CONFIG"), "assignment config"),
        (raw("#BEGIN QUESTION"), ""),
        (raw("\n# BEGIN QUESTION"), ""),
        (markdown("# BEGIN QUESTION"), ""),
    ],
)
def test_markers(cell, marker):
    assert otter_adapter.marker_of(cell) == marker


def test_fences_become_raw_cells_and_other_cells_stay_themselves():
    pieces = otter_adapter.split_fences(markdown("Text\n```otter\n# END QUESTION\n```"))
    assert [(each.cell_type, each.source) for each in pieces] == [
        ("markdown", "Text"),
        ("raw", "# END QUESTION"),
    ]
    assert otter_adapter.split_fences(cell := code("1"))[0] is cell


@pytest.mark.parametrize(
    ("source", "ignored"),
    [
        ("## Ignore ##", True),
        ("# ignore warnings", True),
        ("## Ignore", False),
        ("\n# ignore", False),
    ],
)
def test_ignored_cells(source, ignored):
    assert otter_adapter.is_ignore_cell(v4.new_code_cell(source)) is ignored


@pytest.mark.parametrize(
    ("cell", "shipped"),
    [
        (code("x = 3 # SOLUTION"), "x = ..."),
        (code("x = f(1,\n  2) # SOLUTION"), "x = f(1,\n  ..."),
        (code("# SOLUTION\nx = 3"), "...\nx = 3"),
        (code("x = 3 # solution"), "x = 3 # solution"),
        (raw("It is 3."), "It is 3."),
    ],
)
def test_what_a_solution_block_ships_keeps_its_metadata(cell, shipped):
    cell.metadata["ours"] = 1
    (kept,) = (c for c in transformed(question("q1", cell)).handout.cells if "ours" in c.metadata)
    assert kept.source == shipped
    assert otter_adapter.ANSWER_TAGS & {*kept.metadata.tags}


def test_a_check_is_a_cell_or_else_metadata():
    views = transformed(
        question("q1", "x = 1", "assert x"), question("q2", "y = 1", "# HIDDEN\nassert y")
    )
    assert 'grader.check("q1")' in ["".join(cell.source) for cell in views.handout.cells]
    listed = [(c.source, c.metadata.otter) for c in views.handout.cells if "otter" in c.metadata]
    assert listed == [("y = 1", {"tests": ["q2"]})]


@pytest.mark.parametrize("ok_format", [True, False])
def test_tests_come_back_as_they_were_written(tmp_path, ok_format):
    settings = 'hidden: true\npoints: 3\nsuccess_message: A "b" \\c\nfailure_message: "é\\nf"'
    header = f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG'
    assert otter_adapter.split_test(f"{header}\nbody") == (header.split("\n"), "body")
    tests = f"{header}\ndef a(x): pass", "def b(x): pass"
    cells = question("q1", "x = 1", *tests, points=4, all_or_nothing=True)
    views = transformed(cells, tests={"ok_format": ok_format})
    assert [case.hidden for case in views.unpriced("q1")] == [False]
    (read,) = views.questions()
    first, second = read.cases
    assert (read.all_or_nothing, first.points, second.points) == (True, 3, 1)
    assert (first.success_message, first.failure_message) == ('A "b" \\c', "é\nf")
    assert "def a" in first.source and "def a" not in second.source

    views.write_tests([read], tmp_path, for_bundle=True)
    assert otter_adapter.read_test_file(tmp_path / "q1.py") == read
    metadata = views.write_tests([read], tmp_path / "none", for_bundle=False)
    assert metadata.OK_FORMAT is ok_format
    assert "def b" in str(metadata.tests.q1) and "def a" not in str(metadata.tests.q1)


def test_a_handwritten_doctest_is_hidden_unless_it_says_otherwise(tmp_path):
    (tmp_path / "q1.py").write_text(doctests("q1", "\n    >>> x\n    1\n    "))
    (case,) = otter_adapter.read_test_file(tmp_path / "q1.py").cases
    assert (case.hidden, case.points, case.source) == (True, 1, "\n>>> x\n1\n")


def test_otter_starts_without_its_heavy_imports_and_still_finds_them():
    program = """
import sys, ottermark.otter_adapter
assert not {"nbconvert", "pandas"} & sys.modules.keys()
from otter.assign.tests_manager import pd
import pandas
assert pd.DataFrame is pandas.DataFrame and pandas.__file__
"""
    subprocess.run([sys.executable, "-c", program], check=True)
