"""What it means for an answer to be the same one that staff looked at."""

import hashlib
import re

import msgspec

from ottermark.records.result import AnswerPart, Doubt, QuestionResult, Result, WrittenAnswer

BLANK = "blank"
MISSING = "missing"

_ADDRESS = re.compile(r"\bat 0x[0-9a-fA-F]+")


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:32]


def written_digest(answer: WrittenAnswer) -> str:
    return digest([_substance(part) for part in answer.parts]) if answer.parts else BLANK


def _substance(part: AnswerPart) -> object:
    """What a marker judged in one cell of an answer, less what changes when it is run again."""
    source = [line.rstrip() for line in part.source.strip().splitlines()]
    if part.kind == "markdown":
        # A pasted picture, such as a photograph of a derivation, is itself the answer.
        return source, part.images
    # Running a cell again redraws its pictures, moves its objects and may reorder its streams.
    return source, sorted(_ADDRESS.sub("", part.text).split("\n")), bool(part.images)


def autograded_digest(code: str, result: QuestionResult | None) -> str:
    """Two parts: the submission's code, and the values that the checks saw, if they kept any."""
    cases = result.cases if result else ()
    seen = [(case.answer, case.outcome) for case in cases]
    return f"{code} {digest(seen) if any(case.answer for case in cases) else code}"


def doubt_digest(code: str, result: Result, doubt: Doubt) -> str:
    """A doubt stays settled while the code and the scores that it is about stay the same."""
    scores = [(each.name, each.score) for each in result.questions if each.name in doubt.questions]
    return digest([code, scores])


def autograded_changed(before: str, now: str) -> bool:
    """New checks on the same code are no change, nor is new code that gives the same values."""
    return all(old != new for old, new in zip(before.split(" "), now.split(" "), strict=True))
