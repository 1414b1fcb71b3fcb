"""Traces a question's lost marks back to the first cell that failed. It changes no score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from ottermark.intake.text import defined_names
from ottermark.records.manifest import Manifest, Question
from ottermark.records.result import Failure
from ottermark.records.submission import Cell

# Patterns rather than a parser, since the cell may hold magics or be the syntax error itself.
_NAME = re.compile(r"(?<![.\w])[^\W\d]\w*")
_STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")
_IMPORT = re.compile(r"^(?:from +\S+ +)?import +(.+)", re.MULTILINE)
_CHANGING = re.compile(r"^(\w+)(?:[.\[]| *[-+*/|&]+=)", re.MULTILINE)
# An earlier answer that is only carried forward is not one that the question needs.
_CARRIED = re.compile(r"follows_from *=.*?(?=^expect|\Z)", re.DOTALL | re.MULTILINE)
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_NO_FILE = re.compile(
    r"^(FileNotFoundError|PermissionError|OSError(?=.*(Errno|not found)))\b.*(['\"]|not found)"
)
_REFUSED = re.compile(r"^(PermissionError|OSError.*Read-only file system).*['\"]")
_NO_NETWORK = re.compile(r"^(\w*(URL|Connection|Connect)Error|gaierror)\b")
_LONGEST_LINE = 500


def names_in(code: str) -> set[str]:
    """Every word that could be a variable's name, leaving out attributes."""
    return set(_NAME.findall(code))


def bound_in(code: str) -> set[str]:
    """The names that are assigned, defined or imported at any indent. The code may be broken."""
    code = _unindented(code)
    return defined_names(code) | names_in(" ".join(_IMPORT.findall(code)))


def names_at_stake(code: str) -> set[str]:
    """The names that the code binds, or whose objects it may change."""
    return bound_in(code) | set(_CHANGING.findall(_unindented(code)))


def _unindented(code: str) -> str:
    return "\n".join(line.strip()[:_LONGEST_LINE] for line in code.splitlines())


@dataclass
class FailedCell:
    """``error`` is the failure's message without our advice or the place where it was raised."""

    index: int
    cell: Cell
    failure: Failure
    error: str
    # Whether it only tripped over an answer that is still ``...``.
    from_placeholder: bool = False

    @cached_property
    def undone(self) -> str:
        """The cell's code from the failing statement on."""
        lines = [line[:_LONGEST_LINE] for line in self.cell.source.splitlines()]
        start = 0
        if self.failure.line and not re.match(r"(Syntax|Indentation|Tab)E", self.failure.message):
            start = max(0, min(self.failure.line - self.cell.first_line, len(lines) - 1))
        while start and re.match(r"[\s)\]}]|$", lines[start]):
            start -= 1
        return "\n".join(line.strip() for line in lines[start:])

    @cached_property
    def unbound(self) -> set[str]:
        """The names that the cell would have bound from the failing statement on."""
        return bound_in(self.undone)

    @property
    def is_for_want_of_an_answer(self) -> bool:
        """Whether it failed on a name that is missing or still ``...``, as it would anywhere."""
        return self.from_placeholder or bool(_UNDEFINED.search(self.error))


def root_of(failed: FailedCell, every: Sequence[FailedCell]) -> FailedCell:
    """Follow a NameError back to the cell that should have bound the name."""
    while missing := _UNDEFINED.search(failed.failure.message):
        earlier = (each for each in every if each.index < failed.index)
        if not (source := next((each for each in earlier if missing[1] in each.unbound), None)):
            break
        failed = source
    return failed


def cause_of(
    question: Question, feedback: str, own_cells: range, every: Sequence[FailedCell]
) -> FailedCell | None:
    """The failed cell that explains a question's loss, if there is one.

    That is the first which should have set a name that the checks need, or else the first among the
    question's ``own_cells``.
    """
    before = [each for each in every if each.index < own_cells.stop]
    if not before:
        return None
    code = _STRING.sub("", "\n".join(case.source for case in question.cases))
    wanted = {*_NAME.findall(_CARRIED.sub("", code)), *_UNDEFINED.findall(feedback)}
    suspects = [each for each in before if wanted & each.unbound]
    suspects += [each for each in before if each.index in own_cells]
    return root_of(suspects[0], every) if suspects else None


def with_advice(message: str, manifest: Manifest) -> str:
    """Add what to do about an error that the student's own machine would not have shown."""
    if _NO_NETWORK.match(message) and not manifest.settings.network:
        return f"{message}. There is no network while the notebook is graded."
    if message.startswith("ModuleNotFoundError"):
        return f"{message}. The grader has only the course's libraries and the files that you sent."
    named = [name for name in manifest.files if PurePosixPath(name).name in message]
    if _REFUSED.search(message) and not named:
        return f"{message}. While it is graded, a notebook may use only files in its own folder."
    if _NO_FILE.match(message) and manifest.files:
        files = ", ".join(f'"{name}"' for name in (named or manifest.files)[:5])
        return (
            f"{message.rstrip('.')}. The grader cannot see your computer's files: "
            f"read what was handed out, {files}, by that name alone."
        )
    return message
