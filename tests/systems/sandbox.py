"""Reads a profile of macOS's sandbox, and imitates it with Landlock and seccomp.

This shows what our profile says, and not that macOS agrees.
"""

import ctypes
import itertools
import os
import re
import socket
from pathlib import Path

_TOKEN = re.compile(r';.*|"[^"\n]*"|[()]|[^\s()";]+|"')


def parse(profile):
    """Each form as a nested list."""
    open_forms = [[]]
    for token in _TOKEN.findall(profile):
        assert token != '"', "a string is not closed"
        if token == "(":
            open_forms.append([])
        elif token == ")":
            open_forms[-2].append(open_forms.pop())
        elif not token.startswith(";"):
            open_forms[-1].append(token)
    (forms,) = open_forms
    return forms


def allowed(forms, operation):
    """The filters under which an operation is allowed. None stands for everywhere."""
    found = []
    for verb, *rest in forms:
        names = [each for each in rest if isinstance(each, str)]
        if any(name == "default" or _covers(name, operation) for name in names):
            filters = [each for each in rest if isinstance(each, list)]
            assert verb == "allow" or not filters
            found = [*found, *(filters or [None])] if verb == "allow" else []
    return found


def _covers(name, operation):
    return name == operation or (name.endswith("*") and operation.startswith(name[:-1]))


def enter(profile, address):
    from ottermark.worker.confinement import file_rules, syscalls, users

    array = ctypes.cast(address, ctypes.POINTER(ctypes.c_char_p))
    words = [os.fsdecode(word) for word in itertools.takewhile(bool, array)]
    parameters = dict(zip(words[::2], words[1::2], strict=True))
    forms = parse(profile)

    def paths(operation):
        for kind, path in (each or ["subpath", '"/"'] for each in allowed(forms, operation)):
            path = parameters[path[1].strip('"')] if path[0] == "param" else path.strip('"')
            if path != "/dev/fd" and (kind == "subpath" or not os.path.isdir(path)):
                yield path

    network = None
    if not any(e is None or e[:2] == ["remote", "ip"] for e in allowed(forms, "network-outbound")):
        (rules := syscalls.Rules()).allow_sockets({socket.AF_UNIX})
        network = rules.compiled()
    scoped = None not in allowed(forms, "signal")
    version = file_rules.WITH_SCOPES - (not scoped)
    # Linux describes processes in /proc. Landlock hides others' variables, except from root.
    files = file_rules.FileRules(map(Path, ["/proc", *paths("file-read-data")]), version)
    files._allowed += [(path, file_rules._WRITE_FILE) for path in paths("file-write-data")]
    semaphores = ["/dev/shm"] if allowed(forms, "ipc-posix-sem") else []
    files.restrict_to([*paths("file-write-create"), *semaphores])
    users.give_up_rights(None)
    if network:
        network.load()
