"""The instructor's page on the whole class."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from ottermark.gradebook import Grade, Gradebook
from ottermark.pages.statistics import difficulty, discrimination, distribution
from ottermark.pages.templating import environment
from ottermark.pages.wrong_answers import wrong_answers
from ottermark.records.manifest import Manifest


class QuestionRow(Struct, frozen=True, kw_only=True):
    """``counts`` are by outcome for an autograded question, and by state for a written one."""

    name: str
    possible: float
    counts: Counter[str]
    difficulty: float | None
    discrimination: float | None

    @property
    def reversed(self) -> bool:
        """Whether stronger students do worse on it, by two standard errors or more."""
        value = self.discrimination
        return value is not None and value * math.sqrt(self.counts.total()) < -2


def write_report(gradebook: Gradebook, path: Path) -> None:
    """Write the report. Its links to students' feedback work from the gradebook's folder."""
    manifest, grades = gradebook.manifest, list(gradebook.grades())
    # A group's answer is one answer, however many students share its grade.
    submissions = list({grade.submission: grade for grade in grades}.values())
    scored = [g for g in grades if g.total is not None and g.possible == manifest.possible]
    final = not manifest.questions or all(grade.written_total is not None for grade in scored)
    scores = [s for g in scored if (s := g.final if final else g.total) is not None]
    possible = manifest.possible + (sum(w.points for w in manifest.written) if final else 0)
    page = environment().get_template("report.html")
    text = page.render(
        assignment=manifest.name,
        names={grade.student.key: grade.student.name for grade in grades},
        submissions=len(submissions),
        final=final,
        possible=possible,
        distribution=distribution(scores, possible),
        penalised=sum(grade.penalty is not None for grade in grades),
        concerns=_students_by_remark((g, g.attention) for g in grades),
        notes=_students_by_remark((g, g.notes) for g in grades),
        failures=_students_by_remark((g, _causes(g)) for g in grades),
        unplaced=gradebook.unplaced,
        questions=list(_autograded_rows(manifest, submissions)),
        written=list(_written_rows(manifest, submissions)),
        checks=wrong_answers(
            (grade.student.key, result)
            for index in range(len(manifest.questions))
            for grade in submissions
            if not grade.outdated and (result := grade.questions[index].result)
        ),
    )
    path.write_text(text, encoding="utf-8")


def _students_by_remark(
    remarks: Iterable[tuple[Grade, Iterable[str]]],
) -> list[tuple[str, list[str]]]:
    students = defaultdict(list)
    for grade, texts in remarks:
        for text in texts:
            students[text].append(grade.student.key)
    return sorted(students.items(), key=lambda item: -len(item[1]))


def _causes(grade: Grade) -> set[str]:
    """The errors that cost points, without their cells, whose numbers differ between students."""
    causes = set()
    for result in grade.result.questions:
        if result.cause and result.outcome != "passed":
            causes.add(result.cause.message)
        elif result.outcome in ("error", "timeout"):
            failed = [case.message for case in result.cases if case.outcome == result.outcome]
            causes.update(f"{result.name}: {message}" for message in failed[:1])
    return causes


def _autograded_rows(manifest: Manifest, submissions: Sequence[Grade]) -> Iterator[QuestionRow]:
    sums = [_autograded_sum(grade) for grade in submissions]
    for index, question in enumerate(manifest.questions):
        counts: Counter[str] = Counter()
        pairs = []
        for grade, total in zip(submissions, sums, strict=True):
            own = grade.questions[index]
            if own.score is None or round(own.possible, 5) != question.possible:
                continue
            pairs.append((own.score, total))
            if own.override or own.result is None:
                counts["passed" if own.score >= own.possible else "wrong"] += 1
            else:
                counts[own.result.outcome] += 1
        yield _row(question.name, question.possible, counts, pairs)


def _written_rows(manifest: Manifest, submissions: Sequence[Grade]) -> Iterator[QuestionRow]:
    sums = [_autograded_sum(grade) for grade in submissions]
    for index, question in enumerate(manifest.written):
        answers = [grade.written[index] for grade in submissions]
        counts: Counter[str] = Counter(answer.state for answer in answers)
        # Blanks have their zero from the start, so a half-marked question would look too hard.
        pairs = [
            (answer.score, None if rest is None else rest + answer.score)
            for answer, rest in zip(answers, sums, strict=True)
            if answer.score is not None and not counts["unmarked"]
        ]
        yield _row(question.name, question.points, counts, pairs)


def _autograded_sum(grade: Grade) -> float | None:
    """The total before any scaling, from which a question's own score can be taken out."""
    return None if grade.total is None else sum(q.score or 0 for q in grade.questions)


def _row(
    name: str, possible: float, counts: Counter[str], pairs: Sequence[tuple[float, float | None]]
) -> QuestionRow:
    whole = [(score, total) for score, total in pairs if total is not None]
    return QuestionRow(
        name=name,
        possible=possible,
        counts=counts,
        difficulty=difficulty([score for score, _ in pairs], possible),
        discrimination=discrimination([score for score, _ in whole], [total for _, total in whole]),
    )
