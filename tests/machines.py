"""Runs a command as another machine would.

python machines.py [OPTION...] COMMAND...

    --user            as an ordinary user
    --docker          as root with only the capabilities that Docker gives
    --no-namespaces   where namespaces cannot be made, as on Ubuntu 24.04 or in a container
    --no-landlock     where there is no Landlock either
    --old-docker      where asking for Landlock is forbidden, and so are namespaces
    --no-broker       where seccomp cannot ask another process, as before Linux 5
"""

import errno
import itertools
import os
import shutil
import sys
import sysconfig
from pathlib import Path

NOBODY = 65534
_DOCKERS_CAPABILITIES = """
    AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP
    SETGID SETPCAP SETUID SYS_CHROOT
"""
_NAMESPACES = ("unshare", "setns")
_LANDLOCK = ("landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self")
_WITH_LISTENER = 8


def public_python(folder):
    """A copy of this Python, its libraries and Ottermark that any user can run.

    An interpreter under a private home folder is out of reach of every other user.
    """
    import ottermark

    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    library = folder / "lib" / version
    skipped = shutil.ignore_patterns(
        "site-packages", "test", "tests", "*.pth", "playwright", "mypy*"
    )
    shutil.copytree(sysconfig.get_path("stdlib"), library, copy_function=_link, ignore=skipped)
    packages = library / ("site-packages" if sys.base_prefix != "/usr" else "dist-packages")
    shutil.copytree(sysconfig.get_path("purelib"), packages, copy_function=_link, ignore=skipped)
    # A true copy, so that a test may weaken it.
    shutil.rmtree(packages / "ottermark", ignore_errors=True)
    shutil.copytree(Path(ottermark.__file__).parent, packages / "ottermark")
    for shared in Path(sys.base_prefix, "lib").glob("libpython*"):
        _link(shared, folder / "lib" / shared.name)
    (folder / "bin").mkdir()
    return Path(shutil.copy(Path(sys.executable).resolve(), folder / "bin" / "python"))


def _link(source, target):
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copy2(source, target)


def withhold(*options):
    """Make what the options name look absent to this process and all that it starts."""
    import pyseccomp

    absent, forbidden = pyseccomp.ERRNO(errno.ENOSYS), pyseccomp.ERRNO(errno.EPERM)
    refusals = {
        "--no-namespaces": dict.fromkeys(_NAMESPACES, forbidden),
        "--no-landlock": dict.fromkeys(_NAMESPACES + _LANDLOCK, absent),
        "--old-docker": dict.fromkeys(_NAMESPACES + _LANDLOCK, forbidden),
    }
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for option in refusals.keys() & options:
        for name, answer in refusals[option].items():
            rules.add_rule(answer, name)
    if "--no-broker" in options:
        listening = pyseccomp.Arg(1, pyseccomp.MASKED_EQ, _WITH_LISTENER, _WITH_LISTENER)
        rules.add_rule(pyseccomp.ERRNO(errno.EINVAL), "seccomp", listening)
    rules.load()


def keep_dockers_capabilities():
    import pyprctl

    kept = {pyprctl.Cap[name] for name in _DOCKERS_CAPABILITIES.split()}
    pyprctl.capbset.limit(*kept)
    pyprctl.CapState(effective=kept, permitted=kept, inheritable=set()).set_current()


if __name__ == "__main__":
    options = list(itertools.takewhile(lambda word: word.startswith("--"), sys.argv[1:]))
    command = sys.argv[1 + len(options) :]
    withhold(*options)
    if "--docker" in options:
        keep_dockers_capabilities()
    if "--user" in options and os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    os.execv(command[0], command)
