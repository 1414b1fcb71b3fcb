"""A worker that can also copy itself, read answers, and note how functions are called."""

import os
from typing import Any

from ottermark.auditing.probes import arguments, readings, snapshots
from ottermark.channel import Channel
from ottermark.worker.child import Child
from ottermark.worker.confinement.base import limit_memory
from ottermark.worker.starting import AFRESH


class ProbedChild(Child):
    def _snapshot(self, seconds: float, memory_mb: int) -> dict[str, Any]:
        if AFRESH:  # No copy is safe, so this worker is used up, and the judge starts another.
            snapshots.end_after(seconds)
            self._random_state = readings.random_state(self._namespace)
            return {"kind": "done"}

        def serve_as_copy(channel: Channel) -> None:
            limit_memory(memory_mb)  # A copy that takes too much must not cost the original.
            self._channel, self._pid = channel, os.getpid()
            self._random_state = readings.random_state(self._namespace)
            self.send({"kind": "done"})
            self.serve()

        return snapshots.relay(self._channel, seconds, serve_as_copy)

    def _read(self, names: list[str], arguments: str) -> dict[str, Any]:
        parts = readings.read(self._namespace, names, arguments)
        drew = readings.random_state(self._namespace) != self._random_state
        return {"kind": "read", "readings": parts, "drew_random_numbers": drew}

    def _record(self, names: list[str]) -> dict[str, Any]:
        self._listener = arguments.Listener(names)
        return {"kind": "done"}

    def _recorded(self) -> dict[str, Any]:
        return {"kind": "recorded", "arguments": self._listener.finish(self._namespace)}
