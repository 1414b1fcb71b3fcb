"""Authors' slips that Otter lets pass, and that would ship an answer or lose a question."""

import difflib
import io
import re
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ottermark import otter_adapter
from ottermark.building.imports import packages_in
from ottermark.building.master import Master, MasterCell
from ottermark.errors import OttermarkError

_MEANT_TO_IGNORE = re.compile(r"#+\s*ignore\s*#*\s*$|##\s*ignore\s*##", re.IGNORECASE)
_LINE_MARK = re.compile(r"# ?SOLUTION")
_ANY_MARK = re.compile(r"# ?SOLUTION|# (BEGIN|END) SOLUTION")
_NEAR_MARK = re.compile(
    r"\S\s*#\s*solution\s*$|^\s*#\s*(begin|end)\s*solution( no prompt)?\s*$", re.IGNORECASE
)
_IN_PROSE = re.compile(r"(^|\s)# ?SOLUTION[ \t]*$", re.MULTILINE)
_QUESTION_NAME = re.compile(r"\w[\w .-]{0,99}")
_NOT_A_TOKEN = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


def find_slips(master: Master, *, strips_everywhere: bool) -> Iterator[OttermarkError]:
    yield from _question_slips(master)
    for cell in master.cells:
        if cell.ignored:
            if not _MEANT_TO_IGNORE.match(cell.source.partition("\n")[0]):
                yield cell.error(
                    "Otter deletes every cell that starts with '# ignore'. Reword the comment, or "
                    "write '## Ignore ##' if you mean that."
                )
        elif cell.block == "tests" and not cell.marker:
            yield from _test_slips(cell)
        elif cell.kind == "code":
            yield from _code_slips(cell, stripped=strips_everywhere or cell.block == "solution")
        elif cell.kind == "markdown" and cell.block != "solution" and _IN_PROSE.search(cell.source):
            yield cell.error(
                "'# SOLUTION' does nothing in a Markdown cell, so this would be handed out. "
                "Put the cell in a solution block."
            )


def _question_slips(master: Master) -> Iterator[OttermarkError]:
    seen: dict[str, MasterCell] = {}
    for cell in master.marked("begin question"):
        settings = cell.settings()
        yield from _unknown_keys(cell, settings, otter_adapter.QUESTION_KEYS)
        name = settings.get("name")
        if not isinstance(name, str) or not _QUESTION_NAME.fullmatch(name):
            yield cell.error(
                "a question needs a name of letters, digits, '_', '-' or '.', as in 'name: q1'."
            )
        elif (first := seen.setdefault(name.casefold(), cell)) is not cell:
            yield cell.error(f"cell {first.number} has already used this question's name.")


def _test_slips(cell: MasterCell) -> Iterator[OttermarkError]:
    header, body = otter_adapter.split_test(cell.source)
    if cell.kind != "code":
        yield cell.error("a tests block may hold only code cells.")
    elif len(header) > 1:
        settings = cell.settings("\n".join(header[1:-1]))
        yield from _unknown_keys(cell, settings, otter_adapter.TEST_KEYS)
    elif re.search(r"^\s*#\s*HIDDEN\s*(TEST)?\s*$|BEGIN TEST CONFIG", body, re.MULTILINE):
        yield cell.error(
            "'# HIDDEN' and a test's settings count only on the cell's first line, so this test "
            "would be handed out."
        )


def _unknown_keys(
    cell: MasterCell, keys: Iterable[object], known: tuple[str, ...]
) -> Iterator[OttermarkError]:
    for key in keys:
        if key not in known:
            near = difflib.get_close_matches(str(key).lower(), known, n=1)
            hint = f"did you mean '{near[0]}'?" if near else f"they are {', '.join(known)}."
            yield cell.error(f"'{key}' is not one of Otter's keys here; {hint}")


def _code_slips(cell: MasterCell, *, stripped: bool) -> Iterator[OttermarkError]:
    lines = cell.source.split("\n")
    if not stripped and _ANY_MARK.search(cell.source):
        yield cell.error(
            "a SOLUTION comment works only between the raw cells '# BEGIN SOLUTION' and "
            "'# END SOLUTION', so this answer would be handed out."
        )
    if not stripped:
        return
    for number, line in enumerate(lines, 1):
        if _NEAR_MARK.search(line) and not _ANY_MARK.search(line):
            yield cell.error(
                f"Otter does not see the comment on line {number}, so the answer would be handed "
                "out. Write '# SOLUTION', '# BEGIN SOLUTION' or '# END SOLUTION' just so."
            )
    marks = [mark for line in lines for mark in re.findall(r"# (BEGIN|END) SOLUTION", line)]
    if marks != ["BEGIN", "END"] * (len(marks) // 2):
        yield cell.error("its '# BEGIN SOLUTION' and '# END SOLUTION' comments do not pair up.")
    for first, last in _statements(cell.source):
        before = "\n".join(lines[: first - 1])
        in_block = before.count("# BEGIN SOLUTION") > before.count("# END SOLUTION")
        marked = [bool(_LINE_MARK.search(line)) for line in lines[first - 1 : last] if line.strip()]
        if any(marked) and not all(marked) and not in_block:
            yield cell.error(
                f"'# SOLUTION' blanks one line of the statement on lines {first} to {last}, and "
                "the rest would be handed out. Put it between '# BEGIN SOLUTION' and "
                "'# END SOLUTION'."
            )


def _statements(source: str) -> Iterator[tuple[int, int]]:
    """The first and last line of each statement that has several."""
    first = None
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.NEWLINE:
                if first is not None and token.start[0] > first:
                    yield first, token.start[0]
                first = None
            elif first is None and token.type not in _NOT_A_TOKEN:
                first = token.start[0]


def reference_in(cell: MasterCell, shipped: str) -> Iterator[OttermarkError]:
    """Students' code runs where neither ``solutions`` nor Ottermark can be had."""
    for package in sorted(packages_in(shipped) & {"ottermark", "solutions"}):
        yield cell.error(
            f"only the checks may use {package}. Import it in a cell whose first line is "
            "'## Ignore ##'."
        )
