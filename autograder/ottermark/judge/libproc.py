"""What macOS knows of a process and psutil does not report.

The layouts are those of ``proc_taskinfo`` and ``rusage_info_v0`` in the system's headers.
"""

import ctypes
import struct

_LIBRARY = ctypes.CDLL("/usr/lib/libSystem.B.dylib")
_TASK_INFO, _RUNNING_THREADS = 4, struct.Struct("88xi4x")
_FIRST_USAGE, _FOOTPRINT = 0, struct.Struct("72xQ16x")


def running_threads(pid: int) -> int:
    """The threads that have a core or wait for one. psutil calls a sleeping process running."""
    facts = ctypes.create_string_buffer(_RUNNING_THREADS.size)
    _LIBRARY.proc_pidinfo(pid, _TASK_INFO, ctypes.c_uint64(0), facts, len(facts))
    return int(_RUNNING_THREADS.unpack(facts)[0])


def footprint(pid: int) -> int:
    """The bytes in use, with those that are compressed or swapped. It is 0 once it has ended."""
    facts = ctypes.create_string_buffer(_FOOTPRINT.size)
    _LIBRARY.proc_pid_rusage(pid, _FIRST_USAGE, facts)
    return int(_FOOTPRINT.unpack(facts)[0])
