"""A submission's time, and the ways in which a run of it can be cut short."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from ottermark.records.job import Limits


class Stopped(BaseException):
    """The worker died or had to be ended. No check's ``except Exception`` may swallow this."""

    def __init__(self, outcome: Literal["error", "timeout"], reason: str) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._spent = 0.0
        self._step_spent = 0.0
        self._step_limit = limits.step_seconds
        self._rationed = False

    @property
    def left(self) -> float:
        left = self._limits.total_seconds - self._spent
        if self._limits.deadline is not None:
            left = min(left, self._limits.deadline - time.time())
        return left

    @contextmanager
    def step(self, *, proven: bool = False) -> Iterator[None]:
        """Time a cell or a check. A check inside a cell stops the cell's clock."""
        outer = self._step_spent, self._step_limit
        self._step_spent, self._step_limit = 0.0, self._limits.step_seconds
        if self._rationed and not proven:
            # One function that hangs in many places must leave time for the other questions.
            self._step_limit = min(self._step_limit, self.left / 4)
        try:
            yield
        finally:
            self._step_spent, self._step_limit = outer

    def charge(self, seconds: float) -> None:
        self._spent += seconds
        self._step_spent += seconds
        if self.left <= 0:
            raise Stopped("timeout", "timed out: the whole submission ran past its time limit")
        if self._step_spent > self._step_limit:
            self._rationed = True
            raise Stopped("timeout", f"timed out after {self._step_limit:.3g} s and was stopped")
