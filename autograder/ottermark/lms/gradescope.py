"""Gradescope's export: a folder for each submission, and a YAML file that says whose it is."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from ottermark.archives import MB
from ottermark.errors import OttermarkError
from ottermark.intake import SentFile
from ottermark.intake.document import decode
from ottermark.lms.entries import Download, Entry
from ottermark.lms.interface import Lms
from ottermark.lms.matching import Roster, Rows, one_row
from ottermark.lms.names import agree
from ottermark.loose_data import as_dict, as_list
from ottermark.records.student import Student

_METADATA = "submission_metadata.yml"
_METADATA_BYTES = 1000 * MB
_METADATA_DEPTH = 20
_FIELD = re.compile(r"""  :(\w+):|[^\s'"].*:\s*$""")
_PART_OF_RESULTS = re.compile(r" {4}(\w+):")
_OUR_MARK = re.compile(r" {6}(past_limit|extended_to): (.*)")
_PAST_LIMIT = (
    "This submission was past the attempt limit on Gradescope, where an earlier result stands. "
    "Make that attempt the active one there, and export again."
)
_NEVER = datetime.min.replace(tzinfo=UTC)


class Gradescope(Lms):
    key = "gradescope"
    match_needs = "a file with their student ids or email addresses"

    def read(self, files: Sequence[SentFile]) -> Download | None:
        metadata = next((file for file in files if file.name == _METADATA), None)
        if metadata is None:
            return None
        sent = defaultdict(list)
        for file in files:
            if file is not metadata:
                sent[file.name.partition("/")[0]].append(file)
        entries = []
        for folder, record in _read_metadata(metadata).items():
            people = map(as_dict, as_list(as_dict(record).get(":submitters")))
            if students := tuple({(one := _student(p, folder)).key: one for p in people}.values()):
                entries.append(_entry(folder, students, record, sent.pop(folder, [])))
        return Download(_latest(entries), [file.name for own in sent.values() for file in own])

    def rows_of(self, student: Student, roster: Roster) -> Rows:
        file = roster.file
        by_address = roster.find("email", student.email)
        by_login = roster.find("login", student.email.partition("@")[0])
        rows = one_row(
            roster.by_sid(student.sid)
            + by_address
            + [row for row in by_login if agree(student.name, file.name(row))]
        )
        if isinstance(rows, str) or rows[0] in by_address + by_login:
            return rows
        # Ids are typed into Gradescope by hand, and a slip may give a classmate's. One word of the
        # name is enough beside the id, as many go by a short first name.
        if agree(student.name, file.name(rows[0]), share=0):
            return rows
        return f"has the id of {file.label(rows[0])}, but another name and address"


def _entry(
    folder: str, students: tuple[Student, ...], record: dict[str, Any], files: list[SentFile]
) -> Entry:
    if len(students) > 1:
        students = tuple(replace(student, group=folder) for student in students)
    problem = _PAST_LIMIT if ":past_limit" in record else ""
    return Entry(
        students=students,
        files=[file.renamed(file.name.removeprefix(f"{folder}/")) for file in files],
        submitted_at=_time(record.get(":created_at")),
        extended_to=_time(record.get(":extended_to")),
        problem=problem if files else f"The download has no files for {folder}.",
    )


def _student(person: dict[str, Any], folder: str) -> Student:
    name, sid, email = (_scalar(person.get(field)) for field in (":name", ":sid", ":email"))
    # An account always has an email, while staff may add or correct an id during the term.
    key = email.lower() or sid or f"{name} {folder}".strip()
    return Student(key=key, name=name, lms=Gradescope.key, sid=sid, email=email)


def _latest(entries: list[Entry]) -> list[Entry]:
    """Leave each student in only the last of their submissions."""
    kept: list[Entry] = []
    seat: dict[str, int] = {}
    for entry in sorted(entries, key=lambda entry: entry.submitted_at or _NEVER, reverse=True):
        for index in {seat[student.key] for student in entry.students if student.key in seat}:
            later = kept[index]
            if entry.submitted_at in (None, later.submitted_at):
                problem = "The download has two submissions from one student, and neither is later."
                kept[index] = replace(later, problem=problem)
            else:
                note = "An earlier submission was passed over for this one."
                kept[index] = replace(later, notes=(note,))
        if students := tuple(student for student in entry.students if student.key not in seat):
            seat.update((student.key, len(kept)) for student in students)
            kept.append(replace(entry, students=students))
    return kept


def _scalar(value: object) -> str:
    return value.strip() if isinstance(value, str) and value not in ("~", "null") else ""


def _time(value: object) -> datetime | None:
    text = _scalar(as_dict(value).get("utc", value))
    try:
        time = datetime.fromisoformat(re.sub(r" +(?=Z|[+-]\d)", "", text.replace(" UTC", "Z")))
    except ValueError:
        return None
    # YAML defines a time without a zone as UTC.
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _read_metadata(file: SentFile) -> dict[str, Any]:
    import yaml

    # The base loader leaves every scalar a string, so that an id keeps its leading zeros.
    loader: Any = type("Loader", (getattr(yaml, "CBaseLoader", yaml.BaseLoader),), {})
    for tag in ("!binary", "tag:yaml.org,2002:binary"):
        loader.add_constructor(tag, lambda _, node: decode(base64.b64decode(node.value)))
    if file.hazard or file.size > _METADATA_BYTES:
        reason = file.hazard or f"is larger than the limit of {_METADATA_BYTES // MB:,} MB"
        raise OttermarkError(f"{_METADATA} {reason}.")
    text = "\n".join(_without_results(decode(b"".join(file.pieces()))))
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _METADATA_DEPTH:
                raise OttermarkError(
                    f"{_METADATA} is nested deeper than the limit of {_METADATA_DEPTH} levels."
                )
        records = yaml.load(text, loader)
    except (yaml.YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise OttermarkError(f"{_METADATA} is damaged{where}; export it again.") from error
    if not isinstance(records, dict):
        raise OttermarkError(f"{_METADATA} lists no submissions; export it again.")
    return records


def _without_results(text: str) -> Iterator[str]:
    """Blank the old results, which are nearly all of the file, and its stray document markers.

    Our own marks under ``extra_data`` are kept, as fields of the submission. The other parts
    quote what the student's code printed, which must not pass for such a mark.
    """
    skipping = part = ""
    for line in text.replace("\r\n", "\n").split("\n"):
        if not line.startswith("   ") and (field := _FIELD.match(line)):
            skipping = field[1] if field[1] in ("results", "history") else ""
            part = ""
        elif skipping == "results" and (start := _PART_OF_RESULTS.match(line)):
            part = start[1]
        if part == "extra_data" and (mark := _OUR_MARK.match(line)):
            yield f"  :{mark[1]}: {mark[2]}"
        else:
            yield "" if skipping or line.rstrip() in ("---", "...") else line
