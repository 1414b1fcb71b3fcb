"""Magics and shell commands, which must work without a terminal, a screen or an installer."""

import subprocess
import sys
from contextlib import nullcontext, suppress
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList

from ottermark.worker import elsewhere
from ottermark.worker.displayed import Displayed
from ottermark.worker.surroundings import refuse_prompt

# Magics that install software or change only how things look. None may fail a cell.
_SKIPPED = """
    aimport autosave clear colors conda config connect_info gui less mamba man
    matplotlib micromamba more pdb pip qtconsole store tensorflow_version uv xmode
""".split()  # noqa: SIM905
_MAY_FAIL = ("load_ext", "reload_ext")


class MagicShell(InteractiveShell):
    """The part of the shell that runs the lines which start with ``%`` or ``!``."""

    outputs = Displayed()
    _reloading = False

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name == "debug":
            refuse_prompt("%debug")
        if magic_name == "autoreload":
            self._reloading = line.strip() not in ("0", "off")
        elif magic_name not in _SKIPPED and (magic_name, line) != ("load_ext", "autoreload"):
            with suppress(Exception) if magic_name in _MAY_FAIL else nullcontext():
                return super().run_line_magic(magic_name, line, _stack_depth + 1)
        return None

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        result = super().run_cell_magic(magic_name, line, cell)
        if self._reloading and magic_name in ("writefile", "file"):
            # The extension goes by files' dates, and would look at every library before each cell.
            from IPython.extensions.autoreload import superreload

            path = line.split()[-1].removeprefix("./")
            if module := sys.modules.get(path.removesuffix(".py").replace("/", ".")):
                with suppress(Exception):
                    superreload(module)
        return result

    def system(self, cmd: str) -> None:
        # IPython's own version needs a terminal device, which only namespaces provide.
        sink = subprocess.PIPE if self.outputs.wanted else subprocess.DEVNULL
        done = self._command(cmd, sink)
        self.outputs.write("stdout", done.stdout or "")
        self.user_ns["_exit_code"] = done.returncode

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        text = self._command(cmd, subprocess.PIPE).stdout
        return SList(text.splitlines()) if split else text

    def _command(self, line: str, sink: int) -> subprocess.CompletedProcess[str]:
        line = elsewhere.in_command(self.var_expand(line, depth=2))
        return subprocess.run(
            line, shell=True, stdout=sink, stderr=subprocess.STDOUT, text=True, errors="replace"
        )
