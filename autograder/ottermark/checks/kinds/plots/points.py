"""Whether a panel shows given points, masses, bars or values."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..values import Array
from .panels import Panel, spelling

# Points this close, as a share of the data's range, look the same.
NEAR = 0.005
# What rounding to two figures can do to a logarithm.
_LOG_ROUNDING = 0.05
_MOST_COMPARED = 200
_BLOCK = 5_000
# More colours than this are a scale, and not a colour for each group.
MOST_GROUPS = 12


def span(values: Array) -> float:
    """The range of some numbers or, where they have none, their size."""
    size = float(np.abs(values).max())
    extent = float(np.ptp(values))
    return extent if extent > 1e-9 * size else size or 1.0


def reach_of(points: Array, rel: Array) -> Array:
    """How far off a point may be along each axis. ``rel`` has a share of the range for each."""
    return np.array([[rel[0] * span(points[0])], [rel[1] * span(points[1])]])


def at_categories(panel: Panel, axis: int, names: list[str]) -> Panel:
    """The panel with each point moved to the place in ``names`` of the tick that it stands at."""
    ticks = sorted(tick for tick in panel.details.ticks[axis] if tick[1])
    # pandas labels only some of a line's ticks. If those fit, the points are in the given order.
    in_order = [(float(place), name) for place, name in enumerate(names)]
    inside = {(place, spelling(label)) for place, label in ticks if 0 <= place < len(names)}
    if len(inside) > 1 and inside <= set(in_order):
        ticks = [*in_order, (float(len(names)), "")]
    places = np.array([place for place, _ in ticks])
    numbers = {name: number for number, name in enumerate(names)}
    moved = np.array([numbers.get(spelling(label), -1) for _, label in ticks] or [-1], dtype=float)
    marks = []
    for kind, rows in panel.marks:
        rows = rows.copy()
        if kind in ("points", "line"):
            rows[axis] = moved[np.searchsorted((places[1:] + places[:-1]) / 2, rows[axis])]
        marks.append((kind if kind in ("points", "line") else "other", rows))
    return replace(panel, marks=tuple(marks))


def _is_among(mark: Array, points: Array, reach: Array) -> bool:
    """A curve or a cloud that merely passes through the points does not show them."""
    mark = mark[:, np.isfinite(mark).all(axis=0)]
    if not mark.size:
        return False
    found = found_among(mark, points, reach)
    return bool(found.mean() >= 0.5 and (~found).sum() <= max(2, 0.1 * found.size))


def shows_points(panel: Panel, points: Array, rel: Array) -> bool:
    reach = reach_of(points, rel)
    marks = [mark for mark in _point_sets(panel) if _is_among(mark, points, reach)]
    for dots in () if marks else panel.dots():
        # One call may draw several groups, each in its own colour.
        if 1 < len(colours := np.unique(dots[2])) <= MOST_GROUPS:
            groups = (dots[:2, dots[2] == colour] for colour in colours)
            marks += [group for group in groups if _is_among(group, points, reach)]
    if not marks or sum(mark.shape[1] for mark in marks) < np.unique(points, axis=1).shape[1]:
        return False
    drawn, points = np.hstack(marks), points.copy()
    if not found_among(points, drawn, reach).all():
        return False
    # A logarithmic axis shows errors in the small values too.
    for axis, scale in enumerate((panel.xscale, panel.yscale)):
        if scale == "log" and (points[axis] > 0).all():
            points[axis], drawn[axis] = np.log(points[axis]), np.log(drawn[axis])
            reach[axis] = max(rel[axis] * span(points[axis]), _LOG_ROUNDING)
    return bool(found_among(points, drawn, reach).all())


def joins_all(panel: Panel, points: Array, rel: Array) -> bool:
    """Whether the lines alone show the points."""
    lines = tuple(mark for mark in panel.marks if mark[0] == "line")
    return points.shape[1] == 1 or shows_points(replace(panel, marks=lines, looks={}), points, rel)


def joins_any(panel: Panel, points: Array, rel: Array) -> bool:
    """Whether a line runs from point to point. A fitted line has corners that are not points."""
    lines = (line[:, np.isfinite(line).all(axis=0)] for line in panel.drawn("line"))
    reach = reach_of(points, rel)
    return any(line.shape[1] > 1 and found_among(line, points, reach).all() for line in lines)


def shows_others(panel: Panel, points: Array, rel: Array) -> bool:
    """Whether another line or set of markers is drawn. One of two points is only a guide."""
    reach, marks = reach_of(points, rel), panel.drawn("points", "line")
    # A mark over dates or tick labels is read in several ways, which all have the same heights.
    own = {mark[1].tobytes() for mark in marks if _is_among(mark, points, reach)}
    return any(
        np.isfinite(mark).all(axis=0).sum() > 2 and mark[1].tobytes() not in own for mark in marks
    )


def shows_error_bars(panel: Panel, points: Array, errors: Array) -> bool:
    segments = panel.drawn("segments")
    if not segments:
        return False
    x0, y0, x1, y1 = np.hstack(segments)
    drawn = np.array([x0, x1, np.minimum(y0, y1), np.maximum(y0, y1)])
    x, y = points
    across, along = NEAR * span(x), 0.02 * span(np.append(errors, 0))
    reach = np.array([[across], [across], [along], [along]])
    return bool(found_among(np.array([x, x, y - errors[0], y + errors[1]]), drawn, reach).all())


def shows_masses(panel: Panel, masses: Array) -> bool:
    k, p = masses
    spacing = np.diff(np.unique(k)).min(initial=span(k))
    # Bars of several distributions are often set side by side.
    reach = np.array([[0.45 * spacing], [NEAR * p.max()]])
    visible = masses[:, p > 2 * NEAR * p.max()]
    marks = []
    for mark in _point_sets(panel):
        is_inside = (mark[0] >= k.min() - reach[0]) & (mark[0] <= k.max() + reach[0])
        # A mass of 0 may be drawn at a value that `k` leaves out.
        inside = mark[:, is_inside & (mark[1] != 0)]
        if inside.size and found_among(inside, masses, reach).all():
            marks.append(inside)
    return bool(marks) and bool(found_among(visible, np.hstack(marks), reach).all())


def shows_bars(panel: Panel, names: list[str], lengths: Array) -> bool:
    reach = NEAR * np.abs(lengths).max()
    drawn, wanted = (
        sorted((spelling(name), length) for name, length in bars if abs(length) > 0)
        for bars in ((bar[:2] for bar in panel.named_bars), zip(names, lengths, strict=True))
    )
    return len(drawn) == len(wanted) and all(
        name == right_name and abs(length - right_length) <= reach
        for (name, length), (right_name, right_length) in zip(drawn, wanted, strict=True)
    )


def has_true_legend(panel: Panel, series: list[Any], lengths: Array) -> bool:
    """Whether the bars in the colour that a legend gives a series are those of that series."""
    reach, names = NEAR * np.abs(lengths).max(), np.array(list(map(spelling, series)))
    for label, colour in panel.details.legend_colours:
        wanted = lengths[names == spelling(label)]
        drawn = np.array([length for _, length, each in panel.named_bars if each == colour])
        # A bar of no length, or of a missing one, cannot be seen.
        if wanted.size and not all(
            np.abs(wanted - each).min() <= reach for each in drawn[np.abs(drawn) > 0]
        ):
            return False
    return True


def shows_values(panel: Panel, values: Array, axes: str) -> bool:
    reach = np.array([[NEAR / 2 * span(values)]])
    for axis in map("xy".index, axes):
        strips = [rows[axis] for rows in panel.drawn("points")]
        strips += [rows[axis][rows[axis] == rows[axis + 2]] for rows in panel.drawn("segments")]
        # One call may draw several groups' strips, but a dense cloud covers any values.
        strips = [strip for strip in strips if len(strip) <= 5 * len(values)]
        drawn = np.concatenate([[], *strips])
        if len(drawn) >= len(values) and found_among(values[None], drawn[None], reach).all():
            return True
    return False


def _point_sets(panel: Panel) -> Iterator[Array]:
    yield from panel.drawn("points", "line")
    for left, right, height in panel.drawn("bars"):
        yield np.array([(left + right) / 2, height])
        yield np.array([left, height])
    for rows in panel.drawn("segments"):
        yield rows[2:]
        yield (rows[:2] + rows[2:]) / 2


def found_among(wanted: Array, among: Array, reach: Array) -> Array:
    """Whether each column of ``wanted``, or of an even sample of them, has one within reach."""
    wanted = wanted[:, :: -(-wanted.shape[1] // _MOST_COMPARED)]
    found = np.zeros(wanted.shape[1], dtype=bool)
    for start in range(0, among.shape[1], _BLOCK):
        gaps = np.abs(wanted[:, :, None] - among[:, None, start : start + _BLOCK])
        found |= (gaps <= reach[:, :, None]).all(axis=0).any(axis=1)
    return found
