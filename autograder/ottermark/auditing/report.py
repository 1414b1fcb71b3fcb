"""What an audit found, and how it reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent
from typing import Literal

LEAST_SHARE_CAUGHT = 0.95

Kind = Literal[
    "solution fails",
    "blank earns marks",
    "trivial answer passes",
    "absolute tolerance",
    "passes anything",
    "check breaks",
    "rehearsal fails",
    "right answer fails",
    "flaky",
    "leaked answer",
    "leaked solution",
    "variant fails",
    "degenerate variant",
    "answer does not vary",
]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str


@dataclass(frozen=True, kw_only=True)
class QuestionAudit:
    """``caught`` includes the mutants that ``raised``. ``survivors`` are diffs."""

    name: str
    findings: tuple[Finding, ...]
    caught: int
    raised: int
    survivors: tuple[str, ...]
    equivalent: int
    stopped: int
    trivial_answers: int
    other_right_answers: int
    untried_edges: tuple[str, ...] = ()

    @property
    def counted(self) -> int:
        return self.caught + len(self.survivors)


@dataclass(frozen=True, kw_only=True)
class AssignmentAudit:
    """``seeds`` is how many the solution was run under: few, if it draws no random numbers."""

    name: str
    questions: tuple[QuestionAudit, ...]
    seeds: int
    seconds: float
    has_only_public_tests: bool = False
    # How many variants were tried, and the share of the points that a classmate's answers earn.
    variants: int = 0
    share_copied: float = 1

    @property
    def share_caught(self) -> float:
        counted = sum(question.counted for question in self.questions)
        return sum(question.caught for question in self.questions) / counted if counted else 1

    @property
    def ok(self) -> bool:
        faultless = not any(question.findings for question in self.questions)
        return faultless and self.share_caught >= LEAST_SHARE_CAUGHT

    def __str__(self) -> str:
        return "\n".join([self.name, *self._table(), *self._details(), "", *self._summary()])

    def _table(self) -> Iterator[str]:
        width = max(map(len, ["question", *(question.name for question in self.questions)]))
        yield f"  {'question':{width}}  mutants caught  equivalent  trivial  also right  faults"
        for each in self.questions:
            yield (
                f"  {each.name:{width}}  {f'{each.caught} of {each.counted}':>14}"
                f"  {each.equivalent:>10}  {each.trivial_answers:>7}"
                f"  {each.other_right_answers:>10}  {len(each.findings) or 'none':>6}"
            )

    def _details(self) -> Iterator[str]:
        if self.has_only_public_tests:
            yield "\n  Every test is public, so students can read any answer that a test holds."
        if any(question.untried_edges for question in self.questions):
            yield "\n  If a question allows these inputs, name them in `edges` of behaves_like:"
        for question in self.questions:
            yield from (f"    {question.name}: {line}" for line in question.untried_edges)
        for question in self.questions:
            if question.survivors:
                yield f"\n  {question.name}: these mutants keep full marks"
                yield "\n\n".join(indent(diff, "    ") for diff in question.survivors)
        for question in self.questions:
            for finding in question.findings:
                yield f"\n  FAULT in {question.name}: {finding.kind}"
                yield indent(finding.message, "    ")

    def _summary(self) -> Iterator[str]:
        caught, counted, raised, equivalent, stopped = (
            sum(getattr(question, field) for question in self.questions)
            for field in ("caught", "counted", "raised", "equivalent", "stopped")
        )
        short = self.share_caught < LEAST_SHARE_CAUGHT
        yield (
            f"  {caught} of {counted} mutants lose marks ({self.share_caught:.1%}"
            f"{f', short of {LEAST_SHARE_CAUGHT:.0%}' if short else ''}), {raised} of them by "
            f"raising an error. Counted apart: {equivalent} equivalent, {stopped} stopped."
        )
        if self.variants:
            yield (
                f"  Variants tried: {self.variants}. A classmate's answers, typed as they are, "
                f"earn {self.share_copied:.0%} of the points."
            )
        faults = sum(len(question.findings) for question in self.questions)
        yield (
            f"  {self.name} {'passes' if self.ok else 'FAILS'} its audit. "
            f"Faults: {faults or 'none'}. Seeds tried: {self.seeds}. Time: {self.seconds:.1f} s."
        )


@dataclass(frozen=True)
class AuditReport:
    assignments: tuple[AssignmentAudit, ...]

    @property
    def ok(self) -> bool:
        return all(assignment.ok for assignment in self.assignments)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.assignments))
