"""Which files student code may read, and how the private ones are kept from it."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ottermark.disk import real_path
from ottermark.errors import OttermarkError

_SYSTEM = """
    /bin /lib /lib64 /sbin /usr /nix/store /var/cache/fontconfig
    /etc/alternatives /etc/fonts /etc/group /etc/hosts /etc/ld.so.cache /etc/localtime
    /etc/mime.types /etc/nsswitch.conf /etc/os-release /etc/passwd /etc/protocols /etc/resolv.conf
    /etc/services /etc/timezone
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/ssl/certs /etc/ssl/openssl.cnf
    /proc/cpuinfo /proc/loadavg /proc/meminfo /proc/stat /sys/devices/system/cpu /sys/fs/cgroup
    /dev/random /dev/urandom /dev/zero
"""
# /System as a whole will not do, since /System/Volumes/Data is a second name for users' files.
if sys.platform == "darwin":
    _SYSTEM += """
        /System/Library /System/Cryptexes/OS /System/Volumes/Preboot/Cryptexes/OS /Library/Apple
        /Library/Fonts /var/db/dyld /var/db/timezone /var/select /etc/apache2/mime.types
        /etc/ssl/cert.pem /opt/homebrew/Cellar /opt/homebrew/etc/ca-certificates /opt/homebrew/lib
        /opt/local/lib
    """
# People keep their own work here, in containers above all.
_NOT_SYSTEM = (Path("/usr/src"), Path("/usr/local/src"))
# Where every user may write. Without Landlock, what a spare user leaves here is swept away.
SHARED_FOLDERS = ("/tmp", "/var/tmp", "/var/crash", "/dev/shm", "/dev/mqueue", "/run/lock")


def environment() -> list[Path]:
    """The Python environment: the interpreter, its libraries and the framework."""
    return sorted({real_path(root) for root in _environment_as_named() if root.exists()})


def _environment_as_named() -> list[Path]:
    parts = ("bin", "etc/jupyter", "include", "lib", "lib64", "share", "ssl", "pyvenv.cfg")
    roots = [Path(prefix, part) for prefix in {sys.prefix, sys.base_prefix} for part in parts]
    if framework := getattr(sys, "_framework", ""):  # On macOS, these are the interpreter itself.
        roots += [Path(sys.base_prefix, part) for part in (framework, "Frameworks", "Resources")]
    return [*roots, *map(Path, sys.path), Path(sys.executable), Path(__file__).parents[2]]


def readable(private: Iterable[Path]) -> list[Path]:
    """The environment and the system's programs, less any private path that lies inside them."""
    system = [real_path(Path(path)) for path in _SYSTEM.split() if os.path.exists(path)]
    in_use = [folder for folder in _NOT_SYSTEM if any(folder.glob("*"))]
    roots = {*_without(system, in_use), *environment()}
    allowed = list(_without(roots, list(private)))
    return [path for path in allowed if not any(other in path.parents for other in allowed)]


def links_to(shown: list[Path]) -> set[Path]:
    """The links outside ``shown`` by which the environment and the system's files are named."""
    links: set[Path] = set()
    waiting = [*_environment_as_named(), *map(Path, _SYSTEM.split())]
    while waiting:
        name = waiting.pop()
        for step in filter(os.path.islink, (name, *name.parents)):
            if (link := step.parent.resolve() / step.name) not in links:
                links.add(link)
                waiting.append(link.parent / link.readlink())
    return {link for link in links if not any(map(link.is_relative_to, shown))}


def _without(roots: Iterable[Path], private: list[Path]) -> Iterator[Path]:
    for root in roots:
        if root in private:
            continue
        if any(root in path.parents for path in private):
            yield from _without(root.iterdir(), private)
        else:
            yield root


def closed_to_others(path: Path, *, from_the_top: bool = True) -> Path | None:
    """The file or folder that keeps other users from ``path``, if there is one."""
    for folder in reversed(path.parents) if from_the_top else ():
        if not folder.stat().st_mode & stat.S_IXOTH:
            return folder
    return None if path.stat().st_mode & (stat.S_IROTH | stat.S_IXOTH) else path


def close_to_others(private: Iterable[Path], keep: list[Path]) -> None:
    """Take other users' permissions off the private paths, but leave a way through to ``keep``."""
    for path in private:
        if path in keep or path.is_symlink() or not path.exists() or closed_to_others(path):
            continue
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & stat.S_ISVTX or len(path.parts) == 1:
            raise OttermarkError(
                f"{path} is shared by all users, so student code cannot be kept out of it: "
                "give the course and the submissions a folder of their own."
            )
        if any(path in kept.parents for kept in keep):
            close_to_others(path.iterdir(), keep)
        else:
            path.chmod(mode & ~stat.S_IRWXO)
