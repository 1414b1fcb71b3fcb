"""The process that runs one submission, and answers the judge's requests about it."""

import logging
import os
import struct
import sys
import threading
from json import dumps, loads
from typing import Any

from ottermark.channel import Channel
from ottermark.checks.wire.answering import Answerer
from ottermark.checks.wire.unfinished import met_a_placeholder
from ottermark.worker import surroundings, warming
from ottermark.worker.display_hooks import close_figures
from ottermark.worker.displayed import Displayed
from ottermark.worker.elsewhere import Elsewhere
from ottermark.worker.origins import describe
from ottermark.worker.plain.running import TestFile, run_examples
from ottermark.worker.shell import Shell
from ottermark.worker.whereabouts import Interrupted, Whereabouts

# The index and line of the statement now running. They go to a file that outlives a crash.
PROGRESS = struct.Struct("!ii")
# Otter's kernel has imported these before the first cell, so a student's file cannot shadow them.
_NEVER_SHADOWED = {"IPython", "numpy", "pandas", "otter", "ottermark", *sys.stdlib_module_names}
_NEVER_SHADOWED.add("ottermark_checks")


class Child:
    """Make it in a worker that is confined, and in its working folder."""

    def __init__(self, shell: Shell, channel: Channel, progress: int, samples: int) -> None:
        self._shell = shell
        self._channel = channel
        self._progress = progress
        self._pid = os.getpid()
        self._work = os.getcwd()
        self._namespace = shell.user_ns
        self._answerer = Answerer(self._namespace, shell.compiler.explain, self._ask_back)
        self._whereabouts = Whereabouts(samples, self._work, Child.serve.__code__)
        self._in_cell = False
        self._test_file = TestFile()

    def _settle(self) -> None:
        """Make the interpreter what a kernel started in this folder would be."""
        vars(sys.modules["tempfile"])["tempdir"] = None
        self._shell.start_loop()
        libraries = (n for n, path in enumerate(sys.path) if path.endswith("-packages"))
        sys.path.insert(next(libraries, 0), "")
        sys.path.append(self._work)
        own = {
            name.removesuffix(".py")
            for name in os.listdir()
            if name.endswith(".py") or os.path.isfile(f"{name}/__init__.py")
        }
        for shadowed in (own & sys.modules.keys()) - _NEVER_SHADOWED:
            for name in [name for name in sys.modules if name.partition(".")[0] == shadowed]:
                del sys.modules[name]
        grader = surroundings.stand_in_for_otter(self._check)
        self._namespace.update(grader=grader, sys=sys, logging=logging)

    def serve(self) -> None:
        """Answer requests until the judge says to go on with the cell that is running."""
        while (request := loads(self._channel.receive()))["op"] != "resume":
            try:
                reply = getattr(self, f"_{request.pop('op')}")(**request)
            except MemoryError:
                reply = None
            except Interrupted:
                reply = {"kind": "interrupted"}
            self._whereabouts.forget()
            if os.getpid() != self._pid:  # The student's code forked, and this is the copy.
                os._exit(0)
            self.send(reply or {"kind": "outofmemory"})

    def send(self, reply: dict[str, Any]) -> None:
        self._channel.send(dumps(reply).encode())

    def _check(self, question: str) -> None:
        here = os.getpid() == self._pid and threading.current_thread() is threading.main_thread()
        if self._in_cell and here:
            outputs, self._shell.outputs, self._in_cell = self._shell.outputs, Displayed(), False
            self.send({"kind": "checkcalled", "question": question[:200]})
            self.serve()
            self._shell.outputs, self._in_cell = outputs, True

    def _begin(self, seed: int, files: list[str], libraries: list[str]) -> dict[str, Any]:
        warming.load(libraries)
        self._settle()
        self._elsewhere = Elsewhere.current = Elsewhere(files)
        surroundings.fix_entropy(seed)
        return {"kind": "done"}

    def _cell(
        self,
        source: str,
        label: str,
        first_line: int,
        index: int,
        count: int | None,
        stop: int | None,
        show: bool,
        last: bool,
        seed: int | None,
        seed_variable: str | None,
    ) -> dict[str, Any]:
        if seed is not None and not source.startswith("%%"):
            if seed_variable is None:
                surroundings.seed_generators(seed)
            else:
                self._namespace[seed_variable] = seed
        # Cells follow within one tick of the disk's clock, by which Python notices a new module.
        sys.path_importer_cache.pop(self._work, None)
        outputs = self._shell.outputs = Displayed(wanted=show)
        self._in_cell = True
        error = self._shell.run(
            source, (label, first_line), index=index, count=count, stop=stop, progress=self._note
        )
        self._in_cell = False
        if last:
            close_figures()
        self._shell.outputs = Displayed()
        # Whatever filled the memory is still there. NumPy's refusal of one array is a subclass.
        if error is not None and type(error) in (MemoryError, Interrupted):
            raise error
        reply: dict[str, Any] = {"kind": "done", "outputs": outputs.items}
        reply["read_instead"] = self._elsewhere.read_instead
        if error is not None:
            trail = self._shell.compiler.trail(error)
            reply["error"] = {"message": describe(error), "trail": trail[:1] + trail[1:][-1:]}
            reply["error"]["unfinished"] = met_a_placeholder(error)
        return reply

    def _note(self, statement: int, line: int) -> None:
        os.pwrite(self._progress, PROGRESS.pack(statement, line), 0)

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        return {"kind": "answer", "answer": self._answerer.answer(request)}

    def _ask_back(self, question: dict[str, Any]) -> Any:
        """Has the judge run a function that its check passed to the student's code."""
        if os.getpid() != self._pid:
            raise RuntimeError("A function from a check cannot be called from another process.")
        self.send({"kind": "answer", "answer": question})
        return loads(self._channel.receive())["request"]

    def _examples(self, sources: list[str]) -> dict[str, Any]:
        return run_examples(sources, self._namespace, self._shell.compiler.explain)

    def _function(self, source: str, question: str) -> dict[str, Any]:
        return self._test_file.run(source, question, self._namespace, self._shell.compiler.explain)
