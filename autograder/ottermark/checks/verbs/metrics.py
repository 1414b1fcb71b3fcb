"""Scores a model's predictions against labels that stay in the judge."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from ..kinds import show
from ..kinds.values import Array, as_numbers, wraps_an_array
from ..kinds.wording import count
from ..verdicts import CheckFault

Score = Callable[[Array, Array], Any]
_MOST_CONSTANTS = 20


class Unscorable(Exception):
    """The predictions are not of a form that can be scored. The message is for the student."""


def _scikit(name: str, **options: Any) -> Score:
    return lambda *arrays: getattr(import_module("sklearn.metrics"), name)(*arrays, **options)


def _of_the_second_class(name: str) -> Score:
    """With two classes, the score of the one that sorts last. With more, the mean of all."""

    def score(labels: Array, given: Array) -> Any:
        classes = np.unique(labels)
        counted = classes[1:] if len(classes) == 2 else classes
        return _scikit(name, labels=counted, average="macro", zero_division=0)(labels, given)

    return score


def _mse(labels: Array, given: Array) -> Any:
    return np.mean((labels - given) ** 2)


_OF_CLASSES: dict[str, Score] = {
    "accuracy": lambda labels, given: np.mean(labels == given),
    "balanced_accuracy": _scikit("balanced_accuracy_score"),
    **{name: _of_the_second_class(f"{name}_score") for name in ("precision", "recall", "f1")},
}
_OF_NUMBERS: dict[str, Score] = {
    "r2": lambda labels, given: 1 - _mse(labels, given) / np.mean(labels.var(axis=0)),
    "mse": _mse,
    "rmse": lambda labels, given: np.sqrt(_mse(labels, given)),
    "mae": lambda labels, given: np.mean(np.abs(labels - given)),
}
_OF_PROBABILITIES: dict[str, Score] = {
    "roc_auc": _scikit("roc_auc_score", multi_class="ovr"),
    "log_loss": _scikit("log_loss"),
}
_NAMED = _OF_CLASSES | _OF_NUMBERS | _OF_PROBABILITIES
_ERRORS = ("mse", "rmse", "mae", "log_loss")


class Metric:
    """A named metric, or a function of labels and predictions. ``sign`` is 1 if more is better."""

    def __init__(self, metric: str | Score, labels: Any) -> None:
        if not callable(metric) and metric not in _NAMED:
            raise CheckFault(f"metric is a function, or one of {', '.join(_NAMED)}.")
        self._function = metric if callable(metric) else _NAMED[metric]
        self._word = "" if callable(metric) else metric
        self.name = self._word or "a score of"
        self.needs_probabilities = self._word in _OF_PROBABILITIES
        self.methods = ("predict_proba",) if self.needs_probabilities else ("predict",)
        if self._word == "roc_auc":
            self.methods += ("decision_function",)  # type: ignore[assignment]
        column = as_column(labels)
        array = as_numbers(labels) if self._word in _OF_NUMBERS and column is None else column
        if array is None or len(array) < 2:
            raise CheckFault("predicts takes the right label of each row first.")
        self.labels = array.astype(float) if self._word in _OF_NUMBERS else array
        if self._word in _OF_CLASSES and array.dtype.kind == "f" and (array % 1).any():
            raise CheckFault(f"These labels are not classes. Give metric='r2', not {metric!r}.")
        self.sign = -1 if self._word in _ERRORS else 1
        if callable(metric):
            # Perfect predictions beside bad ones show which way is better. The bad ones give the
            # largest label to the row that has the smallest, and so on.
            order, opposite = np.argsort(array), np.empty_like(array)
            opposite[order] = array[order[::-1]]
            self.sign = 1 if metric(array, array) > metric(array, opposite) else -1

    def score(self, predictions: Any, classes: list[Any] | None = None) -> float:
        if self.needs_probabilities:
            given = self._probabilities(predictions, classes)
        elif self._word in _OF_NUMBERS or (not self._word and self.labels.dtype.kind == "f"):
            given = self._numbers(predictions, self.labels.shape)
        else:
            given = self._classes(predictions)
        try:
            return float(self._function(self.labels, given))
        except ValueError as error:
            raise Unscorable("Its predictions are not of the kind that was asked for.") from error

    def scores_of_constants(self) -> Iterator[float]:
        """What is scored by predicting the same for every row."""
        is_numbers = self._word in _OF_NUMBERS
        constants = [self.labels.mean()] if is_numbers else np.unique(self.labels)
        for constant in constants[:_MOST_CONSTANTS]:
            with suppress(Unscorable):
                yield self.score(np.full(self.labels.shape, constant))

    def _numbers(self, predictions: Any, shape: tuple[int, ...]) -> Array:
        numbers = as_numbers(predictions)
        if numbers is None or np.iscomplexobj(numbers) or numbers.squeeze().shape != shape:
            raise self._misshapen("number")
        if not np.isfinite(numbers).all():
            raise Unscorable("Some of its predictions are NaN or infinite.")
        return numbers.reshape(shape)

    def _classes(self, predictions: Any) -> Array:
        given = as_column(predictions)
        if given is None or len(given) != len(self.labels):
            raise self._misshapen("class")
        is_text = self.labels.dtype.kind == "U"
        is_fraction = given.dtype.kind == "f" and self._word and (given % 1).any()
        if given.dtype == object or (given.dtype.kind == "U") != is_text or is_fraction:
            raise Unscorable(
                f"It predicts values such as {show(given[0])}. Predict the classes themselves."
            )
        return given

    def _probabilities(self, predictions: Any, classes: list[Any] | None) -> Array:
        """A column for each class in sorted order or, with two classes, just the second's."""
        known, numbers = np.unique(self.labels).tolist(), as_numbers(predictions)
        if numbers is None or numbers.squeeze().ndim != 2:
            return self._numbers(predictions, self.labels.shape)
        numbers = self._numbers(numbers, (len(self.labels), len(known)))
        if classes is not None and all(each in classes[: len(known)] for each in known):
            numbers = numbers[:, [classes.index(each) for each in known]]
        return numbers[:, 1] if len(known) == 2 else numbers

    def _misshapen(self, what: str) -> Unscorable:
        return Unscorable(
            f"It should predict one {what} for each of {count(len(self.labels), 'row')}."
        )


def as_column(value: Any) -> Array | None:
    """One value for each row, as an array of numbers or of text where they are all alike."""
    if wraps_an_array(value):
        value = value.to_numpy()
    if not isinstance(value, list | tuple | np.ndarray):
        return None
    array = value if isinstance(value, np.ndarray) else np.array(value, dtype=object)
    if array.ndim == 0 or array.size != len(array):
        return None
    if array.dtype != object:
        return array.ravel()
    items = array.ravel().tolist()
    is_alike = any(all(isinstance(item, cls) for item in items) for cls in (str, int | float))
    return np.array(items) if is_alike else array.ravel()
