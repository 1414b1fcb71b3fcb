"""Keeping grades.csv, the feedback and the report up to date while marks come in."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Literal, Self

from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook

PAUSE_SECONDS = 1.0
_LONGEST_REST = 20


class Refresher:
    """Rewrites the output files soon after each save, and once more on the way out.

    grades.csv has a lane of its own, so that it never waits for a whole class's pages.
    """

    def __init__(self, folder: Path) -> None:
        self._closing = threading.Event()
        self._lanes = (
            _Lane(folder, "grades", self._closing),
            _Lane(folder, "pages", self._closing),
        )

    @property
    def problem(self) -> str:
        """Why the last try failed, if it did."""
        return next((lane.problem for lane in self._lanes if lane.problem), "")

    def __enter__(self) -> Self:
        # An earlier run may have been killed between a save and its refresh.
        self.request()
        for lane in self._lanes:
            lane.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        for lane in self._lanes:
            lane.join()

    def request(self) -> None:
        for lane in self._lanes:
            lane.stale.set()


class _Lane(threading.Thread):
    """The work is done in another process, so that it holds up no marker's request."""

    def __init__(
        self, folder: Path, files: Literal["grades", "pages"], closing: threading.Event
    ) -> None:
        super().__init__(daemon=True)
        self.problem = ""
        self.stale = threading.Event()
        self._folder, self._files = folder, files
        self._closing = closing

    def run(self) -> None:
        pause = PAUSE_SECONDS
        while not self._closing.wait(pause):
            start = time.monotonic()
            if self.stale.is_set():
                self._refresh()
            if self._files == "pages":
                # A large class's pages take seconds, and must not keep a core busy all the time.
                pause = min(PAUSE_SECONDS + 3 * (time.monotonic() - start), _LONGEST_REST)
        if self.stale.is_set() or self.problem:
            self._refresh()

    def _refresh(self) -> None:
        self.stale.clear()
        # -P keeps students' files in the working folder from being imported, and a process
        # group of its own lets it finish after Ctrl+C.
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, self._folder.absolute(), self._files],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            process_group=0,
        )
        reason = done.stderr.strip().rpartition("\n")[2] or "The process was stopped."
        self.problem = (
            f"The marks are saved, but the output files are out of date. {reason}"
            if done.returncode
            else ""
        )


if __name__ == "__main__":
    from ottermark.outputs.folder import refresh_grades, refresh_pages

    if sys.argv[2] == "pages" and hasattr(os, "nice"):
        os.nice(15)
    try:
        with Gradebook.open(Path(sys.argv[1])) as book:
            (refresh_pages if sys.argv[2] == "pages" else refresh_grades)(book)
    except (OttermarkError, OSError) as error:
        sys.exit(str(error))
