"""Names the code of each cell, so that an error can be traced to the student's cell and line."""

import traceback

from IPython.core.compilerop import CachingCompiler

# Libraries such as numba and joblib know a notebook's code by this start of its file's name.
CELL_PREFIX = "<ipython-input-"
_MAX_MESSAGE = 600


class Compiler(CachingCompiler):
    """IPython's compiler, which also remembers where each piece of code came from.

    ``origins`` maps a piece's name to its cell's label, and to the number of lines above the piece.
    """

    def __init__(self) -> None:
        super().__init__()
        self.origins: dict[str, tuple[str, int]] = {}
        self.begin_cell(0, "", 1)

    def begin_cell(self, index: int, label: str, first_line: int) -> None:
        self._origin, self._cell, self._pieces = (label, first_line), index, 0

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        label, first_line = self._origin
        dropped = raw_code[: len(raw_code) - len(raw_code.lstrip())].count("\n")
        # A cell's code has the same name in every run of the notebook.
        name = f"{CELL_PREFIX}{self._cell}-{self._cell}x{self._pieces}>"
        self._pieces += 1
        self.origins[name] = (label, first_line - 1 + dropped)
        # A second piece from the same cell is the body below a %%magic.
        self._origin = (label, first_line + dropped + 1)
        return name

    def trail(self, error: BaseException) -> list[tuple[str, int]]:
        """The student's own cells and lines through which an error passed, outermost first."""
        frames = traceback.walk_tb(error.__traceback__)
        places = [(frame.f_code.co_filename, line) for frame, line in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        origins = self.origins
        return [
            (origins[name][0], origins[name][1] + (line or 1))
            for name, line in places
            if name in origins
        ]

    def explain(self, error: BaseException) -> str:
        """One line on an error, with the place in the student's code where it arose."""
        places = [f"{label}, line {line}: " for label, line in self.trail(error)]
        return "".join(places[-1:]) + describe(error)


def describe(error: BaseException) -> str:
    """An exception's type and message, short enough to show."""
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        text = ""
    if isinstance(error, SystemExit):
        text = "exit() ends the cell here"
    return (f"{type(error).__name__}: {text}" if text else type(error).__name__)[:_MAX_MESSAGE]
