"""The verbs for fitted models and clusterings."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from ..kinds import translated
from ..kinds.remote import Remote
from ..kinds.values import Absent, Array, as_items, is_blank, is_missing, is_table
from ..kinds.wording import count
from ..verdicts import CheckFailed, CheckFault
from .metrics import Metric, Unscorable, as_column
from .solution_forms import unanswered
from .subject import Subject, verb

# How far a model may fall short of the reference's score, as a share of that score.
_WITHIN = 0.05
_LAST_BITS = 1e-9
_MOST_STEPS = 200
# These are still the model that they hold. A forest is not a tree, and so is not among them.
_WRAPPERS = {"BaseSearchCV", "OneVsRestClassifier", "TransformedTargetRegressor"}

# A step's classes, and its place in each model that holds it. Steps side by side have no order.
_Step = tuple[set[str], tuple[tuple[bool, int], ...]]


class ModelVerbs(Subject):
    @verb
    def predicts(
        self,
        labels: Any,
        on: Any = None,
        metric: Any = "accuracy",
        at_least: float | None = None,
        at_most: float | None = None,
        as_well_as: Any = None,
        within: float | None = None,
    ) -> Self:
        """Predictions for the rows of ``on`` that score well enough. The labels are never sent."""
        scorer = Metric(metric, translated(self._expected(labels)))
        if sum(each is not None for each in (at_least, at_most, as_well_as)) != 1:
            raise CheckFault("predicts takes one of at_least, at_most and as_well_as.")
        bar = at_least if scorer.sign > 0 else at_most
        if as_well_as is not None:
            rows = on if hasattr(as_well_as, "predict") or callable(as_well_as) else None
            try:
                best = scorer.score(*_predictions(as_well_as, rows, scorer, "as_well_as"))
            except Unscorable as error:
                raise CheckFault(f"as_well_as cannot be scored. {error}") from None
            bar = best - scorer.sign * (_WITHIN * abs(best) if within is None else within)
        if bar is None:
            word = "at_least" if scorer.sign > 0 else "at_most"
            raise CheckFault(f"For {scorer.name}, give {word}.")

        def reaches(score: float) -> bool:
            return scorer.sign * (score - bar) >= -_LAST_BITS * max(abs(bar), _LAST_BITS)

        if self._tally.rehearsal and any(map(reaches, scorer.scores_of_constants())):
            self._tally.notes.append(
                f"One prediction for every row reaches this {scorer.name}, so `{self._label}` "
                "passes without having learnt anything. Ask for more, or add another metric."
            )
        try:
            score = scorer.score(*_predictions(self._value, on, scorer, self._label))
        except Unscorable as error:
            raise self._failure(str(error)) from None
        found = f"has {scorer.name} {score:.3g} on {count(len(scorer.labels), 'row')}"
        self._tally.subject = float(f"{score:.2g}")
        self._decide(
            reaches(score),
            f"{found}, which is good enough.",
            lambda: CheckFailed(
                f"`{self._label}` {found}, which is not good enough.",
                detail=f"It has {score:.6g}, and needs {bar:.6g}.",
            ),
        )
        return self

    @verb
    def has_steps(self, *steps: Any) -> Self:
        """A pipeline with steps of these classes, in this order. A tuple gives a choice."""
        if not steps:
            raise CheckFault("has_steps takes classes, as in has_steps(StandardScaler, Ridge).")
        wanted = [_class_names(step) for step in steps]
        if not isinstance(self._value, Remote) or isinstance(self._value, type):
            raise self._failure("It should be a model or a pipeline.")
        found = [step for step, _ in zip(_steps(self._value, ()), range(_MOST_STEPS), strict=False)]
        choices = [[place for classes, place in found if classes & set(each)] for each in wanted]
        for names, places in zip(wanted, choices, strict=True):
            if not places:
                raise CheckFailed(f"`{self._label}` has no {' or '.join(names)} step.")
        self._decide(
            _can_be_ordered(choices, []),
            "has the steps that were asked for.",
            lambda: CheckFailed(f"`{self._label}` does not have those steps in the right order."),
        )
        return self

    @verb
    def groups_like(
        self, expected: Any, at_least: float = 1.0, mistakes: Mapping[str, Any] | None = None
    ) -> Self:
        """The same clusters, however they are numbered, for this share of the points."""
        wanted = _clusters(self._expected(expected))
        if wanted is None or not wanted.max() or not 0 < at_least <= 1:
            raise CheckFault("groups_like takes labels of two or more groups, and a share up to 1.")
        given = _clusters(self._value)
        if given is None or len(given) != len(wanted):
            raise self._failure(f"Give one cluster's label for each of {len(wanted)} points.")

        def agrees(other: Array | None) -> bool:
            if other is None or len(other) != len(given):
                return False
            if np.array_equal(given, other) or at_least == 1:
                return np.array_equal(given, other)
            return _shared(given, other) >= at_least - _LAST_BITS

        advice = f"It makes {count(given.max() + 1, 'group')}, but not the right ones."
        self._decide(
            agrees(wanted),
            "groups the points rightly.",
            lambda: self._failure(advice, f"Expected {count(wanted.max() + 1, 'group')}."),
            mistakes=mistakes,
            made=lambda wrong: agrees(_clusters(self._expected(wrong))),
        )
        return self


def _predictions(model: Any, rows: Any, metric: Metric, label: str) -> tuple[Any, Any]:
    """What a model or a function predicts, and the classes that its columns stand for.

    Without rows, the value is taken to be the predictions themselves.
    """
    if rows is None:
        if isinstance(model, Remote) or hasattr(model, "predict"):
            raise Unscorable("Give the predictions, and not the model.")
        return translated(model), None
    method = next((name for name in metric.methods if hasattr(model, name)), None)
    if isinstance(model, type) or not (method or callable(model)):
        raise Unscorable(f"It should be a fitted model with a `{metric.methods[0]}` method.")
    function = getattr(model, method) if method else model
    # A model knows the columns that it was fitted on, which may be fewer or in another order.
    columns = as_items(getattr(model, "feature_names_in_", None)) if is_table(rows) else None
    if columns and all(isinstance(name, str) and name in rows.columns for name in columns):
        rows = rows[columns]
    if isinstance(function, Remote):
        (result,) = function._end.calls(function, [function._end.encode_call((rows,), {})], "items")
    else:
        result = function(rows)
    if isinstance(result, Absent):
        raise result.failure(f"{label}.{method}(...)" if method else f"{label}(...)")
    if is_blank(result):
        raise unanswered(label)
    classes = getattr(model, "classes_", None) if metric.needs_probabilities else None
    return translated(result), as_items(classes)


def _class_names(step: Any) -> list[str]:
    if isinstance(step, tuple | list):
        return [name for each in step for name in _class_names(each)]
    if not isinstance(step, type | str):
        raise CheckFault("has_steps takes classes or their names: StandardScaler, without ().")
    return [step if isinstance(step, str) else step.__name__]


def _steps(model: Any, place: tuple[tuple[bool, int], ...]) -> Iterator[_Step]:
    """A model and the models inside it, as scikit-learn nests them."""
    if not isinstance(model, Remote) or len(place) > 10:
        return
    classes = {name.rpartition(":")[2] for name in model._lineage}
    yield classes, place
    for name in ("steps", "transformers", "transformer_list"):
        if isinstance(parts := getattr(model, name, None), list | tuple):
            for index, part in enumerate(parts):
                if isinstance(part, list | tuple) and len(part) > 1:
                    yield from _steps(part[1], (*place, (name == "steps", index)))
            return
    for name in ("best_estimator_", "estimator", "regressor") if classes & _WRAPPERS else ():
        if (inner := getattr(model, name, None)) is not None:
            yield from _steps(inner, (*place, (False, 0)))
            return


def _can_be_ordered(choices: list[list[Any]], taken: list[Any]) -> bool:
    """Whether each step can be given a place of its own that is not before an earlier step's."""
    return not choices or any(
        _can_be_ordered(choices[1:], [*taken, place])
        for place in choices[0]
        if place not in taken and not any(_is_before(place, other) for other in taken)
    )


def _is_before(place: Any, other: Any) -> bool:
    """Whether data pass through the step at ``place`` before the step at ``other``."""
    for (in_turn, mine), (_, theirs) in zip(place, other, strict=False):
        if mine != theirs:
            return bool(in_turn and mine < theirs)
    return False


def _clusters(value: Any) -> Array | None:
    """Labels renumbered in the order in which they first appear. A model gives its own."""
    column = as_column(translated(getattr(value, "labels_", value)))
    if column is None or not len(column):
        return None
    items = [None if is_missing(item) else item for item in column.tolist()]
    if not all(isinstance(item, int | float | str | None) for item in items):
        return None
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items])


def _shared(given: Array, wanted: Array) -> float:
    """The share of points in matching groups, when groups are paired as well as they can be."""
    from scipy.optimize import linear_sum_assignment

    table = np.zeros((given.max() + 1, wanted.max() + 1))
    np.add.at(table, (given, wanted), 1)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(given))
