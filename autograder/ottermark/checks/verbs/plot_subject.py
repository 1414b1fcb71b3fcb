"""What the verbs for plots share: the panels of the answer, and the data that they should show."""

from typing import Any

import numpy as np

from ..kinds import translated
from ..kinds.plots.dates import as_days
from ..kinds.plots.panels import Panel, Plot
from ..kinds.values import Array, as_items, as_numbers
from ..verdicts import NOTHING_DRAWN, CheckFailed
from .subject import Subject


class PlotSubject(Subject):
    def _panels(self, or_labelled: bool = False) -> list[Panel]:
        """The panels that have something on them, also from a pair such as (figure, axes)."""
        parts = list(self._value.values()) if type(self._value) is dict else as_items(self._value)
        plots = [item for item in parts or [self._value] if isinstance(item, Plot)]
        if not plots:
            raise self._failure("It should be a Matplotlib figure or axes.")
        every = [panel for plot in plots for panel in plot.panels]
        panels = [panel for panel in every if panel.marks]
        if or_labelled and not panels:
            panels = [panel for panel in every if panel.xlabel or panel.ylabel]
        if not panels:
            raise CheckFailed(
                f"`{self._label}` {NOTHING_DRAWN} If you see a plot, it is on another "
                "figure: remove any further `plt.figure()` or `plt.subplots()`.",
                "blank",
            )
        return panels

    def _lacks(self, what: str, advice: str = "", detail: str = "") -> CheckFailed:
        return CheckFailed(f"`{self._label}` does not show {what}. {advice}".strip(), detail=detail)

    def _numbers(self, data: Any) -> Array:
        """Data that the plot should show. They may be the student's own earlier answer."""
        data = translated(self._expected(data))
        if (numbers := as_numbers(data)) is None:
            numbers = as_days(data)
        if numbers is None or np.iscomplexobj(numbers) or not np.isfinite(numbers).any():
            raise self._unplottable()
        return numbers

    def _unplottable(self) -> CheckFailed:
        return CheckFailed(f"The data that `{self._label}` should show are not numbers to plot.")


def direction(upright: bool) -> str:
    return "drawn vertically" if upright else "drawn horizontally"
