"""The Landlock rules: read the environment, write in one folder, signal only one's own."""

import os
from pathlib import Path

from landlockpy import AccessFS, AccessNet, Ruleset, Scope

_READ = AccessFS.READ_FILE | AccessFS.EXECUTE
_BROWSE = _READ | AccessFS.READ_DIR
_DISCARD = _READ | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_SCOPES = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET


class FileRules:
    def __init__(self, readable: list[Path]) -> None:
        self._allowed = [(str(path), _BROWSE if path.is_dir() else _READ) for path in readable]
        self._allowed += [("/proc/self", _BROWSE), (os.devnull, _DISCARD)]
        # A path that cannot be opened fails the run now, and not each submission.
        self._ruleset().close()

    def restrict_to(self, folder: Path) -> None:
        with self._ruleset() as rules:
            rules.allow_path(folder, rules.handled_fs)
            rules.restrict()

    def _ruleset(self) -> Ruleset:
        rules = Ruleset(handled_net=AccessNet.NONE, scoped=_SCOPES)
        for path, access in self._allowed:
            rules.allow_path(path, access)
        return rules
