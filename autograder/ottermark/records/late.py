"""A course's rule for late work, which is the same on a laptop and on Gradescope."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

Percent = Annotated[float, Meta(ge=0, le=100)]
Days = Annotated[float, Meta(ge=0, le=3660)]

_DAY = timedelta(days=1)


class Extension(Struct, frozen=True, forbid_unknown_fields=True):
    """One student's own terms: a later deadline, extra days, or no penalty at all."""

    until: datetime | None = None
    days: Days | None = None
    waived: bool = False

    def __post_init__(self) -> None:
        if [self.until, self.days, self.waived or None].count(None) != 2:
            raise ValueError("An extension takes exactly one of `until`, `days` and `waived`")


class Penalty(Struct, frozen=True, kw_only=True):
    """What lateness costs. ``points`` is ``percent`` of all the points, written ones included."""

    days: int
    percent: float
    points: float

    def __str__(self) -> str:
        days = "1 day" if self.days == 1 else f"{self.days} days"
        points = "1 point" if self.points == 1 else f"{self.points:g} points"
        return f"Submitted {days} late: the penalty is {self.percent:g}%, or {points}."

    def applied_to(self, score: float) -> float:
        return round(max(0, score - self.points), 5)


class UnknownLateness(Exception):
    """The rule charges for lateness, but how late this work was cannot be told."""


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The ``late`` table of the course's settings. The default charges nothing.

    Each day begun after the deadline and its grace costs ``percent_per_day`` of the assignment's
    points, up to ``max_percent``. ``extensions`` and ``days_late`` name students by any of their
    ids. The latter, and ``flagged_days`` for the rest, stand in where an LMS gives no time.
    """

    percent_per_day: Percent = 0
    max_percent: Percent = 100
    grace_minutes: Annotated[float, Meta(ge=0, le=525_600)] = 0
    due: datetime | None = None
    time_zone: str | None = None
    extensions: dict[str, Extension] = {}
    days_late: dict[str, Days] = {}
    flagged_days: Days | None = None

    def __post_init__(self) -> None:
        # Fixed offsets go into the bundle, so Gradescope needs no time zone database.
        if self.due is not None:
            force_setattr(self, "due", _with_offset(self.due, self.time_zone))
        for extension in self.extensions.values():
            if extension.until is not None:
                force_setattr(extension, "until", _with_offset(extension.until, self.time_zone))

    def penalty(
        self,
        possible: float,
        ids: Iterable[str],
        submitted_at: datetime | None,
        *,
        flagged: bool = False,
        lms_due: datetime | None = None,
        lms_extensions: Iterable[datetime] = (),
    ) -> Penalty | None:
        """The penalty for one submission, or None. Of several deadlines the latest counts.

        ``ids`` are those of everyone who sent it, and ``flagged`` is an LMS's word that it is late.
        """
        known = {name.casefold() for name in ids}
        own = self._terms_of(known)
        if not self.percent_per_day or any(terms.waived for terms in own):
            return None
        stated = [days for name, days in self.days_late.items() if name.casefold() in known]
        if not stated and submitted_at is None:
            if not flagged:
                return None
            if self.flagged_days is None:
                raise UnknownLateness(
                    "it is flagged late but has no time; set days-late or flagged-days "
                    "in the late settings"
                )
            stated = [self.flagged_days]

        dates = [*lms_extensions, *(terms.until for terms in own if terms.until is not None)]
        due = max(filter(None, [self.due, lms_due]), default=None)
        if due is None and (dates or not stated):
            raise UnknownLateness("the late settings give no due date")
        # Whole days late need no date, so any moment will do to count them from.
        due = due or datetime.fromtimestamp(0, UTC)
        if stated or submitted_at is None:
            submitted_at = due + min(stated) * _DAY
        elif submitted_at.tzinfo is None:
            if self.time_zone is None:
                raise UnknownLateness(
                    "the LMS gives its time without a zone; set time-zone in the late settings"
                )
            # In an hour that the clocks repeat, this is the earlier moment.
            try:
                submitted_at = submitted_at.replace(tzinfo=_zone(self.time_zone))
            except ValueError as error:
                raise UnknownLateness(str(error)) from error
        deadline = _deadline(due, own, dates)
        days = math.ceil((submitted_at - deadline - timedelta(minutes=self.grace_minutes)) / _DAY)
        if days <= 0:
            return None
        percent = round(min(days * self.percent_per_day, self.max_percent), 5)
        return Penalty(days=days, percent=percent, points=round(possible * percent / 100, 5))

    def is_extended_past(
        self, moment: datetime, ids: Iterable[str], lms_extension: datetime | None
    ) -> bool:
        """Whether these students may still hand in work, though the class's deadline has gone."""
        if self.due is None or moment < self.due:
            return False
        own = self._terms_of({name.casefold() for name in ids})
        dates = filter(None, [lms_extension, *(terms.until for terms in own)])
        return moment < _deadline(self.due, own, dates)

    def _terms_of(self, known: set[str]) -> list[Extension]:
        return [terms for name, terms in self.extensions.items() if name.casefold() in known]


def _deadline(due: datetime, own: list[Extension], dates: Iterable[datetime]) -> datetime:
    return max([due, *dates, *(due + terms.days * _DAY for terms in own if terms.days)])


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise ValueError(f'"{name}" is no time zone name such as "Europe/Paris"') from error


def _with_offset(moment: datetime, time_zone: str | None) -> datetime:
    if moment.tzinfo is not None:
        return moment
    if time_zone is None:
        raise ValueError(
            f"{moment.isoformat()} has no time zone; add an offset such as -08:00, "
            'or set time-zone = "America/Los_Angeles" or the like'
        )
    zone = _zone(time_zone)
    offset, other = (moment.replace(tzinfo=zone, fold=fold).utcoffset() for fold in (0, 1))
    if offset is None or offset != other:
        raise ValueError(
            f"The clocks in {time_zone} skip or repeat {moment.isoformat()}; give it an offset"
        )
    return moment.replace(tzinfo=timezone(offset))
