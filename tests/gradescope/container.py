"""Runs a command on layered root file systems, with what Docker gives a container by default.

That is root with fourteen capabilities, and a kernel as old as Gradescope's. The mounts and
processes are in namespaces of their own, and so are gone when the command ends.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

MEMORY_MB = 768
_CGROUPS = Path("/sys/fs/cgroup")
_HALF_A_CORE = 50_000


def run(layers, top, command, *, environment=(), cgroups=()):
    """Run a shell command on `layers`, the lowest first. What it changes goes into `top`."""
    with tempfile.TemporaryDirectory(dir=top.parent) as spare:
        plan = json.dumps([[*map(str, layers)], str(top), spare, [*map(str, cgroups)], command])
        variables = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", **dict(environment)}
        namespaces = ["unshare", "--mount", "--propagation=private", "--pid", "--kill-child"]
        return subprocess.run(
            [*namespaces, sys.executable, __file__, plan, json.dumps(variables)],
            env={"PATH": os.environ["PATH"], "PYTHONPATH": str(Path(__file__).parents[1])},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1800,
            check=False,
        )


@contextmanager
def gradescopes_limits():
    """Yield new cgroups of 768 MB and half a core, the one that counts memory first."""
    memory = MEMORY_MB << 20
    if (_CGROUPS / "cgroup.controllers").exists():
        wanted = {_CGROUPS: {"memory.max": memory, "memory.swap.max": 0, "cpu.max": _HALF_A_CORE}}
    else:
        lines = Path("/proc/self/cgroup").read_text().splitlines()
        ours = {
            controller: _CGROUPS / controller / path.lstrip("/")
            for _, controllers, path in (line.split(":", 2) for line in lines)
            for controller in controllers.split(",")
        }
        wanted = {
            ours["memory"]: {"memory.limit_in_bytes": memory, "memory.swappiness": 0},
            ours["cpu"]: {"cpu.cfs_quota_us": _HALF_A_CORE},
        }
    with ExitStack() as stack:
        groups = []
        for parent, settings in wanted.items():
            groups.append(group := Path(tempfile.mkdtemp(prefix="ottermark-", dir=parent)))
            stack.callback(group.rmdir)
            for name, value in settings.items():
                (group / name).write_text(str(value))
        yield groups


def peak_mb(group):
    (peak,) = [*group.glob("memory.peak"), *group.glob("memory.max_usage_in_bytes")]
    return int(peak.read_text()) >> 20


def _mount(kind, target, options):
    target.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "-t", kind, "-o", options, kind, target], check=True)


def _enter(layers, top, spare, cgroups, command, variables):
    import pyprctl  # noqa: F401
    import pyseccomp  # noqa: F401  (These cannot be imported from inside.)

    from machines import keep_dockers_capabilities, withhold

    root, work = Path(spare, "root"), Path(spare, "work")
    work.mkdir()
    _mount("overlay", root, f"lowerdir={':'.join(reversed(layers))},upperdir={top},workdir={work}")
    _mount("proc", root / "proc", "nosuid")
    _mount("tmpfs", root / "dev/shm", "size=64m")
    if cgroups:
        unified = Path(cgroups[0], "memory.max").exists()
        seen_at = root / "sys/fs/cgroup" / ("" if unified else "memory")
        seen_at.mkdir(parents=True, exist_ok=True)
        subprocess.run(["mount", "--bind", "-o", "ro", cgroups[0], seen_at], check=True)
    for group in cgroups:
        Path(group, "cgroup.procs").write_text("0")
    os.chroot(root)
    os.chdir("/autograder")
    withhold("--no-landlock", "--no-broker")
    keep_dockers_capabilities()
    # The shell stays as process 1, where Gradescope's harness is.
    os.execve("/bin/bash", ["bash", "-c", f"{command}\nexit $?"], variables)


if __name__ == "__main__":
    _enter(*json.loads(sys.argv[1]), json.loads(sys.argv[2]))
