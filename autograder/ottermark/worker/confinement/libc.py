"""System calls for which Python 3.11 has no function."""

import ctypes
import os

_LIBC = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    """Call a function of the C library, and raise ``OSError`` if it fails."""
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if (result := int(getattr(_LIBC, function)(*words))) < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result
