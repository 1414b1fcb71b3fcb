"""Starts the nursery's process, with nothing of the caller's that student code should not see."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ottermark.channel import Channel
from ottermark.disk import real_path
from ottermark.engine.plan import SCRATCH_PREFIX
from ottermark.worker.starting import python_command

# Some machines cannot load Python or its libraries without these.
_NEEDED_TO_LOAD = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
# A submission has one core's worth of threads unless it asks for more, on any machine. Threads
# that wait must sleep and not spin, or a busy machine would use up the student's time.
THREADS = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "RAYON")},
    "LOKY_MAX_CPU_COUNT": "1",
    "POLARS_MAX_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "16",  # This is the most that code may ask numba for.
    "OMP_WAIT_POLICY": "passive",
    "OPENBLAS_THREAD_TIMEOUT": "4",
}


class Launch:
    """A nursery that loads Ottermark, and then waits for a pool to send it a plan.

    It can be started before the bundle has been read. It imports nothing from ``private``.
    """

    def __init__(self, private: Iterable[Path]) -> None:
        # macOS's own folder has so long a name that no socket in a worker's folder would fit.
        parent = "/tmp" if tempfile.gettempdir().startswith("/var/folders/") else None
        self.scratch = real_path(Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent)))
        self.scratch.chmod(0o711)
        import_path = _import_path([self.scratch, *map(real_path, private)])
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                python_command("ottermark.engine.nursery", theirs.fileno(), import_path),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd=self.scratch,
                env=_environment(self.scratch),
                umask=0o022,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for us. The others end when we do.
            )
        self.control = Channel(ours)

    def close(self) -> None:
        """Wait until the nursery has ended, and has removed its folder."""
        self.control.close()
        self._process.wait()


def _import_path(private: list[Path]) -> list[str]:
    """Our import path, less the folders that are on it only because we were started in them."""
    unwanted = {Path.cwd(), *(folder for path in private for folder in (path, *path.parents))}
    if not sys.flags.safe_path and sys.argv[0] not in ("", "-c", "-m"):
        unwanted.add(real_path(Path(sys.argv[0])).parent)
    folders = [real_path(Path(entry)) for entry in sys.path]
    framework = real_path(Path(__file__)).parents[2]
    return [
        str(folder)
        for folder in folders
        if folder == framework or not (folder in unwanted or (folder / "solutions").is_dir())
    ]


def _environment(scratch: Path) -> dict[str, str]:
    """An environment made from nothing, since student code can read it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        "PATH": os.pathsep.join(
            [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
        ),
        "HOME": str(scratch),
        "IPYTHONDIR": str(scratch),
        "USER": "student",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        # Without its list of fonts, Matplotlib takes seconds to start.
        "MPLCONFIGDIR": str(cache / "ottermark"),
        # Without this, macOS ends many a process that a student's code has forked.
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
        **THREADS,
        **{name: os.environ[name] for name in _NEEDED_TO_LOAD if name in os.environ},
    }
