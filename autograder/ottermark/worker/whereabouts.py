"""Tells the judge where running code is, and stops it when told to, as Jupyter's button does."""

import dis
import faulthandler
import json
import os
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FrameType

from ottermark.worker.origins import CELL_PREFIX

# The judge's three signals. Python answers ASK only between two instructions. ASK_FIRMLY is
# answered even inside a long call of compiled code, but only with a plain traceback. A process that
# has no handler for these two ignores them.
ASK, ASK_FIRMLY, INTERRUPT = signal.SIGURG, signal.SIGWINCH, signal.SIGUSR2
_MOST_PLACES = 40


class Interrupted(BaseException):
    """The judge has stopped the code."""


class Whereabouts:
    """Answers the judge's signals.

    The frame of ``outermost``, and those that called it, are the worker's own and are left out.
    """

    def __init__(self, pipe: int, work: str, outermost: CodeType) -> None:
        self._pipe, self._outermost = pipe, outermost
        self._students_files = CELL_PREFIX, f"{work}/"
        # The judge tells calls apart by their frames' ids. Keeping the last frames alive stops a
        # new call from getting the same id.
        self._held: list[FrameType] = []
        os.set_blocking(pipe, False)
        signal.signal(ASK, self._tell)
        signal.siginterrupt(ASK, False)
        signal.signal(INTERRUPT, self._interrupt)
        faulthandler.register(ASK_FIRMLY, pipe, all_threads=False)

    def forget(self) -> None:
        self._held = []

    def _stack(self, frame: FrameType | None) -> list[FrameType]:
        """The frames from the student's outermost one inwards."""
        frames = []
        while frame is not None and frame.f_code is not self._outermost:
            frames.append(frame)
            frame = frame.f_back
        while frames and not frames[-1].f_code.co_filename.startswith(self._students_files):
            frames.pop()
        return frames[::-1]

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if self._stack(frame):
            raise Interrupted

    def _tell(self, _: int, frame: FrameType | None) -> None:
        with suppress(Exception):  # The student's code must never see an error of ours.
            frames = self._stack(frame)
            places: dict[str, tuple[int, str, str, bool]] = {}
            for stay in self._stays(frames):
                places.setdefault(stay[1], stay)
            os.write(self._pipe, json.dumps([*places.values()][:_MOST_PLACES]).encode() + b"\n")
            self._held = frames

    def _stays(self, frames: list[FrameType]) -> Iterator[tuple[int, str, str, bool]]:
        """Each frame's id and place, the student's function, and whether it could be endless.

        A place is a loop, a recursive function or else a line of the student's, with the library's
        function that it is waiting for.
        """
        calls = Counter(frame.f_code for frame in frames)
        place, function, in_while = "", "", False
        for frame in frames:
            code = frame.f_code
            name = f"{code.co_filename}:{code.co_firstlineno}:{code.co_name}"
            if not code.co_filename.startswith(self._students_files):
                yield id(frame), f"{place} {name}", function, in_while
                continue
            loops = [loop for loop in _loops(code) if loop[0] <= frame.f_lasti <= loop[1]]
            in_while, function = any(is_while for _, _, is_while in loops), code.co_name
            is_a_line = not loops and calls[code] == 1
            place = f"{name}:{frame.f_lineno if is_a_line else min(loops, default='')}"
            yield id(frame), place, function, in_while or is_a_line


@cache
def _loops(code: CodeType) -> list[tuple[int, int, bool]]:
    """Where each loop starts and ends in the compiled code, and whether it is a ``while``."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    ends = {step.argval: step.offset for step in steps if "BACKWARD" in step.opname}
    return [
        (start, end, next(step for step in steps if step.offset >= start).opname != "FOR_ITER")
        for start, end in ends.items()
    ]
