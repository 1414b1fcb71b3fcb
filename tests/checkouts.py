"""A course, its bundle, its submissions and Python in one folder, graded as on other machines."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

import machines
from small_course import build_small, processes_in, rows, submit

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can take a spare user")

MACHINES = [
    pytest.param([], id="root", marks=as_root),
    pytest.param(["--user"], id="user"),
    pytest.param(["--user", "--no-namespaces"], id="user-without-namespaces"),
    pytest.param(["--docker", "--no-namespaces"], id="docker", marks=as_root),
    pytest.param(["--docker", "--old-docker"], id="docker-without-landlock", marks=as_root),
]
# Gradescope's kernel is as old as this.
OLDEST = pytest.param(["--docker", "--no-landlock", "--no-broker"], id="oldest", marks=as_root)


class Checkout:
    def __init__(self, folder, **options):
        self.folder = folder
        self.python = machines.public_python(folder / "course" / ".venv")
        self.course = folder / "course"
        self.bundle = build_small(self.course, **options).bundle
        self.submissions = self.course / "submissions"
        self.graded = self.course / "graded"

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
