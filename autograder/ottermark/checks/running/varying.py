"""Runs a check on the given values of the student's own variant."""

import ast
import re
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

from ..kinds import show
from ..kinds.remote import Remote
from ..kinds.values import Absent
from ..variants import ids
from ..verdicts import CheckFault, Verdict
from ..wire.link import Link
from .compiled import CompiledCheck
from .names import JudgeNames
from .recipe import Recipe
from .source import free_names


def compile_check(
    source: str,
    names: JudgeNames,
    hidden: bool,
    forms: Iterable[tuple[str, str]] = (),
    recipe: Recipe | None = None,
    *,
    one_run: bool = True,
) -> CompiledCheck:
    """The check, made to follow the variant if it reads one of the ``recipe``'s given values.

    ``one_run`` says that the notebook is run once from the top, as in grading. Answers to any id
    that it enters then count. In a kernel that a person works in, only the latest id does.
    """
    if recipe is None or free_names(ast.parse(source)).isdisjoint(recipe.names):
        return CompiledCheck(source, names, hidden, forms)
    return _VaryingCheck(source, _WithGiven(names, recipe), hidden, forms, one_run)


class _WithGiven(JudgeNames):
    """The judge's names, and the given values of the id that is ``chosen``."""

    def __init__(self, names: JudgeNames, recipe: Recipe) -> None:
        vars(self).update(vars(names))
        self.namespace = names.namespace | dict.fromkeys(recipe.names)
        self._others, self.recipe, self.chosen = names, recipe, ids.STANDARD

    def fresh(self, names: Iterable[str]) -> dict[str, Any]:
        try:
            given = self.recipe.values(self.chosen, names)
        except Exception as error:
            raise CheckFault("The variant cell raised an error.") from error
        return self._others.fresh(names) | given


class _VaryingCheck(CompiledCheck):
    def __init__(
        self,
        source: str,
        names: _WithGiven,
        hidden: bool,
        forms: Iterable[tuple[str, str]],
        one_run: bool,
    ) -> None:
        super().__init__(source, names, hidden, forms)
        self._given, self._one_run = names, one_run
        self._read = [name for name in names.recipe.names if name in self._parts.names]
        texts = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.JoinedStr))
        self._wordings = [_wording(text) for text in texts]

    def _fetch(self, link: Link, *more: str) -> dict[str, Any]:
        return super()._fetch(link, ids.NAME, *more)

    def _run(self, link: Link, values: dict[str, Any], rehearsal: bool) -> Verdict:
        *earlier, latest = ids.from_text(values.pop(ids.NAME))
        verdict = self._on(latest, link, values, rehearsal)
        if verdict.outcome != "wrong" or rehearsal:
            return verdict
        # The student's code is not called a second time, so only plain answers can fit other ids.
        with link.closed():
            others = [self._on(each, link, values) for each in earlier if self._one_run]
            best = max([verdict, *others], key=lambda each: each.credit)
            # A wrong letter or a foreseen slip may well be what is right for other numbers.
            if latest and not best.credit and not best.mistake and re.search(r"\d", best.answer):
                best = replace(best, fits_standard=self._on(ids.STANDARD, link, values).credit == 1)
        if best.outcome == "wrong":
            best = replace(best, message=best.message + self._overwritten(latest, link))
        return best

    def _on(
        self, chosen: str, link: Link, values: dict[str, Any], rehearsal: bool = False
    ) -> Verdict:
        self._given.chosen = chosen
        verdict = super()._run(link, values, rehearsal)
        # A mistake whose message quotes the student's numbers is still one mistake to the report.
        wordings = (text for pattern, text in self._wordings if pattern.fullmatch(verdict.mistake))
        return replace(verdict, variant=chosen, mistake=next(wordings, verdict.mistake))

    def _overwritten(self, chosen: str, link: Link) -> str:
        """Tells a student whose notebook has put another number in the place of a given one."""
        given = self._given.recipe.values(chosen, self._read)
        numbers = {name: value for name, value in given.items() if isinstance(value, Real)}
        theirs = zip(numbers, link.names(list(numbers)) if numbers else (), strict=True)
        return "".join(
            f" Your notebook has changed `{name}`, which was given as {show(numbers[name])}."
            for name, value in theirs
            if not isinstance(value, Absent | Remote) and show(value) != show(numbers[name])
        )


def _wording(text: ast.JoinedStr) -> tuple[re.Pattern[str], str]:
    """A pattern for what an f-string gives, and its words with a gap for each value."""
    parts = [str(each.value) if isinstance(each, ast.Constant) else None for each in text.values]
    pattern = "".join(".+" if part is None else re.escape(part) for part in parts)
    words = "".join("…" if part is None else part for part in parts)
    # A string with no words of its own, such as a format's `.2f`, must match no message.
    return re.compile(pattern if any(parts) else "(?!)", re.DOTALL), words
