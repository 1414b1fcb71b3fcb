"""Reads what a Matplotlib figure shows, without drawing it."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from ..values import Array, is_instance, is_series
from .dates import date_at, day_readings, text_as_days
from .details import colours_of, read_details, read_looks, ticks_of
from .surfaces import read_contours, read_image, read_mesh, read_solid

Mark = tuple[str, Any]

_MOST_NAMED_BARS = 500


def axes_of(value: Any) -> list[Any]:
    """The axes meant by a figure, an artist, or what a plotting call returned. Else none."""
    if "matplotlib.figure" not in sys.modules:
        return []
    value = _held_by(value)
    if is_instance(value, "matplotlib.figure", "FigureBase"):
        return _with_insets(value.axes) or [None]
    if is_instance(value, "matplotlib.artist", "Artist"):
        # Axes from twinx or twiny lie on top of these, and look like the same plot.
        twins = getattr(value.axes, "_twinned_axes", None)
        return _with_insets(twins.get_siblings(value.axes)) if twins is not None else [value.axes]
    if is_instance(value, "matplotlib.container", "Container"):
        value = value.get_children()
    elif isinstance(value, np.ndarray) and value.dtype == object and value.size:
        is_artists = is_instance(value.flat[0], "matplotlib.artist", "Artist")
        value = list(value.flat) if is_artists else None
    if isinstance(value, list) and all(
        is_instance(v, "matplotlib.artist", "Artist") for v in value
    ):
        return list(dict.fromkeys(axes for artist in value for axes in axes_of(artist)))
    return []


def _held_by(value: Any) -> Any:
    """The figure or the artists inside what a plotting library has returned."""
    if is_instance(value, "seaborn.axisgrid", "_BaseGrid"):
        return value.figure
    if is_instance(value, "seaborn._core.plot", "Plotter"):
        return value._figure
    if is_instance(value, "matplotlib.container", "PieContainer"):
        return list(value.wedges)
    if is_series(value) and value.dtype == object:
        return value.to_numpy()
    cls = type(value)
    if cls.__name__.endswith("Display") and cls.__module__.startswith("sklearn."):
        return getattr(value, "axes_", getattr(value, "ax_", value))
    return value


def _with_insets(all_axes: Any) -> list[Any]:
    """Colour bars, and second scales along an edge, are not panels."""
    panels = (each for each in all_axes if is_instance(each, "matplotlib.axes", "Axes"))
    shown = [each for each in panels if not hasattr(each, "_colorbar")]
    return [each for axes in shown for each in (axes, *_with_insets(axes.child_axes))]


def read_panels(all_axes: list[Any]) -> list[list[Any]]:
    return [_panel(axes) for axes in all_axes if axes is not None and axes.get_visible()]


def _panel(axes: Any) -> list[Any]:
    figure = axes.figure
    legends = [legend for legend in (axes.get_legend(), *figure.legends) if legend is not None]
    drawn = [
        (*dated, artist)
        for artist, found in _marks(axes)
        for kind, rows in found
        if (floats := _floats(rows)).size
        for dated in day_readings(axes, kind, floats)
    ]
    marks = [(kind, rows) for kind, rows, _ in drawn]
    if not marks and _has_other_marks(axes):
        marks = [("other", np.zeros((1, 1)))]
    return [
        [_title(axes), _label(axes, "x"), _label(axes, "y"), axes.get_xscale(), axes.get_yscale()],
        [text.get_text() for legend in legends for text in legend.get_texts()],
        marks + list(_at_tick_labels(axes, marks)),
        [bar[1:] for bar in sorted(islice(_named_bars(axes), _MOST_NAMED_BARS))],
        read_details(axes, legends),
        read_looks(drawn),
    ]


def _title(axes: Any) -> str:
    """The titles of a panel, of its twins and of its figure."""
    twins = axes._twinned_axes.get_siblings(axes)
    titles = [each.get_title(side) for each in twins for side in ("left", "center", "right")]
    titles.append(getattr(axes.figure, "get_suptitle", str)())
    return " ".join(filter(_has_words, titles))


def _has_words(text: str) -> bool:
    return text.strip(" .") not in ("", "Ellipsis")


def _has_other_marks(axes: Any) -> bool:
    artists = [
        *axes.patches,
        *(line for line in axes.lines if len(line.get_xydata())),
        *(each for each in axes.collections if len(each.get_offsets()) > 1),
    ]
    return any(artist.get_visible() for artist in artists)


def _floats(rows: Any) -> Array:
    return np.array([np.ma.filled(np.ma.asarray(row, float), np.nan).ravel() for row in rows])


def _label(axes: Any, which: str) -> str:
    """An axis's own label, or the one that it shares with its neighbours or its figure."""
    sharing = getattr(axes, f"get_shared_{which}_axes")().get_siblings(axes)
    labels = [getattr(other, f"get_{which}label")() for other in (axes, *sharing)]
    labels.append(getattr(axes.figure, f"get_sup{which}label", str)())
    return next(filter(_has_words, labels), "")


def _marks(axes: Any) -> Iterator[tuple[Any, Iterator[Mark]]]:
    """The marks of each artist, with the artist if its colours are to be read."""
    if axes.name == "3d":
        yield from ((None, read_solid(collection)) for collection in axes.collections)
        return
    yield from ((line, _line(line, axes)) for line in axes.lines if line.get_visible())
    yield from ((each, _collection(each)) for each in axes.collections if each.get_visible())
    yield None, _shapes(axes)


def _shapes(axes: Any) -> Iterator[Mark]:
    wedges = [each for each in axes.patches if is_instance(each, "matplotlib.patches", "Wedge")]
    yield "slices", ([(wedge.theta2 - wedge.theta1) / 360 for wedge in wedges],)
    for image in axes.images:
        yield from read_image(image)
    for container in axes.containers:
        if is_instance(container, "matplotlib.container", "BarContainer"):
            yield from _turned([_bars(container)], container.orientation == "horizontal")
    for patch in axes.patches:
        if is_instance(patch, "matplotlib.patches", "StepPatch"):
            heights, edges, _ = patch.get_data()
            steps = "bars", (edges[:-1], edges[1:], heights)
            yield from _turned([steps], patch.orientation == "horizontal")
        elif is_instance(patch, "matplotlib.patches", "Polygon"):
            x, y = patch.get_xy().T
            tops = (y[1:] == y[:-1]) & (x[1:] > x[:-1])
            yield ("bars", (x[:-1][tops], x[1:][tops], y[1:][tops])) if tops.any() else _top(x, y)
            yield from _turned(_outlined_bars(y, x), True)


def _turned(bars: Iterable[Mark], are_lying: bool) -> Iterator[Mark]:
    for kind, rows in bars:
        yield kind, rows
        if are_lying:
            yield "lying bars", rows


def _outlined_bars(x: Array, y: Array) -> Iterator[Mark]:
    """The bars inside an outline made only of level and upright strokes."""
    is_level = y[1:] == y[:-1]
    if len(x) < 6 or not (is_level | (x[1:] == x[:-1])).all():
        return
    edges = np.unique(x)
    tops = np.zeros(len(edges) - 1)
    strokes = is_level & (x[1:] != x[:-1])
    np.maximum.at(tops, np.searchsorted(edges, np.minimum(x[1:], x[:-1])[strokes]), y[1:][strokes])
    yield "bars", (edges[:-1], edges[1:], tops)


def _line(line: Any, axes: Any) -> Iterator[Mark]:
    x, y = np.asarray(line.get_xydata(), float).T
    # axvline and axhline draw a line of two points. A rug shares their transform, but has no line.
    is_level = len(x) == 2 and line.get_linestyle() != "None"
    if hasattr(line, "get_slope"):
        x0, y0 = line.get_xy1()
        x1, y1 = line.get_xy2() or (x0 + 1, y0 + line.get_slope())
        x = np.array(axes.get_xlim())
        yield "line", (x, y0 + (x - x0) * np.divide(y1 - y0, x1 - x0))
    elif is_level and line.get_transform() is axes.get_xaxis_transform():
        low, high = axes.get_ylim()
        yield "segments", ([x[0]], [low], [x[0]], [high])
    elif is_level and line.get_transform() is axes.get_yaxis_transform():
        yield "line", (axes.get_xlim(), [y[0], y[0]])
        yield "segments", ([x[0]], [y[0]], [x[1]], [y[0]])
    else:
        if str(line.get_marker()).strip().lower() not in ("", "none"):
            yield "points", (x, y)
        if line.get_linestyle() != "None" and line.get_linewidth() > 0 and len(x) > 1:
            yield "line", (x, y)
            yield from _steps(x, y, line.get_drawstyle())
            if len(x) == 2:
                yield "segments", (x[:1], y[:1], x[1:], y[1:])


def _steps(x: Array, y: Array, style: str) -> Iterator[Mark]:
    """A stepped line as bars. The step that its end leaves without a width gets its neighbour's."""
    before, after = 2 * x[0] - x[1], 2 * x[-1] - x[-2]
    edges = np.concatenate([[before], x, [after]])
    if style == "steps-mid":
        edges = (edges[1:] + edges[:-1]) / 2
        yield "bars", (edges[:-1], edges[1:], y)
    elif style == "steps-post":
        yield "bars", (x, edges[2:], y)
        yield "bars", (x[:-1], x[1:], y[:-1])
    elif style.startswith("steps"):
        yield "bars", (edges[:-2], x, y)
        yield "bars", (x[:-1], x[1:], y[1:])


def _bars(container: Any) -> Mark:
    boxes = np.array([(*bar.get_xy(), bar.get_width(), bar.get_height()) for bar in container])
    x, y, width, height = boxes.reshape(-1, 4).T
    if container.orientation == "horizontal":
        return "bars", (y, y + height, width)
    return "bars", (x, x + width, height)


def _top(x: Array, y: Array) -> Mark:
    """The edge of a filled area that lies farther from zero."""
    order = np.lexsort((-np.abs(y), x))
    places, first = np.unique(x[order], return_index=True)
    return "line", (places, y[order][first])


def _collection(collection: Any) -> Iterator[Mark]:
    if is_instance(collection, "matplotlib.contour", "ContourSet"):
        yield from read_contours(collection)
    elif hasattr(collection, "get_coordinates"):
        yield from read_mesh(collection)
    elif is_instance(collection, "matplotlib.collections", "LineCollection"):
        ends = [(*part[0], *part[-1]) for part in collection.get_segments() if len(part)]
        yield "segments", np.reshape(ends, (-1, 4)).T
    elif is_instance(collection, "matplotlib.collections", "PathCollection"):
        x, y = collection.get_offsets().T
        yield "points", (x, y)
        if np.shape(colours := collection.get_array()) == x.shape:
            yield "field", (x, y, colours)
    elif is_instance(collection, "matplotlib.collections", "PolyCollection"):
        for path in collection.get_paths()[:10]:
            x, y = path.vertices.T
            yield _top(x, y)
            yield from _outlined_bars(x, y)
            yield from _turned(_outlined_bars(y, x), True)


def _named_bars(axes: Any) -> Iterator[tuple[float, str, float, float]]:
    """The place, the name, the length and the colour of each bar."""
    for container in axes.containers if axes.name != "3d" else ():
        if is_instance(container, "matplotlib.container", "BarContainer"):
            lying = container.orientation == "horizontal"
            axis = axes.yaxis if lying else axes.xaxis
            places, labels = ticks_of(axis)
            for bar, (left, right, length) in zip(
                container, _floats(_bars(container)[1]).T, strict=True
            ):
                centre = (left + right) / 2
                name = labels[np.abs(places - centre).argmin()] if labels else f"{centre:.10g}"
                name = name if labels else date_at(axis, centre) or name
                yield float(centre), str(name), float(length), float(colours_of(bar).sum())


def _at_tick_labels(axes: Any, marks: list[tuple[str, Array]]) -> Iterator[Mark]:
    """Bar charts from pandas, or over text, stand at 0, 1, 2... with the true x as tick labels."""
    places, texts = ticks_of(axes.xaxis)
    try:
        labels = [text_as_days(text) if text[4:5] == "-" else float(text) for text in texts]
    except ValueError:
        return
    if len(labels) < 2 or np.array_equal(places, labels):
        return
    for kind, rows in marks:
        if kind in ("bars", "points", "line"):
            x = rows[:2].mean(axis=0) if kind == "bars" else rows[0]
            moved = np.array([np.interp(x.round(), places, labels), rows[-1]])
            yield "points", moved
            if kind == "line" and np.isin(x, places).all():
                yield "line", moved
