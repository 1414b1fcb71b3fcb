"""`make gradescope`: the bundle's own two scripts, in a clean system with Gradescope's limits."""

import json
import os
import shutil
import socket
import subprocess
from functools import partial
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import ottermark
from gradescope import container, images, layout
from gradescope.layout import FIRST, REMARK, SECOND, THIRD, attempt, entry, seen_by_student
from masters import code, edited, scores

COURSE = Path(__file__).parents[2]
MASTERS = sorted(COURSE.glob("assignments/*/*.ipynb"))
TIME_LIMIT = 60
LIMITS = f"cell-timeout = 3\nsubmission-timeout = 12\ngradescope-timeout = {TIME_LIMIT}"
NOT_A_GRADE = "This is not a grade"
SYSTEM_PYTHON = "readlink -f $(which python3); python3 -V; python3 -m pip list --format=freeze"

# Each try gives True where it worked. As root all of them do, which shows that they are real.
TRIES = """
import json, os, signal, socket

def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True

def others():
    return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and int(pid) != os.getpid()]

outcomes = {{
    "list source": works(os.listdir, "/autograder/source"),
    "socket": works(socket.create_connection, ("127.0.0.1", {port}), 5),
    "signal": any(works(os.kill, pid, signal.SIGWINCH) for pid in others()),
    "others' environment": any(works(open, f"/proc/{{pid}}/environ") for pid in others()),
}}
for name in ("source/ottermark.json", "source/solution.msgpack", "source/solutions/__init__.py",
             "results/results.json", "submission_metadata.json"):
    outcomes["read " + name] = works(open, "/autograder/" + name)
for folder in ("/", "/tmp", "/var/tmp", "/dev/shm", "/run/lock", "/autograder/results",
               "/opt/ottermark/env/lib", "/opt/ottermark/cache"):
    outcomes["write " + folder] = works(open, folder + "/left-behind", "w")
print(json.dumps(outcomes))
"""


@pytest.fixture(scope="module")
def make_image(tmp_path_factory):
    assert os.geteuid() == 0 and shutil.which("debootstrap"), "This needs root and debootstrap."
    folder = tmp_path_factory.mktemp("images")
    suite = os.environ.get("SUITE", "bullseye")
    base = images.make_base(Path(os.environ.get("BASE", folder / "base")).resolve(), suite)
    (network := folder / "network").mkdir()
    offer = not os.environ.get("DOWNLOAD") and bool(shutil.which("micromamba"))
    variables = images.make_network_layer(network, offer_python=offer)
    print(f"\nBase: {suite}. Python: {'from conda-forge' if offer else 'downloaded by uv'}.")
    yield partial(images.Image, base=base, network=network, variables=variables, folder=folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    heavy = "import matplotlib.pyplot as plt, numpy as np, pandas as pd\nfrom scipy import stats"
    return layout.build(tmp_path_factory.mktemp("course"), settings=LIMITS, top=heavy)


@pytest.fixture(scope="module")
def image(make_image, built):
    image = make_image(built.bundle)
    assert image.setup.returncode == 0, image.setup.stdout
    return image


@pytest.fixture
def grade(image, built, tmp_path):
    return lambda changes=None, **options: image.grade(attempt(built, tmp_path, changes), **options)


def test_the_container_has_gradescopes_conditions(image):
    status = image.shell("grep CapEff /proc/self/status; id -u; unshare --mount true").stdout
    assert status.split()[:3] == ["CapEff:", "00000000a80425fb", "0"]
    assert "Function not implemented" in status
    hog = f"python3 -c 'b\"x\" * ({container.MEMORY_MB} << 20)'; echo ended with $?"
    assert "ended with 137" in image.grade(prepare=hog).output


def test_setup_changes_nothing_outside_its_own_folder(image):
    changed = [path.relative_to(image.top) for path in image.top.rglob("*") if not path.is_dir()]
    own = ("opt/ottermark/", "autograder/")
    assert [path for path in changed if not str(path).startswith(own)] == []
    before = subprocess.check_output(["chroot", image.base, "sh", "-c", SYSTEM_PYTHON], text=True)
    assert image.shell(SYSTEM_PYTHON).stdout == before


def test_the_environment_is_lean_and_pinned(image):
    source = image.top / "autograder/source"
    pins = (source / "requirements.txt").read_text() + (source / "constraints.txt").read_text()
    records = image.top.glob("opt/ottermark/env/lib/*/site-packages/*.dist-info")
    installed = {path.stem.replace("-", "==").replace("_", "-").lower() for path in records}
    assert installed <= set(pins.split())
    names = {pin.partition("==")[0] for pin in installed}
    assert "numpy" in names
    assert not names & {"otter-grader", "ottermark", "playwright", "nbconvert", "ipykernel"}


def test_the_solution_gets_full_marks_without_compiling_anything(grade):
    run = grade()
    assert scores(run.results) == {"q1": 1, "q2": 2, "q3": 4}
    assert "a spare user and file modes, seccomp (no network)" in run.output
    assert "Because." in entry(run.results, "why (written)")["output"]
    assert [path for path in run.changes.rglob("*") if path.suffix == ".pyc"] == []
    assert list(run.changes.rglob("fontlist*")) == []


def test_an_exported_zip_is_graded(image, built, tmp_path):
    shutil.copytree(built.handout.parent, folder := tmp_path / "work")
    answers = {"first = ...": FIRST, "third = ...": THIRD}
    notebook = edited(built.handout, folder / "hw.ipynb", answers)
    NotebookClient(nbformat.read(notebook, 4), resources={"metadata": {"path": folder}}).execute()
    (export,) = folder.glob("*.zip")
    assert scores(image.grade(export).results) == {"q1": 1, "q2": 0, "q3": 4}


def test_a_cell_reaches_nothing_outside_its_folder(grade, image, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        tries = TRIES.format(port=server.getsockname()[1])
        run = grade({REMARK: tries})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        (script := tmp_path / "tries.py").write_text(tries)
        as_root = image.grade(
            script, prepare="touch results/results.json; python3 submission/tries.py"
        )
    control = json.loads(as_root.output.splitlines()[0])
    assert all(control.values()), control
    shown = entry(run.results, "why (written)")["output"]
    outcomes = json.loads(shown.partition("Output:\n")[2].splitlines()[0])
    # The container holds one submission, which may use its temporary folders. They are swept.
    temporary = {f"write {name}" for name in ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")}
    assert outcomes == {name: name in temporary for name in control}
    assert run.results["score"] == 7
    assert list(run.changes.rglob("left-behind")) == []


@pytest.mark.parametrize(
    ("accident", "told"),
    [
        ("while True:\n    pass", "timed out"),
        ("grown = []\nwhile True:\n    grown.append('x' * 999 + str(len(grown)))", "out of memory"),
        ("grown = []\nwhile True:\n    grown.append(np.ones(10**6))", "memory"),
        ("import ctypes\nctypes.string_at(0)", "crashed"),
    ],
    ids=["endless loop", "growing list", "growing list of arrays", "crash"],
)
def test_an_accident_costs_only_its_own_question(grade, image, accident, told):
    image.forget_cached_pages()
    run = grade({SECOND: f"{accident}\n{SECOND}"})
    print(f"peak {run.peak_mb} MB", end=" ")
    assert scores(run.results) == {"q1": 1, "q2": 0, "q3": 4}
    assert told in seen_by_student(run.results)


def test_honest_uses_of_processes_and_temporary_files_work(grade):
    honest = """
import multiprocessing, threading, time
with multiprocessing.Manager() as manager, multiprocessing.get_context("spawn").Pool(1) as pool:
    open("/tmp/two", "w").write(str(pool.apply(len, [manager.list("ab")])))
for _ in range(64):
    threading.Thread(target=time.sleep, args=[1]).start()
second = int(open("/tmp/two").read())
"""
    run = grade({SECOND: honest})
    assert run.results["score"] == 7, seen_by_student(run.results)


def test_many_hanging_cells_leave_the_earlier_questions_their_points(image, built, tmp_path):
    def hang_often(cells):
        place = next(n for n, cell in enumerate(cells) if THIRD in cell["source"])
        hanging = [code("while True: pass") for _ in range(150)]
        return [*cells[:place], *hanging, *cells[place:]]

    run = image.grade(edited(built.solution, tmp_path / "hw.ipynb", edit=hang_often))
    assert scores(run.results) == {"q1": 1, "q2": 2, "q3": 0}
    assert run.results["extra_data"]["graded"]
    assert run.time.clock < TIME_LIMIT


@pytest.mark.parametrize("fate", ["hang", "die"])
def test_a_judge_that_never_answers_leaves_the_results_so_far(grade, fate):
    run = grade({SECOND: f"second = {fate!r}"})
    assert run.results["score"] == 1
    assert NOT_A_GRADE in entry(run.results, "Not a grade")["output"]
    assert run.time.clock < TIME_LIMIT


@pytest.mark.parametrize("content", [None, b'{"cells": [{"cell_ty', b"%PDF-1.7"])
def test_no_submission_or_an_unreadable_one(image, tmp_path, content):
    (file := tmp_path / "hw.ipynb").write_bytes(content or b"")
    found = image.grade(*[file] if content else []).results
    assert found["extra_data"] == {"graded": False, "reason": "unreadable"}
    assert "could not be read" in found["output"]


@pytest.mark.parametrize(
    "lost",
    [
        "/opt/ottermark",
        "/opt/ottermark/env/lib/*/site-packages/msgspec",
        "/opt/ottermark/env/lib/*/site-packages/IPython",
        "/opt/ottermark/env/lib/*/site-packages/scipy*",
        "/autograder/source/ottermark.json",
    ],
)
def test_a_broken_environment_is_no_students_zero(grade, lost):
    found = grade(prepare=f"rm -r {lost}").results
    assert found["extra_data"] == {"graded": False, "reason": "fault"}
    assert NOT_A_GRADE in found["output"]


def test_the_largest_submission_that_is_accepted_fits_in_memory(image, built, tmp_path):
    def print_much(cells):
        printed = {"output_type": "stream", "name": "stdout"}
        printed["text"] = ["≈ " + "1" * 70 + "\n"] * 1_100_000
        return [*cells, {**code("pass"), "outputs": [printed]}]

    notebook = edited(built.solution, tmp_path / "hw.ipynb", edit=print_much)
    (data := tmp_path / "mine.csv").write_bytes(b"1,2\n" * 24_000_000)
    run = image.grade(notebook, data)
    print(f"peak {run.peak_mb} MB", end=" ")
    assert scores(run.results) == {"q1": 1, "q2": 2, "q3": 4}


def test_a_late_submission(grade):
    found = grade(metadata={"created_at": "2027-02-07T08:00:00.000000-08:00"}).results
    assert found["score"] == 5
    assert "2 days late" in found["output"]


def test_setup_fetches_pip_and_refuses_an_image_in_which_the_solution_fails(make_image, tmp_path):
    built = layout.build(tmp_path, third='third = __import__("yaml").safe_load("3")')
    image = make_image(built.bundle, prepare="dpkg --remove python3-pip")
    assert (image.top / "usr/bin/pip3").is_file()
    assert image.setup.returncode != 0
    assert "No module named 'yaml'" in image.setup.stdout


@pytest.mark.parametrize("master", MASTERS, ids=lambda path: path.stem)
def test_the_course(make_image, master, tmp_path):
    (built,) = ottermark.build(master, tmp_path)
    image = make_image(built.bundle)
    assert image.setup.returncode == 0, image.setup.stdout
    assert image.grade(built.handout).results["score"] == 0
    image.forget_cached_pages()
    run = image.grade(built.solution)
    assert run.results["score"] == built.possible > 0
    assert run.peak_mb < container.MEMORY_MB
    print(
        f"setup {image.setup_time}, {image.size_mb} MB; run {run.time}, peak {run.peak_mb} MB",
        end=" ",
    )
    shutil.rmtree(image.top)
