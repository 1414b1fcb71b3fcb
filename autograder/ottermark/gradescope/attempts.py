"""Attempt limits. They go by the times of the submissions alone, so that a regrade agrees.

Gradescope passes on the results of the latest submission only. Each result therefore carries the
times of the earlier attempts that cost nothing.
"""

from datetime import datetime, timedelta
from typing import Any

from ottermark.gradescope.metadata import Metadata, Previous, number, time_in
from ottermark.gradescope.results import PLAIN_TEXT
from ottermark.loose_data import as_dict, as_list, field
from ottermark.records.attempts import Window
from ottermark.records.manifest import Manifest
from ottermark.wording import counted

_FREE = "not_counted"
# These keys of "extra_data" are not passed on with a result that is kept.
_OF_ONE_SUBMISSION = ("reason", "kept", "past_limit")
_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}


class Attempts:
    def __init__(self, manifest: Manifest, metadata: Metadata) -> None:
        limits, self._now = manifest.settings.attempts, metadata.created_at
        # Otter's plugin takes a period of no length, in which no earlier attempt can fall.
        windows = (*limits.windows, *manifest.otter.rate_limits)
        self._windows = [window for window in windows if window.seconds]
        known = {name.casefold() for name in metadata.ids}
        extra = [count for name, count in limits.extra.items() if name.casefold() in known]
        self._total = limits.total and limits.total + max(extra, default=0)
        self._applies = self._now is not None and bool(self._total or self._windows)
        previous = metadata.previous()
        self._free = _free_times(previous)
        self._earlier = [each for each in previous if self._now and each.time < self._now]
        self._counted: list[Previous] = []
        for each in self._earlier:
            if each.time not in self._free and self._allows(each.time):
                self._counted.append(each)

    def refusal(self) -> dict[str, Any] | None:
        """The results.json for a submission that is past the limit: the last result, again."""
        if not self._applies or self._now is None or self._allows(self._now):
            return None
        if self._total and len(self._counted) >= self._total:
            advice = "No attempts are left."
        else:
            advice = f"You can try again from {self._shown(self._next_chance(), round_up=True)}."
        reason = f"This submission was not graded. {self._rule()} {advice}"
        return self._last_result(reason, {"past_limit": True})

    def in_place_of(self, unreadable: dict[str, Any]) -> dict[str, Any]:
        """The results.json for an unreadable file. Its 0 must not replace an earlier grade."""
        if not self._counted:
            return unreadable
        return self._last_result(unreadable["output"], unreadable["extra_data"] | {"kept": True})

    def _last_result(self, reason: str, flags: dict[str, Any]) -> dict[str, Any]:
        last = self._counted[-1]
        since = (each for each in reversed(self._earlier) if each.time >= last.time)
        kept: dict[str, Any] = next(
            (each.results for each in since if self._holds_a_grade(each)), {}
        )
        score = number(kept.get("score"))
        score = last.score if score is None else score
        tests = [each for each in as_list(kept.get("tests")) if isinstance(each, dict)]
        extra = as_dict(kept.get("extra_data"))
        return {
            "score": score or 0,
            **PLAIN_TEXT,
            "output": f"{reason}\nThe result of your attempt of {self._shown(last.time)} stands.",
            # Without a hidden entry, Gradescope would show the score.
            "tests": [{"visibility": "hidden"} | test for test in tests]
            or [
                {"name": "For staff", "visibility": "hidden", "output": "Only the score was kept."}
            ],
            "extra_data": {key: extra[key] for key in extra if key not in _OF_ONE_SUBMISSION}
            | {"graded": score is not None}
            | flags
            | self.record(),
        }

    def _holds_a_grade(self, attempt: Previous) -> bool:
        """Whether its results are known, and are a grade of its own or one that it kept."""
        is_kept = field(attempt.results, "extra_data", "kept") is True
        return bool(attempt.results) and (is_kept or attempt.time not in self._free)

    def notice(self) -> str:
        """What a student whose attempt counts is told."""
        if not self._applies or self._now is None:
            return ""
        parts = [self._rule()]
        if self._total:
            parts.append(f"This is attempt {len(self._counted) + 1}.")
        for window in self._windows:
            used = len(self._within(window, self._now)) + 1
            parts.append(f"You have made {used} in the last {_period(window)}.")
        return " ".join(parts)

    def record(self) -> dict[str, Any]:
        """What the next submission needs under ``extra_data``."""
        times = sorted(time.isoformat() for time in self._free)
        return {_FREE: times} if times or self._applies else {}

    def _allows(self, time: datetime) -> bool:
        if self._total and len(self._counted) >= self._total:
            return False
        return all(len(self._within(window, time)) < window.most for window in self._windows)

    def _within(self, window: Window, time: datetime) -> list[datetime]:
        start = time - timedelta(seconds=window.seconds)
        return [each.time for each in self._counted[-window.most :] if each.time >= start]

    def _next_chance(self) -> datetime:
        return max(
            self._counted[-window.most].time + timedelta(seconds=window.seconds)
            for window in self._windows
            if len(self._counted) >= window.most
        )

    def _rule(self) -> str:
        rules = [f"{counted(self._total, 'attempt')} in all"] if self._total else []
        rules += [
            f"{counted(each.most, 'attempt')} in any {_period(each)}" for each in self._windows
        ]
        return f"You may make {' and '.join(rules)}."

    def _shown(self, time: datetime, *, round_up: bool = False) -> str:
        local = time.astimezone(self._now.tzinfo if self._now else None)
        local += timedelta(minutes=1 if round_up else 0)
        return f"{local:%Y-%m-%d %H:%M} ({local:%Z})"


def _free_times(previous: list[Previous]) -> set[datetime]:
    """When the attempts were made that met a fault or could not be read."""
    free: set[datetime] = set()
    for index, each in enumerate(previous):
        listed = field(each.results, "extra_data", _FREE)
        free.update(filter(None, map(time_in, as_list(listed))))
        ungraded = field(each.results, "extra_data", "graded") is False
        if each.autograder_error or ungraded:
            free.add(each.time)
        if ungraded and listed is None:
            # A run in which Ottermark could not start passes no list on. Any earlier attempt
            # that scored 0 may have been on that list, and is given the benefit of the doubt.
            free.update(lost.time for lost in previous[:index] if not lost.score)
    return free


def _period(window: Window) -> str:
    whole = (unit for unit, seconds in _UNITS.items() if window.seconds % seconds == 0)
    unit = next(whole, "second")
    count = window.seconds / _UNITS.get(unit, 1)
    if count != 1:
        return f"{count:g} {unit}s"
    return "24 hours" if unit == "day" else unit
