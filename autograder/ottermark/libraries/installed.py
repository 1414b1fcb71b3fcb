"""Makes sure of an assignment's libraries before the first student is graded without them."""

import re
from collections.abc import Iterable
from importlib import metadata

from ottermark.errors import OttermarkError
from ottermark.libraries.names import install_command


def require_libraries(requirements: Iterable[str]) -> None:
    """Each requirement is a distribution's name, perhaps followed by the version to install."""
    missing = [each for each in requirements if not find_library(library_name(each))]
    if missing:
        command = install_command(missing)
        raise OttermarkError(
            f"This assignment needs {', '.join(missing)}, which this Python lacks; run: {command}"
        )


def library_name(requirement: str) -> str:
    return re.split("[ <>=!~]", requirement)[0]


def find_library(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)
