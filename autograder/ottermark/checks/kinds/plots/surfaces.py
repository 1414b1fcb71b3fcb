"""Reads a sample of the heights that contours, meshes and images show."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from ..values import Array

_SAMPLES_PER_SIDE = 12
_SAMPLES_PER_CONTOUR = 16


def read_image(image: Any) -> Iterator[tuple[str, Any]]:
    heights = image.get_array()
    if heights is None or heights.ndim != 2:
        return
    left, right, bottom, top = image.get_extent()
    first, last = (top, bottom) if image.origin == "upper" else (bottom, top)
    rows, columns = heights.shape
    x, y = np.linspace(left, right, 2 * columns + 1), np.linspace(first, last, 2 * rows + 1)
    yield _field(*np.meshgrid(x[1::2], y[1::2], sparse=True), heights)
    # Most people give the grid's first and last values as the extent, half a pixel short.
    x, y = np.linspace(left, right, columns), np.linspace(first, last, rows)
    yield _field(*np.meshgrid(x, y, sparse=True), heights)


def read_mesh(mesh: Any) -> Iterator[tuple[str, Any]]:
    corners, heights = np.asarray(mesh.get_coordinates()), mesh.get_array()
    if heights is None:
        return
    for grid in (corners, (corners[1:, 1:] + corners[:-1, :-1]) / 2, corners[:-1, :-1]):
        if heights.size == grid[..., 0].size:
            yield _field(grid[..., 0], grid[..., 1], heights.reshape(grid.shape[:2]))


def read_contours(contours: Any) -> Iterator[tuple[str, Any]]:
    paths = [path.vertices @ np.array([1, 1j]) for path in contours.get_paths()]
    levels = contours.levels
    if contours.filled:
        # A band's outline has two levels and the frame in it. Neighbours share just one level.
        paths = [np.intersect1d(lower, upper) for lower, upper in pairwise(paths)]
        levels = levels if contours.extend in ("both", "min") else levels[1:]
    samples = [
        (point.real, point.imag, level)
        for path, level in zip(paths, levels, strict=False)
        for point in path[_spread(len(path), _SAMPLES_PER_CONTOUR)]
    ]
    yield "contours", np.reshape(samples, (-1, 3)).T


def read_solid(collection: Any) -> Iterator[tuple[str, Any]]:
    """Matplotlib has no public way to get the corners of what ``plot_surface`` drew."""
    fields = vars(collection)
    if "_faces" in fields:
        corners = fields["_faces"][:, 0].T
    elif (corners := fields.get("_vec")) is None:
        return
    yield "field", corners[:3, _spread(corners.shape[1], _SAMPLES_PER_SIDE**2)]


def _field(x: Array, y: Array, heights: Array) -> tuple[str, Any]:
    chosen = np.ix_(*(_spread(length, _SAMPLES_PER_SIDE) for length in heights.shape))
    places = (np.broadcast_to(grid, heights.shape)[chosen] for grid in (x, y))
    return "field", (*places, heights[chosen])


def _spread(length: int, most: int) -> Array:
    """The indices of at most ``most`` items, spread evenly over ``length``."""
    return np.linspace(0, length - 1, min(length, most)).astype(int)
