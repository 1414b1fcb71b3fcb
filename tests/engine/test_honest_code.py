"""Code that runs in Jupyter earns the first question's point on every kind of machine."""

import sys
import tempfile
from pathlib import Path
from textwrap import dedent

import pytest

from checkouts import MACHINES, OLDEST, Checkout
from small_course import FIRST

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement takes Linux")

PROCESSES = {
    "cross_validation": """
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import GridSearchCV, cross_val_score
        import numpy as np
        X = np.random.rand(20_000, 10)  # Past 1 MB, joblib passes an array through /dev/shm.
        assert len(cross_val_score(Ridge(), X, X[:, 0], n_jobs=-1)) == 5
        search = GridSearchCV(Ridge(), {"alpha": [1, 1e6]}, n_jobs=2).fit(X, X[:, 0])
        assert search.best_params_ == {"alpha": 1}
        """,
    "spawn_after_threads": """
        import multiprocessing, os, polars
        polars.DataFrame({"a": [2, 1]}).sort("a")
        os.inherited = True
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert pool.apply(eval, ["hasattr(__import__('os'), 'inherited')"]) is False
        """,
    "shared_memory": """
        from multiprocessing.shared_memory import SharedMemory
        made = SharedMemory(create=True, size=10)
        made.buf[0] = 7
        opened = SharedMemory(made.name)
        assert opened.buf[0] == 7
        made.unlink()
        """,
    "sleeping_pool": """
        import multiprocessing, time
        held = b"x" * 200_000_000
        with multiprocessing.Pool(8) as pool:
            pool.map(time.sleep, [0.8] * 8)
        """,
    "idle_threads": """
        import threading, time
        for _ in range(64):
            threading.Thread(target=time.sleep, args=[5]).start()
        """,
    "unused_memory": "import numpy\nnumpy.zeros(200_000_000)[5] = 1",
    "own_processes": """
        import psutil, subprocess
        child = subprocess.Popen(["sleep", "60"])
        assert psutil.Process(child.pid).memory_info().rss >= 0
        assert child.pid in [each.pid for each in psutil.Process().children()]
        child.terminate()
        assert child.wait() == -15
        """,
}
SOCKETS = {
    "manager": """
        import multiprocessing
        with multiprocessing.Manager() as manager:
            shared = manager.dict(a=1)
            assert shared["a"] == 1
        """,
    "own_server": """
        import socket
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname()).sendall(b"hi")
            assert server.accept()[0].recv(2) == b"hi"
        """,
}
FILES = {
    "tmp_by_name": """
        import os, pathlib, shutil, sqlite3
        name = f"/tmp/honest-{os.urandom(8).hex()}"
        os.makedirs(f"{name}/inner")
        pathlib.Path(f"{name}/inner/a.txt").write_text("a")
        os.rename(f"{name}/inner/a.txt", f"{name}/b.txt")
        shutil.copy2(f"{name}/b.txt", "b.txt")
        shutil.move("b.txt", f"{name}/c.txt")
        sqlite3.connect(f"{name}/d.db").executescript("create table t (a)")
        lines = !cat {name}/c.txt && mkdir -p {name}/e/f && cp data.csv {name}/e
        assert lines == ["a"], lines
        assert sorted(os.listdir(name)) == ["b.txt", "c.txt", "d.db", "e", "inner"]
        shutil.rmtree(name)
        assert not os.path.exists(name)
        """,
    "script": """
        open("run.sh", "w").write("#!/bin/sh\\necho ran")
        !chmod +x run.sh
        lines = !./run.sh
        assert lines == ["ran"], lines
        """,
    "dates_and_length": """
        import os, pathlib
        pathlib.Path("mine").touch()
        os.truncate("mine", 3)
        os.utime("mine", (1, 2))
        assert (os.stat("mine").st_size, os.stat("mine").st_mtime) == (3, 2)
        """,
    "numba": """
        import numba
        numba.set_num_threads(2)
        @numba.njit(cache=True)
        def one():
            return 1
        assert one() == 1
        """,
}
HONEST = PROCESSES | SOCKETS | FILES


@pytest.fixture(scope="module")
def checkout():
    with tempfile.TemporaryDirectory() as name:
        imports = "import numpy as np\nimport sklearn.linear_model, sklearn.model_selection"
        yield Checkout(Path(name).resolve(), imports=imports, settings="memory-mb = 468")


def graded_on(checkout, machine, cells):
    answers = {name: f"{dedent(source)}\n{FIRST}" for name, source in cells.items()}
    graded = checkout.grade(answers, machine, "--cell-timeout=60")
    assert graded, checkout.done.stderr
    return graded


@pytest.mark.parametrize("machine", MACHINES)
def test_honest_code_runs(checkout, machine):
    graded = graded_on(checkout, machine, HONEST)
    assert {name: row["cause"] for name, row in graded.items() if row["total"] != "7"} == {}


@pytest.mark.parametrize("machine", [OLDEST])
def test_on_the_oldest_kernels_only_sockets_are_missing_and_a_person_is_told(checkout, machine):
    graded = graded_on(checkout, machine, HONEST)
    assert {name for name, row in graded.items() if row["total"] != "7"} == set(SOCKETS)
    assert "confinement refused" in graded["own_server"]["notes"]
