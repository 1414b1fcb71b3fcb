"""The Landlock rules: read the environment, write in one's own folders, signal only one's own."""

import os
from collections.abc import Iterable
from pathlib import Path

import landlockpy
from landlockpy import AccessFS, AccessNet, Ruleset, Scope

_READ = AccessFS.READ_FILE | AccessFS.EXECUTE
_BROWSE = _READ | AccessFS.READ_DIR
_DISCARD = _READ | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_SCOPES = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET
# The first versions that keep signals and abstract sockets, and then all Unix sockets, inside.
WITH_SCOPES, WITH_UNIX_SOCKETS = 6, 9


def version() -> int:
    """0 where there is no Landlock, or where a container forbids asking for it."""
    try:
        return landlockpy.abi_version()
    except landlockpy.LandlockError:
        return 0


class FileRules:
    def __init__(self, readable: Iterable[Path]) -> None:
        self._allowed = [
            (str(path), _BROWSE if path.is_dir() else _READ)
            for path in readable
            if not path.is_symlink()
        ]
        self._allowed += [("/proc/self", _BROWSE), (os.devnull, _DISCARD)]

    def restrict_to(self, own: Iterable[Path | str], without_links: Iterable[Path] = ()) -> None:
        """No link can be made in, or moved into, the folders ``without_links``."""
        with Ruleset(handled_net=AccessNet.NONE, scoped=_SCOPES) as rules:
            for path, access in self._allowed:
                rules.allow_path(path, access)
            for folder in own:
                rules.allow_path(folder, rules.handled_fs)
            for folder in without_links:
                rules.allow_path(folder, rules.handled_fs & ~(AccessFS.MAKE_SYM | AccessFS.REFER))
            rules.restrict()
