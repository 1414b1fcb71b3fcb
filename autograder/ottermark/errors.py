"""The errors that users are meant to read."""

import sys


class OttermarkError(Exception):
    """A problem that the user can mend. The message says what it is and what to do."""


class Unreadable(OttermarkError):
    """A submission that cannot be graded as it was sent. It gets a row and no score."""


def refuse_on_windows(doing: str) -> None:
    """Running a notebook rests on processes, signals and sockets that Windows does not have."""
    if sys.platform == "win32":
        raise OttermarkError(
            f"{doing} runs notebooks, which takes Linux or macOS: on Windows, install Ottermark "
            "inside WSL and run it there."
        )


def sentence(error: OttermarkError | OSError) -> str:
    """The problem as a user should read it, without an error number."""
    if isinstance(error, OttermarkError):
        return str(error)
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror or error}."
