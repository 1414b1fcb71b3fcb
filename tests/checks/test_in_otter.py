"""A handout in a real kernel, with stock Otter and only the handout's own copy of the checks."""

import pickletools

import nbformat
import pytest
from nbclient import NotebookClient

import masters
from masters import PREAMBLE, config, question

DRAW = "import matplotlib.pyplot as plt\ndef draw():\n    plt.plot([1, 2])"
CELLS = [
    PREAMBLE,
    question(
        "q1",
        "p = 1 / 6 # SOLUTION",
        "expect(p).probability()",
        "# HIDDEN\nexpect(p).close_to(solutions.FIVE)",
        points=3,
    ),
    question(
        "q2",
        f"n = 2 # SOLUTION\n{DRAW}",
        "expect(n).number()\nexpect(draw).drawing().plot()",
        "def test_n(n):\n    assert n > 1, 'Too few.'\n\ntest_n(n)",
    ),
]
TRIES = ["p = 0.2", "p = '<b>50%'", "del p"]


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """For each of Otter's two formats, its folder and the outputs of grader.check for each try."""
    folder = tmp_path_factory.mktemp("course")
    built = [
        masters.build_course(
            folder,
            config(tests={"ok_format": ok_format}),
            *CELLS,
            name=name,
            solutions="FIVE = 1 / 6",
        )
        for name, ok_format in {"doctests": True, "functions": False}.items()
    ]
    cells = [f"{DRAW}\nn = 1", *(f"{line}\ngrader.check('q1')" for line in TRIES)]
    cells += ["grader.check_all()", "draw()", "grader.export(pdf=False, run_tests=True)"]
    outputs = []
    for each in built:
        notebook = nbformat.read(each.handout, 4)
        notebook.cells[1:] = map(masters.code, cells)
        nbformat.write(notebook, each.handout.rename(each.handout.with_name("renamed.ipynb")))
        NotebookClient(notebook, resources={"metadata": {"path": each.handout.parent}}).execute()
        outputs.append((each.handout.parent, [cell.outputs for cell in notebook.cells[2:]]))
    return outputs


@pytest.mark.parametrize("format_", [0, 1])
def test_the_student_sees_what_was_checked_and_what_is_to_come(shown, format_):
    (passed,), (wrong,), (missing,), (everything,), *_ = shown[format_][1]
    waiting = "Still to be checked after you submit: 3 points."
    assert passed.data["text/plain"] == (
        f"q1: passes the checks so far\n✓ `p` is a probability.\n{waiting}"
    )
    assert missing.data["text/plain"] == (
        f"q1: not yet\n✗ `p` is not defined. Run the cell that should set it.\n{waiting}"
    )
    both = everything.data["text/plain"]
    assert both.startswith(missing.data["text/plain"])
    assert "✓ `n` is a number." in both and both.endswith("AssertionError: Too few.")
    assert "Traceback" not in both and "Trying" not in both
    assert "<code>p</code> is &#x27;&lt;b&gt;50%&#x27;. Give a number" in wrong.data["text/html"]


@pytest.mark.parametrize("format_", [0, 1])
def test_a_check_may_draw_the_first_figure_and_later_ones_still_show(shown, format_):
    *_, (everything,), (picture,), _ = shown[format_][1]
    assert "`draw()` is a plot." in everything.data["text/plain"]
    assert "image/png" in picture.data


@pytest.mark.parametrize("format_", [0, 1])
def test_the_export_reports_in_the_same_words(shown, format_):
    printed = "".join(output.get("text", "") for output in shown[format_][1][-1])
    assert "    q1: not yet\n    ✗ `p` " in printed
    assert "NotPassed" not in printed and "Trying" not in printed


@pytest.mark.parametrize("format_", [0, 1])
def test_otters_log_can_be_read_without_our_code(shown, format_):
    with (shown[format_][0] / ".OTTER_LOG").open("rb") as log:
        texts = []
        while log.peek(1):
            texts += [text for _, text, _ in pickletools.genops(log) if isinstance(text, str)]
    assert "otter.logging" in texts or "otter.check.logs" in texts
    assert not [
        text
        for text in texts
        if text.startswith("ottermark") and text.replace(".", "_").isidentifier()
    ]
