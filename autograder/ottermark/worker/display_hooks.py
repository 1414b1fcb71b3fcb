"""IPython's ways to show a value, made to hand it to the shell's ``outputs`` and not a screen."""

import sys
from contextlib import suppress
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter

# Matplotlib imports this module as its backend, so it is loaded only once a notebook draws.
_FIGURES = "ottermark.worker.figures"


class Formatter(DisplayFormatter):
    """Formats a value only if a page will show it, or ``%%capture`` is collecting it."""

    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        shell: Any = self.parent
        captured = not isinstance(shell.display_pub, Publisher)
        if not shell.outputs.wanted and not captured:
            return {}, {}
        if _FIGURES in sys.modules and isinstance(obj, sys.modules[_FIGURES].Figure):
            return sys.modules[_FIGURES].picture(obj), {}
        return super().format(obj, include, exclude)


class ResultHook(DisplayHook):
    """Takes the value of a cell's last expression."""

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


class Publisher(DisplayPublisher):
    """Takes what a cell passes to ``display``."""

    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        shell: Any = self.shell
        shell.outputs.display("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        pass


def close_figures() -> None:
    """Show and close the open figures, as Jupyter does after each cell."""
    if _FIGURES in sys.modules:
        with suppress(Exception):  # There, too, a figure that cannot be drawn fails no cell.
            sys.modules[_FIGURES].show()
