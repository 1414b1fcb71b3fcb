"""The student's own notebook, with the feedback added as a note after each question."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from textwrap import indent

from msgspec import DecodeError, Raw, json

from ottermark.intake.document import decode
from ottermark.outputs.feedback import Entry, Feedback
from ottermark.outputs.templating import points

_CODE_OR_MARKUP = re.compile(r"`[^`\n]+`|[`*_\[\]<>&|~#$\\]")


def annotate(content: bytes, feedback: Feedback) -> bytes | None:
    """None for a script, or for a notebook that today's Jupyter would not open either."""
    try:
        # The student's cells are passed through unparsed, which keeps them exact and is quick.
        notebook = json.decode(decode(content), type=dict[str, Raw])
        cells = json.decode(notebook["cells"], type=list[Raw])
        has_ids = json.decode(notebook.get("nbformat_minor", b"0"), type=int) >= 5
    except (DecodeError, KeyError):
        return None
    notes = defaultdict(list, {0: [_summary(feedback)]})
    for entry in feedback.entries:
        after = min(entry.work.after, len(cells)) if entry.work else 0
        notes[after or len(cells)].append(_note(entry))
    # The notebook may hold the notes of an earlier round, whose ids must differ from these.
    mark = zlib.crc32(content)
    merged: list[object] = []
    for count in range(len(cells) + 1):
        for note in notes.get(count, ()):
            source = indent("\n\n".join(note), "> ", lambda _: True)
            cell = {"cell_type": "markdown", "metadata": {"tags": ["feedback"]}, "source": source}
            merged.append(cell | {"id": f"note-{mark:x}-{len(merged)}"} if has_ids else cell)
        merged += cells[count : count + 1]
    return json.encode({**notebook, "cells": merged})


def _summary(feedback: Feedback) -> Iterator[str]:
    grade = feedback.grade
    yield f"## Feedback for {_plain(grade.student.name or grade.student.key)}"
    if grade.final is not None:
        yield f"**Your grade: {_score(grade.final, grade.final_possible)}**"
    elif grade.total is not None and grade.questions:
        yield f"**Autograded: {_score(grade.total, grade.possible)}.** The grade is not final yet."
    else:
        yield "**No grade yet.** This is not a zero: staff still have to look at your work."
    if grade.penalty:
        yield _plain(str(grade.penalty))
    if feedback.is_scaled:
        yield "The autograded points are scaled, so they are not the sum of the questions'."
    if grade.receipt.setback:
        yield "This is your earlier work, because a later attempt could not be graded."
    if grade.result.status in ("error", "timeout") and not grade.result.failures:
        yield _plain(grade.result.cause)
    if variant := grade.result.variant:
        whose = f"the numbers of the id “{variant.id}”" if variant.id else "the standard numbers"
        values = "".join(f"\n`{name} = {value}`" for name, value in variant.given.items())
        yield _plain(f"This was graded on {whose}.{values}")
    yield from map(_plain, grade.notes)
    yield "A note marked “Feedback” follows each question. Cell numbers leave these notes out."


def _note(entry: Entry) -> Iterator[str]:
    question = entry.autograded or entry.written
    assert question is not None
    yield f"**Feedback: {_score(question.score, question.possible)}** · {entry.title}"
    if own := entry.autograded:
        if own.override:
            yield f"Staff set this score: {_comment(own.override.comment)}"
        if own.comment:
            yield _comment(own.comment)
        for text, lost, code in entry.reasons:
            cost = f"**−{points(lost)}** " if lost and not own.override else ""
            yield cost + _plain(text) + (f"\n\n{indent(code, '    ')}" if code else "")
    if written := entry.written:
        if written.state == "blank":
            yield "No answer was found."
        elif written.state == "changed":
            yield "This was marked before the answer changed."
        if mark := written.mark:
            for item in mark.items:
                yield (f"**{item.points:+g}** " if item.points else "") + _comment(item.text)
            if mark.adjustment:
                yield f"**{mark.adjustment:+g}** The marker’s adjustment"
            if mark.comment:
                yield _comment(mark.comment)


def _score(earned: float | None, possible: float) -> str:
    return "not marked yet" if earned is None else f"{points(earned)} / {points(possible)}"


def _plain(message: str) -> str:
    """Markdown that shows a message as it is, with its `code` and its lines."""

    def literal(match: re.Match[str]) -> str:
        if len(match[0]) > 1:
            return match[0]
        # Jupyter finds formulas in the finished page, but never across two elements.
        return "<span>&#36;</span>" if match[0] == "$" else f"&#{ord(match[0])};"

    return _CODE_OR_MARKUP.sub(literal, message).replace("\n", "<br>")


def _comment(text: str) -> str:
    """Staff write Markdown, in which a tag is text, as on the page."""
    return re.sub(r"(`[^`]+`|\$[^$]+\$)|<", lambda match: match[1] or "&lt;", text)
