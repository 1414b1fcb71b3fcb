"""Ottermark's code for macOS, run on Linux in a copy that believes itself to be on a Mac.

The copy cannot fork, and a library that is compiled here stands in for the system's. Set
ACCIDENTS=all to compare the two ways of starting on every accident, which takes a minute more.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import ottermark
from engine.test_accidents import ACCIDENTS
from engine.test_guards import SEARCH_MEMORY
from masters import PREAMBLE, question, run_command, write_course
from ottermark.worker import proof
from ottermark.worker.confinement import file_rules, macos
from ottermark.worker.confinement.base import Site
from small_course import FIRST, build_small, entries, processes_in, rows, submit
from systems import sandbox

HERE = Path(__file__).parent
imitated = pytest.mark.skipif(
    sys.platform != "linux"
    or not shutil.which("cc")
    or file_rules.version() < file_rules.WITH_SCOPES,
    reason="imitating a Mac takes Linux 6.12 and a C compiler",
)


class Mac:
    def __init__(self, folder):
        self.folder, self.package = folder, folder / "python" / "ottermark"
        shutil.copytree(Path(ottermark.__file__).parent, self.package)
        shutil.copy(HERE / "sandbox.py", self.package.parent)
        library = self.package.parent / "libsystem.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, HERE / "libsystem.c"], check=True)
        changes = {
            "sys.platform": "str('darwin')",
            "os.fork()": "os.abort()",
            "/usr/lib/libsandbox.1.dylib": str(library),
            "/usr/lib/libSystem.B.dylib": str(library),
            "fcntl.F_GETPATH": "-1",
            '"chflags"': '"true"',
        }
        for path in self.package.rglob("*.py"):
            text = before = path.read_text()
            for old, new in changes.items():
                text = text.replace(old, new)
            if text != before:
                path.write_text(text)
        (folder / "tmp").mkdir()

    def run(self, *arguments, **options):
        variables = {"PYTHONPATH": str(self.package.parent), "TMPDIR": str(self.folder / "tmp")}
        done = run_command(*arguments, env=os.environ | variables, **options)
        assert processes_in(self.folder / "tmp") == []
        assert list((self.folder / "tmp").iterdir()) == []
        assert "Traceback" not in done.stderr
        return done

    @contextmanager
    def changed(self, name, old, new):
        text = (path := self.package / name).read_text()
        assert old in text
        path.write_text(text.replace(old, new))
        yield
        path.write_text(text)


@pytest.fixture(scope="module")
def mac(tmp_path_factory):
    return Mac(tmp_path_factory.mktemp("mac"))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    imports = "import numpy as np\nimport numpy.polynomial"
    return build_small(folder, imports, settings="memory-mb = 100").bundle


SOME_ACCIDENTS = "loop_in_function sleeps segfault growing_list detached_child multiprocessing"
# The feedback shows a wrong answer, and so what each of these found.
FINDINGS = {
    "chance": "import random, numpy\n"
    "third = [random.random(), numpy.random.rand(), numpy.random.default_rng().random()]",
    "hashes": "third = ''.join(set('abcdefghijklmnop')), hash('a')",
    "libraries": "import sys\nthird = 'numpy.polynomial' in sys.modules, sys.getrecursionlimit()",
}
OWN_TMP = f"""
import os, numpy
os.makedirs("/tmp/made-{os.getpid()}", exist_ok=True)
numpy.savetxt("/tmp/made-{os.getpid()}/half.txt", [0.5])
third = float(open("/tmp/made-{os.getpid()}/half.txt").read())
"""


@imitated
def test_a_mixed_class_gets_the_same_grades_and_feedback_either_way(mac, small, tmp_path):
    names = ACCIDENTS if os.environ.get("ACCIDENTS") == "all" else SOME_ACCIDENTS.split()
    class_ = {name: ACCIDENTS[name][0] for name in names}
    class_ |= {name: {"third": source} for name, source in FINDINGS.items()}
    class_["secrets"] = {"first": SEARCH_MEMORY}
    class_["bundle"] = {"first": f"open('{small}', 'rb')\n{FIRST}"}
    class_["own_tmp"] = {"third": OWN_TMP}
    class_["fork_fails"] = {"third": "import multiprocessing\nthird = 1 / 0"}
    for name, changes in class_.items():
        submit(tmp_path / "sent" / f"{name}.ipynb", **changes)
    grade = ["grade", small, tmp_path / "sent", "--cell-timeout", 1, "-o"]
    forked = run_command(*grade, tmp_path / "forked")
    fresh = mac.run(*grade, tmp_path / "fresh")
    assert "macOS's sandbox (no network)" in fresh.stdout, fresh.stderr
    assert "macOS" not in forked.stdout

    def marks(way):
        columns = "status", "total", "q1", "q2", "q3"
        return {name: [row[c] for c in columns] for name, row in rows(tmp_path / way).items()}

    assert marks("fresh") == marks("forked")
    totals = {name: int(row["total"]) for name, row in rows(tmp_path / "fresh").items()}
    assert totals == {
        **{name: ACCIDENTS[name][1] for name in names},
        **dict.fromkeys(FINDINGS, 3),
        "secrets": 6,
        "bundle": 6,
        "own_tmp": 7,
        "fork_fails": 3,
    }
    assert rows(tmp_path / "fresh")["secrets"]["status"] == "ok", "the search itself must have run"
    for name in FINDINGS:
        assert entries(tmp_path / "fresh", name) == entries(tmp_path / "forked", name)
    assert "(True, 3000)" in str(entries(tmp_path / "fresh", "libraries"))
    assert "forks processes" in rows(tmp_path / "fresh")["fork_fails"]["notes"]
    assert not Path(f"/tmp/made-{os.getpid()}").exists()


@imitated
def test_starting_up_is_charged_to_no_limit(mac, small, tmp_path):
    """The imports here take more time and memory than the submission is allowed."""
    dear = "sys.held = b'x' * (150 << 20)\n    while sum(os.times()[:2]) < 0.9: pass"
    path = submit(tmp_path / "ann.ipynb", first=f"import time\ntime.sleep(0.3)\n{FIRST}")
    with mac.changed("worker/warming.py", "gc.freeze()", f"gc.freeze(); {dear}"):
        mac.run("grade", small, path, "--cell-timeout", 0.8, "-o", tmp_path / "graded")
    assert rows(tmp_path / "graded")["ann"]["total"] == "7"


@imitated
def test_the_audit_finds_the_same_either_way(mac, tmp_path):
    check = "# HIDDEN\nexpect(half).close_to(solutions.HALF)"
    write_course(
        tmp_path, PREAMBLE, question("q1", "half = 0.5  # SOLUTION", check), solutions="HALF = 0.5"
    )
    forked, fresh = run_command("audit", cwd=tmp_path), mac.run("audit", cwd=tmp_path)
    assert "1 of 1 mutants lose marks" in fresh.stdout
    assert fresh.stdout.partition("Time:")[0] == forked.stdout.partition("Time:")[0]


PROFILE = "worker/confinement/macos.sb"
FAULTS = {
    "read a private file": (
        "../sandbox.py",
        "    from ottermark",
        "    return\n    from ottermark",
    ),
    "write outside its folder": (PROFILE, "; Users' names", "(allow file-write-data) ;"),
    "reach the network": (PROFILE, "; Users' names", "(allow network*) ;"),
    "signal another process": (PROFILE, "; Users' names", "(allow signal) ;"),
    "cannot write in its own folder": (PROFILE, "file-read* file-write* ", "file-read* "),
    "would not start: the profile is not understood": (PROFILE, "(version 1)", "(version 1"),
    "lacks the sandbox": ("worker/confinement/macos.py", "libsystem.so", "absent.so"),
}


@imitated
@pytest.mark.parametrize("reason", FAULTS)
def test_grading_is_refused_unless_the_sandbox_holds(mac, small, tmp_path, reason):
    path = submit(tmp_path / "ann.ipynb", top=f"open('{tmp_path}/ran', 'w')")
    with mac.changed(*FAULTS[reason]):
        done = mac.run("grade", small, path, "-o", tmp_path / "graded")
    assert done.returncode == 1
    assert reason in done.stderr
    assert "--unconfined" in done.stderr
    assert not (tmp_path / "ran").exists()


def test_every_probe_of_the_proof_succeeds_without_confinement(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (canary := tmp_path / "canary").touch()
    waits = [sys.executable, "-c", "print(); input()"]
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(waits, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as outsider,
    ):
        outsider.stdout.readline()
        probes = proof._probes(canary, outsider.pid, server.getsockname()[1])
        for probe in probes.values():
            probe()
        outsider.send_signal(signal.SIGKILL)
    assert len(probes) == 6


@pytest.mark.parametrize("network", [False, True])
def test_the_profile_denies_by_default_and_takes_paths_as_parameters(tmp_path, network):
    (odd := tmp_path / 'a") (allow default) ("').mkdir()
    made = macos.Sandbox(Site([], tmp_path, network, False), [odd])
    forms = sandbox.parse(made._profile)
    assert forms[:2] == [["version", "1"], ["deny", "default"]]
    assert made._parameters == {"READABLE_0": str(odd)}
    assert str(tmp_path) not in made._profile
    everywhere = {
        operation
        for verb, *rest in forms
        if verb == "allow" and all(isinstance(each, str) for each in rest)
        for operation in rest
    }
    assert everywhere == {"process-fork", "file-read-metadata", "ipc-posix-sem"}
    home = ["subpath", ["param", '"HOME"']]
    assert sandbox.allowed(forms, "file-write-create") == [home]
    assert sandbox.allowed(forms, "process-info-pidinfo") == [["target", "same-sandbox"]]
    outbound = sandbox.allowed(forms, "network-outbound")
    assert (outbound != [["remote", "unix-socket", home]]) == network
