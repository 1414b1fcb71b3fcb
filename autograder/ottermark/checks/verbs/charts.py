"""The verbs for charts of categories, and for a plot's titles, labels and axes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..kinds import show, translated
from ..kinds.plots.charts import box_names, has_ticks, heatmaps_of, is_called, shows_slices
from ..kinds.plots.dates import date_names
from ..kinds.plots.details import MOST_CELLS
from ..kinds.plots.panels import Panel, alone_and_merged, spelling
from ..kinds.plots.points import has_true_legend, shows_bars
from ..kinds.values import Array, as_items, as_numbers, is_missing, is_series, is_table
from ..kinds.wording import count
from ..verdicts import CheckFailed, CheckFault
from .plot_subject import PlotSubject, direction
from .subject import verb

# A limit may be off by this share of the axis's length.
_NEAR_LIMIT = 0.002


class ChartVerbs(PlotSubject):
    @verb
    def plot(self, panels: int | None = None) -> Self:
        """A figure, axes or artist with something drawn on it, on this many panels."""
        found = len(self._panels())
        if panels is not None and found != panels:
            raise CheckFailed(f"`{self._label}` should have {count(panels, 'panel')}, not {found}.")
        self._confirm("is a plot.")
        return self

    @verb
    def labelled(
        self, legend: bool | Sequence[Any] = False, axes: str = "xy", x: str = "", y: str = ""
    ) -> Self:
        """Labels on the named axes of every panel, with any words asked for, and a legend."""
        panels = self._panels(or_labelled=True)
        for axis, words in (("x", x), ("y", y)):
            if axis not in axes and not words:
                continue
            main = [panel for panel in panels if axis not in panel.details.unlabelled] or panels
            labels = [getattr(panel, f"{axis}label") for panel in main]
            if not all(labels):
                raise CheckFailed(f"`{self._label}` needs a label on its {axis} axis.")
            if not any(spelling(words) in spelling(label) for label in labels):
                raise CheckFailed(f"The {axis} label of `{self._label}` should say {words!r}.")
        entries = [entry for panel in panels for entry in panel.legend]
        names = as_items(self._expected(legend))
        if (names or (names is None and legend)) and not entries:
            raise CheckFailed(f"`{self._label}` needs a legend that names what is drawn.")
        for name in names or ():
            if not any(is_called(entry, name) for entry in entries):
                raise CheckFailed(f"The legend of `{self._label}` should name {show(name)}.")
        self._confirm("is labelled.")
        return self

    @verb
    def titled(self, words: str = "") -> Self:
        """A title on the figure or on a panel, with these words in it."""
        titles = [panel.title for panel in self._panels() if panel.title]
        if not titles:
            raise CheckFailed(f"`{self._label}` needs a title.")
        if not any(spelling(words) in spelling(title) for title in titles):
            raise CheckFailed(f"The title of `{self._label}` should say {words!r}.")
        self._confirm("has a title.")
        return self

    @verb
    def has_axes(
        self,
        xscale: str = "",
        yscale: str = "",
        xlim: Any = None,
        ylim: Any = None,
        xticks: Any = None,
        yticks: Any = None,
    ) -> Self:
        """A panel with these scales, limits and tick names. None leaves one end of an axis free."""
        if not (xscale or yscale) and all(each is None for each in (xlim, ylim, xticks, yticks)):
            raise CheckFault("has_axes needs a scale, limits or ticks, such as yscale='log'.")
        panels = self._panels()
        asked = ("x", xscale, xlim, xticks), ("y", yscale, ylim, yticks)
        for axis, (name, scale, ends, ticks) in enumerate(asked):
            what = f"The {name} axis of `{self._label}` should"
            panels = [each for each in panels if scale in ("", getattr(each, f"{name}scale"))]
            if not panels:
                raise CheckFailed(f"{what} have a {scale} scale.")
            for end, limit in enumerate(() if ends is None else ends):
                if limit is not None:
                    wanted = self._numbers(limit).item()
                    panels = [each for each in panels if _ends_at(each, axis, end, wanted)]
                if not panels:
                    raise CheckFailed(f"{what} {('start', 'end')[end]} at {show(limit)}.")
            if ticks is not None:
                if not (names := as_items(translated(self._expected(ticks)))):
                    raise CheckFault(f"`{name}ticks` is a list of names, such as ['dry', 'wet'].")
                panels = [each for each in panels if has_ticks(each, axis, names)]
                if not panels:
                    raise CheckFailed(f"{what} have the names asked for at its ticks, in order.")
        self._confirm("has the axes asked for.")
        return self

    @verb
    def shows_bars(self, heights: Any, upright: bool | None = None) -> Self:
        """A bar for each category or, given a table, a group of bars for each row or column."""
        panels, heights = alone_and_merged(self._panels()), translated(self._expected(heights))
        if is_table(heights):
            rows, columns = map(list, heights.axes)
            keys = [(row, column) for row in rows for column in columns]
            lengths = self._numbers(heights).ravel()
        else:
            keys, lengths = self._categories(heights)
        namings: list[list[Any]] = [keys]
        if all(isinstance(key, tuple) and len(key) == 2 for key in keys):
            namings += [[key[level] for key in keys] for level in (0, 1)]
        namings += [names for naming in namings for names in date_names(naming)]
        showing = [
            panel
            for panel in panels
            for names in namings
            if shows_bars(panel, list(map(str, names)), np.nan_to_num(lengths))
        ]
        if not showing:
            what = "one bar of the right size for each category, with its name"
            raise self._lacks(what, detail=f"Expected {show(heights)}.")
        if upright is not None and all(each.details.has_lying_bars == upright for each in showing):
            raise self._lacks(f"the bars {direction(upright)}")
        for series in namings[1:3] if all(isinstance(key, tuple) for key in keys) else ():
            if not any(
                has_true_legend(panel, series, np.nan_to_num(lengths)) for panel in self._panels()
            ):
                raise self._lacks("each series in the colour that the legend gives it")
        self._confirm("shows the bars.")
        return self

    @verb
    def shows_pie(self, amounts: Any) -> Self:
        """A slice for each amount, in any order, with its name if the amounts have names."""
        panels, amounts = self._panels(), translated(self._expected(amounts))
        is_named = is_series(amounts) or isinstance(amounts, dict)
        names, numbers = self._categories(amounts) if is_named else (None, self._numbers(amounts))
        numbers = np.nan_to_num(numbers).ravel()
        if not any(shows_slices(panel, numbers, names) for panel in panels):
            if any(shows_slices(panel, numbers, None) for panel in panels):
                raise self._lacks("the right name on each slice")
            raise self._lacks("a slice of the right size for each category")
        self._confirm("shows the pie chart.")
        return self

    @verb
    def shows_boxes(self, values: Any, by: Any = None, upright: bool | None = None) -> Self:
        """A box plot of the values: one box, one for each column, or one for each group."""
        panels, groups = self._panels(), self._groups(values, by)
        for name, numbers in groups.items():
            found = [(each, label) for each in panels for label in box_names(each, numbers)]
            whose = "" if name is None else f" for {show(name)}"
            if not found:
                raise self._lacks(f"a box with the right median and quartiles{whose}")
            if upright is not None and not any(box_names(p, numbers, upright) for p in panels):
                raise self._lacks(f"the box{whose} {direction(upright)}")
            if len(groups) > 1 and not any(_names_box(*each, name, groups) for each in found):
                raise self._lacks(f"the right name at the box{whose}")
        self._confirm("shows the box plot.")
        return self

    @verb
    def shows_heatmap(self, cells: Any, limits: Any = None, colour_bar: bool = False) -> Self:
        """A heat map of a matrix or a table, in any colours. ``limits`` are its scale's ends."""
        panels, table = self._panels(), translated(self._expected(cells))
        numbers = self._numbers(table)
        if numbers.ndim != 2:
            raise self._unplottable()
        if numbers.size > MOST_CELLS:
            raise CheckFault(f"A heat map can be checked for up to {MOST_CELLS:,} cells.")
        names = list(map(list, table.axes)) if is_table(table) else [[], []]
        found = [each for panel in panels for each in heatmaps_of(panel, numbers, names)]
        if not found:
            is_swapped = any(any(heatmaps_of(panel, numbers.T, names[::-1])) for panel in panels)
            advice = "Its rows and columns are swapped." if is_swapped else ""
            raise self._lacks("a heat map of the right values", advice)
        for end, limit in enumerate(() if limits is None else limits):
            if limit is not None:
                wanted = self._numbers(limit).item()
                found = [each for each in found if _is_end(each.limits, end, wanted)]
            if not found:
                what = f"The colour scale of `{self._label}` should"
                raise CheckFailed(f"{what} {('start', 'end')[end]} at {show(limit)}.")
        if colour_bar and not any(each.has_colour_bar for each in found):
            raise CheckFailed(f"`{self._label}` needs a colour bar.")
        self._confirm("shows the heat map.")
        return self

    def _categories(self, data: Any) -> tuple[list[Any], Array]:
        if not (is_series(data) or isinstance(data, dict)):
            raise self._unplottable()
        return [name for name, _ in data.items()], self._numbers([item for _, item in data.items()])

    def _groups(self, values: Any, by: Any) -> dict[Any, Array]:
        values, by = translated(self._expected(values)), translated(self._expected(by))
        groups: dict[Any, Any] = {}
        if by is not None:
            numbers = self._numbers(values).ravel()
            keys = as_items(by.to_numpy() if is_table(by) else by)
            if keys is None or len(keys) != len(numbers):
                raise self._unplottable()
            for key, number in zip(keys, numbers, strict=True):
                if not is_missing(key):
                    groups.setdefault(tuple(key) if type(key) is list else key, []).append(number)
        elif is_table(values) or isinstance(values, dict):
            groups = dict(values.items())
        else:
            groups = {None: values}
        found = {}
        for name, group in groups.items():
            if (sample := as_numbers(group)) is None:
                raise self._unplottable()
            if np.isfinite(sample).any():
                found[name] = sample[np.isfinite(sample)]
        if not found:
            raise self._unplottable()
        return found


def _names_box(panel: Panel, label: str | None, name: Any, groups: dict[Any, Array]) -> bool:
    """A box is named at its tick. Failing that, a title or a legend may name it."""
    if any(is_called(label, other) for other in groups):
        return is_called(label, name)
    return any(
        is_called(text, name) for text in (panel.title, *panel.legend, panel.xlabel, panel.ylabel)
    )


def _ends_at(panel: Panel, axis: int, end: int, wanted: float) -> bool:
    ends = panel.details.limits[axis]
    if (panel.xscale, panel.yscale)[axis] == "log":
        return _is_end(np.log(ends), end, np.log(wanted))
    return _is_end(ends, end, wanted)


def _is_end(ends: Array, end: int, wanted: float) -> bool:
    return bool(abs(ends[end] - wanted) <= _NEAR_LIMIT * abs(ends[1] - ends[0]))
