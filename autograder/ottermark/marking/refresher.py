"""Keeping grades.csv, the feedback and the report up to date while marks come in."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import Self

from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook

PAUSE_SECONDS = 1.0


class Refresher:
    """Rewrites the output files soon after each save, and once more on the way out.

    The work is done in another process: in this one, a large class's report would hold the
    interpreter's lock against the marker's requests. ``problem`` says why the last try failed.
    """

    def __init__(self, folder: Path) -> None:
        self.problem = ""
        self._folder = folder
        self._stale = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, daemon=True)

    def __enter__(self) -> Self:
        # An earlier run may have been killed between a save and its refresh.
        self.request()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        if self._stale.is_set() or self.problem:
            self._refresh()

    def request(self) -> None:
        self._stale.set()

    def _keep_up(self) -> None:
        while not self._closing.wait(PAUSE_SECONDS):
            if self._stale.is_set():
                self._refresh()

    def _refresh(self) -> None:
        self._stale.clear()
        # -P keeps students' files in the working folder from being imported, and a session of
        # its own lets the process finish after Ctrl+C.
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, self._folder.absolute()],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        reason = done.stderr.strip().rpartition("\n")[2] or "The process was stopped."
        self.problem = (
            f"The marks are saved, but the output files are out of date. {reason}"
            if done.returncode
            else ""
        )


if __name__ == "__main__":
    from ottermark.outputs.folder import refresh

    try:
        with Gradebook.open(Path(sys.argv[1])) as book:
            refresh(book)
    except (OttermarkError, OSError) as error:
        sys.exit(str(error))
