"""Whether a panel shows a given box plot, pie chart or heat map."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from ..values import Array
from .panels import Heatmap, Panel, spelling
from .points import NEAR, span

_QUARTILES = (25, 50, 75)


def box_names(panel: Panel, values: Array, upright: bool | None = None) -> list[str | None]:
    """The name at each box that has the quartiles and the median of these values."""
    if not (segments := panel.drawn("segments")):
        return []
    readings = [np.percentile(values, _QUARTILES)]
    if "log" in (panel.xscale, panel.yscale) and (values > 0).all():
        # On such an axis seaborn finds the quartiles of the logarithms.
        readings.append(np.exp(np.percentile(np.log(values), _QUARTILES)))
    reach, names = NEAR / 5 * span(values), []
    axes = (0, 1) if upright is None else (0 if upright else 1,)
    for axis, (low, median, high) in product(axes, readings):
        # A box stands on this axis. Its whiskers start at the quartiles, and a stroke crosses it.
        place, start, other, end = np.hstack(segments)[[axis, 1 - axis, axis + 2, 3 - axis]]
        crosses = (place != other) & (start == end) & (np.abs(start - median) <= reach)
        for centre in np.unique((place + other)[crosses] / 2):
            starts = start[(place == other) & np.isclose(place, centre)]
            if all((np.abs(starts - quartile) <= reach).any() for quartile in (low, high)):
                names.append(panel.name_at(axis, centre))
    return names


def is_called(label: str | None, name: Any) -> bool:
    """Whether a label has a group's name in it or, for a pair of names, one of the two."""
    parts = name if isinstance(name, tuple) else (name,)
    return label is not None and any(
        re.search(
            rf"(?<![\w.-]){re.escape(spelling(part))}(\.0)?s?(?![\w%+-]|\.\d)", spelling(label)
        )
        for part in parts
    )


def has_ticks(panel: Panel, axis: int, names: Sequence[Any]) -> bool:
    """Whether the ticks in view have just these names: from the left, or from either end of y."""
    start, end = panel.details.limits[axis]
    ticks = sorted(panel.details.ticks[axis], reverse=bool(start > end))
    low, high = sorted((start, end))
    labels = [label for place, label in ticks if label.strip() and low <= place <= high]
    readings = (labels, labels[::-1]) if axis else (labels,)
    return len(labels) == len(names) and any(all(map(is_called, each, names)) for each in readings)


def shows_slices(panel: Panel, amounts: Array, names: Sequence[Any] | None) -> bool:
    for (drawn,) in panel.drawn("slices"):
        labels = panel.details.slice_names
        if len(labels) != len(drawn):
            continue
        left = [(share, label) for share, label in zip(drawn, labels, strict=True) if share > 0]
        for place in np.flatnonzero(amounts > 0).tolist():
            fits = [
                each
                for each in left
                if abs(each[0] - amounts[place] / amounts.sum()) <= NEAR / 2
                and (names is None or is_called(each[1], names[place]))
            ]
            if not fits:
                return False
            left.remove(fits[0])
        return not left
    return False


def heatmaps_of(panel: Panel, cells: Array, names: Sequence[Sequence[Any]]) -> Iterator[Heatmap]:
    """Rows and columns are matched by name if the plot has all their names, or else by place."""
    known = np.isfinite(cells)
    is_symmetric = cells.shape[0] == cells.shape[1] and np.allclose(cells, cells.T, equal_nan=True)
    for heatmap in panel.details.heatmaps:
        drawn = heatmap.cells
        if drawn.shape != cells.shape:
            continue
        for axis, (shown, wanted) in enumerate(zip(heatmap.names, names, strict=True)):
            shown, wanted = list(map(spelling, shown)), list(map(spelling, wanted))
            if sorted(shown) == sorted(set(wanted)) and len(shown) == drawn.shape[axis]:
                drawn = drawn.take([shown.index(name) for name in wanted], axis)
        if is_symmetric and np.isfinite(drawn).any():
            # One triangle of a symmetric matrix may be masked, with or without the diagonal.
            drawn = np.where(np.isnan(drawn), drawn.T, drawn)
            drawn = np.where(np.isnan(drawn) & np.eye(len(cells), dtype=bool), cells, drawn)
        close = np.abs(drawn - cells) <= NEAR * span(cells[known]) + 1e-12
        if np.where(known, close, ~np.isfinite(drawn)).all():
            yield heatmap
