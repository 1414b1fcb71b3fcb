"""Makes sure of an assignment's libraries before the first student is graded without them."""

import shlex
import sys
from collections.abc import Iterable
from importlib import metadata

from ottermark.errors import OttermarkError


def require_libraries(requirements: Iterable[str]) -> None:
    """Each requirement is a distribution's name, perhaps followed by the version to install."""
    missing = [each for each in requirements if not find_library(each.partition("==")[0])]
    if missing:
        command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise OttermarkError(
            f"This assignment needs {', '.join(missing)}, which this Python lacks; run: {command}"
        )


def find_library(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)
