"""A plot as the judge sees it."""

import functools
from dataclasses import dataclass

from ..remote import STATE, Remote
from ..values import Array

# The rows of each kind of mark on a plot.
MARK_ROWS = {
    "line": ("x", "y"),
    "points": ("x", "y"),
    "segments": ("x0", "y0", "x1", "y1"),
    "bars": ("left", "right", "height"),
    "field": ("x", "y", "z"),
    "contours": ("x", "y", "level"),
    # Something whose data are not read, such as a pie, arrows or a line in space.
    "other": ("x",),
}


@dataclass(frozen=True)
class Panel:
    """One pair of axes. Each mark is a kind and an array with the rows in ``MARK_ROWS``."""

    title: str
    xlabel: str
    ylabel: str
    xscale: str
    yscale: str
    legend: tuple[str, ...]
    marks: tuple[tuple[str, Array], ...]
    # Each bar's tick label and length.
    named_bars: tuple[tuple[str, float], ...]

    def drawn(self, *kinds: str) -> list[Array]:
        return [rows for kind, rows in self.marks if kind in kinds]


class Plot(Remote):
    """A figure, or some of its axes, as data. Its methods can still be called."""

    _is_opaque = False
    panels: tuple[Panel, ...] = ()

    @staticmethod
    def of(whole: Remote, panels: tuple[Panel, ...]) -> "Plot":
        cls: type = type(whole)
        plot = object.__new__(_with_methods_of(cls))
        state = {name: getattr(whole, name) for name in STATE}
        for name, value in (state | {"panels": panels, "_holds_data": False}).items():
            object.__setattr__(plot, name, value)
        return plot


@functools.lru_cache(maxsize=32)
def _with_methods_of(cls: type) -> type[Plot]:
    return cls if issubclass(cls, Plot) else type(cls.__name__, (cls, Plot), {})
