"""What is kept of a submission for staff and the student to look at: files, and saved cells."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from ottermark.intake import limits
from ottermark.intake.alignment import Alignment
from ottermark.intake.files import SentFile, without_clutter
from ottermark.intake.saved import AnswerContent, shorten
from ottermark.intake.search import Found, likeliest_first
from ottermark.intake.typed_id import holds_only_an_id
from ottermark.records.result import AnswerPart
from ottermark.records.submission import Cell, Place, Submission
from ottermark.records.work import Cells, OwnFile, Work

_CHECK_LINE = re.compile(r"^[ \t]*grader\.(?:check|check_all|export)\(.*$", re.MULTILINE)


def unread_work(files: Sequence[SentFile]) -> Work:
    """The files of a submission in which nothing could be graded."""
    kept, room = [], limits.KEPT_BYTES
    for file in sorted(without_clutter(files), key=likeliest_first)[: limits.KEPT_FILES]:
        content = _content(file, room)
        room -= len(content or b"")
        kept.append(OwnFile(name=file.name, size=file.size, role="other", content=content))
    return Work(tuple(kept))


def graded_files(found: Found, submission: Submission) -> tuple[OwnFile, ...]:
    """The graded file as it was sent, and then the student's own modules."""
    file = found.file
    # The working folder's copy of a large notebook has its outputs cut short.
    at_hand = file.size <= limits.WHOLE_NOTEBOOK_BYTES and submission.file_name in submission.files
    content = submission.files[submission.file_name] if at_hand else _content(file)
    kept = [OwnFile(name=file.base_name, size=file.size, role="graded", content=content)]
    room = limits.KEPT_BYTES - len(content or b"")
    for name, data in submission.files.items():
        is_module = name.endswith((".py", ".ipynb")) and name != submission.file_name
        if is_module and len(kept) < limits.KEPT_FILES and len(data) <= room:
            room -= len(data)
            kept.append(OwnFile(name=name, size=len(data), role="other", content=data))
    return tuple(kept)


def kept_cells(
    alignment: Alignment, places: Mapping[str, Place], answers: Mapping[str, Sequence[int]]
) -> Cells:
    """A question's cells lie between the check before it and its own.

    Where the student wrote nothing there, it shares the cells of the question before.
    """
    written = {index for indices in answers.values() for index in indices}
    stops = sorted({place.after for place in places.values()})
    by_stop: list[tuple[int, ...]] = []
    parts: dict[int, AnswerPart] = {}
    picture_bytes = limits.KEPT_IMAGE_BYTES
    for start, stop in zip([0, *stops], stops, strict=False):
        indices = [i for i in _answering(alignment, range(start, stop)) if i not in written]
        indices = [index for index in indices if not holds_only_an_id(alignment, index)]
        content = AnswerContent({}, limits.KEPT_OUTPUT_CHARACTERS, picture_bytes)
        room = limits.KEPT_CODE_CHARACTERS
        # The cells nearest to the check are the likeliest to hold the answer.
        for index in reversed(indices):
            sent = alignment.cells[index]
            source, room = shorten(sent.source, room)
            cell = content.fill(Cell(label="", kind="code", source=source), sent.saved)
            picture_bytes -= sum(map(len, cell.images))
            parts[index + 1] = AnswerPart(
                kind="code", source=source, text=cell.text, images=cell.images, cell=index + 1
            )
            if not room:
                break
        own = tuple(index + 1 for index in indices if index + 1 in parts)
        by_stop.append(own or (by_stop[-1] if by_stop else ()))
    return Cells(
        parts,
        {name: by_stop[bisect_left(stops, place.after)] for name, place in places.items()},
        {name: place.after for name, place in places.items()},
    )


def _answering(alignment: Alignment, span: range) -> Iterator[int]:
    """The code that the student wrote, and the given code that follows a cell meant for them."""
    begun = not alignment.handout
    for index in span:
        cell, origins = alignment.cells[index], alignment.origins.get(index, [])
        if cell.kind != "code" or not _CHECK_LINE.sub("", cell.source).strip():
            continue
        begun = begun or any(alignment.handout[origin].answer for origin in origins)
        if begun or all(alignment.sent[index] != alignment.given[origin] for origin in origins):
            yield index


def _content(file: SentFile, room: int = limits.KEPT_BYTES) -> bytes | None:
    if file.size <= room:
        # Whatever keeps a file from being read is already the result's cause, and stops no run.
        with suppress(Exception):
            return file.read()
    return None
