"""Runs a check inside stock Otter: for ``grader.check``, and for ``otter run`` on a bundle."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ..verbs import expect
from ..wire.isolation import silence
from . import display
from .compiled import CompiledCheck
from .names import JudgeNames
from .recipe import Recipe
from .varying import compile_check

# The message of each question's last check, if that earned part of its points.
_shortfalls: dict[str, str] = {}


class NotPassed(AssertionError):
    """Otter keeps only this exception's text, so nothing of this package reaches its log."""


def run(
    namespace: dict[str, Any],
    source: str,
    *,
    question: str,
    preamble: str = "",
    hidden: bool = False,
    forms: tuple[tuple[str, str], ...] = (),
    has_rest: bool = False,
    variant_cell: str = "",
    one_run: bool = False,
) -> None:
    """Raises unless the check passes.

    Otter knows only pass and fail, so a check that can earn part of its points is two cases. With
    ``has_rest``, this one passes for the points that are earned, and ``rest`` fails for the others.
    """
    with display.room_for_matplotlib(), _as_ottermark():
        check = _compiled(source, preamble, hidden, forms, variant_cell, one_run)
        verdict = check.run_here(namespace)
    if check.is_gate and verdict.outcome == "wrong" and (failed := display.result_in_progress()):
        failed.all_or_nothing = True
    message = verdict.message
    if verdict.outcome == "fault" and not hidden:
        message += f"\n{verdict.detail}"
    display.note(question, message)
    _shortfalls.pop(question, None)
    if has_rest and 0 < verdict.credit < 1:
        result = display.result_in_progress()
        earned, lost = result.test_cases[len(result.test_case_results) :][:2]
        points = earned.points + lost.points
        earned.points, lost.points = points * verdict.credit, points * (1 - verdict.credit)
    if verdict.credit < 1:
        _shortfalls[question] = message
        if not (has_rest and verdict.credit):
            raise NotPassed(message)


def rest(question: str) -> None:
    """Raises unless the check before this one earned all of its points."""
    if (message := _shortfalls.get(question)) is not None:
        display.note(question, message)
        raise NotPassed(message)


@contextmanager
def _as_ottermark() -> Iterator[None]:
    """Lets ``solutions`` import ``expect`` from Ottermark, which need not be installed here."""
    installed = sys.modules.get("ottermark")
    sys.modules["ottermark"] = stand_in = ModuleType("ottermark")
    vars(stand_in)["expect"] = expect
    try:
        yield
    finally:
        del sys.modules["ottermark"]
        if installed is not None:
            sys.modules["ottermark"] = installed


@functools.cache
def _compiled(
    source: str,
    preamble: str,
    hidden: bool,
    forms: tuple[tuple[str, str], ...],
    variant_cell: str,
    one_run: bool,
) -> CompiledCheck:
    recipe = _recipe(variant_cell) if variant_cell else None
    return compile_check(source, _names(preamble), hidden, forms, recipe, one_run=one_run)


_recipe = functools.cache(Recipe)


@functools.cache
def _names(preamble: str) -> JudgeNames:
    with silence():  # A doctest fails on anything that is printed.
        return JudgeNames(preamble)
