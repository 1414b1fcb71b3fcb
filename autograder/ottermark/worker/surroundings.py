"""Stand-ins for what a notebook expects around it: Otter, a keyboard, pip and a screen."""

import builtins
import getpass
import multiprocessing.context
import multiprocessing.util
import os
import random
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

from ottermark import checks

_INSTALL = re.compile(
    r"\b(pip[\d.]*|conda|mamba|micromamba|apt|apt-get|brew)\b(\s+-\S+)*\s+"
    r"(install|uninstall|update|upgrade)\b"
)
# Many students' kernels have this limit, which older versions of Jedi set on import.
_RECURSION_LIMIT = 3000


class PromptError(NotImplementedError):
    """Jupyter's own error for a prompt that nobody can answer is a NotImplementedError too."""


def refuse_prompt(name: str, /, *_: Any, **__: Any) -> NoReturn:
    raise PromptError(f"{name} waits for typing, and nobody can type while the notebook is graded")


def install() -> None:
    """Make the changes that are the same for every submission."""
    builtins.input = partial(refuse_prompt, "input()")
    getpass.getpass = partial(refuse_prompt, "getpass()")
    sys.breakpointhook = partial(refuse_prompt, "breakpoint()")
    sys.argv = ["ipykernel_launcher.py"]
    sys.setrecursionlimit(_RECURSION_LIMIT)
    _skip_installs()
    # A handout carries the checks under this name, and its variant cell imports from them.
    sys.modules["ottermark_checks"] = checks
    # macOS and Python 3.14 do not fork by default. Students' kernels mostly do, and only a forked
    # process can call a function that the notebook defines.
    default = vars(multiprocessing.context)["_default_context"]
    default._default_context = multiprocessing.get_context("fork")


def stand_in_for_otter(check: Callable[[str], None]) -> Any:
    """Provide the module ``otter``, whose import alone would cost more than most submissions."""

    class Notebook:
        _grading_mode = True
        __init__ = export = check_all = to_pdf = add_plugin_files = run_plugin = do_nothing

        def check(self, question: str, global_env: Any = None) -> None:
            check(str(question))

    otter = sys.modules["otter"] = ModuleType("otter")
    vars(otter).update(Notebook=Notebook, __version__="7.0.0")
    return Notebook()


def seed_generators(seed: int) -> None:
    """Seed Python's and NumPy's global generators, as Otter's ``seed`` does before each cell."""
    random.seed(seed)
    sys.modules["numpy"].random.seed(seed)


def fix_entropy(seed: int) -> None:
    """Make unseeded random numbers repeatable, so that the same file gets the same grade."""
    entropy = random.Random(f"ottermark {seed}")
    seed_generators(entropy.getrandbits(32))
    vars(sys.modules["numpy.random.bit_generator"])["randbits"] = entropy.getrandbits
    # Or the processes of a parallel simulation would all draw the same numbers.
    multiprocessing.util.register_after_fork(
        entropy, lambda copy: copy.seed(f"{seed} {multiprocessing.current_process().name}")
    )


def do_nothing(*_: Any, **__: Any) -> None:
    pass


def _skip_installs() -> None:
    start, system = subprocess.Popen.__init__, os.system

    def start_unless_install(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        line = " ".join(map(str, args)) if isinstance(args, list | tuple) else str(args)
        start(self, "true" if _INSTALL.search(line) else args, *rest, **options)

    subprocess.Popen.__init__ = start_unless_install  # type: ignore[method-assign]
    os.system = lambda command: 0 if _INSTALL.search(str(command)) else system(command)
