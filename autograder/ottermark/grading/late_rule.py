"""Which late rule holds for a run, and what it could not be applied to."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from ottermark.errors import OttermarkError
from ottermark.gradebook import Recorder, student_ids
from ottermark.lms.known import lms_called
from ottermark.records.late import LatePolicy
from ottermark.records.settings import find_course, read_settings


def current_rule(
    book: Recorder, bundle: Path, course: Path | None
) -> tuple[LatePolicy, Path | None]:
    """The course's rule as it stands today, and the course, so that no rebuild is needed.

    With no course in reach, the rule last read from it holds, and failing that the bundle's own.
    """
    if course is not None and not _has_project_file(course):
        raise OttermarkError(f"{course} is not a course folder: it has no pyproject.toml.")
    if course := course or next(filter(_has_project_file, _courses(book, bundle)), None):
        return read_settings(course, book.manifest.name).late, course.resolve()
    if book.course is not None:
        return book.late, book.course
    return book.manifest.settings.late, None


def doubts(book: Recorder) -> Iterator[str]:
    """Sentences on what the instructor probably meant the rule to cover, but it does not."""
    late = book.late
    if not late.percent_per_day:
        if late.due is not None:
            yield "The late settings have a due date but no percent-per-day, so nothing is charged."
        return
    named = {name.casefold(): name for name in (*late.extensions, *late.days_late)}
    unmatched, untimed = dict(named), 0
    for grade in book.grades():
        ids = {name.casefold() for name in student_ids(grade.student)}
        for name in ids:
            unmatched.pop(name, None)
        timed = grade.receipt.submitted_at or lms_called(grade.student.lms).flags_late
        untimed += not timed and ids.isdisjoint(named)
    if unmatched:
        yield f"The late settings name students who are not here: {', '.join(unmatched.values())}."
    if untimed:
        yield (
            f"No submission time is known for {untimed} of the students, so they get no late "
            "penalty; days-late in the late settings can give one."
        )


def _courses(book: Recorder, bundle: Path) -> Iterator[Path]:
    # An unrelated project, or the course next door, must not replace the rule with its own.
    master = Path("assignments", book.manifest.name)
    if (above := find_course(bundle)) and ((above / master).is_dir() or _has_settings(above)):
        yield above
    if book.course is not None:
        yield book.course
    if (here := find_course(Path.cwd())) and (here / master).is_dir():
        yield here


def _has_project_file(folder: Path) -> bool:
    return (folder / "pyproject.toml").is_file()


def _has_settings(folder: Path) -> bool:
    try:
        document = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8-sig"))
    except OSError:
        return False
    except ValueError:
        # Reading the settings will report it.
        return True
    return "ottermark" in document.get("tool", {})
