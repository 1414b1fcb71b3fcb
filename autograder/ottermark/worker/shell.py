"""IPython's own shell, made to run a student's cells with nobody at the keyboard."""

import ast
import asyncio
import contextvars
import re
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from types import SimpleNamespace
from typing import Any, cast

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.core.profiledir import ProfileDir
from IPython.paths import get_ipython_dir
from IPython.utils.text import SList
from traitlets.config import Config

from ottermark.worker import colab, elsewhere
from ottermark.worker.displayed import Displayed
from ottermark.worker.surroundings import refuse_prompt

# Libraries such as numba and joblib know a notebook's code by this start of its file's name.
CELL_PREFIX = "<ipython-input-"

# Magics that install software or change only how things look. None may fail a cell.
_SKIPPED = """
    aimport autosave clear colors conda config connect_info gui less mamba man
    matplotlib micromamba more pdb pip qtconsole store tensorflow_version uv xmode
""".split()  # noqa: SIM905
_MAY_FAIL = ("load_ext", "reload_ext")
_MAY_BE_MAGIC = re.compile(r"[%?]|!(?!=)|^\s*[,;/]", re.MULTILINE)
_STARTS_A_LOOP = re.compile(r"\basyncio\.run\(|\.run_until_complete\(")
_FIGURES = "ottermark.worker.figures"
_MAX_MESSAGE = 600


class _Compiler(CachingCompiler):
    """Names each piece of code so that a traceback leads back to the student's cell and line."""

    def __init__(self) -> None:
        super().__init__()
        self.origins: dict[str, tuple[str, int]] = {}
        self.origin = ("", 1)
        self.cell = self.pieces = 0

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        label, first_line = self.origin
        dropped = raw_code[: len(raw_code) - len(raw_code.lstrip())].count("\n")
        # A cell's code has the same name in every run of the notebook.
        name = f"{CELL_PREFIX}{self.cell}-{self.cell}x{self.pieces}>"
        self.pieces += 1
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
        captured = not isinstance(shell.display_pub, _Publisher)
        if not shell.outputs.wanted and not captured:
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

    outputs = Displayed()
    source = ""
    _reloading = _starts_loops = False
    _statements: list[ast.stmt] | None = None

    @classmethod
    def start(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False, "hist_file": ":memory:"}})
        return cls.instance(
            config=config,
            input_transformer_manager=_Transformer(),
            compiler_class=_Compiler,
            displayhook_class=_Hook,
            display_pub_class=_Publisher,
        )

    @contextmanager
    def practising(self) -> Iterator[Callable[[str], object]]:
        """Gives a way to run cells that leave no name behind, and no entry in the history."""
        names = dict(self.user_ns)

        def run(source: str) -> object:
            self.source, self._statements = source, []
            return self._run_in(self._loop)

        self.start_loop()
        yield run
        self._loop.close()
        self.close_figures()
        self._compiler.origins.clear()
        self.user_ns.clear()
        self.user_ns.update(names)

    def start_loop(self) -> None:
        """From now on, cells run inside an event loop, as in a kernel."""
        self._loop = asyncio.new_event_loop()
        self._context = contextvars.copy_context()

    def run(
        self,
        source: str,
        origin: tuple[str, int],
        *,
        index: int,
        count: int | None,
        stop: int | None,
        progress: Callable[[int, int], None],
    ) -> BaseException | None:
        """Run a cell's first ``stop`` statements. ``progress`` gets each one's index and line.

        ``count`` is the number that the cell had in the student's Jupyter, as in ``Out[7]``.
        """
        self.source, self._stop, self._progress = source, stop, progress
        self._compiler.origin, self._compiler.cell, self._compiler.pieces = origin, index, 0
        self._statements = None
        self._running = 0
        if source.strip():
            # IPython's own way to keep the history would also format every traceback.
            self.execution_count += 1 if count is None else count - self.displayhook.prompt_count
            assert self.history_manager is not None
            self.history_manager.store_inputs(self.displayhook.prompt_count, source)
        result = self._run_in(self._loop)
        error: BaseException | None = result.error_before_exec or result.error_in_exec
        return error

    def _run_in(self, loop: asyncio.AbstractEventLoop) -> ExecutionResult:
        source, awaiting = self.source, self._if_it_awaits()
        if "asyncio" in source or "run_until_complete" in source:
            self._starts_loops = bool(_STARTS_A_LOOP.search(source))
        if not loop.is_closed():
            asyncio.set_event_loop(loop)
        if loop.is_closed() or (self._starts_loops and awaiting is None):
            # Code that was written as a script starts a loop itself, and needs none to be running.
            result: ExecutionResult = self._context.run(self.run_cell, source)
        else:
            task = loop.create_task(self._run_as_a_task(awaiting), context=self._context)
            while not task.done():  # A cell may stop the loop, or cancel every task.
                with suppress(RuntimeError, asyncio.CancelledError):
                    loop.run_until_complete(task)
            result = cast(Any, self.last_execution_result) if task.cancelled() else task.result()
        for variable, value in self._context.items():  # Checks see NumPy's print options and such.
            variable.set(value)
        return result

    def _if_it_awaits(self) -> str | None:
        """The cell as plain Python, if it has an ``await`` outside any function."""
        if "await" in self.source or "async" in self.source:
            with suppress(Exception):  # Running the cell will report it.
                plain: str = self.transform_cell(self.source)
                return plain if self.should_run_async(self.source, transformed_cell=plain) else None
        return None

    async def _run_as_a_task(self, awaiting: str | None) -> Any:
        if awaiting is None:
            return self.run_cell(self.source)
        result = await self.run_cell_async(self.source, transformed_cell=awaiting)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        return result

    def transform_ast(self, node: Any) -> Any:
        if "google" in self.source:
            colab.divert_imports(node)
        return super().transform_ast(node)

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

    def ask_exit(self) -> None:
        raise SystemExit

    @property
    def kernel(self) -> SimpleNamespace:
        """Only the notebook sees one. A library would use it to talk to a browser."""
        if not sys._getframe(1).f_code.co_filename.startswith(CELL_PREFIX):
            raise AttributeError("kernel")
        return SimpleNamespace(shell=self)

    @property
    def ipython_dir(self) -> str:  # type: ignore[override]
        return get_ipython_dir()

    @property
    def profile_dir(self) -> Any:  # type: ignore[override]
        """It is made when it is first wanted, and so in the student's own folder."""
        return ProfileDir.create_profile_dir_by_name(self.ipython_dir)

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

    init_ipython_dir = init_profile_dir = _stay_quiet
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
