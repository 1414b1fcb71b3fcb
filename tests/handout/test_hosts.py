"""What a handout consists of, for each place where students run it."""

import nbformat
import pytest

from handout.colab import work_on_colab
from masters import PREAMBLE, build_course, config, handed_out, question
from ottermark.bundle import open_bundle
from ottermark.errors import OttermarkError
from ottermark.intake import files_at, read_submission
from stock_otter import our_results

QUESTION = question(
    "q1",
    "n = len(open('data/é.txt').read()) # SOLUTION",
    "expect(n).number()",
    "# HIDDEN\nexpect(n).equals(3)",
)
FILES = {"data/é.txt": "abc", "large.txt": "x" * 3_000_000, "staff.txt": "SECRET"}


def build(folder, **settings):
    settings = {"files": ["data"], "autograder_files": ["staff.txt"]} | settings
    return build_course(folder, config(**settings), PREAMBLE, QUESTION, solutions="", files=FILES)


def test_one_file_does_on_colab_and_names_the_data_that_it_cannot_carry(tmp_path):
    built = build(tmp_path, runs_on="colab", files=["data", "large.txt"])
    assert {path.name for path in built.handout.parent.iterdir()} == {"hw.ipynb", "large.txt"}
    assert not any(b"SECRET" in content for content in handed_out(built.handout).values())
    (note,) = built.notes
    assert note.endswith("2 MB of files, so students must upload these in each session: large.txt.")

    emptied = "import shutil; shutil.rmtree(grader._unpacked); grader.check('q1')"
    saved = tmp_path / "saved" / "Copy of hw.ipynb"
    _, first, *_, check, ending, again, export = work_on_colab(
        built, saved, then=[emptied, "grader.export()"]
    )
    assert "Upload to the Files panel" in first.outputs[0].text
    for cell in (check, again):
        assert cell.outputs[0].data["text/plain"].startswith("q1: passes the checks so far")
    assert "Download .ipynb" in ending.source and "Download .ipynb" in export.outputs[0].evalue
    assert our_results(built.bundle, {"a": saved}, tmp_path)["a"]["score"] == 1


def test_grading_never_sees_what_the_first_cell_carries(tmp_path):
    built = build(tmp_path)
    with open_bundle(built.bundle) as bundle:
        first = read_submission(files_at(built.handout), bundle.manifest).cells[0]
        assert first.source == bundle.manifest.handout[0].source
    assert len(first.source) < 1000 < len(nbformat.read(built.handout, 4).cells[0].source)


def test_a_master_that_makes_its_own_grader_gets_the_checks_as_a_folder(tmp_path):
    built = build(tmp_path, init_cell=False)
    assert (built.handout.parent / "ottermark_checks" / "running" / "in_otter.py").is_file()


def test_jupyterlite_is_refused_by_name_unless_all_tests_are_otters(tmp_path):
    with pytest.raises(OttermarkError, match="`expect` checks are not supported on JupyterLite"):
        build(tmp_path, runs_on="jupyterlite")
    plain = question("q1", "x = 1 # SOLUTION", "assert x == 1")
    built = build_course(tmp_path, config(runs_on="jupyterlite"), plain)
    assert nbformat.read(built.handout, 4).cells[0].source.endswith("grader = otter.Notebook()")
