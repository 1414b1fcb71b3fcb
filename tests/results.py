"""Synthetic manifests and results, for the tests of the gradebook and of what it writes."""

from ottermark.gradebook import Receipt
from ottermark.records.manifest import Case, Manifest, OtterConfig, Question, WrittenQuestion
from ottermark.records.result import AnswerPart, CaseResult, QuestionResult, Result, WrittenAnswer
from ottermark.records.student import Student

UNREADABLE = Result(status="unreadable", total=None, possible=5, cause="The file is empty.")


def manifest(points=None, written=None, name="coins", hidden=True, **otter):
    """By default q1 is worth 2, q2 is worth 3 and the written answer "why" is worth 5."""
    questions = tuple(
        Question(
            name=question,
            cases=(
                Case(name="form", kind="expect", source="", points=0, hidden=False),
                Case(name="value", kind="expect", source="", points=worth, hidden=hidden),
            ),
        )
        for question, worth in ({"q1": 2, "q2": 3} if points is None else points).items()
    )
    texts = {"prompt": "Why?", "model_answer": "SECRET model", "rubric": "SECRET rubric"}
    essays = tuple(
        WrittenQuestion(name=question, points=worth, start=0, stop=1, **texts)
        for question, worth in ({"why": 5} if written is None else written).items()
    )
    return Manifest(
        format=1,
        name=name,
        edition="first",
        questions=questions,
        written=essays,
        otter=OtterConfig(**otter),
    )


def question(name, score, possible, answer="0.5", **hidden):
    outcome = "fault" if score is None else "passed" if score == possible else "wrong"
    outcome = hidden.pop("outcome", outcome)
    cases = (
        CaseResult(name="form", hidden=False, outcome="passed", score=0, possible=0),
        CaseResult(
            name="value",
            hidden=True,
            outcome=outcome,
            score=score or 0,
            possible=possible,
            answer=answer,
            **hidden,
        ),
    )
    return QuestionResult(name=name, outcome=outcome, score=score, possible=possible, cases=cases)


def result(q1=2, q2=3, why="Because.", **fields):
    """Each question is a score or a QuestionResult, and ``why`` is Markdown or an AnswerPart."""
    questions = tuple(
        each if isinstance(each, QuestionResult) else question(name, each, possible)
        for name, each, possible in (("q1", q1, 2), ("q2", q2, 3))
    )
    scores = [each.score for each in questions]
    part = AnswerPart(kind="markdown", source=why) if isinstance(why, str) else why
    defaults = {
        "status": "fault" if None in scores else "ok",
        "total": None if None in scores else sum(scores),
        "possible": 5,
        "questions": questions,
        "written": (WrittenAnswer("why", (part,) if why else ()),),
    }
    return Result(**defaults | fields)


def save(book, who, outcome, files="first", **receipt):
    """Save a result for a Student, or for the keys in a string such as "a b"."""
    team = [who] if isinstance(who, Student) else [Student(key=key) for key in who.split()]
    book.save(team, Receipt(**{"files": files, "code": files, "bundle": "v1"} | receipt), outcome)
    return book.grade(team[0].key)


def mark(book, key, points, comment="", name="why"):
    revision = next(each.revision for each in book.grade(key).written if each.name == name)
    return book.set_mark(key, name, points, comment, revision=revision)


def override(book, key, name, points, reason="Right by another method."):
    revision = next(each.revision for each in book.grade(key).questions if each.name == name)
    return book.set_override(key, name, points, reason, revision=revision)
