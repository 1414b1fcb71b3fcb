"""Finds lost points that may not be the student's doing, so that a person looks at them."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ottermark.judge.budget import Overran
from ottermark.judge.causes import FailedCell, names_at_stake, names_in, root_of
from ottermark.judge.replies import tidy
from ottermark.records.manifest import Manifest
from ottermark.records.result import Doubt, QuestionResult
from ottermark.records.submission import Submission

# Errors that come from how we run the code, each with what staff are told.
_OURS = {
    r"\b(\w*(URL|Connection|Connect)Error|gaierror)\b|Network is unreachable": (
        "The code could not reach the network."
    ),
    r"ModuleNotFoundError: No module named '(\w+)": "The code imports {}, which the grader lacks.",
    r"Permission(Error| denied)|AccessDenied|Operation not permitted|Read-only file system": (
        "The grader's confinement refused something that the code tried."
    ),
    r"""(FileNotFoundError|No such file).*[ '"](/|~/|[A-Za-z]:[\\/])""": (
        "The code uses a file outside its folder, which the grader does not have."
    ),
    r"ran out of memory|for want of memory|Cannot allocate memory": (
        "The code ran past the grader's limit on memory."
    ),
    r"processes or threads|can't start new thread|Resource temporarily unavailable": (
        "The code ran past the grader's limit on processes and threads."
    ),
    r"wrote more than|File too large|Too many open files": (
        "The code ran past the grader's limit on files."
    ),
    r"BrokenProcessPool|TerminatedWorkerError": "A process that the code started ended abruptly.",
}
_UNCONFIRMED = (
    "A plain test passed beside the student's code, and the grader could not confirm it. An "
    "unusual class or a replaced function can cause this."
)
_FORKS = re.compile(r"\b(multiprocessing|ProcessPoolExecutor|os\.fork)\b")
_FORKED_ON_A_MAC = "The code forks processes, which on macOS can crash or hang when it is right."
_MOST = 5

# Given the indices of failed cells, it returns those that fail in the student's own order too.
Replay = Callable[[list[int]], set[int]]


def of_our_making(error: str) -> str:
    """What to tell staff, if the error comes from our confinement or our machine."""
    for pattern, reason in _OURS.items():
        if found := re.search(pattern, error):
            return reason.format(*found.groups())
    return ""


def stopped_early(stop: Overran, has_finished: Callable[[str], bool]) -> str:
    """What to tell staff of a step that had less than its whole time, unless it surely hung."""
    if not stop.early:
        return ""
    if stop.stay and stop.stay.could_be_endless and not has_finished(stop.stay.function):
        return ""
    return "After one time-out, later code was stopped early, and might have ended in time."


class Doubts:
    def __init__(
        self,
        manifest: Manifest,
        submission: Submission,
        judged: Mapping[str, tuple[QuestionResult, int]],
        failed: Sequence[FailedCell],
    ) -> None:
        self._submission, self._failed = submission, failed
        self._lost = {name: pair for name, pair in judged.items() if pair[0].outcome != "passed"}
        self._checks = {
            question.name: "\n".join(case.source for case in question.cases)
            for question in manifest.questions
        }
        self._all_passed = bool(judged) and not self._lost
        self._unconfirmed = [
            name for name, (result, _) in judged.items() if any(c.unconfirmed for c in result.cases)
        ]

    def find(self, known: Iterable[tuple[str, Iterable[str]]], replay: Replay) -> tuple[Doubt, ...]:
        """``known`` are further reasons, each with the questions that it may have cost."""
        questions = {_UNCONFIRMED: self._unconfirmed} if self._unconfirmed else {}
        if self._all_passed:
            return tuple(Doubt(reason, tuple(names)) for reason, names in questions.items())
        questions |= {reason: [*self._lost] for reason in self._submission.doubts}
        for reason, names in (*known, *self._from_checks(), *self._from_cells(replay)):
            if reason and (lost := [name for name in names if name in self._lost]):
                questions.setdefault(reason, []).extend(lost)
        doubts = (Doubt(reason, tuple(dict.fromkeys(names))) for reason, names in questions.items())
        return tuple(doubts)[:_MOST]

    def cost_of(self, failed: FailedCell) -> list[str]:
        """The questions that lost points, and that rest on what the cell left undone."""
        cells = self._submission.cells
        at_stake = names_at_stake(failed.undone)
        costs = []
        for index in range(failed.index, len(cells)):
            later = cells[index].source if index > failed.index else ""
            if cells[index].kind == "code" and at_stake & names_in(later):
                at_stake |= names_at_stake(later)
            for name, (result, position) in self._lost.items():
                if position == index + 1 and (
                    result.cause == failed.failure or at_stake & names_in(self._checks[name])
                ):
                    costs.append(name)
        return costs

    def _from_checks(self) -> Iterator[tuple[str, list[str]]]:
        forks = sys.platform == "darwin" and any(map(_FORKS.search, self._submission.code))
        for name, (result, _) in self._lost.items():
            if forks and result.outcome in ("error", "timeout"):
                yield _FORKED_ON_A_MAC, [name]
            for case in result.cases:
                if case.outcome == "error":
                    yield of_our_making(f"{case.message}\n{case.detail}"), [name]

    def _from_cells(self, replay: Replay) -> Iterator[tuple[str, list[str]]]:
        unexplained: dict[int, tuple[FailedCell, list[str]]] = {}
        explained: set[str] = set()
        for failed in self._failed:
            if failed.cell.saved_as == "failed" or root_of(failed, self._failed) is not failed:
                continue
            if reason := of_our_making(failed.error):
                yield reason, (cost := self.cost_of(failed))
                explained.update(cost)
            elif failed.cell.saved_as == "clean" and not failed.is_for_want_of_an_answer:
                unexplained[failed.index] = failed, self.cost_of(failed)
        costly = [n for n, (_, cost) in unexplained.items() if not explained.issuperset(cost)]
        for index in sorted(replay(costly)) if costly else ():
            failed, cost = unexplained[index]
            if not explained.issuperset(cost):
                error = tidy(failed.error.partition("\n")[0], 200)
                yield f"A cell that ran in the saved notebook fails here: {error}", cost
                explained.update(cost)
