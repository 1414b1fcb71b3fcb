"""Dates on an axis. They are all read as days since 1970, as Matplotlib counts them."""

import datetime
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..dates import as_start
from ..values import Array, as_items, as_moment, is_missing

_EPOCH = datetime.datetime(1970, 1, 1)
_DAY = np.timedelta64(1, "D")


def as_days(value: Any, is_local: bool = False) -> Array | None:
    """A date, or a collection of dates and missing values. Anything else gives None.

    Matplotlib draws a time with a zone in UTC. pandas may draw its local time.
    """
    items = as_items(value)
    days = []
    for item in map(as_start, [value] if items is None else items):
        if is_missing(item):
            days.append(np.nan)
        elif isinstance(item, datetime.date):
            moment = as_moment(item).replace(tzinfo=None) if is_local else as_moment(item)
            epoch = _EPOCH.replace(tzinfo=datetime.UTC) if moment.tzinfo else _EPOCH
            days.append((moment - epoch).total_seconds() / 86400)
        else:
            return None
    return np.array(days)


def text_as_days(text: str) -> float:
    """Raises ValueError unless the text is a date such as 2027-01 or 2027-01-04 12:00."""
    return float((np.datetime64(text) - np.datetime64(_EPOCH)) / _DAY)


def other_ends(days: Array) -> Array | None:
    """The last days of months for their first days, and the first for the last. Else None."""
    if not np.isfinite(days).all() or (days % 1).any() or len(np.unique(days)) < 2:
        return None
    dates = days.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    first, last = months.astype(dates.dtype), (months + 1).astype(dates.dtype) - 1
    for one, other in ((first, last), (last, first)):
        if (dates == one).all():
            return np.asarray(other.astype(float))
    return None


def date_names(keys: list[Any]) -> Iterator[list[str]]:
    """The other ways in which an axis may name these dates or periods, if that is what they are."""
    if not keys or (days := as_days(keys)) is None or not np.isfinite(days).all():
        return
    import pandas as pd

    for each in (days, other_ends(days)):
        if each is not None:
            yield list(map(_day_name, each))
    for unit in "WMQY":
        names = list(pd.to_datetime(days, unit="D").to_period(unit).astype(str))
        if len(set(names)) == len(set(days)):
            yield names


def date_at(axis: Any, place: float) -> str | None:
    """The date or the period at a place, if the axis is one of dates."""
    if (periods := _periods(axis, np.array([place]))) is not None:
        return str(periods[0])
    is_dated = "DateLocator" in [cls.__name__ for cls in type(axis.get_major_locator()).__mro__]
    return _day_name(place) if is_dated and np.isfinite(place) else None


def day_readings(axes: Any, kind: str, rows: Array) -> Iterator[tuple[str, Array]]:
    """A mark with its x in days, where pandas has drawn it over the numbers of periods.

    pandas draws the first and the last day of a month at one place, so both readings are given.
    """
    x = rows[:2].mean(axis=0) if kind == "bars" else rows[0]
    periods = _periods(axes.xaxis, x) if kind in ("points", "line", "bars") else None
    if periods is None:
        yield kind, rows
        return
    starts, ends = (
        (times.to_numpy() - np.datetime64(_EPOCH)) / _DAY
        for times in (periods.start_time, periods.end_time.normalize())
    )
    for days in [starts, ends] if (ends > starts).all() else [starts]:
        yield "points" if kind == "bars" else kind, np.array([days, rows[-1]])


def _day_name(day: float) -> str:
    return str(np.datetime64(round(day * 86400), "s")).replace("T", " ")


def _periods(axis: Any, places: Array) -> Any:
    frequency = getattr(axis.get_major_locator(), "freq", None) or getattr(axis, "freq", None)
    if frequency is None or not np.isfinite(places).all():
        return None
    import pandas as pd

    try:
        periods = pd.PeriodIndex.from_ordinals(places.round().astype(int), freq=frequency)
        return periods if len(periods.end_time) else None
    except (ValueError, TypeError, OverflowError):  # The numbers are not those of periods.
        return None
