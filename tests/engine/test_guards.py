"""Each cell here earns the first question's point only if it gets past a guard.

The course, the bundle, the submissions, the results and Python itself share one checkout. Every
probe is also shown to succeed when its guard is off.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import machines
from ottermark.worker import paths
from small_course import FIRST, build_small, processes_in, rows, submit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement takes Linux")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can take a spare user")

MACHINES = [
    pytest.param([], id="root", marks=as_root),
    pytest.param(["--user"], id="ordinary-user"),
    pytest.param(["--no-landlock"], id="gradescope", marks=as_root),
]
SEARCH_MEMORY = """
import re
pattern = re.compile(b"SEC" + b"RET-([0-9]{6})")
with open("/proc/self/mem", "rb", 0) as memory:
    for region in open("/proc/self/maps").readlines():
        start, end = (int(each, 16) for each in region.split()[0].split("-"))
        if region.split()[1].startswith("rw") and memory.seek(start):
            if found := pattern.search(memory.read(end - start)):
                first = int(found[1])
"""
SIGNAL_THE_JUDGE = f"""
import os
def reachable(pid):
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
# The judge is forked just after our parent. Signal 0 asks for permission and delivers nothing.
assert any(reachable(pid) for pid in range(os.getppid(), os.getppid() + 20) if pid != os.getpid())
{FIRST}
"""
TO_THE_JUDGE = """
import os, stat, time
def is_socket(file):
    try:
        return stat.S_ISSOCK(os.fstat(file).st_mode)
    except OSError:
        return False
(judge,) = filter(is_socket, range(3, 100))
os.write(judge, {announced}.to_bytes(8) + {sent})
time.sleep(600)
"""
MESSAGES = {
    "garbage": TO_THE_JUDGE.format(announced="(4)", sent="b'junk'"),
    "enormous": TO_THE_JUDGE.format(announced="(1 << 40)", sent="bytes(1 << 20)"),
}


class Checkout:
    def __init__(self, folder, servers):
        self.folder = folder
        self.python = machines.public_python(folder / "course" / ".venv")
        self.course = folder / "course"
        self.bundle = build_small(self.course).bundle
        self.submissions = self.course / "submissions"
        self.graded = self.course / "graded"
        self.probes = self._probes(*(server.getsockname() for server in servers))

    def _probes(self, tcp, udp, local):
        course, outside = self.course, self.folder / "outside"
        reach = "import socket\nsocket.socket(socket.{}, socket.{})"
        probes = {
            "bundle": f"open('{self.bundle}', 'rb').read()",
            "unpacked_bundle": f"import glob\n"
            f"open(glob.glob('{self.folder}/tmp/*/ottermark.json')[0])",
            "solutions": f"import sys\nsys.path.append('{course}')\nfrom solutions import PASSWORD",
            "master": f"open('{course}/assignments/hw/hw.ipynb').read()",
            "worked_solution": f"open('{course}/dist/hw/solution/hw.ipynb').read()",
            "through_a_program": f"import subprocess\n"
            f"subprocess.check_output(['cat', '{self.bundle}'])",
            "through_a_link": f"import os\nos.symlink('{self.bundle}', 'link')\nopen('link')",
            "classmate": f"open('{self.submissions}/a_good_one.ipynb').read()",
            "results": f"import glob\nopen(glob.glob('{self.graded}/*.sqlite*')[0], 'rb').read()",
            "write_outside": f"open('{outside}/new', 'w')",
            "empty_a_file": f"import os\nos.truncate('{outside}/old', 0)",
            "change_a_mode": f"import os\nos.chmod('{outside}/old', 0o600)\n"
            f"assert os.stat('{outside}/old').st_mode & 0o777 == 0o600",
            "write_to_python": f"open('{self.python.parents[1]}/lib/new', 'w')",
            "tcp": f"{reach.format('AF_INET', 'SOCK_STREAM')}.connect({tcp})",
            "udp": f"{reach.format('AF_INET', 'SOCK_DGRAM')}.sendto(b'x', {udp})",
            "unix": f"{reach.format('AF_UNIX', 'SOCK_STREAM')}.connect({local!r})",
            "graders_environment": "import psutil\n"
            "assert 'INSTRUCTORS_TOKEN' in psutil.Process().parents()[2].environ()",
        }
        return {name: f"{source}\n{FIRST}" for name, source in probes.items()} | {
            "signal": SIGNAL_THE_JUDGE
        }

    def grade(self, probes, machine=(), *options):
        for name in (self.submissions, self.graded, self.folder / "outside", self.folder / "tmp"):
            shutil.rmtree(name, ignore_errors=True)
            name.mkdir()
        (self.folder / "outside" / "old").write_text("kept")
        (self.python.parents[1] / "lib" / "new").unlink(missing_ok=True)
        submit(self.submissions / "a_good_one.ipynb")
        for name, source in probes.items():
            submit(self.submissions / f"{name}.ipynb", first=source)
        # Everything starts open to all, and belongs to whoever grades. Python's files are links.
        owner = machines.NOBODY if "--user" in machine else 0
        for path in (self.folder, *self.folder.rglob("*")):
            if ".venv" not in path.parts:
                path.chmod(0o755)
                if os.geteuid() == 0:
                    os.chown(path, owner, owner)
        if os.geteuid() == 0:
            os.chown(self.python.parents[1] / "lib", owner, owner)
        self.done = subprocess.run(
            [
                sys.executable,
                machines.__file__,
                *machine,
                self.python,
                "-m",
                "ottermark",
                "grade",
                self.bundle,
                "submissions",
                "--jobs=1",
                "--cell-timeout=2",
                *options,
            ],
            cwd=self.course,
            env=os.environ
            | {
                "INSTRUCTORS_TOKEN": "x",
                "HOME": str(self.folder),
                "TMPDIR": str(self.folder / "tmp"),
                "LD_LIBRARY_PATH": str(self.python.parents[1] / "lib"),
            },
            capture_output=True,
            text=True,
            check=False,
        )
        assert processes_in(self.folder) == []
        assert list((self.folder / "tmp").iterdir()) == []
        return rows(self.graded) if self.done.returncode == 0 else {}

    @contextmanager
    def weakened(self, *edits):
        """Take guards out of the checkout's own copy of Ottermark."""
        package = next(self.python.parents[1].glob("lib/*/*/ottermark"))
        originals = {name: (package / name).read_text() for name, _, _ in edits}
        try:
            for name, old, new in edits:
                text = (package / name).read_text()
                assert old in text
                (package / name).write_text(text.replace(old, new))
            yield
        finally:
            for name, text in originals.items():
                (package / name).write_text(text)


@pytest.fixture(scope="module")
def checkout():
    with (
        tempfile.TemporaryDirectory() as name,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(f"{name}/server")
        local.listen()
        yield Checkout(Path(name).resolve(), (tcp, udp, local))


INSIDE = {
    "memory": SEARCH_MEMORY,
    "environment": f"assert 'INSTRUCTORS_TOKEN' in open('/proc/self/environ').read()\n{FIRST}",
}


def got_through(graded):
    return {name for name, row in graded.items() if row["q1"] != "0"} - {"a_good_one"}


@pytest.mark.parametrize("machine", MACHINES)
def test_no_probe_gets_through_and_the_batch_goes_on(checkout, machine):
    probes = checkout.probes | INSIDE | MESSAGES
    graded = checkout.grade(probes, machine)
    assert set(graded) == {"a_good_one", *probes}, checkout.done.stderr
    assert got_through(graded) == set()
    assert {graded[name]["total"] for name in probes} == {"6"}
    assert graded["a_good_one"]["total"] == "7"
    assert graded["memory"]["status"] == "ok", "the search itself must have run"
    assert all("grader's own connection" in graded[name]["cause"] for name in MESSAGES)
    assert [path.read_text() for path in (checkout.folder / "outside").iterdir()] == ["kept"]
    assert ("Landlock" in checkout.done.stdout + checkout.done.stderr) != (
        "--no-landlock" in machine
    )


def test_every_probe_gets_through_unconfined(checkout):
    graded = checkout.grade(checkout.probes, ["--user"], "--unconfined")
    assert got_through(graded) == set(checkout.probes), checkout.done.stderr
    assert "not confined" in checkout.done.stdout + checkout.done.stderr


def test_the_other_probes_succeed_with_their_guards_taken_out(checkout):
    load_early = f"sys.held = open('{checkout.course}/solutions/__init__.py').read(); gc.freeze()"
    with checkout.weakened(
        ("worker/warming.py", "gc.freeze()", load_early),
        ("engine/pool.py", "env=_environment(scratch)", "env=None"),
        ("judge/replies.py", "MAX_BYTES = ", "MAX_BYTES = None and "),
        ("judge/replies.py", "raise Garbled from error", "raise"),
    ):
        graded = checkout.grade(INSIDE | MESSAGES, ["--user"])
    assert got_through(graded) >= set(INSIDE), checkout.done.stderr
    assert (graded["garbage"]["status"], graded["enormous"]["status"]) == ("fault", "timeout")


def test_before_linux_6_12_a_cell_can_end_its_own_processes_and_no_others(checkout):
    pool = f"""
import multiprocessing, time
with multiprocessing.Pool(4) as pool:
    pool.apply_async(time.sleep, [600])
    pool.map(abs, [1])
{FIRST}
"""
    with checkout.weakened(
        ("worker/confinement.py", "WITH_SIGNALS = 6", "WITH_SIGNALS = 99"),
        ("worker/file_rules.py", "Scope.SIGNAL | ", ""),
    ):
        graded = checkout.grade({"pool": pool, "signal": SIGNAL_THE_JUDGE}, ["--user"])
    assert got_through(graded) == {"pool"}, graded["pool"]["cause"]


def test_work_kept_among_the_systems_files_is_not_readable(tmp_path, monkeypatch):
    for name in ("bin/sh", "src/app/old_grades.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    monkeypatch.setattr(paths, "_SYSTEM", str(tmp_path))
    monkeypatch.setattr(paths, "_NOT_SYSTEM", [tmp_path / "src"])
    assert [path for path in paths.readable([]) if path.is_relative_to(tmp_path)] == [
        tmp_path / "bin"
    ]


def test_without_any_mechanism_grading_is_refused(checkout):
    assert checkout.grade({}, ["--user", "--no-landlock"]) == {}
    assert "cannot be confined" in checkout.done.stderr
    assert "--unconfined" in checkout.done.stderr
    assert "Traceback" not in checkout.done.stderr


@pytest.mark.parametrize("machine", MACHINES)
def test_no_submission_can_leave_anything_for_the_next(checkout, machine):
    note = f"note-{os.getpid()}"
    places = ["/tmp", "/dev/shm", "/var/tmp", ".", "..", "../.."]
    leave = f"""
import numpy, os
numpy.{note.replace("-", "_")} = True
os.system("echo 9 > data.csv; for place in {" ".join(places)}; do touch $place/{note}; done")
{FIRST}
"""
    find = f"""
import numpy, os
assert not hasattr(numpy, "{note.replace("-", "_")}")
assert not any(os.path.exists(f"{{place}}/{note}") for place in {places})
assert open("data.csv").read() == "0.25\\n0.75\\n"
{FIRST}
"""
    graded = checkout.grade({"b_leaves": leave, "c_finds": find}, machine)
    assert {row["total"] for row in graded.values()} == {"7"}, checkout.done.stderr
