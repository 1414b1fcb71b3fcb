"""Otter's ``Notebook``, with tests that come from the first cell and an export that is sure."""

import atexit
import os
import shutil
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

from IPython.core.getipython import get_ipython
from otter.check.utils import IPythonInterpreter, save_notebook

import otter

from .saving import NotExported, holding_what_ran, read_cells, saved_just_now

# Where VS Code tells a kernel the path of its notebook.
_VS_CODE = "__vsc_ipynb_file__"


class Grader(otter.Notebook):  # type: ignore[misc]
    """``unpacked`` is the temporary folder in which the first cell has put what it carries."""

    def __init__(self, unpacked: str) -> None:
        self._unpacked, self._home = Path(unpacked), Path.cwd()
        atexit.register(shutil.rmtree, unpacked, ignore_errors=True)
        self._tests = (self._unpacked / "tests.ipynb").read_bytes()
        # On Colab, Otter insists on a folder of tests, for want of a notebook to read them from.
        super().__init__(str(self._unpacked / "tests.ipynb"), tests_dir=unpacked)
        self._on_colab = IPythonInterpreter.COLAB.value.running()
        self._tests_dir, self.interpreter = str(self._unpacked / "no-tests"), None
        if (self._unpacked / "ottermark_checks").is_dir():
            if sys.version_info < (3, 11):  # noqa: UP036
                raise RuntimeError("This notebook's checks need Python 3.11 or newer.")
            # The system may empty its temporary folder while a kernel runs for days.
            import_module("ottermark_checks.running.in_otter")
        self._lay_out_data()

    def check(self, question: str, global_env: dict[str, Any] | None = None) -> Any:
        """Run the public checks of a question."""
        if not (tests := self._unpacked / "tests.ipynb").exists():
            self._unpacked.mkdir(mode=0o700, exist_ok=True)
            tests.write_bytes(self._tests)
        names = sys._getframe(1).f_globals if global_env is None else global_env
        return super().check(question, names)

    def export(
        self, nb_path: str | None = None, export_path: str | None = None, **options: Any
    ) -> None:
        """Zip the notebook that is running, whatever its name. The options are Otter's."""
        notebook = self._running_notebook()
        name = export_path or f"{notebook.stem}_{time.strftime('%Y_%m_%dT%H_%M_%S')}.zip"
        with self._beside(notebook):
            if missing := [file for file in options.get("files") or () if not Path(file).exists()]:
                raise NotExported(
                    f"{', '.join(missing)} must be handed in too, and is not beside the notebook. "
                    "Make it, and run this cell again."
                )
            super().export(notebook.name, name, **options | {"force_save": False})
            if zipfile.is_zipfile(name):  # Otter may still be asking about a missing PDF.
                with zipfile.ZipFile(name) as made:
                    is_whole = read_cells(made.read(notebook.name))
                if not is_whole:
                    os.remove(name)
                    raise NotExported("The notebook was being saved. Run this cell again.")

    def _resolve_nb_path(self, nb_path: str | None, fail_silently: bool = False) -> str:
        """Otter asks this for a PDF or a plugin."""
        return nb_path or os.path.relpath(self._running_notebook())

    def _running_notebook(self) -> Path:
        if self._on_colab:
            raise NotExported(
                "On Colab, choose File > Download > Download .ipynb, and hand in that file."
            )
        shell: Any = get_ipython()
        told = [shell.user_ns.get(_VS_CODE), os.environ.get("JPY_SESSION_NAME")]
        folders = [self._home, Path.cwd(), *(Path(path).parent for path in told if path)]
        # Only an editor with a person at it offers the kernel a keyboard.
        if not getattr(getattr(shell, "kernel", None), "_allow_stdin", False):
            return holding_what_ran(folders, shell.history_manager.input_hist_raw)
        # VS Code cannot be asked to save, and would offer to download the widget that asks.
        return saved_just_now(folders, lambda path: told[0] or save_notebook(str(path), timeout=0))

    @contextmanager
    def _beside(self, notebook: Path) -> Iterator[None]:
        """Otter zips paths as they are given, and may rerun the tests in another process.

        That process does not know the notebook's name, so it gets the tests as files.
        """
        (tests := self._unpacked / "tests").mkdir(parents=True, exist_ok=True)
        for name, test in self._nbmeta_config.tests.items():
            source = test if isinstance(test, str) else f"OK_FORMAT = True\ntest = {test!r}"
            (tests / f"{name}.py").write_text(source, encoding="utf-8")
        paths = filter(None, [str(self._unpacked), os.environ.get("PYTHONPATH")])
        with (
            patch.dict(os.environ, PYTHONPATH=os.pathsep.join(paths), PYTHONUTF8="1"),
            patch.object(self, "_tests_dir", str(tests)),
        ):
            folder = Path.cwd()
            os.chdir(notebook.parent)
            try:
                yield
            finally:
                os.chdir(folder)

    def _lay_out_data(self) -> None:
        """Write the data files that the notebook carries, and name any others that are missing."""
        names = (self._unpacked / "files.txt").read_text(encoding="utf-8").splitlines()
        for name in names:
            if (carried := self._unpacked / "files" / name).exists() and not Path(name).exists():
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(carried, name)
        if missing := [name for name in names if not Path(name).exists()]:
            listed = ", ".join(missing[:5]) + (" and more" if missing[5:] else "")
            advice = "Upload to the Files panel" if self._on_colab else f"Put in {self._home}"
            print(f"{advice} what is missing of the assignment's files: {listed}.", file=sys.stderr)
