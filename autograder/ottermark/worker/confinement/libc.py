"""System calls for which Python 3.11 has no function, or only a dear one."""

import ctypes
import os

_LIBC = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    """Call a function of the C library, and raise ``OSError`` if it fails."""
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    if (result := int(getattr(_LIBC, function)(*words))) < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def look_up(*functions: str) -> None:
    """Find these functions now. Otherwise each fork would search every loaded library for them."""
    for function in functions:
        getattr(_LIBC, function)


def read(path: str) -> bytes:
    """A small file of the kernel's."""
    file = os.open(path, os.O_RDONLY)
    try:
        return os.read(file, 4096)
    finally:
        os.close(file)


def write(path: str, text: bytes) -> None:
    file = os.open(path, os.O_WRONLY)
    try:
        os.write(file, text)
    finally:
        os.close(file)
