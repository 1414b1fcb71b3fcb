"""Everything that children share is done once, before they are forked."""

import gc
import importlib
import os
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress

from ottermark.worker import surroundings
from ottermark.worker.displayed import Stream
from ottermark.worker.shell import Shell


def warm_shell(libraries: Iterable[str]) -> Shell:
    """Import the assignment's libraries, and start a shell that has run nothing yet."""
    shell = Shell.start()
    sys.stdout, sys.stderr = Stream("stdout", shell), Stream("stderr", shell)
    os.environ["MPLBACKEND"] = "module://ottermark.worker.figures"
    for name in ("numpy.random", *libraries):
        # A library that fails here fails in the student's cell too, which is where it is reported.
        with suppress(Exception), warnings.catch_warnings(record=True):
            importlib.import_module(name)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.subplots()[1].plot([0, 1])
    surroundings.install()
    shell.warm_up()
    del shell.user_ns["open"]  # IPython's own was made from the original function.
    shell.close_figures()
    # Without this, each child's first collection would copy every page of the parent.
    gc.freeze()
    gc.enable()
    return shell
