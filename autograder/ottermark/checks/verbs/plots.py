"""The verbs that judge a plot by the data and labels in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..kinds import show, translated
from ..kinds.plots import points as plotted_points
from ..kinds.plots.curves import Curve, shows_surface
from ..kinds.plots.panels import Panel, Plot
from ..kinds.values import Array, as_items, as_numbers, is_series
from ..kinds.wording import count
from ..verdicts import CheckFailed, CheckFault
from .carrying import Carried, is_degenerate
from .subject import Subject, verb


class PlotVerbs(Subject):
    @verb
    def plot(self) -> Self:
        """A figure, axes or artist with something drawn on it."""
        self._panels()
        self._confirm("is a plot.")
        return self

    @verb
    def labelled(self, legend: bool = False, axes: str = "xy") -> Self:
        """Labels on the named axes of every panel and, if asked for, a legend."""
        panels = self._panels(or_labelled=True)
        for axis in axes:
            if not all(getattr(panel, f"{axis}label") for panel in panels):
                raise CheckFailed(f"`{self._label}` needs a label on its {axis} axis.")
        if legend and not any(panel.legend for panel in panels):
            raise CheckFailed(f"`{self._label}` needs a legend that names what is drawn.")
        self._confirm("is labelled.")
        return self

    @verb
    def shows_points(
        self, x: Any, y: Any, yerr: Any = None, rel: float = plotted_points.NEAR
    ) -> Self:
        """These points, in any order, with these error bars if ``yerr`` is given."""
        panels, points = self._panels(), self._pairs(x, y)
        what = "the point asked for" if points.shape[1] == 1 else f"the {points.shape[1]} points"
        showing = [panel for panel in panels if plotted_points.shows_points(panel, points, rel)]
        if not showing:
            if any(plotted_points.shows_points(panel, points[::-1], rel) for panel in panels):
                swapped = "The x and y axes are swapped."
                raise CheckFailed(f"`{self._label}` shows {what}. {swapped}", mistake=swapped)
            raise self._lacks(what, detail=f"Expected x {show(points[0])}, y {show(points[1])}.")
        if yerr is not None:
            errors = np.broadcast_to(self._numbers(yerr), points.shape)
            if not any(plotted_points.shows_error_bars(panel, points, errors) for panel in showing):
                raise self._lacks("error bars of the right size")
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
    def shows_bars(self, heights: Any) -> Self:
        """A bar for each category of a Series or dictionary, upright or lying, in any order."""
        panels, heights = self._panels(), translated(self._expected(heights))
        if not (is_series(heights) or isinstance(heights, dict)):
            raise self._unplottable()
        names = [str(name) for name, _ in heights.items()]
        lengths = np.nan_to_num(self._numbers([height for _, height in heights.items()]))
        if not any(plotted_points.shows_bars(panel, names, lengths) for panel in panels):
            what = "one bar of the right size for each category, with its name"
            raise self._lacks(what, detail=f"Expected {show(heights)}.")
        self._confirm("shows the bars.")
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
        self, data: Any, bins: tuple[int, int] | None = None, density: bool | None = None
    ) -> Self:
        """A histogram of the data. ``bins`` is (fewest, most); ``density=None`` allows either."""
        panels, numbers = self._panels(), self._sample(data)
        found = {each for panel in panels for each in plotted_points.histograms(panel, numbers)}
        if not found:
            raise self._lacks("a histogram of the data")
        scaling = "density" if density else "counts"
        sizes = {size for size, kind in found if density is None or kind == scaling}
        if not sizes:
            advice = "Scale it so that its area is 1." if density else "Show counts."
            raise self._lacks(f"the histogram as {'a density' if density else 'counts'}", advice)
        fewest, most = (bins, bins) if isinstance(bins, int) else bins or (1, np.inf)
        if not any(fewest <= size <= most for size in sizes):
            amount = "few to show the shape" if max(sizes) < fewest else "many for these data"
            raise CheckFailed(f"`{self._label}` has {count(max(sizes), 'bin')}: too {amount}.")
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

    def _panels(self, or_labelled: bool = False) -> list[Panel]:
        """The panels that have something on them, also from a pair such as (figure, axes)."""
        plots = [item for item in as_items(self._value) or [self._value] if isinstance(item, Plot)]
        if not plots:
            raise self._failure("It should be a Matplotlib figure or axes.")
        every = [panel for plot in plots for panel in plot.panels]
        panels = [panel for panel in every if panel.marks]
        if or_labelled and not panels:
            panels = [panel for panel in every if panel.xlabel or panel.ylabel]
        if not panels:
            raise CheckFailed(f"`{self._label}` has nothing drawn on it yet.", "blank")
        return panels

    def _lacks(self, what: str, advice: str = "", detail: str = "") -> CheckFailed:
        return CheckFailed(f"`{self._label}` does not show {what}. {advice}".strip(), detail=detail)

    def _numbers(self, data: Any) -> Array:
        """Data that the plot should show. They may be the student's own earlier answer."""
        numbers = as_numbers(self._expected(data))
        if numbers is None or np.iscomplexobj(numbers) or not np.isfinite(numbers).any():
            raise self._unplottable()
        return numbers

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

    def _unplottable(self) -> CheckFailed:
        return CheckFailed(f"The data that `{self._label}` should show are not numbers to plot.")
