"""Time, chance and the grader's own failures must not decide a grade."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from masters import PREAMBLE, build_course, question
from ottermark.bundle import open_bundle
from ottermark.engine import Engine, Job
from ottermark.intake import files_at, read_submission
from ottermark.records.job import Limits
from ottermark.records.manifest import Manifest
from small_course import FIRST, build_small, rows, submit

FOREVER = "while True: pass"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return build_small(tmp_path_factory.mktemp("small"), settings="submission-timeout = 4").bundle


def results(bundle, paths, **options):
    with open_bundle(bundle) as opened, Engine(opened, **options) as engine:
        jobs = [
            Job(key=path.stem, submission=read_submission(files_at(path), opened.manifest))
            for path in paths
        ]
        return {key: replace(result, seconds=0) for key, result in engine.run(jobs)}


@contextmanager
def one_crowded_core(rivals):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    busy = [subprocess.Popen([sys.executable, "-c", FOREVER]) for _ in range(rivals)]
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
        for process in busy:
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    ("slowest", "step", "total"), [(0, 60, 600), (5, 60, 600), (30, 300, 1200)]
)
def test_default_limits_follow_the_solution(slowest, step, total):
    manifest = Manifest(
        format=1, name="hw", questions=(), slowest_step_seconds=slowest, solution_seconds=slowest
    )
    limits = Limits.of(manifest)
    assert (limits.step_seconds, limits.total_seconds) == (step, total)


@pytest.mark.skipif(sys.platform != "linux", reason="pins processes to one core")
def test_waiting_for_a_core_is_not_charged(small, tmp_path):
    # It yields its core until three limits have passed on the clock, and computes next to nothing.
    patient = f"""
import os, time
os.nice(19)
began, used = time.monotonic(), time.process_time()
while time.monotonic() < began + 1.5 and time.process_time() < used + 0.3:
    os.sched_yield()
{FIRST}
"""
    path = submit(tmp_path / "patient.ipynb", first=patient)
    with one_crowded_core(rivals=2):
        assert results(small, [path], cell_timeout=0.5)["patient"].total == 7


def test_many_hanging_cells_leave_time_for_the_answers(small, tmp_path):
    path = submit(tmp_path / "hangs.ipynb", top=[f"{FOREVER}  # {n}" for n in range(5)])
    result = results(small, [path], cell_timeout=1)["hangs"]
    assert result.total == 7
    assert [failure.outcome for failure in result.failures] == ["timeout"] * 5


def test_the_whole_submission_has_a_limit_and_keeps_what_it_had_earned(small, tmp_path):
    path = submit(tmp_path / "slow.ipynb", second=["import time\ntime.sleep(2.5)"] * 2)
    result = results(small, [path], cell_timeout=60)["slow"]
    assert (result.status, result.total) == ("timeout", 1)
    assert "the whole submission ran past its time limit" in result.cause


def test_results_do_not_depend_on_order_jobs_or_luck(small, tmp_path):
    lucky = {
        "python": "import random\nfirst = random.random()",
        "numpy": "import numpy\nfirst = numpy.random.rand()",
        "generator": "import numpy\nfirst = numpy.random.default_rng().random()",
        "hash": "first = hash('text')",
    }
    paths = [submit(tmp_path / f"{name}.ipynb", first=source) for name, source in lucky.items()]
    once = results(small, paths, jobs=1)
    assert all(result.questions[0].cases[0].answer for result in once.values())
    assert results(small, paths[::-1], jobs=3) == once


def test_every_judge_draws_the_same_inputs_for_a_check(tmp_path):
    check = "# HIDDEN\nexpect(abs(first - np.random.default_rng().random())).close_to(481516)"
    cells = PREAMBLE, "import numpy as np", question("q1", f"{FIRST}  # SOLUTION", check)
    bundle = build_course(tmp_path, *cells, solutions="").bundle
    paths = [submit(tmp_path / f"{name}.ipynb", first="first = 0") for name in "ab"]
    one, other = (each.questions[0].cases[0] for each in results(bundle, paths, jobs=2).values())
    assert one.answer and one == other


def test_two_unseeded_generators_still_differ(small, tmp_path):
    draws = "from numpy.random import default_rng as new\nassert new().random() != new().random()"
    assert results(small, [submit(tmp_path / "a.ipynb", first=f"{draws}\n{FIRST}")])["a"].total == 7


def test_a_broken_check_or_a_dead_judge_is_a_fault_and_not_a_zero(tmp_path):
    fragile = """
        import os

        def acceptable(value):
            if value == 13:
                raise KeyError("a slip in the course's code")
            if value == 14:
                os._exit(1)
            return value == 481516
    """
    built = build_course(
        tmp_path,
        PREAMBLE,
        question(
            "q1",
            f"{FIRST}  # SOLUTION",
            "# HIDDEN\nexpect(first).satisfies(solutions.acceptable, 'No.')",
        ),
        question("q3", "third = 0.5  # SOLUTION", "# HIDDEN\nexpect(third).close_to(1 / 2)"),
        solutions=fragile,
    )
    paths = [submit(tmp_path / f"{n}.ipynb", first=f"first = {n}") for n in (13, 14, 15, 481516)]
    graded = results(built.bundle, paths, jobs=1)
    assert [(each.status, each.total) for each in graded.values()] == [
        ("fault", None),
        ("fault", None),
        ("ok", 1),
        ("ok", 2),
    ]
    broken, fine = graded["13"].questions
    assert (broken.score, fine.score) == (None, 1)
    assert "a slip in the course's code" in broken.cases[0].detail


def test_a_dead_forker_costs_no_other_submission(small, tmp_path):
    fatal = submit(tmp_path / "fatal.ipynb", top="import os\nos.kill(os.getppid(), 9)")
    graded = results(small, [fatal, submit(tmp_path / "next.ipynb")], jobs=1, unconfined=True)
    assert (graded["fatal"].status, graded["next"].total) == ("fault", 7)


WRITES = {
    "python": "open('plot', 'wb').write(bytes(10**7))",
    "numpy": "import numpy\nnumpy.save('table', numpy.ones(10**7))",
    "sqlite": "import sqlite3\n"
    "sqlite3.connect('a.db').executescript('create table t as select zeroblob(10000000)')",
}


@pytest.mark.skipif(sys.platform != "linux", reason="uses a mount namespace")
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_full_disk_is_not_the_students_error(small, tmp_path, write):
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
        pytest.skip("mounting a small disk takes root")
    path = submit(tmp_path / "saves.ipynb", first=f"{write}\n{FIRST}")
    (disk := tmp_path / "disk").mkdir()
    on_a_small_disk = 'mount -t tmpfs -o size=5m small "$TMPDIR" && exec "$@"'
    grade = [sys.executable, "-m", "ottermark", "grade", small, path, "-o", tmp_path / "graded"]
    command = ["unshare", "--mount", "sh", "-c", on_a_small_disk, "sh", *grade]
    subprocess.run(command, env=os.environ | {"TMPDIR": str(disk)}, check=True)
    row = rows(tmp_path / "graded")["saves"]
    assert (row["status"], row["total"]) == ("fault", "")
    assert "is full" in row["cause"]
    subprocess.run(grade, check=True)
    assert rows(tmp_path / "graded")["saves"]["total"] == "7"
