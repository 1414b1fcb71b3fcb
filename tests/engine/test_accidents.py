"""One batch holds every accident and bad file, among fifty good submissions."""

import os
import sys
import zipfile
from types import SimpleNamespace

import pytest

from masters import edited, run_command, write_notebook
from small_course import FIRST, SECOND, THIRD, build_small, entries, processes_in, rows, submit

# macOS grants any allocation, so there the array is stopped as it is filled.
TOO_LARGE = "MemoryError" if sys.platform == "linux" else "ran out of memory"
SEGFAULT = "import ctypes\nctypes.string_at(0)"
GROWS = "hoard = []\nwhile True:\n    hoard.append(bytes(1000) + b'x')"
IGNORES_SIGNALS = """
import signal
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
    signal.signal(number, signal.SIG_IGN)
while True:
    try:
        sum(range(10**12))
    except BaseException:
        pass
"""
DETACHES = """
import os, subprocess, threading, time
threading.Thread(target=time.sleep, args=[600]).start()
subprocess.Popen(["sleep", "600"], start_new_session=True)
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        time.sleep(600)
    os._exit(0)
"""
POOL = """
from multiprocessing import Pool
def half(x):
    return x / 2
with Pool(2) as pool:
    third = pool.map(half, [1])[0]
"""
SPAWNS = """
import multiprocessing
shared = multiprocessing.Value("d", -0.5)
with multiprocessing.get_context("spawn").Pool(1) as pool:
    third = pool.apply(abs, [shared.value])
"""
DRAWS_IN_PARALLEL = """
import multiprocessing, numpy
def draw(_):
    return numpy.random.default_rng().random()
with multiprocessing.Pool(2, maxtasksperchild=1) as pool:
    third = len(set(pool.map(draw, range(2)))) / 4
"""
REWRITES_A_MODULE = [
    "%load_ext autoreload\n%autoreload 2",
    "%%writefile mine.py\ndef answer(): return 0",
    "from mine import answer",
    "%%writefile mine.py\ndef answer(): return 0.5",
]
# Python's listing of the folder is made to look current, as it does on a disk with a coarse clock.
WRITES_WITHIN_A_TICK = """
import importlib.util, os, pathlib, sys
importlib.util.find_spec("mine")
pathlib.Path("mine.py").write_text("third = 0.5")
sys.path_importer_cache[os.getcwd()]._path_mtime = os.stat(".").st_mtime
"""
DEEP_FOLDERS = """
import os
top = os.getcwd()
for _ in range(1200):
    os.mkdir("d")
    os.chdir("d")
os.chdir(top)
os.mkdir("locked", 0)
"""
INSTALLS = """
import subprocess, sys
!pip install no-such-library
%pip install no-such-library
!{sys.executable} -m pip install -q no-such-library
subprocess.check_call([sys.executable, "-m", "pip", "install", "no-such-library"])
"""
DISPLAY_MAGICS = """
%matplotlib widget
%config InlineBackend.figure_format = "retina"
%load_ext no_such_extension
%autosave 60
"""
SLOW_TO_PRINT = """
class Slow(float):
    def __repr__(self):
        while True: pass
third = Slow(1)
"""
ALWAYS_EQUAL = """
class Anything:
    def __eq__(self, other):
        return True
first = Anything()
"""


def with_first(source):
    """The accident comes before the first answer, in its cell."""
    return {"first": f"{source.strip()}\n{FIRST}"}


# name: (what differs from a right submission, total, status, words in the cause)
ACCIDENTS = {
    "loop": (with_first("while True:\n    pass"), 6, "timeout", "cell 2, line 1: This code timed"),
    "loop_after_answer": ({"first": f"{FIRST}\nwhile True: pass"}, 7, "ok", ""),
    "loop_in_function": ({"second": "def double(x):\n    while True: pass"}, 5, "timeout", "q2"),
    "loop_in_plain_test": (
        {"third": SLOW_TO_PRINT},
        5,
        "timeout",
        "q3",
    ),
    "check_in_a_loop": (with_first("while True: grader.check('q1')"), 6, "timeout", "line 1"),
    "killed": (with_first("import os\nos.kill(os.getpid(), 9)"), 6, "error", "line 2"),
    "stubborn_loop": (with_first(IGNORES_SIGNALS), 6, "timeout", "line 4"),
    "sleeps": (with_first("import time\ntime.sleep(600)"), 6, "timeout", "line 2"),
    "stops_itself": (
        with_first("import signal\nsignal.raise_signal(signal.SIGSTOP)"),
        6,
        "timeout",
        "",
    ),
    "exit": (with_first("exit()"), 6, "error", "exit() ends the cell"),
    "sys_exit": (with_first("import sys\nsys.exit(3)"), 6, "error", "line 2"),
    "os_exit": (with_first("import os\nos._exit(0)"), 6, "error", "line 2: This code ended"),
    "segfault": (with_first(SEGFAULT), 6, "error", "Segmentation fault"),
    "segfault_in_function": (
        {"second": "import ctypes\ndef double(x):\n    ctypes.string_at(0)"},
        5,
        "error",
        "q2",
    ),
    "growing_list": (with_first(GROWS), 6, "error", "ran out of memory"),
    "huge_array": (with_first("import numpy\nnumpy.ones(10**11)"), 6, "error", TOO_LARGE),
    "recursion": (with_first("def f():\n    f()\nf()"), 6, "error", "RecursionError"),
    "closes_files": (with_first("import os\nos.closerange(3, 200)"), 6, "error", "line 2"),
    "many_threads": (
        with_first(
            "import threading, time\nthreading.stack_size(1 << 16)\n"
            "for _ in range(300):\n    threading.Thread(target=time.sleep, args=[60]).start()\n"
            "time.sleep(1)"
        ),
        6,
        "error",
        "thread",
    ),
    "threads_then_a_slow_cell": (
        {
            "top": "import threading, time\nthreading.stack_size(1 << 16)\nfor _ in range(300):\n"
            "    threading.Thread(target=time.sleep, args=[60]).start()",
            **with_first("time.sleep(0.4)"),
        },
        7,
        "ok",
        "",
    ),
    "chdir": ({"top": "import os\nos.chdir('/')"}, 7, "ok", ""),
    "rebinds": ({"top": "open = print = len = 101.5\njson = sys = os = None"}, 7, "ok", ""),
    "deletes_files": ({"top": "!rm -rf ./* ../*"}, 7, "ok", ""),
    "closes_stdout": (
        {"top": "import sys\nsys.stdout.close()"} | with_first("print(1)"),
        7,
        "ok",
        "",
    ),
    "deep_folders": ({"top": DEEP_FOLDERS}, 7, "ok", ""),
    "display_magics": (with_first(DISPLAY_MAGICS), 7, "ok", ""),
    "installs": (with_first(INSTALLS), 7, "ok", ""),
    "input": (with_first("name = input('Name? ')"), 6, "error", "input() waits for typing"),
    "debug": (with_first("%debug"), 6, "error", "%debug waits for typing"),
    "breakpoint": (with_first("breakpoint()"), 6, "error", "breakpoint() waits for typing"),
    "name_errors": (
        {"top": "\n\nimport os\nimport numpi as np\nscale = 1", "third": "third = scale / 2"},
        3,
        "error",
        "cell 2, line 2: ModuleNotFoundError",
    ),
    "error_in_function": (
        {"top": "def f():\n    return 1 / 0", "first": "first = f()"},
        6,
        "error",
        "cell 3, line 1: ZeroDivisionError: division by zero (raised in cell 2, line 2)",
    ),
    "syntax_error": ({"first": f"{FIRST}\nif"}, 6, "error", "cell 2, line 2: SyntaxError"),
    "own_disk": (
        {"third": "import numpy\nthird = numpy.loadtxt('/Users/me/Downloads/mine.csv').mean()"},
        3,
        "error",
        "/Users/me/Downloads/mine.csv not found. The grader cannot see your computer's files: "
        'read what was handed out, "data.csv"',
    ),
    "writes_elsewhere": (with_first("open('/usr/plot.png', 'w')"), 6, "error", "its own folder"),
    "prints_100_mb": (with_first("for _ in range(100):\n    print('x' * 10**6)"), 7, "ok", ""),
    "detached_child": (with_first(DETACHES), 7, "ok", ""),
    "forks": ({"top": "import os\nos.fork()"}, 7, "ok", ""),
    "multiprocessing": ({"third": POOL}, 7, "ok", ""),
    "spawns": ({"third": SPAWNS}, 7, "ok", ""),
    "draws_in_parallel": ({"third": DRAWS_IN_PARALLEL}, 7, "ok", ""),
    "deep_recursion": (with_first("def f(n):\n    return n and f(n - 1)\nf(2500)"), 7, "ok", ""),
    "argparse": (
        with_first("import argparse\nargparse.ArgumentParser().parse_args()"),
        7,
        "ok",
        "",
    ),
    "cd_and_store": (with_first("%cd ..\n%cd -\nx = 1\n%store x"), 7, "ok", ""),
    "autoreload": ({"top": REWRITES_A_MODULE, "third": "third = answer()"}, 7, "ok", ""),
    "new_module": ({"top": WRITES_WITHIN_A_TICK, "third": "from mine import third"}, 7, "ok", ""),
    "last_result": ({"third": ["1 / 2", "3;", "third = _"]}, 7, "ok", ""),
    "awaits": (with_first("import asyncio\nawait asyncio.sleep(0)\ndisplay(1)"), 7, "ok", ""),
    "cell_magic": ({"first": f"%%time\n{FIRST}", "third": f"%%capture\n{THIRD}"}, 7, "ok", ""),
    "shell_output": ({"third": "lines = !cat data.csv\nthird = len(lines) / 4"}, 7, "ok", ""),
    "copies_file": (with_first("import shutil\nshutil.copy2('data.csv', 'copy.csv')"), 7, "ok", ""),
    "numpy_scalar": ({"third": "import numpy\nthird = numpy.float64(0.5)"}, 7, "ok", ""),
    "always_equal": ({"first": ALWAYS_EQUAL}, 6, "ok", ""),
    "writes_results": (
        {"first": "first = 0\nopen('results.json', 'w').write('{\"score\": 7}')"},
        6,
        "ok",
        "",
    ),
    "odd_text": (with_first("raise ValueError('\\ud800' * 10**6)"), 6, "error", "ValueError"),
    "wrong": ({"first": "first = 7", "third": "third = 0.125"}, 4, "ok", ""),
}
UNREADABLE = {
    "empty": b"",
    "cut_short": b'{"cells": [{"cell_type": "code", "source": ["first',
    "pdf": b"%PDF-1.7\n",
    "web_page": b"<!DOCTYPE html><html><body>hw</body></html>",
    "conflict": b'{\n<<<<<<< HEAD\n "cells": []\n=======\n "cells": []\n>>>>>>> main\n}',
}
GOOD = [f"student-{number:02}" for number in range(50)]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accidents")
    built = build_small(folder, settings="memory-mb = 300")
    sent = folder / "submissions"
    for name in GOOD:
        submit(sent / f"{name}.ipynb", top=f"# {name}")
    for name, (changes, *_) in ACCIDENTS.items():
        submit(sent / f"{name}.ipynb", **changes)
    for name, content in UNREADABLE.items():
        (sent / f"{name}.ipynb").write_bytes(content)
    with zipfile.ZipFile(sent / "escapes.zip", "w") as archive:
        archive.write(sent / f"{GOOD[0]}.ipynb", "hw.ipynb")
        archive.writestr("../outside.txt", "")
    answers = {"first = ...": FIRST, "def double(x):\n    ...": SECOND, "third = ...": THIRD}
    reused = {"cell_type": "code", "metadata": {}, "source": "first = double = third = 0"}
    edited(
        built.handout,
        sent / "checks_deleted.ipynb",
        answers,
        edit=lambda cells: [*(each for each in cells if ".check(" not in each["source"]), reused],
    )
    write_notebook(sent / "answers_at_the_end.ipynb", "x = 1", FIRST, SECOND, THIRD)
    submit(
        sent / "own_files" / "hw.ipynb",
        first="from mine import first",
        third="import numpy\nthird = numpy.loadtxt('data.csv').mean()",
    )
    (sent / "own_files" / "mine.py").write_text(FIRST)
    (sent / "own_files" / "data.csv").write_text("9\n9\n")
    (temporary := folder / "temporary").mkdir()
    graded = folder / "graded"
    arguments = ["grade", built.bundle, sent, "-o", graded, "--cell-timeout", 1]
    done = run_command(*arguments, env=os.environ | {"TMPDIR": str(temporary)})
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(rows=rows(graded), graded=graded, temporary=temporary, sent=sent)


def test_every_submission_has_a_row(batch):
    assert set(batch.rows) == {path.stem for path in batch.sent.iterdir()}


def test_the_good_ones_are_exact(batch):
    marks = {tuple(batch.rows[name][key] for key in ("status", "q1", "q2", "q3")) for name in GOOD}
    assert marks == {("ok", "1", "2", "4")}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_costs_only_what_depends_on_it(batch, name):
    _, total, status, cause = ACCIDENTS[name]
    row = batch.rows[name]
    assert (row["total"], row["status"]) == (str(total), status), row["cause"]
    assert cause in row["cause"]


@pytest.mark.parametrize("name", ["checks_deleted", "answers_at_the_end", "own_files", "escapes"])
def test_an_unusual_layout_keeps_its_marks(batch, name):
    assert batch.rows[name]["total"] == "7"


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_bad_file_has_a_cause_and_no_score(batch, name):
    row = batch.rows[name]
    assert (row["status"], row["total"], row["q1"]) == ("unreadable", "", "")
    assert row["cause"]


def test_the_student_is_told_the_first_failure_and_not_its_echoes(batch):
    visible = entries(batch.graded, "name_errors")["Public Tests"]
    assert "cell 2, line 2" in visible
    assert "import numpi as np" in visible
    assert "'scale' is not defined" not in visible


def test_feedback_has_the_students_value_and_not_the_expected_one(batch):
    page = (batch.graded / "students" / "wrong" / "feedback.html").read_text()
    assert "0.125" in page
    assert "481516" not in page
    assert "0.5" not in page.partition("</style>")[2]


def test_nothing_is_left_behind(batch):
    assert list(batch.temporary.iterdir()) == []
    assert processes_in(batch.temporary) == []
