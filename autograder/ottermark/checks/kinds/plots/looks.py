"""Whether the colours and the sizes of a panel's points follow given data."""

from typing import Any

import numpy as np

from ..values import Array, as_numbers, is_missing
from .panels import Panel, spelling
from .points import MOST_GROUPS, found_among, reach_of

_MOST_MATCHED = 200
# The way through a colour map is at most this many times the distance between two of its colours.
_LONGEST_WAY = 4


def colour_complaint(panel: Panel, points: Array, groups: list[Any], rel: Array) -> str | None:
    """None if each group has its own colour, or if the colours run along a scale of numbers."""
    dots, reach = np.hstack([np.zeros((4, 0)), *panel.dots()]), reach_of(points, rel)
    names = np.array(["" if is_missing(group) else spelling(group) for group in groups])
    distinct = sorted(set(names) - {""})
    if len(distinct) > MOST_GROUPS and (numbers := as_numbers(groups)) is not None:
        matched, _ = _matched(dots, points, numbers, reach)
        return None if _is_scale(matched[2]) else "Let the colour follow the right column."
    colour_of = {name: _colour_of(dots, points[:, names == name], reach) for name in distinct}
    used = set(colour_of.values())
    if None in used or len(used) < len(distinct):
        return "Give each group one colour of its own."
    for label, colour in panel.details.legend_colours:
        if colour in used and colour_of.get(spelling(label), colour) != colour:
            return f"The legend gives {label!r} the colour of another group."
    return None


def has_sizes(panel: Panel, points: Array, amounts: Array, rel: Array) -> bool:
    """Whether a larger amount always has a larger point, on any scale."""
    dots = np.hstack([np.zeros((4, 0)), *panel.dots()])
    matched, amounts = _matched(dots, points, amounts, reach_of(points, rel))
    steps, rises = np.diff(matched[3]), np.diff(amounts)
    return bool(steps.size and (np.sign(steps) == np.sign(rises)).all())


def _colour_of(dots: Array, group: Array, reach: Array) -> float | None:
    """The colour that all of a group is drawn in. Of several, the one that has least besides."""
    near = dots[:, (np.abs(dots[:2] - group[:, :1]) <= reach).all(axis=0)]
    best, least = None, np.inf
    for colour in list(dict.fromkeys(near[2]))[:_MOST_MATCHED]:
        drawn = dots[:2, dots[2] == colour]
        if found_among(group, drawn, reach).all():
            others = (~found_among(drawn, group, reach)).mean()
            if others <= least:
                best, least = float(colour), others
    return best


def _matched(dots: Array, points: Array, amounts: Array, reach: Array) -> tuple[Array, Array]:
    """The dots of a sample of the points that lie apart, and their amounts, from the least up."""
    chosen, kept = [], []
    order = np.argsort(amounts)[: np.isfinite(amounts).sum()]
    for index in order[:: max(len(order) // _MOST_MATCHED, 1)] if dots.size else ():
        point = points[:, index, None]
        alike = (np.abs(points - point) <= reach / 100).all(axis=0)
        gaps = np.nan_to_num((np.abs(dots[:2] - point) / reach).max(axis=0), nan=np.inf)
        if not np.ptp(amounts[alike]) and gaps.min() <= 1:
            # Where a line passes under a point, the point was read last.
            chosen.append(np.flatnonzero(gaps == gaps.min())[-1])
            kept.append(amounts[index])
    return dots[:, chosen], np.array(kept)


def _is_scale(colours: Array) -> bool:
    """Whether colours change little by little, as those of a colour map do."""
    if len(np.unique(colours)) < 3:
        return False
    parts = np.array([colours // 65536, colours // 256 % 256, colours % 256]).T
    distances = np.linalg.norm(parts[:, None] - parts[None], axis=2)
    steps = np.diagonal(distances, 1)
    return bool(
        steps.sum() <= _LONGEST_WAY * distances.max() and steps.mean() <= 0.6 * distances.mean()
    )
