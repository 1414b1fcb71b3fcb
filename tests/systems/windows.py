"""Runs `ottermark` without what native Windows lacks: python windows.py ARGUMENT...

Only Ottermark is told that this is Windows, since other libraries would load their compiled parts
for it. Only Ottermark is refused the missing modules, for the same reason.
"""

import builtins
import os
import select
import signal
import socket
import subprocess
import sys
from types import ModuleType

_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios"}
_NAMES = {
    os: "chown chroot fork getegid geteuid getuid killpg nice pread pwrite sched_getaffinity "
    "setsid O_DIRECTORY O_NOFOLLOW O_NONBLOCK O_PATH WNOHANG",
    select: "epoll poll POLLIN POLLOUT",
    signal: "setitimer siginterrupt SIGALRM SIGHUP SIGKILL SIGPROF SIGURG SIGUSR2 SIGWINCH",
    socket: "recv_fds send_fds AF_UNIX",
    sys: "",
}
_import, _start = builtins.__import__, subprocess.Popen.__init__


class _OnWindows(ModuleType):
    def __getattr__(self, name):
        real = sys.modules[self.__name__]
        if name in _NAMES[real].split():
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return "win32" if (real, name) == (sys, "platform") else getattr(real, name)

    def __setattr__(self, name, value):
        setattr(sys.modules[self.__name__], name, value)


def _import_on_windows(name, globals=None, *rest, **options):
    ours = (globals or {}).get("__name__", "").startswith("ottermark")
    if ours and name in _MODULES:
        raise ModuleNotFoundError(f"No module named {name!r}")
    module = _import(name, globals, *rest, **options)
    return _OnWindows(module.__name__) if ours and module in _NAMES else module


def _start_on_windows(self, *arguments, **options):
    assert not options.get("pass_fds") and not options.get("preexec_fn")
    _start(self, *arguments, **options)


if __name__ == "__main__":
    builtins.__import__, subprocess.Popen.__init__ = _import_on_windows, _start_on_windows
    from ottermark.cli import main

    main(prog_name="ottermark")
