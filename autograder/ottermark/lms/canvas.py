"""Canvas: a flat download of ``name[_LATE]_user_attachment_file``, and the gradebook's export."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import ClassVar, NamedTuple

from ottermark.intake import SentFile
from ottermark.lms.entries import WORK, Download, Entry, if_mostly_placed
from ottermark.lms.gradefile import GradeFile, number, plain
from ottermark.lms.interface import Lms, Undeliverable
from ottermark.lms.matching import Roster, Rows, one_row
from ottermark.lms.names import spellings, words
from ottermark.lms.page_formats import FORMATS
from ottermark.lms.sheet import Row, Sheet
from ottermark.records.student import Student

_NAME = re.compile(
    r"(?:(?P<name>[^/]*?)_)??(?P<late>LATE_|late_)?"
    r"(?:anon_(?P<anonymous>[A-Za-z0-9]{5})|(?<=_)(?P<user>[1-9]\d{0,19}))_"
    r"(?:(?P<attachment>[1-9]\d{0,19})_(?P<file>[^/]+)|(?P<page>(?:text|link)\.html))"
)
# Otter's export zips, and students' own names for files, carry dates of this shape.
_DATE = re.compile(r"20\d\d_(?:[1-9]|1[012])_[0-3]?\d(?!\d)")
# The minutes and seconds that follow this in an export zip's name look like Canvas's two ids.
_EXPORT_TIME = re.compile(r"\d{4}_\d\d_\d\dT\d\d")
_REPEAT = re.compile(r"-(?:[1-9]\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.\w+$)")
# Three numbers in a row: a group's name ends in the first, or a file's name starts with the last.
_THIRD_NUMBER = re.compile(r"(?P<attachment>[1-9]\d{0,19})_(?P<file>.+)|(?:text|link)\.html")
_GROUP_NUMBER = re.compile(r"(.*)_([1-9]\d*)")
_MOST_GROUPS = 99
_ASSIGNMENT_ID = re.compile(r" ?\(\d+\)$")


class Export(GradeFile):
    id_headings: ClassVar = {
        "user": {"id"},
        "sid": {"sisuserid"} | GradeFile.id_headings["sid"],
        "login": {"sisloginid"} | GradeFile.id_headings["login"],
        "email": GradeFile.id_headings["email"],
    }
    first_headings = (
        *("student", "lastname", "firstname", "id", "sisuserid", "sisloginid"),
        *("integrationid", "rootaccount", "section"),
    )
    # Canvas takes either mark in every language.
    decimal_mark = "."

    @classmethod
    def recognises(cls, sheet: Sheet) -> bool:
        return not {"id", "sisuserid", "sisloginid"}.isdisjoint(map(plain, sheet.header.cells))

    def is_student(self, row: Row) -> bool:
        return super().is_student(row) and not _states_points(row)

    def title(self, heading: str) -> str:
        return _ASSIGNMENT_ID.sub("", heading)

    def points_possible(self) -> float | None:
        stated = next((r.cell(self.column) for r in self.sheet.rows[:3] if _states_points(r)), "")
        if stated and number(stated) is None:
            raise self.refusal()
        return number(stated)

    def why_closed(self, row: Row) -> str:
        return "is excused" if row.cell(self.column).upper() == "EX" else super().why_closed(row)


class Canvas(Lms):
    key = "canvas"
    flags_late = True
    grade_files = (Export,)
    match_needs = "this course's Canvas gradebook export, and a download that is not anonymous"
    feedback_advice = (
        "Give it to Re-Upload Submissions, on the assignment's page in Canvas. "
        "Each upload adds a comment, and replaces none."
    )

    def read(self, files: Sequence[SentFile]) -> Download | None:
        readings = [(file, _readings(file)) for file in files]
        certain = [own[0].attachment for _, own in readings if len(own) == 1 and own[0].attachment]
        usual = median(certain) if certain else None
        uploads = defaultdict(list)
        for _, possible in readings:
            if possible:
                upload = _likeliest(possible, usual)
                uploads[upload.student.key].append(upload)
        strays = [file for file, possible in readings if not possible]
        names = {(key, upload.student.name) for key, own in uploads.items() for upload in own}
        # Where numbers merely look like Canvas's ids, as a course and a week do, names share one.
        if len(names) >= 2 * len(uploads):
            return None
        return if_mostly_placed([_entry(own) for own in uploads.values()], strays)

    def rows_of(self, student: Student, roster: Roster) -> Rows:
        """Where the file's name could be read in two ways, the grade file must bear ours out."""
        rows = one_row(roster.find("user", student.lms_id))
        if isinstance(rows, str):
            return rows

        def is_called(name: str, row: Row) -> bool:
            return "".join(words(name)) in spellings(roster.file.name(row))

        attachment, _, file = student.upload.partition("_")
        group = _GROUP_NUMBER.fullmatch(student.name)
        if is_called(student.name, rows[0]):
            return rows
        if _THIRD_NUMBER.fullmatch(file) and roster.find("user", attachment):
            rival = attachment
        elif group and any(is_called(group[1], row) for row in roster.find("user", group[2])):
            rival = group[2]
        else:
            return rows
        return f"may be user {student.lms_id} or user {rival}, as its file's name has both numbers"

    def feedback(self, student: Student, folder: Path, ids: Sequence[str]) -> dict[str, bytes]:
        """Canvas gives the file the name of the student's upload, so it must be of that format."""
        if not student.upload:
            raise Undeliverable(
                "has no upload on record; grade a download from Canvas that has one"
            )
        attachment, _, name = student.upload.partition("_")
        suffix = Path(name).suffix.lower()
        if suffix not in FORMATS:
            raise Undeliverable(f"sent only {name}, and would be unable to open a reply so named")
        user = student.lms_id or f"anon_{student.key.split('-')[2]}"
        prefix = "feedback_" if student.lms_id else ""
        return {f"{prefix}{user}_{attachment}_feedback{suffix}": FORMATS[suffix](folder)}


class _Upload(NamedTuple):
    attachment: int
    on_time: bool
    student: Student
    file: SentFile


def _states_points(row: Row) -> bool:
    return any(plain(cell) == "pointspossible" for cell in row.cells[:3])


def _readings(file: SentFile) -> list[_Upload]:
    """The ways to read a file's name: as a student's, and perhaps as a numbered group's."""
    match = _NAME.fullmatch(file.name)
    if match is None or (match["user"] and _DATE.match(file.name, match.start("user"))):
        return []
    name, user, own_name = match["name"] or "", match["user"] or "", match["file"] or match["page"]
    if _EXPORT_TIME.search(name):
        return []

    def reading(name: str, user: str, attachment: str | None, own_name: str) -> _Upload:
        student = Student(
            key=f"canvas-{user or 'anon-' + match['anonymous']}",
            name=name,
            lms=Canvas.key,
            lms_id=user,
            upload=f"{attachment}_{own_name}" if attachment else "",
        )
        return _Upload(int(attachment or 0), not match["late"], student, file.renamed(own_name))

    found = [reading(name, user, match["attachment"], own_name)]
    third = _THIRD_NUMBER.fullmatch(match["file"] or "")
    if third and user and not match["late"]:
        rest = third["file"] or own_name
        found.append(reading(f"{name}_{user}", match["attachment"], third["attachment"], rest))
    return found


def _likeliest(readings: list[_Upload], usual: float | None) -> _Upload:
    """Canvas numbers attachments as they come, so those of one assignment lie close together."""
    first, last = readings[0], readings[-1]
    if first is last:
        return first
    if usual and last.attachment:
        return min(readings, key=lambda upload: abs(math.log(upload.attachment / usual)))
    is_group = int(first.student.lms_id) <= _MOST_GROUPS and not 0 < last.attachment <= _MOST_GROUPS
    return last if is_group else first


def _preference(upload: _Upload) -> tuple[bool, bool]:
    """Sorts first the upload in whose format feedback reads best."""
    suffix = upload.file.suffix
    return not upload.attachment or suffix not in FORMATS, suffix not in (".ipynb", ".zip")


def _entry(uploads: list[_Upload]) -> Entry:
    """One download holds one attempt, but a later download may be unpacked over an earlier one."""
    uploads.sort(key=lambda upload: (upload.attachment, upload.on_time), reverse=True)
    newest = uploads[0]
    current = [upload for upload in uploads if upload.on_time == newest.on_time]
    # Feedback is named after one of the uploads, so it answers the one whose format suits it best.
    answered = min(current, key=_preference)
    files: dict[str, SentFile] = {}
    seen: set[int] = set()
    originals: set[str] = set()
    notes = []
    for attachment, on_time, _, file in uploads:
        if attachment in seen:
            continue
        seen.add(attachment)
        original = _REPEAT.sub("", file.name)
        is_work = file.suffix in WORK
        if on_time != newest.on_time or (is_work and original in originals):
            notes.append(f"{file.name} was passed over for a later upload.")
            continue
        originals.add(original)
        if file.suffix != ".py":
            files.setdefault(file.name, file)
        # Canvas numbers a file that is sent again, but the code still asks for it by its own name.
        if file.suffix == ".py" or not is_work:
            files.setdefault(original, file.renamed(original))
    return Entry(
        students=(answered.student,),
        files=sorted(files.values(), key=lambda file: file.name),
        late=not newest.on_time,
        notes=tuple(notes),
    )
