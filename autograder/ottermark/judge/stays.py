"""Finds the place in a student's code at which a long cell or check is staying."""

import os
import re
import select
from contextlib import suppress
from typing import NamedTuple

import msgspec

from ottermark.judge.replies import tidy
from ottermark.worker.origins import CELL_PREFIX
from ottermark.worker.whereabouts import ASK, ASK_FIRMLY

_TRACEBACK_LINE = re.compile(r'File "(.*)", line (\d+) in (.*)')
_PATIENCE = 0.01
_MOST_BYTES = 1 << 16


class Stay(NamedTuple):
    """A function call that is at one place in the code, such as a loop.

    ``call`` tells one call from the next. It is 0 in compiled code, which cannot be interrupted.
    """

    call: int
    place: str
    function: str
    # True in a `while` loop, or while one line is waiting. Other code ends by itself, however
    # slowly.
    could_be_endless: bool


class Stays:
    """Asks a worker by a signal where its code is, and reads the answer from a pipe.

    Student code can write to the pipe too, but all that it can do by that is cut its own time
    short.
    """

    def __init__(self, worker: int, pipe: int) -> None:
        self._worker, self._pipe = worker, pipe
        self.forget()

    def forget(self) -> None:
        self._since: dict[Stay, float] = {}
        self._unanswered = False

    def look(self, now: float) -> dict[Stay, float]:
        """For how long each stay has lasted, the outermost first."""
        answers = [line for line in self._ask(ASK).splitlines() if line.startswith("[")]
        if answers:
            with suppress(msgspec.DecodeError):
                stays = msgspec.json.decode(answers[-1], type=list[Stay])
                self._since = {stay: self._since.get(stay, now) for stay in stays}
        elif self._unanswered and (stay := _from_traceback(self._ask(ASK_FIRMLY))):
            self._since.setdefault(stay, now)
        self._unanswered = not answers
        return {stay: now - since for stay, since in self._since.items()}

    def _ask(self, number: int) -> str:
        """Send the signal with this number, and return what the worker writes in reply."""
        with suppress(ProcessLookupError):
            os.kill(self._worker, number)
        heard = b""
        while len(heard) < _MOST_BYTES and not heard.endswith(b"]\n"):
            if not select.select([self._pipe], [], [], _PATIENCE)[0]:
                break
            if not (more := os.read(self._pipe, _MOST_BYTES)):
                break
            heard += more
        return heard.decode(errors="replace")


def _from_traceback(text: str) -> Stay | None:
    """The stay of a worker that is inside compiled code, and can give only a traceback."""
    frames = _TRACEBACK_LINE.findall(text)  # The innermost comes first.
    for depth, (file, _, function) in enumerate(frames):
        if file.startswith(CELL_PREFIX):
            return Stay(0, str(frames[: depth + 1]), tidy(function, 100), depth == 0)
    return None
