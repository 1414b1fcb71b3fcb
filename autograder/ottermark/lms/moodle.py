"""Moodle's download: ``name_id_assignsubmission_file``, as a folder or before each file's name."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ottermark.intake import SentFile
from ottermark.lms.entries import Download, Entry
from ottermark.records.student import Student

# The default team has no id.
_NAME = re.compile(
    r"(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_?/|_)(?P<file>.+)", re.DOTALL
)


def read_moodle(files: Sequence[SentFile]) -> Download | None:
    """The download, or None if these files are not Moodle's.

    A team's folder looks like one student's, so it becomes one row under the team's name.
    """
    students: dict[str, Student] = {}
    sent = defaultdict(list)
    unplaced = []
    for file in files:
        if match := _NAME.fullmatch(file.name):
            key = f"moodle-{match['id'] or match['name']}"
            students[key] = Student(
                key=key, name=match["name"], lms="moodle", lms_id=match["id"] or ""
            )
            sent[key].append(file.renamed(match["file"]))
        else:
            unplaced.append(file.name)
    if not students:
        return None
    return Download([Entry(students=(students[key],), files=sent[key]) for key in sent], unplaced)
