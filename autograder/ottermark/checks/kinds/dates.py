"""Dates, times and durations, and pandas' periods and intervals."""

import datetime
from typing import Any

from .kind import NOT_RIGHT, Comparison, Decoder, Encoder, Kind, Malformed, Style
from .values import alone, as_moment, is_instance, is_missing

_LONGEST = 50


class Dates(Kind):
    tags = ("datetime", "date", "time", "timedelta", "period", "interval")

    def recognises(self, value: Any) -> bool:
        return isinstance(value, datetime.date | datetime.time | datetime.timedelta) or is_span(
            value
        )

    def encode(self, value: Any, encoder: Encoder) -> Any:
        for base in (datetime.datetime, datetime.date, datetime.time):
            if isinstance(value, base):
                return [base.__name__, base.isoformat(value)]  # type: ignore[arg-type]
        if isinstance(value, datetime.timedelta):
            return ["timedelta", value.days, value.seconds, value.microseconds]
        if is_instance(value, "pandas", "Period"):
            return ["period", value.ordinal, value.freqstr]
        return ["interval", *encoder.each((value.left, value.right)), value.closed]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        match data:
            case ["datetime" | "date" | "time" as base, str(text)] if len(text) < _LONGEST:
                return getattr(datetime, base).fromisoformat(text)
            case ["timedelta", int(days), int(seconds), int(microseconds)]:
                return datetime.timedelta(days, seconds, microseconds)
        import pandas as pd

        match data:
            case ["period", int(ordinal), str(frequency)] if len(frequency) < _LONGEST:
                period = pd.Period(ordinal=ordinal, freq=frequency)
                # This raises now for a period that has no first day, and not in a comparison.
                period.start_time.to_pydatetime(warn=False)
                return period
            case ["interval", left, right, str(closed)]:
                ends = decoder.each([left, right])
                if isinstance(ends[0], datetime.date):
                    ends = list(map(pd.Timestamp, ends))
                elif isinstance(ends[0], datetime.timedelta):
                    ends = list(map(pd.Timedelta, ends))
                return pd.Interval(*ends, closed)
        raise Malformed("a broken date")

    def translate(self, value: Any, other: Any) -> Any:
        """A period or an interval matches its name as text, and a period its first day."""
        if is_span(value) and isinstance(other, str):
            return str(value)
        return as_start(value) if isinstance(other, datetime.date) else value

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        value = alone(value)
        if value is not None and is_missing(value):
            return "That is a missing value."
        if isinstance(expected, datetime.date):
            if not isinstance(value, datetime.date):
                return f"A date is wanted{', not text' if isinstance(value, str) else ''}."
            value, expected = as_moment(value), as_moment(expected)
        return None if self.recognises(value) and value == expected else NOT_RIGHT

    def show(self, value: Any, style: Style) -> str:
        return str(value).removesuffix(" 00:00:00")


def is_span(value: Any) -> bool:
    return is_instance(value, "pandas", "Period") or is_instance(value, "pandas", "Interval")


def as_start(value: Any) -> Any:
    """The first moment of a period. Any other value is left as it is."""
    return value.start_time if is_instance(value, "pandas", "Period") else value


KIND = Dates()
