"""The seccomp rules: what neither file permissions nor Landlock can forbid."""

import ctypes
import errno
import os
import socket
import tempfile
from typing import Any

import pyprctl
import pyseccomp as seccomp
from pyseccomp import MASKED_EQ, NE, Arg

_REFUSE = seccomp.ERRNO(errno.EACCES)
_ABSENT = seccomp.ERRNO(errno.ENOSYS)
_PRETEND = seccomp.ERRNO(0)

# Other processes' memory, and kernel objects that outlive a process and so reach the next one.
_REFUSED = """
    ptrace process_vm_readv process_vm_writev pidfd_getfd open_by_handle_at truncate
    shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
    mq_open mq_unlink add_key request_key keyctl bpf perf_event_open unshare setns
    inotify_add_watch fanotify_init
"""
# These would get round the other rules, or fill a disk in one call. Libraries do without them.
_MISSING = "io_uring_setup openat2 fallocate"
# Landlock does not cover a file's attributes, and honest code such as shutil.copy sets them, so
# they succeed and do nothing. So does leaving the process group: one signal then ends them all.
_IGNORED = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes utimensat futimesat
    setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat
    file_setattr setsid setpgid setpriority ioprio_set
"""
_ONLY_ON_ITSELF = "prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler"
# Calls newer than the libseccomp of common systems. Their numbers are the same on x86 and Arm.
_NUMBERS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}
_LOW_HALF = 0xFFFFFFFF
_PR_SET_SECCOMP, _MODE_FILTER, _INSTRUCTION_BYTES = 22, 2, 8
_prctl = ctypes.CDLL(None, use_errno=True).prctl


class Filter(ctypes.Structure):
    """Compiled rules, as the kernel's ``sock_fprog``. libseccomp would compile at every load."""

    _fields_ = (("length", ctypes.c_ushort), ("program", ctypes.c_char_p))

    @classmethod
    def of(cls, rules: Any) -> "Filter":
        # Portable builds of Python, such as Gradescope gets, may lack os.memfd_create.
        with tempfile.TemporaryFile(buffering=0) as file:
            rules.export_bpf(file)
            file.seek(0)
            program = file.read()
        return cls(len(program) // _INSTRUCTION_BYTES, program)

    def load(self) -> None:
        pyprctl.set_no_new_privs()
        if _prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_MODE_FILTER), ctypes.byref(self)):
            raise OSError(ctypes.get_errno(), "seccomp refused the filter")


def general_filter(*, network: bool) -> Filter:
    """The rules for every child. Build them once and ``load`` them in each."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for names, action in ((_REFUSED, _REFUSE), (_MISSING, _ABSENT), (_IGNORED, _PRETEND)):
        for name in names.split():
            _add(rules, action, name)
    for name in _ONLY_ON_ITSELF.split():
        _add(rules, _REFUSE, name, Arg(0, NE, 0))
    # Before Linux 6.2, Landlock lets a read-only open empty a file.
    for name, flags in (("open", 1), ("openat", 2)):
        _add(rules, _REFUSE, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, os.O_TRUNC))
    # asyncio and multiprocessing need pairs of streams. A datagram pair can address other sockets.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        _add(rules, _REFUSE, "socketpair", Arg(1, MASKED_EQ, 0xF, kind))
    if network:
        _add(rules, _REFUSE, "socket", Arg(0, MASKED_EQ, _LOW_HALF, socket.AF_UNIX))
    else:
        _add(rules, _REFUSE, "socket")
    return Filter.of(rules)


def signal_filter() -> Filter:
    """Rules that let the calling process signal only itself, where nothing else sees to that."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in ("kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
        _add(rules, _REFUSE, name, Arg(0, NE, os.getpid()))
    for name in ("tkill", "pidfd_send_signal"):
        _add(rules, _REFUSE, name)
    # The owner of a file descriptor gets its SIGIO: F_SETOWN, F_SETOWN_EX, FIOSETOWN, SIOCSPGRP.
    for name, command in (("fcntl", 8), ("fcntl", 15), ("ioctl", 0x8901), ("ioctl", 0x8902)):
        _add(rules, _REFUSE, name, Arg(1, MASKED_EQ, _LOW_HALF, command))
    return Filter.of(rules)


def _add(rules: Any, action: int, name: str, *arguments: Any) -> None:
    rules.add_rule(action, _NUMBERS.get(name, name), *arguments)
