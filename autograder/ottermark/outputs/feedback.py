"""The page that a student is handed."""

from collections.abc import Mapping
from typing import NamedTuple

from ottermark.gradebook import Grade, QuestionGrade, WrittenGrade
from ottermark.outputs.reasons import Reason, reasons
from ottermark.outputs.templating import environment
from ottermark.records.manifest import Manifest
from ottermark.records.work import QuestionWork


class Entry(NamedTuple):
    """One question of the feedback. It is either ``autograded`` or ``written``."""

    title: str
    work: QuestionWork | None
    autograded: QuestionGrade | None = None
    written: WrittenGrade | None = None
    reasons: tuple[Reason, ...] = ()


class Feedback(NamedTuple):
    """All that a student's pages are made from. Of the manifest, it has only names and titles."""

    assignment: str
    grade: Grade
    entries: list[Entry]

    @classmethod
    def of(cls, manifest: Manifest, grade: Grade, work: Mapping[str, QuestionWork]) -> "Feedback":
        autograded = {each.name: each for each in grade.questions}
        written = {each.name: each for each in grade.written}
        gates = {case.name for each in manifest.questions for case in each.cases if case.gate}
        entries = []
        for name, title in manifest.titles.items():
            if question := autograded.get(name):
                why = tuple(reasons(question.result, gates)) if question.result else ()
                entries.append(Entry(title, work.get(name), autograded=question, reasons=why))
            if answer := written.get(name):
                entries.append(Entry(title, work.get(name), written=answer))
        return cls(manifest.name, grade, entries)

    @property
    def is_scaled(self) -> bool:
        raw = sum(question.score or 0 for question in self.grade.questions)
        return self.grade.total is not None and abs(self.grade.total - raw) > 0.005


def render_feedback(feedback: Feedback) -> str:
    """One self-contained page."""
    result = feedback.grade.result
    told = {each.cause for each in result.questions if each.outcome != "passed"}
    return (
        environment()
        .get_template("feedback.html")
        .render(
            feedback._asdict(),
            scaled=feedback.is_scaled,
            other_failures=[failure for failure in result.failures if failure not in told],
        )
    )
