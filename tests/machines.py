"""Runs a command as another machine would: as an ordinary user, or without Landlock.

python machines.py [--user] [--no-landlock] COMMAND...
"""

import errno
import os
import shutil
import sys
import sysconfig
from pathlib import Path

NOBODY = 65534
_WITHHELD = (
    "landlock_create_ruleset",
    "landlock_add_rule",
    "landlock_restrict_self",
    "unshare",
    "setns",
)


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


def withhold_landlock():
    """Make Landlock and namespaces look absent to this process and all that it starts."""
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in _WITHHELD:
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name)
    rules.load()


if __name__ == "__main__":
    options = [word for word in sys.argv[1:3] if word.startswith("--")]
    command = sys.argv[1 + len(options) :]
    if "--no-landlock" in options:
        withhold_landlock()
    if "--user" in options and os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    os.execv(command[0], command)
