"""Reads a panel's limits, ticks, colours and heat maps, in the order that ``Details`` has them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..values import Array, is_instance
from .dates import day_readings

MOST_STYLED = 50_000
MOST_CELLS = 10_000
_MOST_TICKS = 500
_WHITE = 0xFFFFFF


def read_details(axes: Any, legends: list[Any]) -> list[Any]:
    across = np.array([axes.get_xlim(), (0, 0)], dtype=float)
    limits = np.array(
        [next(day_readings(axes, "line", across))[1][0], axes.get_ylim()], dtype=float
    )
    both = {"x": axes.xaxis, "y": axes.yaxis}
    is_minor = axes not in axes.figure.axes or not axes.axison
    return [
        limits,
        [
            [(str(label), float(place)) for place, label in zip(*ticks_of(axis), strict=True)][
                :_MOST_TICKS
            ]
            for axis in both.values()
        ],
        "".join(name for name, axis in both.items() if is_minor or not axis.get_visible()),
        any(getattr(each, "orientation", "") == "horizontal" for each in axes.containers),
        [
            (text.get_text(), float(colours[0]))
            for legend in legends
            for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=False)
            if len(colours := colours_of(handle))
        ],
        _slice_names(axes, legends),
        list(_heatmaps(axes)),
    ]


def read_looks(drawn: list[tuple[str, Array, Any]]) -> Array:
    """Three rows: the place of a mark, and its colour and size, once or for each of its points."""
    looks = [np.zeros((3, 0))]
    for place, (kind, rows, artist) in enumerate(drawn):
        if kind not in ("points", "line") or not len(colours := colours_of(artist)):
            continue
        sizes = artist.get_sizes() if hasattr(artist, "get_sizes") else []
        if not len(sizes):
            sizes = [getattr(artist, "get_markersize", float)() ** 2]
        sizes = np.nan_to_num(np.asarray(sizes, dtype=float))
        length = rows.shape[1] if np.ptp(colours) or np.ptp(sizes) else 1
        if length <= MOST_STYLED:
            looks.append(np.array([np.resize(row, length) for row in ([place], colours, sizes)]))
    return np.hstack(looks)


def ticks_of(axis: Any) -> tuple[Array, list[str]]:
    """The places and labels of ticks that name what stands at them, unlike those of a scale."""
    is_placed = type(axis.get_major_locator()).__name__ in ("FixedLocator", "StrCategoryLocator")
    # set_xticklabels without set_xticks names the ticks that Matplotlib has chosen.
    if not is_placed and type(axis.get_major_formatter()).__name__ != "FixedFormatter":
        return np.array([]), []
    places = axis.get_majorticklocs()
    return places, list(map(str, axis.get_major_formatter().format_ticks(places)))


def colours_of(artist: Any) -> Array:
    """The colours of the faces of an artist's points or, if they are hollow, of their rims."""
    from matplotlib.colors import to_rgba_array

    if is_instance(artist, "matplotlib.lines", "Line2D"):
        choices = [artist.get_markerfacecolor(), artist.get_markeredgecolor(), artist.get_color()]
    elif is_instance(artist, "matplotlib.collections", "PathCollection"):
        values = artist.get_array()
        faces = artist.get_facecolor() if values is None else artist.to_rgba(values.ravel())
        choices = [faces, artist.get_edgecolor()]
    elif is_instance(artist, "matplotlib.patches", "Patch"):
        choices = [artist.get_facecolor(), artist.get_edgecolor()]
    else:
        choices = []
    shown = [each for each in map(to_rgba_array, choices) if each[:, 3].any()]
    found: list[Array] = [(each[:, :3] * 255).round() @ [65536, 256, 1] for each in shown]
    if len(found) > 1 and (found[0] == _WHITE).all():
        # A white face with a red rim differs from a red face, and from a blue rim.
        return np.asarray(found[1] + _WHITE + 1)
    return found[0] if found else np.zeros(0)


def _slice_names(axes: Any, legends: list[Any]) -> list[str]:
    wedges = [each for each in axes.patches if is_instance(each, "matplotlib.patches", "Wedge")]
    names = [str(wedge.get_label()) for wedge in wedges]
    entries = [text.get_text() for legend in legends for text in legend.get_texts()]
    return entries if len(entries) == len(names) and not any(names) else names


def _heatmaps(axes: Any) -> Iterator[list[Any]]:
    meshes = [each for each in axes.collections if hasattr(each, "get_coordinates")]
    for artist in (*axes.images, *meshes):
        cells = artist.get_array()
        if cells is None or cells.ndim != 2 or not 0 < cells.size <= MOST_CELLS:
            continue
        if artist in meshes:
            corners = np.asarray(artist.get_coordinates())
            x, y = corners[0, :, 0], corners[:, 0, 1]
        else:
            left, right, bottom, top = artist.get_extent()
            x = np.linspace(left, right, cells.shape[1] + 1)
            y = np.linspace(bottom, top, len(cells) + 1)[:: -1 if artist.origin == "upper" else 1]
        numbers: Array = np.ma.filled(np.ma.asarray(cells, float), np.nan)
        names = _names_between(axes.yaxis, y), _names_between(axes.xaxis, x)
        yield [numbers, *names, np.array([artist.get_clim()], float), _has_colour_bar(artist)]


def _has_colour_bar(artist: Any) -> bool:
    """Its own bar, or one that was made for another artist with the same scale."""
    bars = (each._colorbar for each in artist.axes.figure.axes if hasattr(each, "_colorbar"))
    return artist.colorbar is not None or any(
        bar.mappable.get_clim() == artist.get_clim() for bar in bars
    )


def _names_between(axis: Any, edges: Array) -> list[str]:
    """The label of the tick within each cell, or nothing where there is none."""
    places, labels = ticks_of(axis)
    names = []
    for low, high in np.sort([edges[:-1], edges[1:]], axis=0).T:
        inside = np.flatnonzero((low <= places) & (places < high))
        names.append(str(labels[inside[0]]) if inside.size else "")
    return names
