"""The small course that ``ottermark new`` writes. Its files are in ``course/``."""

import os
import shutil
import tempfile
from pathlib import Path

from ottermark.building.draft import draft
from ottermark.building.products import write_notebook
from ottermark.disk import require_room_for_a_course
from ottermark.errors import OttermarkError
from ottermark.starter.sample_class import write_gradebook, write_submissions

_COURSE = Path(__file__).with_name("course")
_MASTER = "assignments/averages/averages.ipynb"
_NAMES = ("assignments", "solutions", "submissions", "pyproject.toml", "canvas.csv")
_NOT_FOR_GIT = (
    "/dist/\n/graded/\n/submissions/\n/*.csv\n__pycache__/\n.ipynb_checkpoints/\n.OTTER_LOG\n"
)


def write_course(folder: Path) -> None:
    """Write the course into ``folder``, which may exist but must hold none of its names."""
    if folder.exists() and not folder.is_dir():
        raise OttermarkError(f"{folder} is a file; name a new folder for the course.")
    require_room_for_a_course(folder, _NAMES)
    folder.mkdir(parents=True, exist_ok=True)
    # Made on the side, so that a failure leaves no half of a course in the way of the next try.
    with tempfile.TemporaryDirectory(prefix=".ottermark-", dir=folder) as name:
        staged = Path(name)
        _copy_course(staged)
        # The master is not run, so this works on Windows too.
        (staged / "bundle").mkdir()
        made = draft(staged / _MASTER, staged / "bundle")
        handout = write_notebook(made, made.manifest, made.views.handout, staged / "student")
        write_submissions(handout, made.views.solution, staged / "submissions")
        write_gradebook(made.manifest, staged / "canvas.csv")
        for each in _NAMES:
            (staged / each).rename(folder / each)
    if not os.path.lexists(ignored := folder / ".gitignore"):
        ignored.write_text(_NOT_FOR_GIT, encoding="utf-8")


def _copy_course(target: Path) -> None:
    """Contents only: an installed package's files may be read-only."""
    for file in _COURSE.rglob("*"):
        if file.is_file() and file.parent.name != "__pycache__":
            copy = target / file.relative_to(_COURSE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
