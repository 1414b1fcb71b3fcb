"""Every command's help, and what each ordinary mistake is told."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
from click.testing import CliRunner

from ottermark.cli import main
from ottermark.engine.pool import Pool
from starter_course import BUNDLE, MASTER, graded_starter

EXPORT = "export {} --into {} --column Averages -o {}".format
# Each command line, with how its one sentence starts or what it must hold.
MISTAKES = {
    "new file": "file is a file",
    "new locked/course": "locked/course",
    **{
        f"{command} {given}": said
        for command in ("build", "audit")
        for given, said in {
            "absent.ipynb": "no notebook or folder absent.ipynb",
            "empty": "empty holds no master",
            "canvas.csv": "canvas.csv is not a Jupyter notebook: give the master",
            BUNDLE: f"{BUNDLE} is not a Jupyter notebook: give the master",
            "cut.ipynb": "cut.ipynb is cut short",
        }.items()
    },
    **{
        f"{command} -o {output}": said
        for command in ("build", f"grade {BUNDLE} submissions")
        for output, said in {
            "file": "file is a file",
            "file/below": "file is a file",
            "locked": "Nothing can be written in locked",
            "locked/below": "Nothing can be written in locked/below",
        }.items()
    },
    "grade absent.zip submissions": "no bundle absent.zip",
    f"grade {BUNDLE} absent": "no submissions at absent",
    f"grade {BUNDLE} empty -o other": "empty holds no submissions",
    f"grade submissions {BUNDLE}": f"try `ottermark grade {BUNDLE} submissions`",
    f"grade {MASTER} submissions": f"{MASTER} is a notebook",
    "grade canvas.csv submissions": "canvas.csv is not a zip file",
    f"grade {BUNDLE} {BUNDLE}": f"{BUNDLE} is a bundle",
    "mark absent": "absent holds no gradebook",
    "mark submissions": "submissions holds no gradebook",
    "mark canvas.csv": "canvas.csv holds no gradebook",
    "similar absent": "absent holds no gradebook",
    "similar submissions": "submissions holds no gradebook",
    "similar graded --earlier absent": "no earlier term at absent",
    "similar graded --earlier empty": "empty holds no gradebook, and no work",
    "similar graded --earlier graded": "graded is this class",
    "similar graded --handout absent.ipynb": "absent.ipynb cannot be read",
    "similar graded --handout cut.ipynb": "as a handout: cut.ipynb is cut short",
    EXPORT("absent", "canvas.csv", "up.csv"): "absent holds no gradebook",
    EXPORT("canvas.csv", "graded", "up.csv"): "graded cannot be read: Is a directory",
    EXPORT("graded", "absent.csv", "up.csv"): "absent.csv cannot be read",
    EXPORT("graded", "empty", "up.csv"): "empty cannot be read",
    EXPORT("graded", MASTER, "up.csv"): "averages.ipynb has no row of headings",
    EXPORT("graded", "canvas.csv", "canvas.csv"): "canvas.csv is the export itself",
    EXPORT("graded", "canvas.csv", "empty"): "empty is not an ordinary file",
    EXPORT("graded", "canvas.csv", "file/up.csv"): "file is a file",
    EXPORT("graded", "canvas.csv", "locked/up.csv"): "Nothing can be written in locked",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli") / "course"
    shutil.copytree(graded_starter(tmp_path_factory.getbasetemp()), folder)
    (folder / "file").write_text("mine")
    (folder / "cut.ipynb").write_text('{"cells": [')
    (folder / "empty").mkdir()
    (folder / "locked").mkdir(mode=0o555)
    return folder


@pytest.fixture
def ordinary_rights():
    """Root can write in any folder, unless it gives that up."""
    if os.geteuid() != 0:
        yield
        return
    pyprctl = pytest.importorskip("pyprctl")
    had = pyprctl.cap_effective.dac_override
    pyprctl.cap_effective.dac_override = False
    yield
    pyprctl.cap_effective.dac_override = had


def files(folder):
    return sorted(path for path in folder.rglob("*") if ".sqlite-" not in path.name)


@pytest.mark.parametrize("name", ["", *main.commands])
def test_help_has_an_example_and_explains_each_option(name):
    done = CliRunner().invoke(main, [*name.split(), "--help"])
    assert done.exit_code == 0
    assert re.search(rf"Examples?:\n +ottermark {name}", done.output)
    parameters = main.commands.get(name, main).params
    assert all(each.help for each in parameters if each.param_type_name == "option")


def test_help_imports_only_click_and_the_commands():
    script = f"""
import sys
before = set(sys.modules)
from ottermark.cli import main
for name in {["", *main.commands]}:
    main([*name.split(), "--help"], standalone_mode=False)
print(*set(sys.modules) - before, file=sys.stderr)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    loaded = done.stderr.split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {
        "click",
        "ottermark",
    }
    parts = {name.split(".")[1] for name in loaded if name.startswith("ottermark.")}
    assert parts == {"cli", "commands", "errors"}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_gets_one_sentence_before_any_work(line, course, ordinary_rights, monkeypatch):
    monkeypatch.setattr(Pool, "__enter__", lambda _: pytest.fail("The work was started."))
    before = files(course)
    with chdir(course):
        done = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert done.exit_code == 1
    assert re.fullmatch(r"Error: .+\.\n", done.output)
    assert MISTAKES[line] in done.output
    assert not re.search(r"Errno|codec|\. [A-Z]", done.output)
    assert files(course) == before


def test_a_module_that_solutions_does_not_import_is_pointed_out(course, tmp_path):
    shutil.copytree(course / "assignments", tmp_path / "assignments")
    shutil.copytree(course / "solutions", tmp_path / "solutions")
    (tmp_path / "solutions" / "__init__.py").write_text("")
    with chdir(tmp_path):
        done = CliRunner().invoke(main, ["build"])
    assert "Add `from . import averages` to solutions/__init__.py." in done.output
