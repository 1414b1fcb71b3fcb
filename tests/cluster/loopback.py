"""A real scheduler and worker processes, each with its own working and temporary folder."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from distributed import Client

from ottermark.cluster.engine import ClusterEngine
from small_course import processes_in

NODE = Path(__file__).with_name("node.py")


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def engine_for(bundle, address):
    return ClusterEngine(bundle, scheduler=address, announce=print)


class Cluster:
    def __init__(self, folder, workers=()):
        self.folder, self.nodes = folder, {}
        self._file, self._first = folder / "scheduler.json", workers

    def __enter__(self):
        try:
            self._start("scheduler", "scheduler", self._file)
            for name in self._first:
                self.add(name, wait=False)
            self.address = wait_until(self._read_address)
            self.client = Client(self.address, set_as_default=False)
            wait_until(lambda: set(self.workers()) == set(self._first))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if hasattr(self, "client"):
            self.client.close()
        for name in list(self.nodes):
            self.kill(name)

    def add(self, name, *options, wait=True, **variables):
        self._start(name, "worker", self._file, name, *options, **variables)
        if wait:
            wait_until(lambda: name in self.workers())

    def kill(self, name):
        process = self.nodes.pop(name)
        process.kill()
        process.wait()

    def remove(self, name):
        self.kill(name)
        wait_until(lambda: name not in self.workers())

    def workers(self):
        known = self.client.sync(self.client.scheduler.identity)["workers"]
        return {worker["name"]: address for address, worker in known.items()}

    def files(self, pattern, worker="*"):
        with suppress(FileNotFoundError):  # A run is tidying up.
            return list(self.folder.glob(f"{worker}/tmp/ottermark-*/{pattern}"))
        return self.files(pattern, worker)

    def remains(self):
        """Whatever a run has on the cluster: files, processes, plugins, tasks and logged jobs."""
        folders = list(self.folder.glob("*/tmp/ottermark-*"))
        ours = {process.pid for process in self.nodes.values()}
        processes = [each for each in processes_in(self.folder) if each.pid not in ours]
        held = self.client.run_on_scheduler(
            lambda dask_scheduler: [
                *dask_scheduler.plugins,
                *dask_scheduler.worker_plugins,
                *dask_scheduler.tasks,
                *(
                    message["key"]
                    for stream in dask_scheduler.stream_comms.values()
                    for batch in stream.recent_message_log
                    for message in batch
                    if "run_spec" in message
                ),
            ]
        )
        for names in self.client.run(lambda dask_worker: list(dask_worker.plugins)).values():
            held += names
        return [*folders, *processes, *(name for name in held if "ottermark" in name)]

    def _start(self, name, *arguments, **variables):
        (temporary := self.folder / name / "tmp").mkdir(parents=True)
        with (self.folder / f"{name}.log").open("w") as log:
            self.nodes[name] = subprocess.Popen(
                [sys.executable, "-P", NODE, *arguments],
                cwd=temporary.parent,
                env=os.environ | {"TMPDIR": str(temporary)} | variables,
                stdout=log,
                stderr=log,
            )

    def _read_address(self):
        with suppress(FileNotFoundError, ValueError):
            return json.loads(self._file.read_text())["address"]
