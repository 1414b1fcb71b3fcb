"""A synthetic nbgrader course. `make imported` compares real ones with nbgrader's own scores."""

import json

import pytest
from click.testing import CliRunner
from nbformat import v4

import ottermark
from masters import code, edited, markdown, otter_run, scores, write_notebook
from ottermark.cli import main
from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook
from ottermark.grading import grade
from ottermark.importing import import_course
from ottermark.importing.nbgrader.functions import Code, as_function
from sent_work import write

STUB = "# YOUR CODE HERE\n{0}raise NotImplementedError()"
TEMPLATES = """
python3:
  setup: from hashlib import md5
  hash: md5({{snippet}}.encode() + b"{{salt}}").hexdigest()
  dispatch: type({{snippet}})
  normalize: str({{snippet}})
  check: assert {{snippet}} == \"\"\"{{value}}\"\"\", "{{message}}"
  templates:
    default: [{test: "{{snippet}}", fail: "{{snippet}} is wrong"}]
    float: [{test: "round({{snippet}}, 1)", fail: "{{snippet}} is too far off"}]
"""


def graded(cell, name, **flags):
    cell = code(cell) if isinstance(cell, str) else cell
    cell.metadata.nbgrader = {"grade_id": name, "schema_version": 3, **flags}
    return cell


def answer(cell, name):
    return graded(cell, name, solution=True)


def check(source, name, points=1):
    return graded(source, name, grade=True, points=points)


CELLS = [
    markdown("## SOLUTION\nA heading that Otter would take for its own."),
    "# ignore the warning\nstep = int(open('step.txt').read())  # SEED",
    answer(
        """
        def double(x):
            ### BEGIN SOLUTION
            return 2 * x  # SECRET
            ### END SOLUTION
        """,
        "double",
    ),
    check(
        """
        log = []
        log.append(double(1))
        ### BEGIN HIDDEN TESTS
        assert log == [2] and double(-7) == -14, "SECRET"
        ### END HIDDEN TESTS
        """,
        "doubles",
        2,
    ),
    check("### BEGIN HIDDEN TESTS\nassert double(0) == 0  # SECRET\n### END HIDDEN TESTS", "zero"),
    answer("def more(x):\n    return double(x) + step  # SECRET", "more"),
    check(
        """
        kept = double
        del double
        try:
            more(1)
        except NameError:
            assert log
        else:
            raise AssertionError("more does not use double")
        finally:
            double = kept
        """,
        "reuses",
    ),
    check(
        """
        assert more(1) > 0
        ### BEGIN HIDDEN TESTS
        right = [more(n) == 2 * n + 1 for n in (1, 2, -3)]  # SECRET
        sum(right) * 4 / 3
        ### END HIDDEN TESTS
        """,
        "partly",
        4,
    ),
    answer("sizes = {\n### BEGIN SOLUTION\n'SECRET': 1.23\n### END SOLUTION\n}", "sizes"),
    check("### AUTOTEST sum(sizes.values()); repr('\"')\n### HASHED AUTOTEST sizes", "auto"),
    markdown("Why?"),
    graded(
        markdown("Because\n=== BEGIN SOLUTION ===\nSECRET\n=== END SOLUTION ==="),
        "why",
        grade=True,
        solution=True,
        points=3,
    ),
    graded(
        markdown("Draw it.\n=== BEGIN MARK SCHEME ===\nSECRET axes\n=== END MARK SCHEME ==="),
        "draw",
        task=True,
        locked=True,
        points=5,
    ),
]
DOUBLE, MORE, SIZES = f"    {STUB.format('    ')}", STUB.format(""), "sizes = {\n...\n}"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    old, new = tmp_path_factory.mktemp("old"), tmp_path_factory.mktemp("new")
    write_notebook(old / "source/hw/problem.ipynb", *CELLS)
    write_notebook(old / "source/header.ipynb", markdown("Your name:"))
    settings = "c.IncludeHeaderFooter.header = 'source/header.ipynb'\n"
    settings += "c.ExecutePreprocessor.timeout = 90\nc.LateSubmissionPlugin.penalty_method = 'zero'"
    files = {"source/hw/step.txt": "1", "source/hw/key.py": "### BEGIN SOLUTION\nSECRET"}
    write(old, {"nbgrader_config.py": settings, "autotests.yml": TEMPLATES, **files})
    before = contents(old)
    run = CliRunner().invoke(main, ["import", str(old), "-o", str(new)])
    assert contents(old) == before
    (built,) = ottermark.build(new / "assignments", new / "dist")
    return run.output, built, new


def test_what_is_not_carried_over_is_listed(course):
    output, _, folder = course
    for note in ("key.py seems to hold", "The task draw", "LateSubmissionPlugin.penalty_method"):
        assert note in output
    assert output.count("Note:") == 3
    assert '"hw".cell-timeout = 90' in (folder / "pyproject.toml").read_text()


def test_the_handout_has_the_stubs_and_nothing_secret(course):
    _, built, _ = course
    assert (built.possible, built.written_possible, built.notes) == (9, 8, ())
    assert not any(b"SECRET" in content for content in contents(built.handout.parent).values())
    cells = ["".join(cell["source"]) for cell in json.loads(built.handout.read_text())["cells"]]
    assert {"Your name:", f"def double(x):\n{DOUBLE}", MORE, SIZES} <= set(cells)
    assert any("Because\nYOUR ANSWER HERE" in cell for cell in cells)
    assert any("log.append(double(1))" in cell for cell in cells)


def test_scores(course, tmp_path):
    _, built, _ = course

    def sent(key, double="2 * x", more="double(x) + 1", size=1.23, extra=""):
        answers = {
            DOUBLE: f"    return {double}",
            MORE: f"more = lambda x: {more}{extra}",
            SIZES: f"sizes = {{'SECRET': {size}}}",
        }
        return edited(built.handout, tmp_path / "class" / f"{key}.ipynb", answers)

    right = sent("right")
    sent("wrong", double="abs(2 * x)", size=1.24)
    sent("alone", more="2 * x + 1")
    sent("fails-visible", more="-1 if x == 1 else 2 * x + 1", extra="\npoints_partly = 4")
    edited(built.handout, tmp_path / "class" / "blank.ipynb")
    grade(built.bundle, tmp_path / "class", tmp_path / "graded", jobs=1)
    with Gradebook.open(tmp_path / "graded") as book:
        got = {g.student.key: [q.score for q in g.questions] for g in book.grades()}
        assert [each.state for each in book.grade("blank").written] == ["blank", "blank"]
        assert book.manifest.written[1].rubric == "SECRET axes"
        assert not book.grade("right").attention
    assert got == {
        "right": [2, 1, 1, 4, 1],
        "wrong": [0, 1, 1, 2.66667, 0],
        "alone": [2, 1, 0, 4, 1],
        "fails-visible": [2, 1, 0, 0, 1],
        # Without `more`, a NameError is just what the third test hopes for, but `log` is empty.
        "blank": [0, 0, 0, 0, 0],
    }
    assert sum(scores(otter_run(built.bundle, right, tmp_path / "otter")).values()) == 9


@pytest.mark.parametrize(
    ("source", "is_plain"),
    [
        ("assert a == 1\nb = a + 1", True),
        ("a += 1\nb = [a * n for n in range(2)]", True),
        ('b = """one\n  two"""\nassert a', True),
        ("import math as b\nfor n in range(2):\n    a = n", False),
        ("for n in []:\n    b = n", False),
        ("if not 1:\n    a = 2\nb = a", False),
        ("f = lambda: a\nb = f()\na = 3", False),
        ("try:\n    c = a\nfinally:\n    pass\nb = [a for a in (c, c)]", True),
        ("def b():\n    return a", False),
        ("def f():\n    global a\n    a = 5\nf()\nb = a", False),
        ("bump()\nb = counter", False),
        ("b = 'a' in dir(), '''x'''", False),
        ("b = max(1, 2)", False),
        ("from math import *", False),
        ("assert undefined if not a else a", False),
        ("assert 1, a", False),
    ],
)
def test_a_test_function_does_to_the_notebook_what_its_cell_did(source, is_plain):
    setup = "a, counter, max = 1, 0, min\ndef bump():\n    global counter\n    counter += 1"
    as_cell, as_test = {}, {}
    for names in (as_cell, as_test):
        exec(setup, names)
    cell = Code(source)
    function = as_function("test", cell, {"a", "b"}, {"counter", *cell.declares}, set(as_test))
    exec(source, as_cell)
    exec(function, as_test)
    assert ("exec(" not in function) == is_plain
    for name in ("a", "b", "counter", "pi"):
        expected, got = as_cell.get(name), as_test.get(name)
        if callable(expected):
            as_cell["a"] = as_test["a"] = 7
            expected, got = expected(), got()
        assert got == expected


def test_a_lone_notebook_with_faults_still_builds(tmp_path):
    looped = (
        "for n in (1, 2):\n    assert x\n    # BEGIN HIDDEN TESTS\n    x\n    # END HIDDEN TESTS"
    )
    source = write_notebook(
        tmp_path / "downloads/lab.ipynb",
        "x = open('data.txt').read()\n### BEGIN SOLUTION\ny = 'SECRET'\n### END SOLUTION",
        check(looped, "looped"),
        check("%time z = 1\nlen(x)", "number", 5),
        check("assert y == 2", "Number"),
    )
    write(source.parent, {"data.txt": "ab", "private.txt": "SECRET"})
    [(master, notes)] = import_course(source, tmp_path / "new").masters.items()
    expected = ["looped are inside a statement", "The solution's is 2 and not 5", "fails Number_2"]
    assert all(text in note for text, note in zip(expected, notes, strict=True))
    (built,) = ottermark.build(master, tmp_path / "dist")
    assert not any(b"SECRET" in content for content in contents(built.handout.parent).values())


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (answer("### BEGIN SOLUTION\nx = 1", "a"), "a has a 'BEGIN SOLUTION' with no 'END SOL"),
        (graded(MORE, "a", solution=True, checksum="1"), "released copy"),
        (check("# AUTOTEST 1", "a"), "no autotests.yml"),
        (v4.new_code_cell("x = 1"), "no answers and no tests"),
    ],
)
def test_a_notebook_that_cannot_be_imported_writes_nothing(cell, message, tmp_path):
    with pytest.raises(OttermarkError, match=message):
        import_course(write_notebook(tmp_path / "old/hw.ipynb", cell), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_courses_own_delimiters(tmp_path):
    old = tmp_path / "old"
    write_notebook(old / "src/hw/a.ipynb", answer("x = 1\n# <<\ny = 'SECRET'\n# >>", "a"))
    settings = """
c.CourseDirectory.source_directory = "src"
c.ClearSolutions.code_stub = dict(python="pass")
c.ClearSolutions.begin_solution_delimeter = "<<"
c.ClearSolutions.end_solution_delimeter = {}
"""
    write(old, {"nbgrader_config.py": settings.format("'>' * 2")})
    with pytest.raises(OttermarkError, match="is computed"):
        import_course(old, tmp_path / "new")
    write(old, {"nbgrader_config.py": settings.format("'>>'")})
    (built,) = ottermark.build([*import_course(old, tmp_path / "new").masters], tmp_path / "dist")
    cells = json.loads(built.handout.read_text())["cells"]
    assert "x = 1\npass" in ["".join(cell["source"]) for cell in cells]


def test_nothing_is_overwritten(tmp_path):
    write_notebook(tmp_path / "old/hw.ipynb", answer("x = 1", "a"))
    write(tmp_path, {"new/pyproject.toml": ""})
    for folder, message in [("old/inner", "is inside"), ("new", "already holds pyproject.toml")]:
        with pytest.raises(OttermarkError, match=message):
            import_course(tmp_path / "old", tmp_path / folder)


def test_build_names_the_format_and_the_command(tmp_path):
    source = write_notebook(tmp_path / "old/hw.ipynb", answer("### BEGIN SOLUTION\nx = 1", "a"))
    for given in (source, source.parent):
        with pytest.raises(
            OttermarkError, match=f"an nbgrader source.*ottermark import {given} -o"
        ):
            ottermark.build(given, tmp_path / "dist")
