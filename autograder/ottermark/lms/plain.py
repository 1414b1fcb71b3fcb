"""A plain folder, where the student is the file's stem or the subfolder's name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ottermark.intake import SentFile
from ottermark.intake.choice import resemblance
from ottermark.intake.search import HANDOUT_FOLDERS
from ottermark.lms.entries import Download, Entry
from ottermark.lms.interface import Lms
from ottermark.lms.matching import Roster, Rows, one_row
from ottermark.records.manifest import Manifest
from ottermark.records.student import Student

# Work in a form that cannot be graded still gets a row, so that staff can ask for it again.
_SUBMISSION = re.compile(
    r"(.+?)(?:\.(?:ipynb|py)(?:\.[a-z]+)?|\.(?:zip|pdf|html?|docx?|rar|7z|tgz|tar(?:\.gz)?))\s*",
    re.IGNORECASE | re.DOTALL,
)
# What Jupyter, browsers, Otter and students put after the name of another copy of a file.
_COPY = r"(?:[-_ ]*(?:copy\d*|\(\d+\)|v\d+|final|old|new|backup|\d{4}_\d\d_\d\dT[\d_]+|[-_ ]\d))*+"
_FEW, _SAMPLE = 3, 20


class PlainFolder(Lms):
    """Work that came from no LMS. ``read_plain`` takes whatever no LMS recognises."""

    match_needs = "files or folders named by student id, login or email address"

    def rows_of(self, student: Student, roster: Roster) -> Rows:
        name = student.name or student.key
        rows = roster.by_sid(name) + roster.find("login", name) + roster.find("email", name)
        return one_row(rows or roster.find("mailbox", name))


def stem(name: str) -> str:
    match = _SUBMISSION.fullmatch(name)
    return match[1] if match else name.rpartition(".")[0] or name


def read_plain(
    files: Sequence[SentFile], manifest: Manifest, folders: Iterable[str] = ()
) -> Download:
    """``folders`` are the subfolders, so that an empty one gets a row too."""
    staff = {"autograder.zip", "..", *HANDOUT_FOLDERS}
    staff.update(name.partition("/")[0] for name in manifest.files)
    sent: defaultdict[str, list[SentFile]] = defaultdict(list)
    sent.update((folder, []) for folder in folders if folder not in staff)
    unplaced = []
    for file in files:
        top, slash, below = file.name.partition("/")
        if top in staff or top.startswith("."):
            unplaced.append(file.name)
        elif slash:
            sent[top].append(file.renamed(below))
        elif _SUBMISSION.fullmatch(top) or file.hazard:
            sent[stem(top)].append(file)
        else:
            unplaced.append(file.name)
    return Download([lone_entry(name, own) for name, own in sent.items()], unplaced)


def lone_entry(name: str, files: list[SentFile]) -> Entry:
    return Entry(students=(Student(key=name, name=name),), files=files)


def is_class(download: Download, manifest: Manifest) -> bool:
    """Whether a zip, read as a plain folder, holds several students' work and not one's."""
    as_handed_out = re.compile(f"(?:copy of )?{re.escape(manifest.name)}{_COPY}", re.IGNORECASE)
    others = [e for e in download.entries if not as_handed_out.fullmatch(e.students[0].name)]
    has_handout_name = len(others) < len(download.entries)
    notebooks = sum(map(_has_notebook, others))
    if notebooks > (_SAMPLE if has_handout_name else _FEW):
        return True
    wanted = 1 if has_handout_name else 2
    for entry in others[:_SAMPLE]:
        # A student's own module or scratch notebook may well use the assignment's names.
        may_be_extra = has_handout_name or (notebooks and not _has_notebook(entry))
        wanted -= resemblance(entry.files, manifest) >= (2 if may_be_extra else 1)
        if not wanted:
            return True
    return False


def _has_notebook(entry: Entry) -> bool:
    return any(file.suffix in (".ipynb", ".zip") for file in entry.files)
