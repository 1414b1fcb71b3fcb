"""Wrong answers that the author has named."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..kinds.values import is_blank
from ..verdicts import CheckFault


@dataclass(frozen=True)
class Partly:
    """A wrong answer that earns a share of the check's points."""

    wrong: Any
    credit: float


@dataclass(frozen=True)
class Mistake:
    message: str
    wrong: Any
    credit: float = 0


def read_mistakes(named: Mapping[str, Any] | None) -> list[Mistake]:
    mistakes = []
    for message, wrong in (named or {}).items():
        if not isinstance(message, str):
            raise CheckFault("Mistakes are written {message: wrong answer}, the message first.")
        if is_blank(wrong.wrong if isinstance(wrong, Partly) else wrong):
            continue  # It is built from an earlier answer that the student has not given.
        if not isinstance(wrong, Partly):
            mistakes.append(Mistake(message, wrong))
        elif 0 < wrong.credit < 1:
            mistakes.append(Mistake(message, wrong.wrong, float(wrong.credit)))
        else:
            raise CheckFault("Partial credit is a share of the points, above 0 and below 1.")
    return mistakes
