"""``grade --scheduler`` against a real scheduler and two worker processes on loopback."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest

from cluster.loopback import engine_for, wait_until
from masters import run_command
from ottermark import grade
from ottermark.bundle import open_bundle
from ottermark.engine import Job
from ottermark.intake import files_at, read_submission
from small_course import FIRST, THIRD, entries, rows, submit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement takes Linux")

# Shows that it is running, and waits until the test has removed the sign.
HELD = """
import os, time
open("held", "w").close()
while os.path.exists("held"):
    time.sleep(0.02)
"""
SIGNS = "*/home/work/held"
ATTEMPTS = [
    {},
    {"first": "first = 1"},
    {"second": "def double(x):\n    return x / 0"},
    {"third": "third = float(open('data.csv').readline())"},
    {"top": "import os\nos._exit(1)", "first": "first = ..."},
]


@pytest.fixture(scope="module")
def local(bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    grade(bundle, write_class(folder), folder / "graded")
    totals = [row["total"] for row in rows(folder / "graded").values()]
    assert totals == ["7", "6", "5", "5", "6"] * 2
    return folder / "graded"


def write_class(folder, pause="pass"):
    for number, attempt in enumerate(ATTEMPTS * 2):
        third = [pause, attempt.get("third", THIRD)]
        submit(folder / "class" / f"student-{number:03}.ipynb", **attempt | {"third": third})
    return folder / "class"


def test_the_grades_and_feedback_equal_the_local_ones(cluster, bundle, local, tmp_path):
    graded, sent = tmp_path / "graded", write_class(tmp_path)
    done = run_command("grade", bundle, sent, "-o", graded, "--scheduler", cluster.address)
    assert (done.returncode, done.stderr) == (0, "")
    assert not list(cluster.folder.glob("*/tmp/ottermark-*"))
    assert rows(graded) == rows(local)
    assert all(entries(graded, key) == entries(local, key) for key in rows(local))
    one, two = (cluster.workers()[name] for name in ("one", "two"))
    assert f"Workers one ({one}), two ({two}): Student code is confined by" in done.stdout


def test_also_when_a_worker_is_killed_and_another_joins(cluster, bundle, local, tmp_path):
    cluster.add("doomed")
    sent, said = write_class(tmp_path, pause=HELD), []
    options = {"scheduler": cluster.address, "announce": said.append}
    with ThreadPoolExecutor() as threads:
        run = threads.submit(grade, bundle, sent, tmp_path / "graded", **options)
        try:
            wait_until(lambda: len(cluster.files(SIGNS, "doomed")) == 2 or run.done())
            cluster.kill("doomed")
            cluster.add("late")
            wait_until(lambda: cluster.files(SIGNS, "late") or run.done())
        finally:
            while not wait([run], timeout=0.05).done:
                for sign in cluster.files(SIGNS):
                    sign.unlink(missing_ok=True)
    cluster.remove("late")
    assert run.result().graded == 10
    assert rows(tmp_path / "graded") == rows(local)
    assert said[1].startswith("Worker late (") and "is confined by" in said[1]


def test_few_jobs_are_out_and_the_workers_need_no_files_of_ours(cluster, bundle, tmp_path):
    drawn, out, nurseries = [], [], set()

    def jobs():
        for number in range(30):
            drawn.append(number)
            yield Job(key=str(number), submission=submission)

    with open_bundle(shutil.copy(bundle, tmp_path / "copy.zip")) as opened:
        submission = read_submission(files_at(submit(tmp_path / "hw.ipynb")), opened.manifest)
        engine = engine_for(opened, cluster.address)
    opened.path.unlink()
    workers = [psutil.Process(cluster.nodes[name].pid) for name in ("one", "two")]
    with engine:
        for _, result in engine.run(jobs()):
            assert result.total == 7
            out.append(len(drawn) - len(out))
            nurseries |= {child.pid for worker in workers for child in worker.children()}
    assert (len(out), max(out), len(nurseries)) == (30, 8, 2)


@pytest.mark.parametrize("unconfined", [False, True])
def test_student_code_reaches_neither_dask_nor_the_bundle(cluster, bundle, tmp_path, unconfined):
    """Each attempt earns a point only if it gets through, as it does with the guards off."""
    addresses = {"scheduler": cluster.address, "worker": cluster.workers()["one"]}
    attempts = {
        name: f"socket.create_connection(('127.0.0.1', {address.rpartition(':')[2]})).close()"
        for name, address in addresses.items()
    }
    copies = f"{cluster.folder}/*/tmp/ottermark-*/bundle/solutions/__init__.py"
    attempts["bundle"] = f"open(glob.glob({copies!r})[0]).read()"
    attempts["process"] = f"os.kill({cluster.nodes['one'].pid}, 0)"
    for name, attempt in attempts.items():
        first = f"import glob, os, socket\n{attempt}\n{FIRST}"
        submit(tmp_path / "class" / f"{name}.ipynb", first=first)
    options = {"scheduler": cluster.address, "unconfined": unconfined}
    grade(bundle, tmp_path / "class", tmp_path / "graded", **options)
    totals = {key: row["total"] for key, row in rows(tmp_path / "graded").items()}
    assert totals == dict.fromkeys(attempts, "7" if unconfined else "6")


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_leaves_nothing_on_the_workers(
    cluster, bundle, tmp_path, ending, status
):
    sent = submit(tmp_path / "student-001.ipynb", first=HELD)
    command = ["grade", bundle, sent, "-o", tmp_path / "graded", "--scheduler", cluster.address]
    with subprocess.Popen(
        [sys.executable, "-m", "ottermark", *command],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        # A test run in the background passes on that it ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
        text=True,
    ) as client:
        try:
            wait_until(lambda: cluster.files(SIGNS))
            assert cluster.remains()
        finally:
            client.send_signal(ending)
        assert "Traceback" not in client.communicate()[1]
    assert client.returncode == status
    wait_until(lambda: not cluster.remains(), seconds=30)
