"""IPython's own shell, made to run a student's cells with nobody at the keyboard."""

import ast
import asyncio
import contextvars
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from types import SimpleNamespace
from typing import Any, cast

from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import ExecutionResult
from IPython.core.profiledir import ProfileDir
from IPython.paths import get_ipython_dir
from traitlets.config import Config

from ottermark.worker import colab, display_hooks
from ottermark.worker.magics import MagicShell
from ottermark.worker.origins import CELL_PREFIX, Compiler

_MAY_BE_MAGIC = re.compile(r"[%?]|!(?!=)|^[^\S\n]*[,;/]", re.MULTILINE)
_STARTS_A_LOOP = re.compile(r"\basyncio\.run\(|\.run_until_complete\(")


class _Transformer(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> Any:
        # Tokenizing in Python costs more than most cells do, and only a magic needs it.
        return super().do_token_transforms(lines) if _MAY_BE_MAGIC.search("".join(lines)) else lines


class Shell(MagicShell):
    """Runs cells as a kernel would, and reports errors instead of printing them."""

    source = ""
    _starts_loops = False
    _statements: list[ast.stmt] | None = None

    @classmethod
    def start(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False, "hist_file": ":memory:"}})
        return cls.instance(
            config=config,
            input_transformer_manager=_Transformer(),
            compiler_class=Compiler,
            displayhook_class=display_hooks.ResultHook,
            display_pub_class=display_hooks.Publisher,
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
        display_hooks.close_figures()
        self.compiler.origins.clear()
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
        self.compiler.begin_cell(index, *origin)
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
        """Run the cell inside the event loop, unless the cell starts a loop of its own."""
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

    @property
    def compiler(self) -> Compiler:
        assert isinstance(self.compile, Compiler)
        return self.compile

    async def run_ast_nodes(
        self, nodelist: list[ast.stmt], cell_name: str, *args: Any, **kwargs: Any
    ) -> Any:
        """Leave out the statements from ``stop`` on, which took down an earlier worker."""
        if self._statements is None:
            self._statements = nodelist = nodelist[: self._stop]
            self._name = cell_name
        return await super().run_ast_nodes(nodelist, cell_name, *args, **kwargs)

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> Any:
        """IPython calls this for each statement, so it is where progress is noted."""
        if self._statements and code_obj.co_filename == self._name:
            offset = self.compiler.origins[self._name][1]
            self._progress(self._running, offset + self._statements[self._running].lineno)
            self._running += 1
        return await super().run_code(code_obj, result, async_=async_)

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        # IPython finds out by compiling the cell an extra time.
        maybe = "await" in raw_cell or "async" in raw_cell
        return maybe and super().should_run_async(raw_cell, **options)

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
        self.display_formatter = display_hooks.Formatter(parent=self)

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "inline"

    def _tee(self, channel: str) -> AbstractContextManager[None]:  # type: ignore[override]
        # IPython would keep a copy of everything printed, without limit.
        return nullcontext()

    def _stay_quiet(self, *args: Any, **kwargs: Any) -> None:
        pass

    init_ipython_dir = init_profile_dir = _stay_quiet
    enable_gui = showtraceback = showsyntaxerror = showindentationerror = _stay_quiet
