"""Whether a panel shows a given curve or surface."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..values import Array
from .panels import Panel
from .points import span

_PROBES = 100
_MOST_VERTICES = 200
# A curve may stop this share of the range short at either end.
_SHORT = 0.05
# Between vertices, nine probes in ten must be within this share of the curve's height.
_CHORD_ERROR = 0.05


@dataclass(frozen=True)
class Curve:
    """The graph that a check asks for. ``rel`` is the error allowed, as a share of its height."""

    function: Callable[[Any], Any]
    low: float
    high: float
    rel: float
    up_to_scale: bool
    up_to_constant: bool

    def complaint(self, panel: Panel) -> str | None:
        """None if the panel shows the curve, "" if nothing is like it, or else what is amiss."""
        marks = panel.drawn("line", "points") + [rows[:2] for rows in panel.drawn("segments")]
        complaints = [self._judge(panel, rows) for rows in marks]
        if None not in complaints:
            # A curve may be drawn in parts, or in a loop a point at a time.
            parts = [rows for rows, amiss in zip(marks, complaints, strict=True) if amiss]
            dots = [rows for rows in panel.drawn("points") if rows.shape[1] == 1]
            joined = (np.hstack(each) for each in (parts, dots) if len(each) > 1)
            complaints += [self._judge(panel, rows) for rows in joined]
        return None if None in complaints else max(filter(None, complaints), default="")

    def heights(self) -> Array:
        """The function's values at a few places across the range."""
        return _at(self.function, np.linspace(self.low, self.high, 9)[1:-1])

    def _judge(self, panel: Panel, rows: Array) -> str | None:
        """The same as ``complaint``, for one line or set of points."""
        rows = rows[:, np.isfinite(rows).all(axis=0)]
        x, y = rows[:, np.argsort(rows[0], kind="stable")]
        # The vertices just outside the range carry the line into it.
        first = max(int(np.searchsorted(x, self.low, "right")) - 1, 0)
        kept = slice(first, int(np.searchsorted(x, self.high)) + 1)
        x, y = x[kept], y[kept]
        if len(x) < 2:
            return ""
        logarithmic = panel.xscale == "log" and min(self.low, x[0]) > 0
        across: Callable[[Any], Any] = np.log if logarithmic else np.asarray
        edges = (np.geomspace if logarithmic else np.linspace)(self.low, self.high, _PROBES + 1)
        probes = (edges[1:] + edges[:-1]) / 2
        truth = _at(self.function, probes)
        if not np.isfinite(truth).any():
            raise ArithmeticError("The curve is nowhere finite.")
        height = span(truth[np.isfinite(truth)])
        fitted = self._fit(x, y, height)
        if fitted is None:
            return ""
        short = _SHORT * (across(self.high) - across(self.low))
        if across(x[0]) > across(self.low) + short or across(x[-1]) < across(self.high) - short:
            return f"Draw it all the way from {self.low:g} to {self.high:g}."
        between = (probes >= x[0]) & (probes <= x[-1]) & np.isfinite(truth)
        if panel.yscale == "log" and (fitted > 0).all():
            chords = np.exp(np.interp(across(probes), across(x), np.log(fitted)))
        else:
            chords = np.interp(across(probes), across(x), fitted)
        close = np.abs(chords - truth)[between] <= max(_CHORD_ERROR, self.rel) * height
        if close.mean() >= 0.9:
            return None
        return "Use more points, so that the curve is smooth." if np.ptp(y) else ""

    def _fit(self, x: Array, y: Array, height: float) -> Array | None:
        """The drawn heights in the function's own units, if the vertices lie on it."""
        sample = slice(None, None, -(-len(x) // _MOST_VERTICES))
        places, truth = x[sample], _at(self.function, x[sample])
        known = np.isfinite(truth)
        if not known.any():
            return None
        drawn, wanted = y[sample][known], truth[known]
        shift, centre = (drawn.mean(), wanted.mean()) if self.up_to_constant else (0, 0)
        scale = 1.0
        if self.up_to_scale:
            unit = (wanted - centre) / height
            scale = (drawn - shift) @ unit / (unit @ unit) / height
            if not scale > 0:
                return None
        fitted: Array = (y - shift) / scale + centre
        allowed = self.rel * height + 1e-6 * np.abs(truth - centre)
        off = known & ~(np.abs(fitted[sample] - truth) <= allowed)
        # At a jump, such as the edge of a uniform density, either side's value is right.
        if 0 < off.sum() <= 4:
            for side in (-1e-9, 1e-9):
                beside = _at(self.function, places + side * (self.high - self.low))
                off &= ~(np.abs(fitted[sample] - beside) <= allowed)
        return None if off.any() else fitted


def shows_surface(panel: Panel, function: Callable[[Any, Any], Any]) -> bool:
    """Whether contours, a mesh or an image show the function, up to a constant and a sign."""
    for kind, rows in panel.marks:
        if kind not in ("field", "contours"):
            continue
        x, y, drawn = rows[:, :: -(-rows.shape[1] // _MOST_VERTICES)]
        truth = _one_by_one(function, x, y)
        known = np.isfinite(truth) & np.isfinite(drawn)
        if known.sum() < 8 or not (np.ptp(x) and np.ptp(y)):
            continue
        truth, drawn = truth[known], drawn[known]
        # Percentiles, since a likelihood surface plunges at the edge of its domain.
        relief = float(np.subtract(*np.percentile(drawn, [90, 10])) or np.ptp(drawn))
        if kind == "contours" and not relief:
            middle = _one_by_one(function, x.mean(keepdims=True), y.mean(keepdims=True))
            relief = abs(middle[0] - np.median(truth))
        # Contours are interpolated from the student's grid, so they are less exact.
        allowed = (0.03 if kind == "contours" else 0.01) * relief
        for residuals in (drawn - truth, drawn + truth):
            if relief and (np.abs(residuals - np.median(residuals)) <= allowed).mean() >= 0.8:
                return True
    return False


def _at(function: Callable[[Any], Any], x: Array) -> Array:
    """A function of one number on an array, whether or not it was written for arrays."""
    try:
        values = np.asarray(function(x.copy()), dtype=float)
    except (TypeError, ValueError):
        return _one_by_one(function, x)
    return values if values.shape == x.shape else _one_by_one(function, x)


def _one_by_one(function: Callable[..., Any], *coordinates: Array) -> Array:
    values = []
    for point in zip(*coordinates, strict=True):
        try:
            values.append(np.asarray(function(*point), dtype=float).item())
        except (ValueError, ArithmeticError):  # The student's grid leaves the function's domain.
            values.append(np.nan)
    return np.array(values)
