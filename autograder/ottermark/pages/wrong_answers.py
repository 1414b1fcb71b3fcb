"""The wrong answers to one check, grouped by named mistake and by value."""

from collections import Counter, defaultdict

from msgspec import Struct

from ottermark.records.result import CaseResult

GROUPS_SHOWN = 6
FEWEST_TO_DOUBT_THE_KEY = 3
SHARE_TO_DOUBT_THE_KEY = 0.25


class Group(Struct, frozen=True, kw_only=True):
    """Students who went wrong in one way: by a named ``mistake``, or else with one value.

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
        # Each is keyed by (mistake, "") or ("", value).
        self._students: dict[tuple[str, str], list[str]] = {}
        self._values: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._examples: dict[tuple[str, str], str] = {}

    def add(self, student: str, case: CaseResult) -> None:
        self.answered += case.outcome in ("passed", "wrong")
        self.passed += case.outcome == "passed"
        if case.outcome != "wrong":
            return
        kind = (case.mistake, "" if case.mistake else case.answer)
        # A large class has thousands of lone answers, of which only the first few can be shown.
        if kind in self._students or len(self._students) < GROUPS_SHOWN:
            self._examples.setdefault(kind, case.detail or case.message)
        self._students.setdefault(kind, []).append(student)
        if case.mistake and case.answer:
            self._values[kind][case.answer] += 1

    def groups(self) -> list[Group]:
        """The largest groups."""
        return [self._group(kind) for kind in self._by_size()[:GROUPS_SHOWN]]

    def others(self) -> list[str]:
        """The students whose wrong answers are in none of those groups."""
        return [key for kind in self._by_size()[GROUPS_SHOWN:] for key in self._students[kind]]

    def _by_size(self) -> list[tuple[str, str]]:
        return sorted(self._students, key=lambda kind: -len(self._students[kind]))

    def _group(self, kind: tuple[str, str]) -> Group:
        (mistake, value), students = kind, self._students[kind]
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
