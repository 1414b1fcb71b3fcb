"""The wrong answers to one check, grouped by named mistake and by value."""

from collections import Counter, defaultdict
from typing import NamedTuple

from msgspec import Struct

from ottermark.records.result import CaseResult

GROUPS_SHOWN = 6
FEWEST_TO_DOUBT_THE_KEY = 3
SHARE_TO_DOUBT_THE_KEY = 0.25
_ON_OWN_NUMBERS = "Other values, each on the student's own numbers. For the first of them:"


class _Kind(NamedTuple):
    """What wrong answers have in common. Only the first that a verdict offers is set."""

    mistake: str = ""
    value: str = ""
    message: str = ""

    @classmethod
    def of(cls, case: CaseResult) -> "_Kind":
        if case.mistake:
            return cls(mistake=case.mistake)
        if case.variant and case.answer:
            return cls(message=_ON_OWN_NUMBERS)
        return cls(value=case.answer) if case.answer else cls(message=case.message)


class Group(Struct, frozen=True, kw_only=True):
    """Students who went wrong in one way: by a named ``mistake``, a value or a message.

    ``answers`` are their distinct values, the commonest first. ``example`` is one's verdict.
    """

    mistake: str
    answers: tuple[str, ...]
    students: list[str]
    example: str
    casts_doubt: bool


class CheckAnswers:
    """A tally of one check's verdicts. ``answered`` counts those whose answer it could judge."""

    def __init__(self, name: str, *, hidden: bool) -> None:
        self.name, self.hidden = name, hidden
        self.answered = self.passed = 0
        self._students: dict[_Kind, list[str]] = {}
        self._values: dict[_Kind, Counter[str]] = defaultdict(Counter)
        self._examples: dict[_Kind, str] = {}

    def add(self, student: str, case: CaseResult) -> None:
        self.answered += case.outcome in ("passed", "wrong")
        self.passed += case.outcome == "passed"
        if case.outcome != "wrong":
            return
        kind = _Kind.of(case)
        # A large class has thousands of lone answers, of which only the first few can be shown.
        if kind in self._students or len(self._students) < GROUPS_SHOWN:
            said = case.message if kind.message == _ON_OWN_NUMBERS else ""
            example = "\n".join(filter(None, [kind.message, said, case.detail])) or case.message
            self._examples.setdefault(kind, example)
        self._students.setdefault(kind, []).append(student)
        if case.mistake and case.answer:
            self._values[kind][case.answer] += 1

    def groups(self) -> list[Group]:
        """The largest groups."""
        return [self._group(kind) for kind in self._by_size()[:GROUPS_SHOWN]]

    def others(self) -> list[str]:
        """The students whose wrong answers are in none of those groups."""
        return [key for kind in self._by_size()[GROUPS_SHOWN:] for key in self._students[kind]]

    def _by_size(self) -> list[_Kind]:
        return sorted(self._students, key=lambda kind: -len(self._students[kind]))

    def _group(self, kind: _Kind) -> Group:
        (mistake, value, _), students = kind, self._students[kind]
        common = len(students) >= max(
            FEWEST_TO_DOUBT_THE_KEY, SHARE_TO_DOUBT_THE_KEY * self.answered
        )
        return Group(
            mistake=mistake,
            answers=(value,) if value else tuple(v for v, _ in self._values[kind].most_common()),
            students=students,
            example=self._examples[kind],
            # A foreseen slip, or failures of no known value, must also outvote the key.
            casts_doubt=common and (bool(value) or len(students) > self.passed),
        )
