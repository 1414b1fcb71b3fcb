"""How many attempts a student may make on Gradescope."""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]
# Ten years, which is far more than a course lasts and keeps every date in range.
_MOST_HOURS = 87_600


class Window(Struct, frozen=True):
    """At most ``most`` attempts within any stretch of ``seconds``."""

    most: Count
    seconds: Annotated[float, Meta(ge=0, le=_MOST_HOURS * 3600)]


class AttemptLimits(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The ``attempts`` table of the course's settings. The default sets no limit.

    ``extra`` adds to the total of the students that it names.
    """

    total: Count | None = None
    per_period: Count | None = None
    period_hours: Annotated[float, Meta(gt=0, le=_MOST_HOURS)] | None = None
    extra: dict[str, Count] = {}

    def __post_init__(self) -> None:
        if (self.per_period is None) != (self.period_hours is None):
            raise ValueError("`per-period` and `period-hours` go together")
        if self.extra and self.total is None:
            raise ValueError("`extra` adds to `total`, which is not set")

    @property
    def windows(self) -> tuple[Window, ...]:
        if self.per_period is None or self.period_hours is None:
            return ()
        return (Window(self.per_period, self.period_hours * 3600),)
