"""Small synthetic gradebooks, for the tests of the pages."""

from ottermark.gradebook import Receipt, Recorder
from ottermark.records.manifest import Case, Manifest, Question, WrittenQuestion
from ottermark.records.result import AnswerPart, CaseResult, QuestionResult, Result, WrittenAnswer
from ottermark.records.student import Student

PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGA"
    "hKmMIQAAAABJRU5ErkJggg=="
)
UNREADABLE = Result(status="unreadable", total=None, possible=4, cause="The file is empty.")

_CASE = Case(name="value", kind="expect", source="SECRET source", points=2, hidden=True)
MANIFEST = Manifest(
    format=1,
    name="priors",
    questions=(Question(name="mean", cases=(_CASE,)), Question(name="spread", cases=(_CASE,))),
    written=(
        WrittenQuestion(
            name="why",
            points=2,
            prompt="Why does the prior matter less as $n$ grows?",
            model_answer=r"SECRET model: the width falls as $1/\sqrt{n}$.",
            rubric="- 2 points: SECRET rubric",
            start=0,
            stop=1,
        ),
    ),
    preamble="SECRET preamble",
)


def student(number):
    return Student(key=f"student-{number:03}", name=f"Student {number:03}")


def question(name, outcome="passed", cause=None, **verdict):
    score = {"passed": 2, "fault": None}.get(outcome, 0)
    verdict = {"detail": "SECRET detail"} | verdict
    case = CaseResult(
        name="value", hidden=True, outcome=outcome, score=score or 0, possible=2, **verdict
    )
    return QuestionResult(
        name=name, outcome=outcome, score=score, possible=2, cases=(case,), cause=cause
    )


def result(answer="The data outweigh it.", mean=None, spread=None, **fields):
    """A result. ``answer`` is the written one: Markdown, or its parts."""
    questions = (mean or question("mean"), spread or question("spread"))
    scores = [each.score for each in questions]
    if isinstance(answer, str):
        answer = (AnswerPart(kind="markdown", source=answer),) if answer else ()
    return Result(
        status="fault" if None in scores else "ok",
        total=None if None in scores else sum(scores),
        possible=4,
        questions=questions,
        written=(WrittenAnswer("why", answer),),
        **fields,
    )


def record(folder, results, manifest=MANIFEST, receipt=None, **run):
    """Save results, given as a list or by team, into the folder's gradebook."""
    if isinstance(results, list):
        results = {(student(number),): each for number, each in enumerate(results, 1)}
    with Recorder.start(folder, manifest, "bundle", **run) as book:
        for team, each in results.items():
            book.save(team, Receipt(files="files", bundle="bundle", **receipt or {}), each)
    return folder
