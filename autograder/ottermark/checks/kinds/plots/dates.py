"""Dates on an axis. They are all read as days since 1970, as Matplotlib counts them."""

import datetime
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..dates import as_start
from ..values import Array, as_items, as_moment, is_missing

_EPOCH = datetime.datetime(1970, 1, 1)
_DAY = np.timedelta64(1, "D")


def as_days(value: Any) -> Array | None:
    """A date, or a collection of dates and missing values. Anything else gives None."""
    items = as_items(value)
    days = []
    for item in map(as_start, [value] if items is None else items):
        if is_missing(item):
            days.append(np.nan)
        elif isinstance(item, datetime.date):
            moment = as_moment(item)
            epoch = _EPOCH.replace(tzinfo=datetime.UTC) if moment.tzinfo else _EPOCH
            days.append((moment - epoch).total_seconds() / 86400)
        else:
            return None
    return np.array(days)


def text_as_days(text: str) -> float:
    """Raises ValueError unless the text is a date such as 2027-01 or 2027-01-04 12:00."""
    return float((np.datetime64(text) - np.datetime64(_EPOCH)) / _DAY)


def is_date_axis(axis: Any) -> bool:
    return "Date" in type(axis.get_major_locator()).__name__


def day_readings(axes: Any, kind: str, rows: Array) -> Iterator[Array]:
    """A mark with its x in days, where pandas has drawn it over the numbers of periods.

    pandas draws the first and the last day of a month at one place, so both readings are given.
    """
    frequency = getattr(axes, "freq", None)
    if frequency is None or kind not in ("points", "line") or not np.isfinite(rows[0]).all():
        yield rows
        return
    import pandas as pd

    try:
        periods = pd.PeriodIndex.from_ordinals(rows[0].round().astype(int), freq=frequency)
        starts, ends = (
            (times.to_numpy() - np.datetime64(_EPOCH)) / _DAY
            for times in (periods.start_time, periods.end_time.normalize())
        )
    except (ValueError, TypeError, OverflowError):  # The axis is of durations, and not of dates.
        yield rows
        return
    yield np.array([starts, rows[1]])
    if (ends > starts).all():
        yield np.array([ends, rows[1]])
