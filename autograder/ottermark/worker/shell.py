"""IPython's own shell, made to run a student's cells with nobody at the keyboard."""

import ast
import re
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from ottermark.worker.outputs import Outputs
from ottermark.worker.surroundings import refuse_prompt

CELL_PREFIX = "<cell-"

# Magics that install software or change only how things look. None may fail a cell.
_SKIPPED = """
    aimport autosave clear colors conda config connect_info gui less mamba man
    matplotlib micromamba more pdb pip qtconsole store uv xmode
""".split()  # noqa: SIM905
_MAY_FAIL = ("load_ext", "reload_ext")
_MAY_BE_MAGIC = re.compile(r"[%?]|!(?!=)|^\s*[,;/]", re.MULTILINE)
_FIGURES = "ottermark.worker.figures"
_MAX_MESSAGE = 600


class _Compiler(CachingCompiler):
    """Names each piece of code so that a traceback leads back to the student's cell and line."""

    def __init__(self) -> None:
        super().__init__()
        self.origins: dict[str, tuple[str, int]] = {}
        self.origin = ("", 1)

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        label, first_line = self.origin
        dropped = raw_code[: len(raw_code) - len(raw_code.lstrip())].count("\n")
        name = f"{CELL_PREFIX}{len(self.origins)}>"
        self.origins[name] = (label, first_line - 1 + dropped)
        # A second piece from the same cell is the body below a %%magic.
        self.origin = (label, first_line + dropped + 1)
        return name


class _Transformer(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> Any:
        # Tokenizing in Python costs more than most cells do, and only a magic needs it.
        return super().do_token_transforms(lines) if _MAY_BE_MAGIC.search("".join(lines)) else lines


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        shell: Any = self.parent
        if not shell.outputs.wanted:
            return {}, {}
        if _FIGURES in sys.modules and isinstance(obj, sys.modules[_FIGURES].Figure):
            return sys.modules[_FIGURES].picture(obj), {}
        return super().format(obj, include, exclude)


class _Hook(DisplayHook):
    def quiet(self) -> bool:
        shell: Any = self.shell
        return bool(";" in shell.source and self.semicolon_at_end_of_expression(shell.source))

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        shell: Any = self.shell
        shell.outputs.display("execute_result", format_dict)

    def log_output(self, format_dict: Any) -> None:
        pass


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        shell: Any = self.shell
        shell.outputs.display("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class Shell(InteractiveShell):
    """Runs cells as a kernel would, and reports errors instead of printing them."""

    outputs = Outputs()
    source = ""
    _reloading = False
    _statements: list[ast.stmt] | None = None

    @classmethod
    def start(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}})
        return cls.instance(
            config=config,
            input_transformer_manager=_Transformer(),
            compiler_class=_Compiler,
            displayhook_class=_Hook,
            display_pub_class=_Publisher,
        )

    def run(
        self,
        source: str,
        origin: tuple[str, int],
        *,
        stop: int | None,
        progress: Callable[[int, int], None],
    ) -> BaseException | None:
        """Run a cell's first ``stop`` statements. ``progress`` gets each one's index and line."""
        self.source, self._stop, self._progress = source, stop, progress
        self._compiler.origin = origin
        self._statements = None
        self._running = 0
        # Tests may read `In`. IPython's full history would also format every traceback.
        self.user_ns_hidden["In"].append(source)
        result = self.run_cell(source)
        error: BaseException | None = result.error_before_exec or result.error_in_exec
        return error

    def close_figures(self) -> None:
        """Show and close the open figures, as Jupyter does after each cell."""
        if _FIGURES in sys.modules:
            with suppress(Exception):  # There, too, a figure that cannot be drawn fails no cell.
                sys.modules[_FIGURES].show()

    @property
    def _compiler(self) -> _Compiler:
        assert isinstance(self.compile, _Compiler)
        return self.compile

    def trail(self, error: BaseException) -> list[tuple[str, int]]:
        """The student's own cells and lines through which an error passed, outermost first."""
        frames = traceback.walk_tb(error.__traceback__)
        places = [(frame.f_code.co_filename, line) for frame, line in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        origins = self._compiler.origins
        return [
            (origins[name][0], origins[name][1] + (line or 1))
            for name, line in places
            if name in origins
        ]

    def explain(self, error: BaseException) -> str:
        """One line on an error, with the place in the student's code where it arose."""
        places = [f"{label}, line {line}: " for label, line in self.trail(error)]
        return "".join(places[-1:]) + describe(error)

    async def run_ast_nodes(
        self, nodelist: list[ast.stmt], cell_name: str, *args: Any, **kwargs: Any
    ) -> Any:
        if self._statements is None:
            self._statements = nodelist = nodelist[: self._stop]
            self._name = cell_name
        return await super().run_ast_nodes(nodelist, cell_name, *args, **kwargs)

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> Any:
        if self._statements and code_obj.co_filename == self._name:
            offset = self._compiler.origins[self._name][1]
            self._progress(self._running, offset + self._statements[self._running].lineno)
            self._running += 1
        return await super().run_code(code_obj, result, async_=async_)

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        # IPython finds out by compiling the cell an extra time.
        maybe = "await" in raw_cell or "async" in raw_cell
        return maybe and super().should_run_async(raw_cell, **options)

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
        # IPython's own version needs a terminal device, which confinement withholds.
        sink = subprocess.PIPE if self.outputs.wanted else subprocess.DEVNULL
        done = self._command(cmd, sink)
        self.outputs.write("stdout", done.stdout or "")
        self.user_ns["_exit_code"] = done.returncode

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        text = self._command(cmd, subprocess.PIPE).stdout
        return SList(text.splitlines()) if split else text

    def _command(self, line: str, sink: int) -> subprocess.CompletedProcess[str]:
        line = self.var_expand(line, depth=2)
        return subprocess.run(
            line, shell=True, stdout=sink, stderr=subprocess.STDOUT, text=True, errors="replace"
        )

    def ask_exit(self) -> None:
        raise SystemExit

    def init_history(self) -> None:
        super().init_history()
        # %cd keeps notes here. IPython's own store is a folder that all students would share.
        self._db: Any = {}

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "inline"

    def _tee(self, channel: str) -> AbstractContextManager[None]:  # type: ignore[override]
        # IPython would keep a copy of everything printed, without limit.
        return nullcontext()

    def _stay_quiet(self, *args: Any, **kwargs: Any) -> None:
        pass

    enable_gui = showtraceback = showsyntaxerror = showindentationerror = _stay_quiet


def describe(error: BaseException) -> str:
    """An exception's type and message, short enough to show."""
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        text = ""
    if isinstance(error, SystemExit):
        text = "exit() ends the cell here"
    return (f"{type(error).__name__}: {text}" if text else type(error).__name__)[:_MAX_MESSAGE]
