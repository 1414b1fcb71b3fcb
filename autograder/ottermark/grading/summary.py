"""What a run did, as a record and as the lines that the command prints."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from ottermark.gradebook import Grade
from ottermark.grading.arguments import command_line
from ottermark.outputs.folder import GRADES, REPORT
from ottermark.wording import counted, printable

_SHOWN = 20


class Move(Struct, frozen=True):
    """A score, or with ``question`` None a late penalty, that changed since the last full run.

    Where the question is ``overridden``, the automatic score moved but the override still counts.
    """

    student: str
    question: str | None
    before: float | None
    after: float | None
    overridden: bool = False

    def __str__(self) -> str:
        before, after = ("none" if n is None else f"{n:g}" for n in (self.before, self.after))
        kept = " (the override still counts)" if self.overridden else ""
        return f"{self.student}: {self.question or 'late penalty'} {before} -> {after}{kept}"


class Summary(Struct, frozen=True, kw_only=True):
    """``graded`` and ``unchanged`` count submissions. The rest covers the whole gradebook."""

    assignment: str
    output: Path
    graded: int
    unchanged: int
    seconds: float
    # How many students have each status.
    statuses: dict[str, int]
    moves: tuple[Move, ...]
    # Students of earlier runs whom this download lacks. They keep their rows.
    absent: tuple[str, ...]
    # Why a student needs a person, by key.
    attention: dict[str, tuple[str, ...]]
    unplaced: tuple[str, ...]
    answers_to_mark: int
    warnings: tuple[str, ...]
    # How many students lost points to each error that most of the class met.
    shared_errors: dict[str, int] = {}

    @property
    def students(self) -> int:
        return sum(self.statuses.values())

    def __str__(self) -> str:
        # Students choose the file names and the texts of the errors.
        return "\n".join(printable(line, " ") for line in self._lines())

    def _lines(self) -> Iterator[str]:
        unchanged = f", {self.unchanged} unchanged" if self.unchanged else ""
        yield (
            f"Graded {counted(self.graded, 'submission')} of {self.assignment} "
            f"in {self.seconds:.1f} s{unchanged}."
        )
        statuses = Counter(self.statuses).most_common()
        yield f"{counted(self.students, 'student')}: {', '.join(f'{n} {s}' for s, n in statuses)}."
        if self.absent:
            yield f"Kept from earlier runs: {counted(len(self.absent), 'student')}."
        yield from _section("Scores that moved", [str(move) for move in self.moves])
        yield from _section("Files that belong to no student", self.unplaced)
        concerns = [f"{key}: {' '.join(texts)}" for key, texts in self.attention.items()]
        if len(concerns) > _SHOWN:
            concerns[_SHOWN:] = [f"and {len(concerns) - _SHOWN} more, in the notes of {GRADES}"]
        yield from _section("Needing a person", concerns)
        yield from _section(
            "Most of the class lost points to an error that may not be their fault",
            [f"{counted(n, 'student')}: {text}" for text, n in self.shared_errors.items()],
        )
        yield from _section("Late work", self.warnings)
        yield ""
        yield f"Grades: {self.output / GRADES}"
        yield f"Report: {self.output / REPORT}"
        if self.answers_to_mark:
            answers = counted(self.answers_to_mark, "written answer")
            yield f"To mark {answers}: {command_line('mark', self.output)}"


def score_moves(before: Mapping[str, float | None], grade: Grade) -> Iterator[Move]:
    for question in grade.questions:
        was, now = before.get(question.name, question.automatic), question.automatic
        if was != now:
            yield Move(grade.student.key, question.name, was, now, question.override is not None)


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield ""
        yield f"{title}:"
        yield from (f"  {line}" for line in lines)
