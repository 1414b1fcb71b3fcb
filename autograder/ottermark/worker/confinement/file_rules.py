"""The Landlock rules: read the environment, write in one's own folders, signal only one's own.

The numbers are those of the kernel's ``linux/landlock.h``.
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

from ottermark.worker.confinement import libc, rights

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_SYM, _REFER, _TRUNCATE = 1 << 12, 1 << 13, 1 << 14
_SCOPE_ABSTRACT_SOCKETS, _SCOPE_SIGNALS = 1, 2
# How many rights over files there are, from each version that added one.
_RIGHTS_SINCE = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}

_READ = _READ_FILE | _EXECUTE
_BROWSE = _READ | _READ_DIR
_DISCARD = _READ | _WRITE_FILE | _TRUNCATE
_SCOPES = _SCOPE_SIGNALS | _SCOPE_ABSTRACT_SOCKETS
# The first versions that keep signals and abstract sockets, and then all Unix sockets, inside.
WITH_SCOPES, WITH_UNIX_SOCKETS = 6, 9


def version() -> int:
    """0 where there is no Landlock, or where a container forbids asking for it."""
    try:
        return libc.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


class FileRules:
    """Whatever this version of Landlock can forbid is forbidden, unless a rule allows it."""

    def __init__(self, readable: Iterable[Path], version: int) -> None:
        count = max((n for since, n in _RIGHTS_SINCE.items() if since <= version), default=0)
        self._every_right = (1 << count) - 1
        # An older kernel accepts the later fields as long as they are zero.
        scopes = _SCOPES if version >= WITH_SCOPES else 0
        self._handled = struct.pack("3Q", self._every_right, 0, scopes)
        self._allowed = [
            (str(path), _BROWSE if path.is_dir() else _READ)
            for path in readable
            if not path.is_symlink()
        ]
        self._allowed += [("/proc/self", _BROWSE), (os.devnull, _DISCARD)]

    def restrict_to(self, own: Iterable[str], without_links: Iterable[str] = ()) -> None:
        """No link can be made in, or moved into, the folders ``without_links``."""
        rules = libc.call("syscall", _CREATE_RULESET, self._handled, len(self._handled), 0)
        try:
            for path, access in self._allowed:
                self._allow(rules, path, access)
            for folder in own:
                self._allow(rules, folder, self._every_right)
            for folder in without_links:
                self._allow(rules, folder, ~(_MAKE_SYM | _REFER))
            rights.gain_no_more()
            libc.call("syscall", _RESTRICT_SELF, rules, 0)
        finally:
            os.close(rules)

    def _allow(self, rules: int, path: str, access: int) -> None:
        handle = os.open(path, os.O_PATH)
        try:
            rule = struct.pack("=Qi", access & self._every_right, handle)
            libc.call("syscall", _ADD_RULE, rules, _PATH_BENEATH, rule, 0)
        finally:
            os.close(handle)
