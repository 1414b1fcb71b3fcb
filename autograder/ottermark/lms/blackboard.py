"""Blackboard: a flat download of ``title_username_attempt_time_file``, and its Grade Center."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from html import escape

from ottermark.errors import Unreadable
from ottermark.intake import SentFile
from ottermark.intake.document import decode
from ottermark.lms.entries import Download, Entry, if_mostly_placed, latest_attempt
from ottermark.lms.gradefile import GradeFile, number, plain
from ottermark.lms.interface import Lms
from ottermark.lms.matching import Roster, Rows, one_row
from ottermark.lms.page_formats import as_text
from ottermark.lms.sheet import Sheet
from ottermark.records.student import Student

# Each attempt has a receipt, whose name ends at the time. The word "attempt" may be translated.
_NAME = re.compile(
    r"(?P<attempt>(?P<owner>[^/]+?_[^/]+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5}))"
    r"(?:\.txt|_(?P<file>[^/]+))"
)
_SENDER = re.compile(r"[^:\n]+: *(?P<name>[^\n]*?)(?: *\((?P<username>[^()\n]+)\))? *\r?$", re.M)
_FILE = re.compile(r"^\t[^:\n]+: (?P<original>.+?)\r?\n\t[^:\n]+: (?P<stored>.+?)\r?$", re.M)
_HEADING = re.compile(r"(?P<title>.*?) ?\[[^\[\]:]+: ?(?P<points>[^\[\]]*)\] ?(?P<id>\| ?\d+)?")
_POINTS = re.compile(r"([\d.,]+)(?: (?!Percentage|Letter|Text|Complete).*)?")
_COMMENTS = {"gradingnotes", "notesformat", "feedbacktolearner", "feedbackformat"}


class GradeCenter(GradeFile):
    ungraded = re.compile(r"-?|(?:Needs (?:Grading|Marking)|In Progress) ?(?:\(.*\))?", re.I)

    @classmethod
    def recognises(cls, sheet: Sheet) -> bool:
        return any(map(_HEADING.fullmatch, sheet.header.cells))

    def title(self, heading: str) -> str:
        return match["title"] if (match := _HEADING.fullmatch(heading)) else heading

    def points_possible(self) -> float | None:
        """A total is "up to" some points, and a heading without an id would make a new column."""
        heading = _HEADING.fullmatch(self.sheet.header.cell(self.column))
        if not (heading and heading["id"] and (points := _POINTS.fullmatch(heading["points"]))):
            raise self.refusal()
        return number(points[1])

    def comment_columns(self) -> list[int]:
        """They come as a set, in a download of one column."""
        return self.columns_called(_COMMENTS) if _COMMENTS.issubset(self.headings) else []

    def comment(self, page: str) -> dict[int, str]:
        lines = "<br>".join(escape(line, quote=False) for line in as_text(page).splitlines())
        return {
            self.headings.index("feedbacktolearner"): f"<p>{lines}</p>",
            self.headings.index("feedbackformat"): "HTML",
        }


class Blackboard(Lms):
    key = "blackboard"
    grade_files = (GradeCenter,)
    match_needs = "this course's Grade Center download, with its Username column"
    feedback_advice = (
        "Blackboard takes no files in bulk, so its pages are to attach by hand. Their text goes "
        "into the upload of grades, if --into is a download of one column with its comments."
    )

    def read(self, files: Sequence[SentFile]) -> Download | None:
        receipts: dict[str, str] = {}
        matches = [(file, _NAME.fullmatch(file.name)) for file in files]
        for file, match in matches:
            if match and not match["file"]:
                receipts[match["attempt"]] = _text(file)
        sent = defaultdict(list)
        strays = []
        for file, match in matches:
            if match and (match["word"] == "attempt" or match["attempt"] in receipts):
                sent[match["attempt"]].append((file, match))
            else:
                strays.append(file)
        # One receipt that can be read speaks for all of a student's attempts.
        senders = {own[0][1]["owner"]: receipts[a] for a, own in sent.items() if receipts.get(a)}
        attempts = defaultdict(list)
        for attempt, own in sent.items():
            owner = own[0][1]["owner"]
            student = _student(owner, senders.get(owner, ""))
            attempts[student.key].append(_attempt(student, own, receipts.get(attempt, "")))
        return if_mostly_placed([latest_attempt(own) for own in attempts.values()], strays)

    def rows_of(self, student: Student, roster: Roster) -> Rows:
        if student.lms_id:
            return one_row(roster.find("login", student.lms_id))
        if team := roster.team(student.name):
            return team
        # With no receipt, only the column's title tells where the username starts.
        file = roster.file
        title = plain(file.title(file.heading))
        for cut in re.finditer("_", student.name):
            if plain(student.name[: cut.start()]) == title:
                return one_row(roster.find("login", student.name[cut.end() :]))
        return "has no row; if it is a group, add a column Group that names its members' rows"


def _attempt(student: Student, files: list[tuple[SentFile, re.Match[str]]], receipt: str) -> Entry:
    # Blackboard changes some characters in a file's name, and the receipt has the student's own.
    originals = {pair["stored"]: pair["original"] for pair in _FILE.finditer(receipt)}
    own = [
        file.renamed(re.split(r"[/\\]", originals.get(file.name, ""))[-1] or match["file"])
        for file, match in files
        if match["file"]
    ]
    _, match = files[0]
    submitted_at = None
    with suppress(ValueError):
        submitted_at = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
    return Entry(
        students=(student,),
        files=own,
        submitted_at=submitted_at,
        problem="" if own else "This attempt has no files.",
    )


def _student(owner: str, receipt: str) -> Student:
    """Titles and usernames may both hold underscores, so the receipt says where they part."""
    name, username = owner, owner.partition("_")[2] if owner.count("_") == 1 else ""
    if sender := _SENDER.match(receipt):
        name, username = sender["name"], sender["username"] or ""
        if not plain(owner).endswith(plain(username)):
            name, username = f"{name} ({username})", ""
    return Student(
        key=f"blackboard-{username or owner}", name=name, lms=Blackboard.key, lms_id=username
    )


def _text(receipt: SentFile) -> str:
    try:
        return decode(receipt.read())
    except Unreadable:
        return ""
