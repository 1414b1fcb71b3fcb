"""Confinement on macOS, by the system's sandbox. The rules are in the ``.sb`` files beside this.

Paths reach the rules as parameters, so no character in a folder's name can change their meaning.
"""

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

from ottermark.errors import OttermarkError
from ottermark.worker import scratch
from ottermark.worker.confinement import paths
from ottermark.worker.confinement.base import Confinement, Site

_LIBRARY = "/usr/lib/libsandbox.1.dylib"


def arrangements(site: Site) -> Iterator[Confinement]:
    yield Sandbox(site, paths.readable([*site.private, site.scratch]))


class Sandbox(Confinement):
    def __init__(self, site: Site, readable: list[Path]) -> None:
        self._network = site.network
        names = ["macos.sb", "macos_network.sb"] if site.network else ["macos.sb"]
        rules = [Path(__file__).with_name(name).read_text(encoding="ascii") for name in names]
        self._parameters = {}
        # The sandbox judges a link by the file that it leads to.
        for number, path in enumerate(path for path in readable if not path.is_symlink()):
            self._parameters[name := f"READABLE_{number}"] = str(path)
            where = f'({"subpath" if path.is_dir() else "literal"} (param "{name}"))'
            rules.append(f"(allow file-read* file-map-executable process-exec {where})")
        self._profile = "\n".join(rules)

    @property
    def lack(self) -> str:
        return ""

    def __str__(self) -> str:
        network = "network allowed" if self._network else "no network"
        sandbox = f"macOS's sandbox ({network})"
        return f"Student code is confined by {sandbox} and limits on time and memory."

    def enter(self, folder: str, memory_mb: int) -> None:
        super().enter(folder, memory_mb)
        _apply(self._profile, {**self._parameters, "HOME": f"{folder}/{scratch.HOME}"})


def _apply(profile: str, parameters: dict[str, str]) -> None:
    words = [os.fsencode(word) for pair in parameters.items() for word in pair]
    problem = ctypes.c_char_p()
    try:
        start = ctypes.CDLL(_LIBRARY).sandbox_init_with_parameters
    except (OSError, AttributeError) as error:
        raise OttermarkError("this version of macOS lacks the sandbox that it takes") from error
    array = (ctypes.c_char_p * (len(words) + 1))(*words, None)
    if start(profile.encode(), ctypes.c_uint64(0), array, ctypes.byref(problem)):
        said = " ".join((problem.value or b"no reason given").decode(errors="replace").split())
        raise OttermarkError(f"macOS's sandbox would not start: {said}")
