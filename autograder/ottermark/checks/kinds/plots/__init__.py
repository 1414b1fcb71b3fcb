"""Matplotlib's figures, which are sent as the data and labels that they show."""

from typing import Any

import numpy as np

from ... import limits
from ..kind import Decoder, Encoder, Malformed, Style
from ..objects import Objects
from ..remote import Remote
from ..values import Array
from .figures import axes_of, read_panels
from .panels import MARK_ROWS, Details, Heatmap, Panel, Plot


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
        case [list(words), list(legend), list(marks), list(bars), details, looks]:
            title, x, y, xs, ys = _texts(words)
            drawn, named = tuple(map(_mark, marks)), tuple(map(_named_bar, bars))
            more = _details(details), _looks(looks, drawn)
            return Panel(title, x, y, xs, ys, tuple(_texts(legend)), drawn, named, *more)
    raise Malformed("a panel without its labels")


def _details(data: Any) -> Details:
    match data:
        case [limits, [xs, ys], str(unlabelled), bool(lying), colours, slices, list(heatmaps)]:
            ticks = tuple(tuple(_named_number(tick)[::-1] for tick in each) for each in (xs, ys))
            return Details(
                _floats(limits).reshape(2, 2),
                ticks,
                unlabelled,
                lying,
                tuple(map(_named_number, colours)),
                tuple(_texts(slices)),
                tuple(map(_heatmap, heatmaps)),
            )
    raise Malformed("a panel without its details")


def _heatmap(data: Any) -> Heatmap:
    match data:
        case [cells, rows, columns, ends, bool(has_bar)]:
            names = _texts(rows), _texts(columns)
            return Heatmap(_floats(cells), names, _floats(ends).reshape(2), has_bar)
    raise Malformed("a heat map without its scale")


def _looks(data: Any, marks: tuple[tuple[str, Array], ...]) -> dict[int, Array]:
    """They are sent side by side, under the places of their marks."""
    rows = _floats(data).reshape(3, -1)
    places, starts = np.unique(rows[0], return_index=True)
    looks = dict(zip(map(int, places), np.split(rows[1:], starts[1:], axis=1), strict=False))
    for place, look in looks.items():
        if (
            place < 0
            or len(mark := marks[place][1]) != 2
            or look.shape[1] not in (1, mark.shape[1])
        ):
            raise Malformed("colours that do not fit their points")
    if not np.isfinite(rows).all():
        raise Malformed("a colour that is not a number")
    return looks


def _floats(data: Any) -> Array:
    if type(data) is not np.ndarray or data.dtype != float or data.ndim != 2:
        raise Malformed("a part of a plot that is not numbers")
    return data


def _texts(data: Any) -> list[str]:
    if not isinstance(data, list) or not all(isinstance(item, str) for item in data):
        raise Malformed("a label that is not text")
    return data


def _named_bar(data: Any) -> tuple[str, float, float]:
    match data:
        case [str(name), float(length), float(colour)]:
            return name, length, colour
    raise Malformed("a bar without its name")


def _named_number(data: Any) -> tuple[str, float]:
    match data:
        case [str(name), float(length)]:
            return name, length
    raise Malformed("a number without its name")


def _mark(data: Any) -> tuple[str, Array]:
    match data:
        case [str(kind), np.ndarray(ndim=2) as rows]:
            if rows.dtype == float and rows.size and len(rows) == len(MARK_ROWS[kind]):
                return kind, rows
    raise Malformed("a mark without its coordinates")


KIND = Plots()
