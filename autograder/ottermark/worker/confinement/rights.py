"""What a Linux process may do beyond its user's rights.

The numbers are those of the kernel's ``linux/prctl.h`` and ``linux/capability.h``.
"""

import ctypes
import struct

from ottermark.worker.confinement import libc

_SET_DUMPABLE, _SET_SECUREBITS, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 4, 28, 36, 38
_AMBIENT, _AMBIENT_RAISE, _NO_SETUID_FIXUP = 47, 2, 4
_DAC_OVERRIDE = 1
_THIS_THREAD = struct.pack("Ii", 0x20080522, 0)
# The effective, permitted and inheritable capabilities: first their low halves, then their high.
_Capabilities = ctypes.c_uint32 * 6


def adopt_orphans() -> None:
    _prctl(_SET_CHILD_SUBREAPER, 1)


def gain_no_more() -> None:
    """No program that this process runs, such as sudo, gets more rights than it has."""
    _prctl(_SET_NO_NEW_PRIVS, 1)


def keep_through_a_change_of_user() -> None:
    _prctl(_SET_SECUREBITS, _NO_SETUID_FIXUP)


def see_itself() -> None:
    """After a change of user, a process could otherwise not read its own /proc/self."""
    _prctl(_SET_DUMPABLE, 1)


def drop_capabilities(*, past_modes: bool) -> None:
    """With ``past_modes``, the right to ignore file modes stays, and passes to programs."""
    kept = past_modes << _DAC_OVERRIDE
    libc.call("capset", _THIS_THREAD, _Capabilities(kept, kept, kept))
    if past_modes:
        _prctl(_AMBIENT, _AMBIENT_RAISE, _DAC_OVERRIDE)


def ignore_file_modes() -> None:
    """Take up that capability again, after a change of the effective user has set it aside."""
    libc.call("capget", _THIS_THREAD, held := _Capabilities())
    held[0] |= 1 << _DAC_OVERRIDE
    libc.call("capset", _THIS_THREAD, held)


def _prctl(option: int, first: int, second: int = 0) -> None:
    libc.call("prctl", option, first, second, 0, 0)
