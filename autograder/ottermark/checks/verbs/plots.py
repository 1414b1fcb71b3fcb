"""The verbs that judge a plot by the points, curves and distributions in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..kinds import show, translated
from ..kinds.plots import points as plotted_points
from ..kinds.plots.curves import Curve, shows_surface
from ..kinds.plots.dates import as_days, other_ends
from ..kinds.plots.details import MOST_STYLED
from ..kinds.plots.histograms import histograms, lies_down
from ..kinds.plots.looks import colour_complaint, has_sizes
from ..kinds.plots.panels import Panel, alone_and_merged, spelling
from ..kinds.values import Array, as_items, is_instance, is_missing
from ..kinds.wording import count
from ..verdicts import CheckFailed, CheckFault
from .carrying import Carried, is_degenerate
from .plot_subject import PlotSubject, direction
from .subject import verb

# In days. It allows for a time zone, and tells one day from the next.
_NEAR_DATE = 0.6


class PlotVerbs(PlotSubject):
    @verb
    def shows_points(
        self,
        x: Any,
        y: Any,
        yerr: Any = None,
        rel: float = plotted_points.NEAR,
        coloured_by: Any = None,
        sized_by: Any = None,
        split_by: Any = None,
        joined: bool | None = None,
        alone: bool = False,
    ) -> Self:
        """These points, in any order, with any error bars, colours, sizes and panels asked for."""
        points, known, categories = self._coordinates(x, y)
        what = "the point asked for" if points.shape[1] == 1 else f"the {points.shape[1]} points"

        shares, readings = np.full(2, rel), [points]
        for axis, data in enumerate((x, y)):
            if (days := as_days(translated(self._expected(data)), is_local=True)) is not None:
                if axis == 0 and (days[known] != points[0]).any():
                    readings.append(np.array([days[known], points[1]]))
                shares[axis] = min(rel, _NEAR_DATE / plotted_points.span(points[axis]))
                if axis == 0 and (others := other_ends(points[0])) is not None:
                    readings.append(np.array([others, points[1]]))

        def placed(way: int = 1) -> list[Panel]:
            panels = self._panels()
            for axis, names in enumerate(categories[::way]):
                if names:
                    panels = [plotted_points.at_categories(each, axis, names) for each in panels]
            return panels

        def showing(points: Array, way: int = 1) -> list[Panel]:
            return [
                panel
                for panel in alone_and_merged(placed(way))
                if plotted_points.shows_points(panel, points[::way], shares[::way])
            ]

        for points in readings:
            if panels := showing(points):
                break
        else:
            points = readings[0]
            if showing(points, -1):
                swapped = "The x and y axes are swapped."
                raise CheckFailed(f"`{self._label}` shows {what}. {swapped}", mistake=swapped)
            raise self._lacks(what, detail=f"Expected x {show(points[0])}, y {show(points[1])}.")
        if joined is not None:
            joins = plotted_points.joins_all if joined else plotted_points.joins_any
            panels = [panel for panel in panels if joins(panel, points, shares) == joined]
            if not panels:
                raise self._lacks(f"the points {'joined by' if joined else 'without'} a line")
        if alone and any(plotted_points.shows_others(each, points, shares) for each in placed()):
            raise CheckFailed(f"`{self._label}` shows other data besides {what}.")
        if yerr is not None:
            errors = np.broadcast_to(self._numbers(yerr), (2, len(known)))[:, known]
            if not any(plotted_points.shows_error_bars(panel, points, errors) for panel in panels):
                raise self._lacks("error bars of the right size")
        if coloured_by is not None:
            groups = self._for_each_point(coloured_by, known)
            complaints = [colour_complaint(panel, points, groups, shares) for panel in panels]
            if None not in complaints:
                raise self._lacks("the points in the colours asked for", complaints[-1] or "")
        if split_by is not None:
            names = np.array(list(map(spelling, self._for_each_point(split_by, known))))
            parts = [points[:, names == name] for name in set(names) - {"nan", "none"}]
            if not all(
                any(_shows_only(panel, part, points, shares) for panel in showing(part))
                for part in parts
            ):
                raise self._lacks("each group on a panel of its own")
        if sized_by is not None:
            amounts = self._numbers(self._for_each_point(sized_by, known))
            if not any(has_sizes(panel, points, amounts, shares) for panel in panels):
                raise self._lacks("the points in the sizes asked for")
        self._confirm(f"shows {what}.")
        return self

    @verb
    def shows_curve(
        self,
        f: Callable[[Any], Any],
        over: tuple[float, float],
        rel: float | None = None,
        up_to_scale: bool = False,
        up_to_constant: bool = False,
        follows_from: Sequence[Any] = (),
        by: Callable[..., Any] | None = None,
    ) -> Self:
        """The graph of ``f`` across at least this range, on any grid that is fine enough."""
        low, high = map(float, over)
        if not low < high:
            raise CheckFault("`over` is (low, high), with low below high.")
        curve = Curve(f, low, high, rel or plotted_points.NEAR, up_to_scale, up_to_constant)
        if self._tally.inputs:
            self._require_substance(curve.heights())
        complaints = [curve.complaint(panel) for panel in self._panels()]
        carried = Carried(follows_from, by)

        def follows(function: Callable[[Any], Any]) -> bool:
            other = replace(curve, function=function)
            return not is_degenerate(other.heights()) and None in map(
                other.complaint, self._panels()
            )

        advice = max(filter(None, complaints), default="Check its formula and parameters.")
        self._decide(
            None in complaints,
            "shows the curve.",
            lambda: self._lacks("a curve that was asked for", advice),
            carried=carried,
            follows=follows,
        )
        return self

    @verb
    def shows_masses(self, k: Any, p: Any) -> Self:
        """The mass ``p`` at each ``k``, as bars, stems or points. Tiny masses may be left out."""
        masses = self._pairs(k, p)
        if not any(plotted_points.shows_masses(panel, masses) for panel in self._panels()):
            raise self._lacks("the right probability at each value")
        self._confirm("shows the probabilities.")
        return self

    @verb
    def shows_values(self, values: Any, up_to_sign: bool = False, axes: str = "xy") -> Self:
        """A strip or rug of these values, along one of the named axes, with any jitter."""
        panels, numbers = self._panels(), self._sample(values)
        signs = (1, -1) if up_to_sign else (1,)

        def lies_along(which: str) -> bool:
            return any(
                plotted_points.shows_values(panel, sign * numbers, which)
                for panel in panels
                for sign in signs
            )

        if not lies_along(axes):
            advice = f"They belong along the {axes} axis." if lies_along("xy") else ""
            raise self._lacks(f"a mark for each of the {count(len(numbers), 'value')}", advice)
        self._confirm("shows the values.")
        return self

    @verb
    def shows_histogram(
        self,
        data: Any,
        bins: tuple[int, int] | None = None,
        density: bool | None = None,
        upright: bool | None = None,
    ) -> Self:
        """A histogram of the data. ``bins`` is (fewest, most); ``density=None`` allows either."""
        panels, numbers = self._panels(), self._sample(data)
        panels = alone_and_merged(panels)
        found = {each for panel in panels for each in histograms(panel, numbers)}
        if not found:
            raise self._lacks("a histogram of the data")
        if upright is not None and any(lies_down(panel, numbers) for panel in panels) == upright:
            raise self._lacks(f"the histogram {direction(upright)}")
        scaling = "density" if density else "counts"
        sizes = {size for size, kind in found if density is None or kind == scaling}
        if not sizes:
            advice = "Scale it so that its area is 1." if density else "Show counts."
            raise self._lacks(f"the histogram as {'a density' if density else 'counts'}", advice)
        fewest, most = (bins, bins) if isinstance(bins, int) else bins or (1, np.inf)
        if not any(fewest <= size <= most for size in sizes):
            amount = "few to show the shape" if max(sizes) < fewest else "many for these data"
            why = "not the number asked for" if fewest == most else f"too {amount}"
            raise CheckFailed(f"`{self._label}` has {count(max(sizes), 'bin')}: {why}.")
        self._confirm("shows the histogram.")
        return self

    @verb
    def shows_surface(
        self,
        f: Callable[[Any, Any], Any],
        follows_from: Sequence[Any] = (),
        by: Callable[..., Any] | None = None,
    ) -> Self:
        """Contours, a mesh or an image of ``f(x, y)``, up to a constant and a sign."""
        panels, carried = self._panels(), Carried(follows_from, by)

        def shows(function: Callable[[Any, Any], Any]) -> bool:
            return any(shows_surface(panel, function) for panel in panels)

        advice = "Check which parameter runs along which axis, and the axes' ranges."
        self._decide(
            shows(f),
            "shows the surface.",
            lambda: self._lacks("the surface asked for", advice),
            carried=carried,
            follows=shows,
        )
        return self

    def _sample(self, data: Any) -> Array:
        numbers = self._numbers(data).ravel()
        self._require_substance(numbers)
        return numbers[np.isfinite(numbers)]

    def _pairs(self, x: Any, y: Any) -> Array:
        columns = self._numbers(x).ravel(), self._numbers(y).ravel()
        if len(columns[0]) != len(columns[1]):
            raise self._unplottable()
        pairs = np.array(columns)
        self._require_substance(pairs if len(columns[0]) == 1 else columns[1])
        return pairs[:, np.isfinite(pairs).all(axis=0)]

    def _coordinates(self, x: Any, y: Any) -> tuple[Array, Array, list[list[str]]]:
        """The points, which of those given are not missing, and each axis's categories, if any."""
        columns, categories = [], []
        for data in (x, y):
            items = as_items(translated(self._expected(data))) or []
            is_text = any(
                isinstance(item, str | bool) or _is_interval(item) for item in items[:100]
            )
            spelt = (spelling(item) for item in items if is_text and not is_missing(item))
            names = list(dict.fromkeys(spelt))
            numbers = {name: float(number) for number, name in enumerate(names)}
            places = [numbers.get(spelling(item), np.nan) for item in items] if names else data
            columns.append(self._numbers(places).ravel())
            categories.append(names)
        points = self._pairs(*columns)
        return points, np.isfinite(columns[0]) & np.isfinite(columns[1]), categories

    def _for_each_point(self, data: Any, known: Array) -> list[Any]:
        items = as_items(translated(self._expected(data)))
        if items is None or len(items) != len(known):
            raise self._unplottable()
        if len(items) > MOST_STYLED:
            raise CheckFault(f"Colours and sizes can be checked for up to {MOST_STYLED:,} points.")
        return [item for item, is_known in zip(items, known, strict=True) if is_known]


def _shows_only(panel: Panel, part: Array, points: Array, shares: Array) -> bool:
    """Whether a panel that shows a part of the points does not show them all."""
    return part.shape == points.shape or not plotted_points.shows_points(panel, points, shares)


def _is_interval(item: Any) -> bool:
    return is_instance(item, "pandas", "Interval")
