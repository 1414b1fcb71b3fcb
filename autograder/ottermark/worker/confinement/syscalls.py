"""The seccomp rules: what neither file permissions, namespaces nor Landlock can forbid."""

import ctypes
import errno
import os
import socket
from collections.abc import Iterable, Set

from ottermark.worker.confinement import libc, libseccomp, rights
from ottermark.worker.confinement.libseccomp import EQ, ERRNO, GT, MASKED_EQ, NE, NOTIFY, Arg, Rule

_REFUSE, _ABSENT, _PRETEND = ERRNO | errno.EACCES, ERRNO | errno.ENOSYS, ERRNO

# Other processes' memory, and kernel objects that outlive a process and so reach the next one.
_REFUSED = """
    ptrace process_vm_readv process_vm_writev pidfd_getfd open_by_handle_at
    shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
    mq_open mq_unlink add_key request_key keyctl bpf perf_event_open unshare setns
    inotify_add_watch fanotify_init
"""
# These would get round the other rules, or fill a disk in one call. Libraries do without them.
_MISSING = "io_uring_setup openat2 fallocate"
# Landlock does not cover these, and honest code such as shutil.copy makes them, so they succeed
# and do nothing.
_IGNORED = """
    chown fchown lchown fchownat utime utimes futimesat
    setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat
    file_setattr setpriority ioprio_set
"""
_ONLY_ON_ITSELF = "prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler"
SIGNALS = ("kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
# Calls newer than the libseccomp of common systems. Their numbers are the same on x86 and Arm.
_NUMBERS = {
    "faccessat2": 439,
    "fchmodat2": 452,
    "setxattrat": 463,
    "removexattrat": 466,
    "file_setattr": 469,
}
_LOW_HALF, _SOCKET_KIND, _EMPTY_PATH = 0xFFFFFFFF, 0xF, 0x1000
_SET_FILTER, _WITH_LISTENER, _INSTRUCTION_BYTES = 1, 8, 8


def number_of(name: str) -> int:
    return _NUMBERS.get(name) or libseccomp.number_of(name)


class Filter(ctypes.Structure):
    """Compiled rules, as the kernel's ``sock_fprog``. libseccomp would compile at every load."""

    _fields_ = (("length", ctypes.c_ushort), ("program", ctypes.c_char_p))

    def __init__(self, rules: Iterable[Rule]) -> None:
        program = libseccomp.compile_rules(rules)
        super().__init__(len(program) // _INSTRUCTION_BYTES, program)
        self._seccomp = number_of("seccomp")

    def load(self, *, listener: bool = False) -> int:
        """With ``listener``, return the descriptor on which the broker hears of calls."""
        rights.gain_no_more()
        flags = _WITH_LISTENER if listener else 0
        return libc.call("syscall", self._seccomp, _SET_FILTER, flags, ctypes.byref(self))


class Rules:
    """Starts with the rules for every worker. Each method adds those that some machines need."""

    def __init__(self) -> None:
        self._rules: list[Rule] = []
        for names, action in ((_REFUSED, _REFUSE), (_MISSING, _ABSENT), (_IGNORED, _PRETEND)):
            self._add(action, names)
        self._add(_REFUSE, _ONLY_ON_ITSELF, Arg(0, NE, 0))
        # Before Linux 6.2, Landlock lets a read-only open empty a file.
        for name, flags in (("open", 1), ("openat", 2)):
            self._add(_REFUSE, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, os.O_TRUNC))

    def keep_one_group(self) -> None:
        """Leaving the process group does nothing, so that one signal ends every process."""
        self._add(_PRETEND, "setsid setpgid")

    def forbid_attributes(self) -> None:
        """For where a file's owner could change its mode, dates or length, and nobody can ask."""
        self._add(_PRETEND, "chmod fchmod fchmodat fchmodat2")
        self._add(_REFUSE, "utimensat truncate")

    def allow_sockets(self, families: Set[int], *, streams_only: bool = False) -> None:
        self._add(_REFUSE, "socket", Arg(0, GT, socket.AF_NETLINK))
        for family in set(range(socket.AF_NETLINK + 1)) - families:
            self._add(_REFUSE, "socket", Arg(0, EQ, family))
        # A datagram can be addressed to any socket, with no connection to refuse.
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            of_kind = Arg(1, MASKED_EQ, _SOCKET_KIND, kind)
            if streams_only or socket.AF_UNIX not in families:
                self._add(_REFUSE, "socketpair", of_kind)
            if streams_only:
                self._add(_REFUSE, "socket", of_kind)
        # So can the first message of a stream, by TCP Fast Open.
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)) if streams_only else ():
            fast_open = Arg(flags, MASKED_EQ, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN)
            self._add(_REFUSE, name, fast_open)

    def forbid_datagrams(self) -> None:
        """Most machines cannot allow them, and a grade must not depend on the machine.

        The sockets can still be made, which is how Dask and others learn their own address.
        """
        self._add(_REFUSE, "sendto", Arg(4, NE, 0))

    def forbid_signals(self, *, brokered: bool) -> None:
        """For where nothing else keeps signals from other processes."""
        self._add(_REFUSE, "tkill pidfd_send_signal")
        if not brokered:
            self._add(_REFUSE, " ".join(SIGNALS))
        # The owner of a descriptor gets its SIGIO: F_SETOWN, F_SETOWN_EX, FIOSETOWN, SIOCSPGRP.
        for name, command in (("fcntl", 8), ("fcntl", 15), ("ioctl", 0x8901), ("ioctl", 0x8902)):
            self._add(_REFUSE, name, Arg(1, MASKED_EQ, _LOW_HALF, command))

    def compiled(self) -> Filter:
        return Filter(self._rules)

    def _add(self, action: int, names: str, *conditions: Arg) -> None:
        self._rules += [(action, number_of(name), conditions) for name in names.split()]


def asking_about(names: list[str]) -> Filter:
    """Rules that hand these calls to the broker, unless other rules refuse them."""
    # The C library asks about every open file in this way, which names no path.
    only_if = {"newfstatat": (Arg(3, MASKED_EQ, _EMPTY_PATH, 0),)}
    return Filter((NOTIFY, number_of(name), only_if.get(name, ())) for name in names)
