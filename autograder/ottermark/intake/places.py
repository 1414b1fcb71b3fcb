"""Deciding after which of the student's cells each question is checked."""

from ottermark.intake.alignment import Alignment
from ottermark.records.manifest import Manifest
from ottermark.records.submission import Place


def find_places(alignment: Alignment, manifest: Manifest) -> dict[str, Place]:
    """Each question's place, counted in the cells as they were sent."""
    checked = {name: n for n, cell in enumerate(alignment.cells, 1) for name in cell.checks}
    boundaries = {question.place or 0 for question in manifest.questions}
    places = {}
    for question in manifest.questions:
        if question.name in checked:
            places[question.name] = Place(checked[question.name])
        elif question.place is None:
            places[question.name] = Place(len(alignment.cells), inferred=True)
        else:
            start = max((place for place in boundaries if place < question.place), default=0)
            places[question.name] = Place(_infer(alignment, start, question.place), inferred=True)
    return places


def _infer(alignment: Alignment, start: int, stop: int) -> int:
    """After what is left of ``handout[start:stop]``, and any cells that the student added there."""
    found = [origin for origin in range(start, stop) if origin in alignment.position]
    answers = [origin for origin in found if alignment.handout[origin].answer]
    # Cells above the first answer may have been moved anywhere without moving the question.
    found = [origin for origin in found if origin >= answers[0]] if answers else found[-1:]
    last = max((alignment.position[h] for h in found), default=alignment.last_before(start))
    return alignment.added_after(last).stop
