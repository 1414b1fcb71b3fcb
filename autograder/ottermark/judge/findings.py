"""What has been found so far about one submission, and the result that it adds up to."""

from ottermark.judge import scoring
from ottermark.judge.causes import FailedCell, cause_of, root_of
from ottermark.judge.doubts import Doubts
from ottermark.judge.replies import tidy
from ottermark.judge.written import written_answers
from ottermark.records.job import Output
from ottermark.records.manifest import Manifest, Question
from ottermark.records.result import Doubt, QuestionResult, Result
from ottermark.records.submission import Submission

MAX_FAILURES_SHOWN = 20
_MAX_FAILURES_TRACED = 200
_MAX_PATHS_SHOWN = 3


class Findings:
    """These last longer than one worker.

    When the notebook is run again, each cell and question that it reaches replaces its earlier
    entry.
    """

    def __init__(self, manifest: Manifest, submission: Submission) -> None:
        self._manifest, self._submission = manifest, submission
        # Each question's result, with the number of cells that had run when it was checked.
        self.judged: dict[str, tuple[QuestionResult, int]] = {}
        self.failed: dict[int, FailedCell] = {}
        self.outputs: dict[int, list[Output]] = {}
        self.read_instead: dict[str, str] = {}

    def doubts(self) -> Doubts:
        failed = self._failed_in_order()
        judged = {each.name: (each, self.judged[each.name][1]) for each in self._questions(failed)}
        return Doubts(self._manifest, self._submission, judged, failed)

    def result(self, seconds: float = 0, doubts: tuple[Doubt, ...] = ()) -> Result:
        manifest = self._manifest
        failed = self._failed_in_order()
        questions = self._questions(failed)
        status, cause = scoring.status_of(questions)
        earned = sum(case.score for each in questions if each.score for case in each.cases)
        roots = [each.failure for each in failed if root_of(each, failed) is each]
        stand_ins = [
            f"The grader has no {tidy(path, 200)}, so {name} was read in its place."
            for path, name in list(self.read_instead.items())[:_MAX_PATHS_SHOWN]
        ]
        return Result(
            status=status,
            total=None if status == "fault" else manifest.total(earned),
            possible=manifest.possible,
            cause=cause,
            questions=tuple(questions),
            written=written_answers(manifest, self._submission, self.outputs),
            failures=tuple(roots[:MAX_FAILURES_SHOWN]),
            notes=(*self._submission.notes, *stand_ins),
            doubts=doubts,
            seconds=round(seconds, 3),
        )

    def _failed_in_order(self) -> list[FailedCell]:
        return [self.failed[index] for index in sorted(self.failed)][:_MAX_FAILURES_TRACED]

    def _questions(self, failed: list[FailedCell]) -> list[QuestionResult]:
        """The results so far in the assignment's order, each with the cell that cost it points."""
        checked = (each for each in self._manifest.questions if each.name in self.judged)
        return [self._with_cause(question, failed) for question in checked]

    def _with_cause(self, question: Question, failed: list[FailedCell]) -> QuestionResult:
        result, position = self.judged[question.name]
        if not failed or result.outcome == "passed":
            return result
        start = max((other for _, other in self.judged.values() if other < position), default=0)
        feedback = " ".join(case.message for case in result.cases if not case.hidden)
        return scoring.blame(result, cause_of(question, feedback, range(start, position), failed))
