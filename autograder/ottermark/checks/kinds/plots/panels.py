"""A plot as the judge sees it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..remote import STATE, Remote
from ..values import Array

# The rows of each kind of mark on a plot.
MARK_ROWS = {
    "line": ("x", "y"),
    "points": ("x", "y"),
    "segments": ("x0", "y0", "x1", "y1"),
    "bars": ("left", "right", "height"),
    # Bars that run along x are listed under this kind as well.
    "lying bars": ("bottom", "top", "length"),
    "field": ("x", "y", "z"),
    "contours": ("x", "y", "level"),
    "slices": ("share",),
    # Something whose data are not read, such as arrows or a line in space.
    "other": ("x",),
}


# The rows of what is known of each drawn point. A colour is its red, green and blue as one number.
DOT_ROWS = ("x", "y", "colour", "size")


@dataclass(frozen=True)
class Heatmap:
    cells: Array
    # The names of its rows, and of its columns.
    names: tuple[list[str], list[str]]
    # The values at the two ends of its colour scale.
    limits: Array
    has_colour_bar: bool


@dataclass(frozen=True)
class Details:
    """What a panel has besides its marks and its labels."""

    # The lowest and highest x, then y, as the axes run.
    limits: Array
    # For each axis, the place and the label of each tick that names what stands at it.
    ticks: tuple[tuple[tuple[float, str], ...], ...]
    # The axes, of "xy", that need no label: those of an inset, and those that are switched off.
    unlabelled: str
    has_lying_bars: bool
    legend_colours: tuple[tuple[str, float], ...]
    slice_names: tuple[str, ...]
    heatmaps: tuple[Heatmap, ...]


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
    # Each bar's tick label, length and colour, from left to right or from the bottom up.
    named_bars: tuple[tuple[str, float, float], ...]
    details: Details
    # The colours and the sizes of marks, by their places in ``marks``: one, or one for each point.
    looks: dict[int, Array]

    def drawn(self, *kinds: str) -> list[Array]:
        return [rows for kind, rows in self.marks if kind in kinds]

    def dots(self) -> list[Array]:
        """The points of each mark that has a colour, with the rows in ``DOT_ROWS``."""
        return [
            np.vstack([rows := self.marks[place][1], np.broadcast_to(look, (2, rows.shape[1]))])
            for place, look in self.looks.items()
        ]

    def name_at(self, axis: int, place: float) -> str | None:
        """The spelling of the label of the nearest tick, if ticks name what stands at them."""
        ticks = self.details.ticks[axis]
        return spelling(min(ticks, key=lambda tick: abs(tick[0] - place))[1]) if ticks else None


def merged(panels: Sequence[Panel]) -> Panel:
    """The marks of several panels as one, as when a grid has a panel for each group."""
    looks: dict[int, Array] = {}
    marks: list[tuple[str, Array]] = []
    for panel in panels:
        looks |= {len(marks) + place: look for place, look in panel.looks.items()}
        marks += panel.marks
    bars = tuple(bar for panel in panels for bar in panel.named_bars)
    return replace(panels[0], marks=tuple(marks), named_bars=bars, looks=looks)


def alone_and_merged(panels: Sequence[Panel]) -> list[Panel]:
    return [*panels, merged(panels)] if len(panels) > 1 else list(panels)


def spelling(name: object) -> str:
    """A name without what differs between two ways of writing it on an axis."""
    words = " ".join(str(name).casefold().replace("'", "").replace("_", " ").split())
    return words.removesuffix(".0").removesuffix(" 00:00:00")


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
