"""Everything that children share is done once, before they are forked."""

import gc
import importlib
import os
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress

from ottermark.checks.wire.answering import Answerer
from ottermark.worker import surroundings
from ottermark.worker.displayed import Stream
from ottermark.worker.plain.running import run_examples
from ottermark.worker.shell import Shell

# Libraries import their parts and fill their caches on first use. These everyday calls set that
# off, and each leaves in `value` something that a check might ask for.
_FIRST_USES = {
    "numpy": """
import numpy as np
x = np.random.default_rng(0).normal(size=9)
value = x, x.std(), np.median(x), np.unique(x), np.allclose(x, np.linspace(0, 1, 9)), repr(x)
""",
    "scipy.stats": """
from scipy import stats
value = stats.norm.pdf(x), stats.norm(0, 1).cdf(x), stats.poisson.pmf(1, 2), stats.sem(x)
""",
    "pandas": """
import io, pandas as pd
table = pd.read_csv(io.StringIO("key,x\\na,1.5\\nb,2\\na,3"))
value = table[table["x"] > 1].sort_values("x"), table.groupby("key")["x"].mean()
""",
    "matplotlib.pyplot": """
import matplotlib.pyplot as plt
value = len(plt.subplots()[1].plot([0, 1]))
""",
}
_PLAIN_CELL = "def function(x):\n    return [x, {'x': 0.5}]\nvalue = function, function(1)"
# Python optimises a function in place during its first eight calls. In a forked worker, that would
# copy the memory that the function lies in.
_CALLS_TO_SETTLE = 10


def warm_shell(libraries: Iterable[str]) -> Shell:
    """Import the assignment's libraries, and start a shell that holds no name or history."""
    shell = Shell.start()
    sys.stdout, sys.stderr = Stream("stdout", shell), Stream("stderr", shell)
    os.environ["MPLBACKEND"] = "module://ottermark.worker.figures"
    load(["numpy.random", *libraries])
    surroundings.install()
    _practise(shell)
    del shell.user_ns["open"]  # IPython's own was made from the original function.
    # Without this, each child's first collection would copy every page of the parent.
    gc.freeze()
    gc.enable()
    return shell


def load(libraries: Iterable[str]) -> None:
    for name in libraries:
        if name not in sys.modules:
            # One that fails here fails in the student's cell too, which is where it is reported.
            with suppress(Exception), warnings.catch_warnings(record=True):
                importlib.import_module(name)
    if matplotlib := sys.modules.get("matplotlib"):
        vars(matplotlib)["use"] = surroundings.do_nothing  # There is no screen for another backend.


def _practise(shell: Shell) -> None:
    """Run a few cells and checks, so that what is done only the first time is done for all."""
    cells = [cell for library, cell in _FIRST_USES.items() if library in sys.modules]
    answerer = Answerer(shell.user_ns)
    with shell.practising() as run:
        for cell in (*cells, *[_PLAIN_CELL] * _CALLS_TO_SETTLE):
            run(cell)
            answerer.answer({"ask": "names", "names": ["value"]})
            run_examples(["assert value\n"], shell.user_ns, shell.compiler.explain)
