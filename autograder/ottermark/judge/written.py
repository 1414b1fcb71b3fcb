"""Gathers the written answers for staff to mark."""

from collections.abc import Mapping, Sequence

from ottermark.judge.replies import tidy
from ottermark.records.job import Output
from ottermark.records.manifest import Manifest
from ottermark.records.result import AnswerPart, WrittenAnswer
from ottermark.records.submission import Cell, Submission
from ottermark.worker.displayed import MAX_DISPLAYED, MAX_TEXT


def written_answers(
    manifest: Manifest, submission: Submission, outputs: Mapping[int, Sequence[Output]]
) -> tuple[WrittenAnswer, ...]:
    return tuple(
        WrittenAnswer(
            question.name,
            tuple(
                _part(submission.cells[index], outputs.get(index, ()))
                for index in submission.written[question.name]
            ),
        )
        for question in manifest.written
        if question.name in submission.written
    )


def _part(cell: Cell, outputs: Sequence[Output]) -> AnswerPart:
    """A cell with what it showed when graded, or else with what the student saved."""
    texts, images = [], []
    for output in outputs:
        if png := output.data.get("image/png"):
            images.append("data:image/png;base64," + png)
        else:
            texts.append(output.text or output.data.get("text/plain", "") + "\n")
    if sum(map(len, images)) > MAX_DISPLAYED:
        images = []
    return AnswerPart(
        kind="code" if cell.kind == "code" else "markdown",
        source=cell.source,
        text=tidy("".join(texts), MAX_TEXT) or cell.text,
        images=tuple(tidy(image, MAX_DISPLAYED) for image in images) or cell.images,
    )
