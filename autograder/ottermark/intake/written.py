"""Finding the cells in which a student answered a written question."""

from ottermark.intake.alignment import Alignment
from ottermark.intake.placeholders import ANSWER_HERE
from ottermark.records.manifest import WrittenQuestion

_OTTERS_LINES = frozenset({ANSWER_HERE, "...", "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"})


def find_answer(
    alignment: Alignment, question: WrittenQuestion, is_script: bool
) -> tuple[list[int] | None, str]:
    """The indices of the answer's cells, or None if it is lost, and a note on any doubt."""
    span = range(question.start, question.stop)
    found = [h for h in span if h in alignment.position and not _is_boilerplate(alignment, h)]
    region = {alignment.position[h] for h in span if h in alignment.position}
    for origin in found:
        index = alignment.position[origin]
        if max(alignment.origins[index]) in span:
            region.update(_following(alignment, index))
    if not found or (question.start not in found and not _is_boilerplate(alignment, span[0])):
        region.update(_following(alignment, alignment.last_before(question.start)))
    answer = [index for index in sorted(region) if _is_own(alignment, index, span, is_script)]
    if not found and all(alignment.cells[index].kind == "code" for index in answer):
        return None, f"The cells of {question.name} were not found; look for it in the file."
    if not found:
        return answer, (
            f"The cells of {question.name} were not found, so its answer is taken from where "
            "they should be."
        )
    if not answer and _next_cell_is_edited(alignment, question):
        return [alignment.position[question.stop]], (
            f"The cell for {question.name} is blank, so its answer is taken from the next cell, "
            "which was edited."
        )
    return answer, ""


def _is_boilerplate(alignment: Alignment, origin: int) -> bool:
    """Whether a handout cell holds only Otter's comments, which a student does not see."""
    is_answer = alignment.handout[origin].answer
    return not is_answer and _OTTERS_LINES.issuperset(alignment.given[origin])


def _following(alignment: Alignment, index: int) -> range:
    """The cells after ``index``, up to the next of the handout's that a student can see."""
    end = alignment.added_after(index).stop
    while end in alignment.origins and all(
        _is_boilerplate(alignment, origin) for origin in alignment.origins[end]
    ):
        end = alignment.added_after(end).stop
    return range(index + 1, end)


def _is_own(alignment: Alignment, index: int, span: range, is_script: bool) -> bool:
    """Whether the student wrote anything in this cell."""
    lines = alignment.sent[index]
    origins = alignment.origins.get(index, [])
    if _OTTERS_LINES.issuperset(lines):
        return bool(alignment.cells[index].saved.get("attachments"))
    if is_script:
        # A script's cells may be pieces of the handout's, so only new lines tell.
        nearby = alignment.given[max(span.start - 1, 0) : span.stop + 2]
        return not _OTTERS_LINES.union(*nearby).issuperset(lines)
    if not origins or any(alignment.handout[origin].answer for origin in origins):
        return all(lines != alignment.given[origin] for origin in span)
    return _has_new_lines(alignment, index)


def _has_new_lines(alignment: Alignment, index: int) -> bool:
    given = _OTTERS_LINES.union(*(alignment.given[h] for h in alignment.origins[index]))
    return not given.issuperset(alignment.sent[index])


def _next_cell_is_edited(alignment: Alignment, question: WrittenQuestion) -> bool:
    index = alignment.position.get(question.stop)
    if index is None or alignment.handout[question.stop].answer:
        return False
    return alignment.cells[index].kind == "markdown" and _has_new_lines(alignment, index)
