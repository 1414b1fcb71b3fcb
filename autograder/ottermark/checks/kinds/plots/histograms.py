"""Whether a panel shows a histogram of given data, in any of the usual styles."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..values import Array
from .panels import Panel

_MOST_BINS = 2_000


def histograms(panel: Panel, data: Array) -> Iterator[tuple[int, str]]:
    """The number of bins of each histogram of the data, and "counts", "density" or "shares"."""
    for layers in _layers(panel):
        heights = [layer[2] for layer in layers]
        # Each group may have its own bars, which are piled up, overlaid or set side by side.
        whole = np.sum(heights, axis=0)
        places = np.mean([layer[:2] for layer in layers], axis=0)
        shown = [(layer[:2], layer[2]) for layer in layers]
        if len(layers) > 1:
            shown += [(places, each) for each in (*heights, whole)]
        for (left, right), drawn in shown:
            for edges in _possible_edges(left, right):
                for scaling in _scalings(data, edges, drawn, whole):
                    yield len(drawn), scaling


def lies_down(panel: Panel, data: Array) -> bool:
    """Whether the panel has a histogram of the data whose bars run along x."""
    bars = tuple(("bars", rows) for rows in panel.drawn("lying bars"))
    return any(histograms(replace(panel, marks=bars), data))


def _layers(panel: Panel) -> Iterator[list[Array]]:
    """The runs of bars that have one number of bins. A frequency polygon counts as bars."""
    runs = defaultdict(list)
    for rows in panel.drawn("bars"):
        runs["bars", rows.shape[1]].append(rows[:, np.argsort(rows[0])])
    for x, y in panel.drawn("line"):
        if 2 < len(x) <= _MOST_BINS and np.allclose(np.diff(x), x[1] - x[0]):
            runs["line", len(x)].append(np.array([x, x, y]))
    yield from runs.values()


def _scalings(data: Array, edges: Array, heights: Array, whole: Array) -> Iterator[str]:
    widths = np.diff(edges)
    if not (widths > 0).all() or not np.isfinite(edges).all():
        return
    for counts in _possible_counts(data, edges):
        if counts.sum() < 0.9 * data.size:
            continue
        scalings: list[tuple[str, Any]] = [("counts", np.ones(1)), ("shares", widths)]
        for name, unit in (("density", widths), ("shares", 1), ("shares", 0.01)):
            totals = [counts.sum(), data.size]
            # Groups may be scaled together, so that it is all their bars that add up to 1.
            if np.isclose((whole * unit).sum(), 1) and (share := (heights * unit).sum()) > 0:
                totals.append(counts.sum() / share)
            scalings += [(name, total * unit) for total in totals]
        for name, divisor in scalings:
            if np.allclose(heights * divisor, counts, rtol=1e-3, atol=1e-6):
                yield name


def _possible_edges(left: Array, right: Array) -> Iterator[Array]:
    """Bars may be narrower than their bins, and stand at the bins' centres or left edges."""
    yield np.append(left, right[-1])
    if len(left) > 1:
        step = (left[-1] - left[0]) / (len(left) - 1)
        centres = (left + right) / 2
        yield np.append(centres - step / 2, centres[-1] + step / 2)
        yield np.append(left, left[-1] + step)


def _possible_counts(data: Array, edges: Array) -> Iterator[Array]:
    """Edges rebuilt from bars are off in the last bits, which matters for data on an edge."""
    slack = 1e-9 * np.diff(edges).min()
    found = []
    for shift in (-slack, 0, slack):
        shifted = np.concatenate([edges[:1] - slack, edges[1:-1] + shift, edges[-1:] + slack])
        found.append(np.histogram(data, shifted)[0])
    if not np.array_equal(found[0], found[2]):
        # The edges that NumPy itself would have used decide each such value as the plot did.
        ends = [
            near if abs(near - edge) <= slack else edge
            for near, edge in ((data.min(), edges[0]), (data.max(), edges[-1]))
        ]
        if np.allclose(even := np.linspace(ends[0], ends[1], len(edges)), edges, atol=slack):
            found.append(np.histogram(data, even)[0])
    yield from {counts.tobytes(): counts for counts in found}.values()
