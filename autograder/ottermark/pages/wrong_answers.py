"""The wrong answers to each check, grouped by named mistake and by value."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from ottermark.records.result import CaseResult, QuestionResult

FEWEST_TO_DOUBT_THE_KEY = 3
SHARE_TO_DOUBT_THE_KEY = 0.25


class Group(Struct, frozen=True, kw_only=True):
    """Students who went wrong in one way: by a named ``mistake``, or else with one value.

    ``answers`` are their distinct values, the commonest first. ``example`` is one's verdict.
    """

    mistake: str
    answers: tuple[str, ...]
    students: tuple[str, ...]
    example: CaseResult
    casts_doubt: bool


class CheckAnswers(Struct, frozen=True, kw_only=True):
    """``answered`` counts the students whose answer the check could judge."""

    question: str
    check: str
    hidden: bool
    answered: int
    passed: int
    groups: tuple[Group, ...]

    def students_after(self, groups: int) -> list[str]:
        """The students outside the largest few groups."""
        return [student for group in self.groups[groups:] for student in group.students]


def wrong_answers(results: Iterable[tuple[str, QuestionResult]]) -> list[CheckAnswers]:
    """For pairs of a student's key and a question's result, each check that some got wrong."""
    verdicts: dict[tuple[str, str], dict[str, CaseResult]] = defaultdict(dict)
    for student, question in results:
        for case in question.cases:
            if case.outcome in ("passed", "wrong"):
                verdicts[question.name, case.name][student] = case
    checks = (_check(question, name, cases) for (question, name), cases in verdicts.items())
    return [check for check in checks if check.groups]


def _check(question: str, name: str, cases: dict[str, CaseResult]) -> CheckAnswers:
    alike: dict[tuple[str, str], dict[str, CaseResult]] = defaultdict(dict)
    for student, case in cases.items():
        if case.outcome == "wrong":
            alike[case.mistake, "" if case.mistake else case.answer][student] = case
    passed = sum(case.outcome == "passed" for case in cases.values())
    groups = [_group(members, len(cases), passed) for members in alike.values()]
    return CheckAnswers(
        question=question,
        check=name,
        hidden=next(iter(cases.values())).hidden,
        answered=len(cases),
        passed=passed,
        groups=tuple(sorted(groups, key=lambda group: (-len(group.students), group.answers))),
    )


def _group(members: dict[str, CaseResult], answered: int, passed: int) -> Group:
    example = next(iter(members.values()))
    answers = Counter(case.answer for case in members.values() if case.answer)
    common = len(members) >= max(FEWEST_TO_DOUBT_THE_KEY, SHARE_TO_DOUBT_THE_KEY * answered)
    # A slip that the author foresaw, or failures of no known value, must also outvote the key.
    unforeseen = bool(example.answer) and not example.mistake
    return Group(
        mistake=example.mistake,
        answers=tuple(answer for answer, _ in answers.most_common()),
        students=tuple(members),
        example=example,
        casts_doubt=common and (unforeseen or len(members) > passed),
    )
