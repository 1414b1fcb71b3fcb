"""Builds an image from a bundle and grades in it, as Gradescope does."""

import json
import os
import platform
import shutil
import ssl
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gradescope import container, layout

_OFFERED = "/opt/offered"
_FROM_THIS_MACHINE = ("OPENBLAS_CORETYPE", "http_proxy", "https_proxy", "no_proxy")
_BUILD = """
    cp source/run_autograder . && chmod +x run_autograder &&
    bash /autograder/source/setup.sh && rm -rf /tmp/* /var/tmp/*
"""


def make_base(folder, suite):
    """A minimal system with the python3 and pip that Gradescope's harness has."""
    if (folder / "usr/bin/pip3").exists():
        return folder
    ubuntu = Path("/usr/share/debootstrap/scripts", suite).resolve().name == "gutsy"
    options = ["--variant=minbase", "--include=python3,python3-pip,ca-certificates"]
    options += ["--components=main,universe"] if ubuntu else []
    command = ["unshare", "--mount", "debootstrap", *options, suite, folder]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return folder


def make_network_layer(folder, *, offer_python):
    """What setup.sh needs to reach this machine's network, and the variables that go with it."""
    (folder / "etc").mkdir()
    for name in ("hosts", "resolv.conf"):
        shutil.copyfile(f"/etc/{name}", folder / "etc" / name)
    variables = {}
    if trusted := ssl.get_default_verify_paths().cafile:
        shutil.copyfile(trusted, folder / "etc/trusted.crt")
        variables |= dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT"), "/etc/trusted.crt")
    if offer_python:
        _offer_python(folder / _OFFERED.lstrip("/"))
        variables["UV_PYTHON_DOWNLOADS_JSON_URL"] = f"{_OFFERED}/downloads.json"
    folder.chmod(0o755)
    return variables


def _offer_python(folder):
    """Let uv install conda-forge's Python from a file, in place of the one that it downloads."""
    major, minor = sys.version_info[:2]
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as spare:
        create = ["micromamba", "create", "-qy", "-p", f"{spare}/python", "-c", "conda-forge"]
        subprocess.run([*create, "--always-copy", f"python={major}.{minor}"], check=True)
        version = subprocess.check_output([f"{spare}/python/bin/python", "-V"], text=True)
        left_out = ["--exclude=conda-meta", "--exclude=__pycache__", "--exclude=site-packages/*"]
        pack = ["tar", "-I", "gzip -1", "-cf", folder / "python.tar.gz", *left_out, "python"]
        subprocess.run(pack, cwd=spare, check=True)
    download = {
        "name": "cpython",
        "arch": {"family": platform.machine(), "variant": None},
        "os": "linux",
        "libc": "gnu",
        "major": major,
        "minor": minor,
        "patch": int(version.rpartition(".")[2]),
        "url": f"file://{_OFFERED}/python.tar.gz",
    }
    (folder / "downloads.json").write_text(json.dumps({"offered": download}))


class Stopwatch:
    def __enter__(self):
        self._start = os.times()
        return self

    def __exit__(self, *_):
        spent = [now - then for now, then in zip(os.times(), self._start, strict=True)]
        _, _, user, system, self.clock = spent
        self.processor = user + system

    def __str__(self):
        return f"{self.clock:.1f} s ({self.processor:.1f} s of CPU)"


@dataclass
class Run:
    results: dict
    output: str
    time: Stopwatch
    peak_mb: int
    changes: Path


class Image:
    """`top` holds all that the bundle and its setup.sh changed in the base."""

    def __init__(self, bundle, base, network, variables, folder, *, prepare="true"):
        self.base, self._folder = base, folder
        self._variables = {n: os.environ[n] for n in _FROM_THIS_MACHINE if n in os.environ}
        self.top = self._new_layer()
        layout.unpack(bundle, self.top / "autograder")
        with Stopwatch() as self.setup_time:
            self.setup = container.run(
                [base, network],
                self.top,
                f"{prepare} && {_BUILD.strip()}",
                environment=self._variables | variables,
            )

    def shell(self, command):
        return container.run([self.base, self.top], self._new_layer(), command)

    def grade(self, *files, metadata=None, prepare="true"):
        """Grade in a new container. `prepare` is a shell command to run in it first."""
        top = self._new_layer()
        layout.deliver(top / "autograder", *files, metadata=metadata)
        with container.gradescopes_limits() as cgroups, Stopwatch() as time:
            done = container.run(
                [self.base, self.top],
                top,
                f"{prepare} && /autograder/run_autograder",
                environment=self._variables,
                cgroups=cgroups,
            )
            peak = container.peak_mb(cgroups[0])
        return Run(layout.results(top / "autograder"), done.stdout, time, peak, top)

    def forget_cached_pages(self):
        """A container is charged only for the pages that it is the first to read."""
        for path in self.top.rglob("*"):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    @property
    def size_mb(self):
        return int(subprocess.check_output(["du", "-sm", self.top / "opt/ottermark"]).split()[0])

    def _new_layer(self):
        layer = Path(tempfile.mkdtemp(dir=self._folder))
        layer.chmod(0o755)
        return layer
