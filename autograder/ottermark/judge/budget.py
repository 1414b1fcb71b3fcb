"""A submission's time, and the ways in which a run of it can be cut short."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from ottermark.judge.stays import Stay
from ottermark.records.job import Limits

# Many checks may call one function that hangs, and each must not wait a whole limit for it. So a
# place where code has timed out gets a smaller allowance: at first a SHARE of the limit for a step,
# and after each further time-out a PART of the allowance before, down to the least. Code that could
# be endless loses its allowance faster than code that is only slow.
_SHARE_IF_ENDLESS, _SHARE_IF_SLOW, _LEAST_SHARE = 1 / 5, 1, 1 / 200
_PART_IF_ENDLESS, _PART_IF_SLOW = 1 / 4, 1 / 2
_LEAST_SECONDS = 0.02
# A submission also gets extra time for the steps that were stopped and for running the notebook
# again. It is this many limits for a step, or the submission's own limit if that is more.
_LIMITS_TO_LOSE = 5


class Stopped(BaseException):
    """The worker died or had to be ended. No check's ``except Exception`` may swallow this."""

    def __init__(self, outcome: Literal["error", "timeout"], reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason


class Overran(Stopped):
    """A step ran out of time at ``stay``. It is ``early`` if it had less than a whole limit."""

    def __init__(self, reason: str, stay: Stay | None, *, early: bool) -> None:
        super().__init__("timeout", reason)
        self.stay, self.early = stay, early


class Budget:
    """The time that a submission has left, in all and for the step that is running."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._in_this_run = self._in_all = 0.0
        self.step_spent = 0.0
        self._step_limit = limits.step_seconds
        # The seconds for which code may still stay at each place where it has run out of time.
        self._suspect: dict[str, float] = {}
        self._has_overrun = self._proven = False

    @property
    def left(self) -> float:
        """The seconds left for this run of the notebook."""
        return min(self._limits.total_seconds - self._in_this_run, self._left_in_all)

    @property
    def past_deadline(self) -> bool:
        return self._limits.deadline is not None and time.time() >= self._limits.deadline

    @property
    def _left_in_all(self) -> float:
        """The seconds left for this run and any that follow it."""
        total, step = self._limits.total_seconds, self._limits.step_seconds
        left = total + max(total, _LIMITS_TO_LOSE * step) - self._in_all
        if self._limits.deadline is not None:
            left = min(left, self._limits.deadline - time.time())
        return left

    @property
    def shortest_stay(self) -> float:
        """The least time that code may spend at any one place."""
        return min(self._suspect.values(), default=self._limits.step_seconds)

    @property
    def needs_stays(self) -> bool:
        """Whether to ask the worker where its code is. A step that is quick is never asked."""
        return bool(self._suspect) or self.step_spent > self._step_limit / 2

    def learn_from(self, earlier: "Budget") -> None:
        """Take over the places at which an earlier run of the same notebook timed out."""
        self._suspect = dict(earlier._suspect)

    def new_run(self) -> None:
        self._in_this_run = 0.0

    @contextmanager
    def step(self, *, proven: bool = False) -> Iterator[None]:
        """Time a cell or a check. A check inside a cell stops the cell's clock.

        A step is ``proven`` once it has ended in time, and is then never cut short.
        """
        outer = self.step_spent, self._step_limit, self._proven
        self.step_spent, self._step_limit, self._proven = 0.0, self._limits.step_seconds, proven
        if self._has_overrun and not proven:
            # Even many separate hangs must leave some time for the questions after them.
            self._step_limit = min(self._step_limit, self._left_in_all / 4)
        try:
            yield
        finally:
            self.step_spent, self._step_limit, self._proven = outer

    def charge(self, seconds: float) -> None:
        self._in_this_run += seconds
        self._in_all += seconds
        self.step_spent += seconds

    def enforce(self, stays: Mapping[Stay, float]) -> None:
        """Raise ``Stopped`` if the time is up.

        ``stays`` has the places where the code is now, and the seconds that it has spent at each.
        """
        if self.left <= 0:
            raise Stopped("timeout", "timed out: the whole submission ran past its time limit")
        limit = self._limits.step_seconds
        if self.step_spent > self._step_limit:
            lasting = [stay for stay, seconds in stays.items() if seconds >= self._step_limit / 5]
            stay = lasting[-1] if lasting else None
            if stay is not None and stay.function != "<module>":
                share = _SHARE_IF_ENDLESS if stay.could_be_endless else _SHARE_IF_SLOW
                self._suspect[stay.place] = self._suspect.get(stay.place, 2 * share * limit) / 2
            reason = f"timed out after {self._step_limit:.3g} s and was stopped"
            raise self._overran(reason, stay, early=self._step_limit < limit)
        for stay, seconds in stays.items():
            if not self._proven and seconds > (allowed := self._suspect.get(stay.place, limit)):
                less = allowed * (_PART_IF_ENDLESS if stay.could_be_endless else _PART_IF_SLOW)
                self._suspect[stay.place] = max(less, _LEAST_SHARE * limit, _LEAST_SECONDS)
                reason = f"was stopped in `{stay.function}`, where it had already timed out"
                raise self._overran(reason, stay, early=True)

    def _overran(self, reason: str, stay: Stay | None, *, early: bool) -> Overran:
        self._has_overrun = True
        self._in_this_run -= self.step_spent  # A hang takes no time from the other questions.
        return Overran(reason, stay, early=early)
