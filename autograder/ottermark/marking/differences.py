"""What changed in an answer since it was marked."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ottermark.records.result import AnswerPart

# Comparing takes time that grows with the square of this, so longer answers go line by line.
_MOST_PIECES = 1_500
_WORD = re.compile(r"\w+|\s+|.")

Piece = tuple[Literal["same", "gone", "new"], str]


class Difference(NamedTuple):
    pieces: list[Piece]
    # The pictures of the earlier answer that the new one lacks.
    pictures: list[str]


def difference(
    earlier: Sequence[AnswerPart] | None, now: Sequence[AnswerPart]
) -> Difference | None:
    if earlier is None:
        return None
    still = {image for part in now for image in part.images}
    pictures = [image for part in earlier for image in part.images if image not in still]
    return Difference(list(_pieces(_text(earlier), _text(now))), pictures)


def _text(parts: Sequence[AnswerPart]) -> str:
    return "\n\n".join(text for part in parts for text in (part.source, part.text) if text)


def _pieces(before: str, after: str) -> Iterator[Piece]:
    ways = (
        (_WORD.findall(before), _WORD.findall(after)),
        (before.splitlines(keepends=True), after.splitlines(keepends=True)),
    )
    fitting = (pair for pair in ways if max(map(len, pair)) <= _MOST_PIECES)
    old, new = next(fitting, ([before], [after]))
    for step, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        if step == "equal":
            yield "same", "".join(old[i:j])
            continue
        if i < j:
            yield "gone", "".join(old[i:j])
        if k < m:
            yield "new", "".join(new[k:m])
