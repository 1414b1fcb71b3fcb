"""The slips that people make in the three paths, each answered in one sentence."""

import shlex
import zipfile
from pathlib import Path

from ottermark.disk import require_writable
from ottermark.errors import OttermarkError
from ottermark.gradebook import FILE_NAME
from ottermark.outputs.folder import STUDENTS, refuse_to_clobber


def check_paths(bundle: Path, submissions: Path, output: Path) -> None:
    if not submissions.exists():
        raise OttermarkError(f"There are no submissions at {submissions}: no such file or folder.")
    if _is_bundle(submissions):
        if _is_bundle(bundle) or not bundle.exists():
            raise OttermarkError(
                f"{submissions} is a bundle: the second argument is the students' work."
            )
        swapped = command_line("grade", submissions, bundle)
        raise OttermarkError(f"The bundle comes first: try `{swapped}`.")
    if output.resolve() == submissions.resolve():
        raise OttermarkError(
            f"{output} holds the submissions: choose another output folder with -o."
        )
    if (submissions / FILE_NAME).is_file():
        raise OttermarkError(
            f"{submissions} is an output folder: the second argument is the students' work."
        )
    if submissions.resolve().is_relative_to(output.resolve() / STUDENTS):
        raise OttermarkError(
            f"{submissions} is where the students' results would go: "
            "choose another output folder with -o."
        )
    require_writable(output)
    refuse_to_clobber(output)


def command_line(command: str, *paths: Path) -> str:
    """A command that can be pasted into a shell, whatever the paths hold."""
    written = (f"./{path}" if str(path).startswith("-") else str(path) for path in paths)
    return shlex.join(["ottermark", command, *written])


def _is_bundle(path: Path) -> bool:
    marks = ("run_autograder", "setup.sh")
    if path.is_dir():
        return all((path / name).is_file() for name in marks)
    try:
        with zipfile.ZipFile(path) as archive:
            return set(marks) <= set(archive.namelist())
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False
