"""Canvas's download: one flat folder of ``name[_LATE]_user_attachment_file``."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ottermark.intake import SentFile
from ottermark.lms.entries import Download, Entry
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
_WORK = (".ipynb", ".py", ".zip")


class _Upload(NamedTuple):
    attachment: int
    on_time: bool
    student: Student
    file: SentFile


def read_canvas(files: Sequence[SentFile]) -> Download | None:
    """The download, or None if these files are not Canvas's."""
    uploads = defaultdict(list)
    strays = []
    for file in files:
        if upload := _upload(file):
            uploads[upload.student.key].append(upload)
        else:
            strays.append(file)
    other_work = {file.name.partition("/")[0] for file in strays if file.suffix in _WORK}
    with_work = sum(any(one.file.suffix in _WORK for one in own) for own in uploads.values())
    names = {(key, upload.student.name) for key, own in uploads.items() for upload in own}
    # Where numbers merely look like Canvas's ids, as a course and a week do, many names share one.
    if not uploads or len(other_work) > with_work or len(names) >= 2 * len(uploads):
        return None
    return Download([_entry(own) for own in uploads.values()], [file.name for file in strays])


def _upload(file: SentFile) -> _Upload | None:
    match = _NAME.fullmatch(file.name)
    if match is None or (match["user"] and _DATE.match(file.name, match.start("user"))):
        return None
    if _EXPORT_TIME.search(match["name"] or ""):
        return None
    student = Student(
        key=f"canvas-{match['user'] or 'anon-' + match['anonymous']}",
        name=match["name"] or "",
        lms="canvas",
        lms_id=match["user"] or "",
    )
    own = file.renamed(match["file"] or match["page"])
    return _Upload(int(match["attachment"] or 0), not match["late"], student, own)


def _entry(uploads: list[_Upload]) -> Entry:
    """One download holds one attempt, but a later download may be unpacked over an earlier one."""
    uploads.sort(key=lambda upload: (upload.attachment, upload.on_time), reverse=True)
    newest = uploads[0]
    files: dict[str, SentFile] = {}
    seen: set[int] = set()
    originals: set[str] = set()
    notes = []
    for attachment, on_time, _, file in uploads:
        if attachment in seen:
            continue
        seen.add(attachment)
        original = _REPEAT.sub("", file.name)
        is_work = file.suffix in _WORK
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
        students=(newest.student,),
        files=sorted(files.values(), key=lambda file: file.name),
        late=not newest.on_time,
        notes=tuple(notes),
    )
