"""A pool for a Dask worker, whose threads each bring one order at a time."""

import select
import socket
import threading
from contextlib import suppress
from typing import Any

from ottermark.engine.pool import Pool
from ottermark.records.job import Order, Report


class SharedPool(Pool):
    """Any thread may call ``judge``, and any may close the pool meanwhile."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._change = threading.Condition()
        self._closing = False

    def judge(self, order: Order) -> Report | None:
        """The report, or None if the pool was closed first."""
        with self._change:
            self._change.wait_for(lambda: self._closing or len(self._busy.get_map()) < self.size)
            if self._closing:
                return None
            judge = self._assign(order)
        waiting = select.poll()
        waiting.register(judge, select.POLLIN)
        waiting.poll()
        with self._change:
            self._change.notify_all()
            _, report = self._collect(judge, order)
            return None if self._closing else report

    def __exit__(self, *_: object) -> None:
        with self._change:
            self._closing = True
            self._change.notify_all()
            for key in self._busy.get_map().values():
                # Unlike closing a socket, this wakes the thread that waits on it.
                with suppress(OSError):
                    key.data[0].socket.shutdown(socket.SHUT_RDWR)
            self._change.wait_for(lambda: not self._busy.get_map())
        super().__exit__()
