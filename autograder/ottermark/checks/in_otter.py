"""Runs a check inside stock Otter: for ``grader.check``, and for ``otter run`` on a bundle."""

import functools
from typing import Any

from . import display
from .answering import Answerer
from .isolation import silence
from .running import Check, JudgeNames


class NotPassed(AssertionError):
    """Otter keeps only this exception's text, so nothing of this package reaches its log."""


def run(
    namespace: dict[str, Any],
    source: str,
    *,
    question: str,
    preamble: str = "",
    hidden: bool = False,
    at_least: float = 1.0,
) -> None:
    """Raise unless the check gives ``namespace`` a credit of ``at_least``."""
    # A doctest fails on anything that is printed.
    with silence(), display.room_for_matplotlib():
        verdict = _check(source, preamble, hidden).run(Answerer(namespace).answer)
    message = verdict.message
    if verdict.outcome == "fault" and not hidden:
        message += f"\n{verdict.detail}"
    display.note(question, message)
    if verdict.credit < at_least:
        raise NotPassed(message)


@functools.cache
def _check(source: str, preamble: str, hidden: bool) -> Check:
    return Check(source, _names(preamble), hidden)


@functools.cache
def _names(preamble: str) -> JudgeNames:
    return JudgeNames(preamble)
