"""Whether a panel shows given points, masses, values or a histogram."""

from collections.abc import Iterator

import numpy as np

from ..values import Array
from .panels import Panel

# Points this close, as a share of the data's range, look the same.
NEAR = 0.005
# What rounding to two figures can do to a logarithm.
_LOG_ROUNDING = 0.05
_MOST_COMPARED = 200
_BLOCK = 5_000


def span(values: Array) -> float:
    """The range of some numbers or, where they have none, their size."""
    size = float(np.abs(values).max())
    extent = float(np.ptp(values))
    return extent if extent > 1e-9 * size else size or 1.0


def shows_points(panel: Panel, points: Array, rel: float) -> bool:
    reach = rel * np.array([[span(points[0])], [span(points[1])]])
    # A curve or a cloud that merely passes through the points does not show them.
    marks = [mark for mark in _point_sets(panel) if _found(mark, points, reach).mean() >= 0.5]
    if not marks or sum(mark.shape[1] for mark in marks) < np.unique(points, axis=1).shape[1]:
        return False
    drawn, points = np.hstack(marks), points.copy()
    if not _found(points, drawn, reach).all():
        return False
    # A logarithmic axis shows errors in the small values too.
    for axis, scale in enumerate((panel.xscale, panel.yscale)):
        if scale == "log" and (points[axis] > 0).all():
            points[axis], drawn[axis] = np.log(points[axis]), np.log(drawn[axis])
            reach[axis] = max(rel * span(points[axis]), _LOG_ROUNDING)
    return bool(_found(points, drawn, reach).all())


def shows_error_bars(panel: Panel, points: Array, errors: Array) -> bool:
    segments = panel.drawn("segments")
    if not segments:
        return False
    x0, y0, x1, y1 = np.hstack(segments)
    drawn = np.array([x0, x1, np.minimum(y0, y1), np.maximum(y0, y1)])
    x, y = points
    across, along = NEAR * span(x), 0.02 * span(np.append(errors, 0))
    reach = np.array([[across], [across], [along], [along]])
    return bool(_found(np.array([x, x, y - errors[0], y + errors[1]]), drawn, reach).all())


def shows_masses(panel: Panel, masses: Array) -> bool:
    k, p = masses
    spacing = np.diff(np.unique(k)).min(initial=span(k))
    # Bars of several distributions are often set side by side.
    reach = np.array([[0.45 * spacing], [NEAR * p.max()]])
    visible = masses[:, p > 2 * NEAR * p.max()]
    marks = []
    for mark in _point_sets(panel):
        inside = mark[:, (mark[0] >= k.min() - reach[0]) & (mark[0] <= k.max() + reach[0])]
        if inside.size and _found(inside, masses, reach).all():
            marks.append(inside)
    return bool(marks) and bool(_found(visible, np.hstack(marks), reach).all())


def shows_bars(panel: Panel, names: list[str], lengths: Array) -> bool:
    reach = NEAR * np.abs(lengths).max()
    drawn, wanted = (
        sorted((_spelling(name), length) for name, length in bars if abs(length) > 0)
        for bars in (panel.named_bars, zip(names, lengths, strict=True))
    )
    return len(drawn) == len(wanted) and all(
        name == right_name and abs(length - right_length) <= reach
        for (name, length), (right_name, right_length) in zip(drawn, wanted, strict=True)
    )


def _spelling(name: str) -> str:
    return " ".join(name.casefold().split()).removesuffix(".0").removesuffix(" 00:00:00")


def shows_values(panel: Panel, values: Array, axes: str) -> bool:
    reach = np.array([[NEAR / 2 * span(values)]])
    for axis in map("xy".index, axes):
        strips = [rows[axis] for rows in panel.drawn("points")]
        strips += [rows[axis][rows[axis] == rows[axis + 2]] for rows in panel.drawn("segments")]
        # One call may draw several groups' strips, but a dense cloud covers any values.
        strips = [strip for strip in strips if len(strip) <= 5 * len(values)]
        drawn = np.concatenate([[], *strips])
        if len(drawn) >= len(values) and _found(values[None], drawn[None], reach).all():
            return True
    return False


def histograms(panel: Panel, data: Array) -> Iterator[tuple[int, str]]:
    """The number of bins of each histogram of the data, and "counts", "density" or "shares"."""
    for left, right, heights in panel.drawn("bars"):
        order = np.argsort(left)
        for edges in _possible_edges(left[order], right[order]):
            widths = np.diff(edges)
            if not (widths > 0).all() or not np.isfinite(edges).all():
                continue
            for counts in _possible_counts(data, edges):
                if counts.sum() < 0.9 * data.size:
                    continue
                for total in (counts.sum(), data.size):
                    scalings = {"counts": 1, "density": total * widths, "shares": total}
                    for name, divisor in scalings.items():
                        if np.allclose(heights[order] * divisor, counts, rtol=1e-3, atol=1e-6):
                            yield len(heights), name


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
    for shift in (-slack, 0, slack):
        shifted = np.concatenate([edges[:1] - slack, edges[1:-1] + shift, edges[-1:] + slack])
        yield np.histogram(data, shifted)[0]


def _point_sets(panel: Panel) -> Iterator[Array]:
    yield from panel.drawn("points", "line")
    for left, right, height in panel.drawn("bars"):
        yield np.array([(left + right) / 2, height])
        yield np.array([left, height])
    for rows in panel.drawn("segments"):
        yield rows[2:]
        yield (rows[:2] + rows[2:]) / 2


def _found(wanted: Array, among: Array, reach: Array) -> Array:
    """Whether each column of ``wanted``, or of an even sample of them, has one within reach."""
    wanted = wanted[:, :: -(-wanted.shape[1] // _MOST_COMPARED)]
    found = np.zeros(wanted.shape[1], dtype=bool)
    for start in range(0, among.shape[1], _BLOCK):
        gaps = np.abs(wanted[:, :, None] - among[:, None, start : start + _BLOCK])
        found |= (gaps <= reach[:, :, None]).all(axis=0).any(axis=1)
    return found
