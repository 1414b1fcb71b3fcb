"""The system's libseccomp, which knows each processor's system calls and compiles rules on them.

The numbers are those of its ``seccomp.h``.
"""

import ctypes
import os
import tempfile
from collections.abc import Iterable
from functools import cache

ALLOW, NOTIFY, ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
NE, EQ, GT, MASKED_EQ = 1, 4, 6, 7


class Arg(ctypes.Structure):
    """A condition on one argument of a call. ``MASKED_EQ`` takes a mask and then a value."""

    _fields_ = (
        ("position", ctypes.c_uint),
        ("comparison", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


# What to do about which call, and when.
Rule = tuple[int, int, tuple[Arg, ...]]


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    library.seccomp_release.restype = None
    return library


def number_of(name: str) -> int:
    """It is negative for a call that this processor lacks. A rule on that does nothing."""
    return int(_library().seccomp_syscall_resolve_name(name.encode()))


def compile_rules(rules: Iterable[Rule]) -> bytes:
    """A program that allows all other calls. Raises ``OSError`` if libseccomp is missing or old."""
    library = _library()
    context = ctypes.c_void_p(library.seccomp_init(ctypes.c_uint32(ALLOW)))
    try:
        for action, number, conditions in rules:
            array = (Arg * len(conditions))(*conditions)
            _check(library.seccomp_rule_add_array(context, action, number, len(array), array))
        # Portable builds of Python, such as Gradescope gets, may lack os.memfd_create.
        with tempfile.TemporaryFile(buffering=0) as file:
            _check(library.seccomp_export_bpf(context, file.fileno()))
            file.seek(0)
            return file.read()
    finally:
        library.seccomp_release(context)


def _check(status: int) -> None:
    if status < 0:
        raise OSError(-status, os.strerror(-status))
