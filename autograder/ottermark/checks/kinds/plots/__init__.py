"""Matplotlib's figures, which are sent as the data and labels that they show."""

from typing import Any

import numpy as np

from ... import limits
from ..kind import Decoder, Encoder, Malformed, Style
from ..objects import Objects
from ..remote import Remote
from ..values import Array
from .figures import axes_of, read_panels
from .panels import MARK_ROWS, Panel, Plot


class Plots(Objects):
    tags = ("plot",)  # type: ignore[assignment]

    def recognises(self, value: Any) -> bool:
        return isinstance(value, Plot) or bool(axes_of(value))

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if isinstance(value, Plot):
            return encoder.as_object(value)
        return encode_plot(value, axes_of(value), encoder)

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        whole, panels = decoder.each(data[1:])
        if not isinstance(whole, Remote) or not isinstance(panels, list):
            raise Malformed("a plot that is not a list of panels")
        plot = Plot.of(whole, tuple(map(_panel, panels)))
        kinds = [kind for panel in plot.panels for kind, _ in panel.marks]
        # Each surface costs the judge hundreds of calls to the reference.
        if len(kinds) + 50 * (kinds.count("field") + kinds.count("contours")) > limits.MARKS:
            raise limits.TooLarge(f"more than {limits.MARKS:,} lines and other marks")
        return plot

    def show(self, value: Any, style: Style) -> str:
        is_empty = isinstance(value, Plot) and not any(panel.marks for panel in value.panels)
        return "an empty plot" if is_empty else "a plot"


def encode_plot(value: Any, axes: list[Any], encoder: Encoder) -> list[Any]:
    return ["plot", encoder.as_object(value), encoder.encode(read_panels(axes))]


def _panel(data: Any) -> Panel:
    match data:
        case [str(title), str(x), str(y), str(xs), str(ys), list(legend), list(marks), list(bars)]:
            if all(isinstance(entry, str) for entry in legend):
                drawn, named = tuple(map(_mark, marks)), tuple(map(_named_bar, bars))
                return Panel(title, x, y, xs, ys, tuple(legend), drawn, named)
    raise Malformed("a panel without its labels")


def _named_bar(data: Any) -> tuple[str, float]:
    match data:
        case [str(name), float(length)]:
            return name, length
    raise Malformed("a bar without its name")


def _mark(data: Any) -> tuple[str, Array]:
    match data:
        case [str(kind), np.ndarray(ndim=2) as rows]:
            if rows.dtype == float and rows.size and len(rows) == len(MARK_ROWS[kind]):
                return kind, rows
    raise Malformed("a mark without its coordinates")


KIND = Plots()
