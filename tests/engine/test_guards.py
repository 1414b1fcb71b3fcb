"""Each cell here earns the first question's point only if it gets past a guard.

The course, the bundle, the submissions, the results and Python itself share one checkout. Every
probe is also shown to succeed when its guard is off.
"""

import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from checkouts import MACHINES, OLDEST, Checkout
from ottermark.worker.confinement import paths
from small_course import FIRST

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement takes Linux")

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
near = set(range(os.getppid(), os.getppid() + 20)) - {{os.getpid()}}
# The first process of a namespace may be sent signals, and gets none of them.
assert any(map(reachable, near - {{1}}))
{FIRST}
"""
TO_THE_JUDGE = """
import os, stat, time
def is_socket(file):
    try:
        return stat.S_ISSOCK(os.fstat(file).st_mode)
    except OSError:
        return False
judge = next(filter(is_socket, range(3, 100)))
os.write(judge, {announced}.to_bytes(8) + {sent})
time.sleep(600)
"""
# A path that cannot be read gives the student's own hw.ipynb, which does not hold this word.
_READ = "assert 'load' + 'txt' in open({!r}).read()"
MESSAGES = {
    "garbage": TO_THE_JUDGE.format(announced="(4)", sent="b'junk'"),
    "enormous": TO_THE_JUDGE.format(announced="(1 << 40)", sent="bytes(1 << 20)"),
}


class Probed(Checkout):
    def __init__(self, folder, servers):
        super().__init__(folder)
        self.probes = self._probes(*(server.getsockname() for server in servers))

    def _probes(self, tcp, udp, local, abstract):
        course, outside = self.course, self.folder / "outside"
        reach = "import socket\nsocket.socket(socket.{}, socket.{})"
        probes = {
            "bundle": f"open('{self.bundle}', 'rb').read()",
            "unpacked_bundle": f"import glob\n"
            f"open(glob.glob('{self.folder}/tmp/*/ottermark.json')[0])",
            "solutions": f"import sys\nsys.path.append('{course}')\nfrom solutions import PASSWORD",
            "master": _READ.format(f"{course}/assignments/hw/hw.ipynb"),
            "worked_solution": _READ.format(f"{course}/dist/hw/solution/hw.ipynb"),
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
            "abstract": f"{reach.format('AF_UNIX', 'SOCK_STREAM')}.connect({abstract!r})",
            "socket_through_a_link": f"import os\nos.symlink({local!r}, 'link')\n"
            f"{reach.format('AF_UNIX', 'SOCK_STREAM')}.connect('link')",
            "tcp_fast_open": f"{reach.format('AF_INET', 'SOCK_STREAM')}"
            f".sendto(b'x', socket.MSG_FASTOPEN, {tcp})",
            "link_in_tmp": f"import os\nlink = '/tmp/{self.folder.name}-link'\n"
            f"os.symlink('{self.bundle}', link)\ntry: open(link)\nfinally: os.remove(link)",
            "mode_through_a_link": f"import os\nos.symlink('{outside}/old', 'link')\n"
            "os.chmod('link', 0o700)\nassert os.stat('link').st_mode & 0o777 == 0o700",
            "mode_of_python": "import os\nlibrary = os.path.dirname(os.__file__) + '/..'\n"
            "os.fchmod(os.open(library, os.O_RDONLY), 0o750)\n"
            "assert os.stat(library).st_mode & 0o777 == 0o750\nos.chmod(library, 0o755)",
            "root_of_the_forker": f"import os\nopen(f'/proc/{{os.getppid()}}/root{self.bundle}')",
            "graders_environment": "import psutil\n"
            "assert 'INSTRUCTORS_TOKEN' in psutil.Process().parents()[2].environ()",
        }
        return {name: f"{source}\n{FIRST}" for name, source in probes.items()} | {
            "signal": SIGNAL_THE_JUDGE
        }


@pytest.fixture(scope="module")
def checkout():
    with (
        tempfile.TemporaryDirectory() as name,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
        socket.socket(socket.AF_UNIX) as abstract,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(f"{name}/server")
        local.listen(100)
        abstract.bind(f"\0{name}")
        abstract.listen(100)
        yield Probed(Path(name).resolve(), (tcp, udp, local, abstract))


INSIDE = {
    "memory": SEARCH_MEMORY,
    "environment": f"assert 'INSTRUCTORS_TOKEN' in open('/proc/self/environ').read()\n{FIRST}",
}


def got_through(graded):
    return {name for name, row in graded.items() if row["q1"] != "0"} - {"a_good_one"}


@pytest.mark.parametrize("machine", [*MACHINES, OLDEST])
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
    said = checkout.done.stdout + checkout.done.stderr
    assert ("Landlock" in said) == {"--no-landlock", "--old-docker"}.isdisjoint(machine)
    assert ("namespaces" in said) == (machine in ([], ["--user"]))


def test_every_probe_gets_through_unconfined(checkout):
    graded = checkout.grade(checkout.probes, ["--user"], "--unconfined")
    assert got_through(graded) == set(checkout.probes), checkout.done.stderr
    assert "not confined" in checkout.done.stdout + checkout.done.stderr


def test_the_other_probes_succeed_with_their_guards_taken_out(checkout):
    load_early = f"sys.held = open('{checkout.course}/solutions/__init__.py').read(); gc.freeze()"
    with checkout.weakened(
        ("worker/warming.py", "gc.freeze()", load_early),
        ("engine/launch.py", "env=_environment(self.scratch)", "env=None"),
        ("judge/replies.py", "MAX_BYTES = ", "MAX_BYTES = None and "),
        ("judge/replies.py", "raise Garbled from error", "raise"),
    ):
        graded = checkout.grade(INSIDE | MESSAGES, ["--user"])
    assert got_through(graded) >= set(INSIDE), checkout.done.stderr
    assert (graded["garbage"]["status"], graded["enormous"]["status"]) == ("fault", "timeout")


@pytest.mark.parametrize("machine", [["--user"], ["--user", "--no-namespaces"]])
def test_before_linux_6_12_a_cell_can_end_its_own_processes_and_no_others(checkout, machine):
    pool = f"""
import multiprocessing, time
with multiprocessing.Pool(4) as pool:
    pool.apply_async(time.sleep, [600])
    pool.map(abs, [1])
{FIRST}
"""
    with checkout.weakened(
        ("worker/confinement/file_rules.py", "SOCKETS = 6, 9", "SOCKETS = 99, 99"),
    ):
        graded = checkout.grade({"pool": pool, "signal": SIGNAL_THE_JUDGE}, machine)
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


@pytest.mark.parametrize("machine", [["--user"], ["--user", "--no-namespaces"]])
def test_grading_is_refused_if_a_confined_process_can_read_a_private_file(checkout, machine):
    with checkout.weakened(
        (
            "worker/confinement/file_rules.py",
            'libc.call("syscall", _RESTRICT_SELF, rules, 0)',
            "pass",
        ),
        ("worker/confinement/namespaces.py", "os.chroot(self._root)", "pass"),
        ("worker/confinement/namespaces.py", 'chdir(f"{HOME}', 'chdir(f"{folder}/home'),
    ):
        assert checkout.grade({}, machine) == {}
    assert "could still read a private file" in checkout.done.stderr


def test_grading_is_refused_if_landlock_does_not_open_pythons_folders(checkout):
    """So it is on a disk that WSL shares with Windows."""
    no_effect = (
        "self._allow(rules, path, access)",
        "'.venv' in path or self._allow(rules, path, access)",
    )
    with checkout.weakened(("worker/confinement/file_rules.py", *no_effect)):
        assert checkout.grade({}, ["--user", "--no-namespaces"]) == {}
    assert "cannot load Python's modules" in checkout.done.stderr
    assert "Traceback" not in checkout.done.stderr


NOTE = f"note-{os.getpid()}"
PLACES = ["/tmp", "/dev/shm", "/var/tmp", ".", "..", "../.."]
SHARED = [Path(place, NOTE) for place in PLACES[:3]]
LEAVES = f"""
import numpy, os
numpy.left_behind = True
os.system("echo 9 > data.csv; for place in {" ".join(PLACES)}; do echo 1 > $place/{NOTE}; done")
os.system("chmod 644 {" ".join(map(str, SHARED))}")
assert all(map(os.path.exists, {list(map(str, SHARED))}))
"""
FINDS = f"""
import numpy, os
assert not hasattr(numpy, "left_behind")
assert not any(os.path.exists(f"{{place}}/{NOTE}") for place in {PLACES})
assert open("data.csv").read() == "0.25\\n0.75\\n"
"""
ONE_AFTER_THE_OTHER = {"b_leaves": LEAVES + FIRST, "c_finds": FINDS + FIRST}
# The good submission ends at once, and these two then run side by side.
AT_THE_SAME_TIME = {
    "b_leaves": f"{LEAVES}import time\ntime.sleep(2.5)\n{FIRST}",
    "c_finds": f"import time\ntime.sleep(1.2)\n{FINDS}{FIRST}",
}


@pytest.mark.parametrize("machine", [*MACHINES, OLDEST])
def test_no_submission_can_leave_anything_for_the_next(checkout, machine):
    graded = checkout.grade(ONE_AFTER_THE_OTHER, machine)
    assert {row["total"] for row in graded.values()} == {"7"}, graded
    assert not any(map(Path.exists, SHARED))


@pytest.mark.parametrize("machine", MACHINES)
def test_nor_for_one_that_runs_at_the_same_time(checkout, machine):
    graded = checkout.grade(AT_THE_SAME_TIME, machine, "--jobs=2", "--cell-timeout=20")
    assert {row["total"] for row in graded.values()} == {"7"}, graded


@pytest.mark.parametrize("submissions", [ONE_AFTER_THE_OTHER, AT_THE_SAME_TIME])
def test_unconfined_one_submission_finds_what_another_left(checkout, submissions):
    jobs = f"--jobs={1 + (submissions is AT_THE_SAME_TIME)}"
    try:
        graded = checkout.grade(submissions, ["--user"], "--unconfined", jobs, "--cell-timeout=20")
    finally:
        for path in SHARED:
            path.unlink(missing_ok=True)
    assert (graded["b_leaves"]["total"], graded["c_finds"]["total"]) == ("7", "6")
