"""Authors' slips that Otter lets pass.

One that would leak an answer or change a grade is an error, and any other is a note.
"""

import ast
import difflib
import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ottermark import otter_adapter
from ottermark.building.master import Master, MasterCell
from ottermark.errors import OttermarkError
from ottermark.libraries.imports import packages_in

_MEANT_TO_IGNORE = re.compile(r"#+\s*ignore\s*#*\s*$|##\s*ignore\s*##", re.IGNORECASE)
_NEAR_IGNORE = re.compile(r"\s*#+[ \t]*ignore[ \t#]*$", re.IGNORECASE | re.MULTILINE)
_LINE_MARK = re.compile(r"# ?SOLUTION")
_ANY_MARK = re.compile(r"# ?SOLUTION|# (BEGIN|END) SOLUTION")
# A comment on a line of its own, such as "# SOLUTION GOES HERE", is no mark.
_MEANT_AS_MARK = re.compile(
    r"^[ \t]*[^#\s].*# ?SOLUTION|# ?SOLUTION[ \t]*$|# (BEGIN|END) SOLUTION", re.MULTILINE
)
_ABOVE_ITS_LINE = re.compile(r"^[ \t]*# ?SOLUTION:?\s*\n[ \t]*[^#\s](?!.*SOLUTION)", re.MULTILINE)
_BLOCK = re.compile(r"# BEGIN SOLUTION.*?# END SOLUTION", re.DOTALL)
_TEST_MARK = re.compile(
    r"#\s*HIDDEN( TESTS?)?\s*$|(?i:^\s*#\s*hidden( tests?)?\s*$)|BEGIN TEST CONFIG", re.MULTILINE
)
_NEAR_MARK = re.compile(
    r"\S\s*#\s*solution\s*$|^\s*#\s*(begin|end)\s*solution( no prompt)?\s*$", re.IGNORECASE
)
_IN_PROSE = re.compile(r"(^|\s)# ?SOLUTION[ \t]*$", re.MULTILINE)
# A question's name becomes a file's, and stands between quotation marks in the handout.
_QUESTION_NAME = re.compile(r"""\w[^/\\"']{0,99}""")
# To lose one of these keys changes a score, or shows students what was to be hidden.
_DECISIVE_KEYS = """
    all_or_nothing autograder_value hidden manual ok_format points points_possible score_threshold
    seed seed_variable show_hidden student_value variable
""".split()  # noqa: SIM905
_SHORT_FOR = {"hide": "hidden", "pts": "points"}
_NOT_A_TOKEN = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)

Slip = OttermarkError | str


def find_slips(master: Master, *, strips_everywhere: bool) -> Iterator[Slip]:
    yield from _question_slips(master)
    for cell in master.marked("assignment config"):
        yield from _misspelt_inner_keys(cell)
    for cell in master.cells:
        if cell.ignored:
            if not _MEANT_TO_IGNORE.match(cell.source.partition("\n")[0]):
                yield (cell.error if cell.block == "tests" else cell.note)(
                    "Otter deletes every cell that starts with '# ignore'. Reword the comment, or "
                    "write '## Ignore ##' if you mean that."
                )
        elif cell.kind == "code" and _NEAR_IGNORE.match(cell.source):
            yield cell.error(
                "Otter would hand this cell out. Make its very first line '## Ignore ##'."
            )
        elif cell.block == "tests" and not cell.marker:
            yield from _test_slips(cell)
        elif not cell.marker:
            stripped = cell.kind == "code" and (strips_everywhere or cell.block == "solution")
            yield from _solution_slips(cell) if stripped else _handed_out_slips(cell)
            yield from _comment_slips(master, cell, stripped=stripped)


def _misspelt_inner_keys(cell: MasterCell) -> Iterator[Slip]:
    """Keys within a section that look like a misspelling of one of Otter's.

    Otter checks only the outer keys. Other unknown ones may be from its earlier versions, and are
    let pass.
    """
    for section, settings in cell.settings().items():
        if isinstance(settings, dict) and (known := otter_adapter.INNER_KEYS.get(section)):
            for key in settings:
                if key not in known and (meant := _nearest(key, known, 0.8)):
                    yield _misspelt(cell, key, meant, matters=meant in _DECISIVE_KEYS)


def _question_slips(master: Master) -> Iterator[Slip]:
    seen: dict[str, MasterCell] = {}
    for cell in master.marked("begin question"):
        settings, name = cell.settings(), cell.question
        if settings.pop("hidden", False):
            yield cell.error(
                "Otter cannot hide a whole question, so its tests would be handed out. Remove "
                "'hidden', and start each test that is to be hidden with '# HIDDEN'."
            )
        yield from _unknown_keys(cell, settings, otter_adapter.QUESTION_KEYS)
        if not _QUESTION_NAME.fullmatch(name) or not name.isprintable():
            yield cell.error(
                "a question needs a name that starts with a letter or digit and has no slash or "
                "quotation mark, as in 'name: q1'."
            )
        elif (first := seen.setdefault(name.casefold(), cell)) is not cell:
            yield cell.error(
                f"cell {first.number} has already used this question's name, and their tests "
                "would be mixed up."
            )
        elif name != str(settings["name"]):
            yield cell.note(
                f"another question is called {settings['name']} too, so this one is {name}."
            )


def _test_slips(cell: MasterCell) -> Iterator[Slip]:
    header, body = otter_adapter.split_test(cell.source)
    if cell.kind != "code":
        yield cell.error("a tests block may hold only code cells.")
        return
    settings = cell.settings("\n".join(header[1:-1]))
    yield from _unknown_keys(cell, settings, otter_adapter.TEST_KEYS)
    hidden = settings.get("hidden") or re.search(r"(?i)\bhidden\b", "".join(header[:1]))
    if "BEGIN TEST CONFIG" in body:
        yield cell.error("a test's settings count only if they start on the cell's first line.")
    elif _TEST_MARK.search(body) and not hidden:
        yield cell.error(
            "'# HIDDEN' counts only as the cell's whole first line, so this test would be handed "
            "out. Below a TEST CONFIG line, write 'hidden: true'."
        )
    try:
        if not ast.parse(body).body:
            yield cell.error("this test is empty: delete the cell.")
    except SyntaxError as error:
        line = (error.lineno or 1) + len(header)
        yield cell.error(f"line {line} of this test is not plain Python ({error.msg}).")


def _unknown_keys(
    cell: MasterCell, settings: dict[str, Any], known: tuple[str, ...]
) -> Iterator[Slip]:
    for key, value in settings.items():
        if key in known:
            continue
        if meant := _nearest(key, known, 0.75):
            is_lost = meant not in settings and value is not False
            yield _misspelt(cell, key, meant, matters=is_lost and meant in _DECISIVE_KEYS)
        else:
            yield cell.note(f"'{key}' is ignored, as Otter's keys here are {', '.join(known)}.")


def _nearest(key: object, known: tuple[str, ...], likeness: float) -> str:
    word = str(key).lower()
    word = _SHORT_FOR.get(word, word)
    return next(iter(difflib.get_close_matches(word, known, 1, likeness)), "")


def _misspelt(cell: MasterCell, key: object, meant: str, *, matters: bool) -> Slip:
    tell = cell.error if matters else cell.note
    return tell(f"Otter ignores the key '{key}'; did you mean '{meant}'?")


def _handed_out_slips(cell: MasterCell) -> Iterator[OttermarkError]:
    """Slips in the cells that Otter hands out unchanged, whatever comments they have."""
    if cell.kind == "code" and _MEANT_AS_MARK.search(cell.source):
        yield cell.error(
            "a SOLUTION comment works only between the raw cells '# BEGIN SOLUTION' and "
            "'# END SOLUTION', so this answer would be handed out."
        )
    elif cell.kind == "markdown" and cell.block != "solution" and _IN_PROSE.search(cell.source):
        yield cell.error(
            "'# SOLUTION' does nothing in a Markdown cell, so this would be handed out. "
            "Put the cell in a solution block."
        )
    elif cell.kind == "raw" and cell.block == "solution" and cell.source.strip():
        yield cell.error(
            "Otter hands out a raw cell even from a solution block. Make it Markdown or code."
        )


def _comment_slips(master: Master, cell: MasterCell, *, stripped: bool) -> Iterator[Slip]:
    if word := otter_adapter.unpaired_comments(cell.source, in_solution=stripped):
        yield cell.error(
            f"'# BEGIN {word}' and '# END {word}' must come in pairs, each alone on its line."
        )
    if re.search(r"# BEGIN PLUGIN( EXPORT)?\s*$", cell.source, re.MULTILINE):
        yield cell.note("the handout calls this plugin, but Ottermark runs none when it grades.")
    # Outside any question, some courses write "# HIDDEN" above their imports.
    headed = cell.question and _TEST_MARK.search(cell.source.strip().partition("\n")[0])
    if cell.kind == "code" and (headed or master.is_check(cell.source)):
        yield cell.error(
            "this test would be handed out and never counted. Put it between the raw cells "
            "'# BEGIN TESTS' and '# END TESTS'."
        )


def _solution_slips(cell: MasterCell) -> Iterator[Slip]:
    lines = cell.source.split("\n")
    if _ABOVE_ITS_LINE.search(_BLOCK.sub("# block", cell.source)):
        yield cell.error(
            "'# SOLUTION' blanks only the line that it ends, so the answer below it would be "
            "handed out."
        )
    for number, line in enumerate(lines, 1):
        if _NEAR_MARK.search(line) and not _ANY_MARK.search(line):
            yield cell.error(
                f"Otter does not see the comment on line {number}, so the answer would be handed "
                "out. Write '# SOLUTION', '# BEGIN SOLUTION' or '# END SOLUTION' just so."
            )
        elif "# BEGIN SOLUTION" in line and not line.lstrip().startswith("# BEGIN SOLUTION"):
            yield cell.error(f"'# BEGIN SOLUTION' must stand alone, just so, on line {number}.")
    for first, last in _statements(cell.source):
        before = "\n".join(lines[: first - 1])
        in_block = before.count("# BEGIN SOLUTION") > before.count("# END SOLUTION")
        statement = [line for line in lines[first - 1 : last] if line.strip()]
        marked = [bool(_LINE_MARK.search(line)) for line in statement]
        if any(marked) and not all(marked) and not in_block:
            # A mark on a middle line blanks that part on purpose. A mark on the first or the last
            # line leaks the rest, unless the rest is only brackets.
            rest = "".join(line for line in statement if not _LINE_MARK.search(line))
            leaks = (marked[0] or marked[-1]) and re.search(r"\w", rest)
            yield (cell.error if leaks else cell.note)(
                f"'# SOLUTION' blanks only part of the statement on lines {first} to {last}, and "
                "leaves the rest in the handout. To blank it all, put it between "
                "'# BEGIN SOLUTION' and '# END SOLUTION'."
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
    """An error for each import of ``solutions`` or Ottermark in code that students get."""
    for package in sorted(packages_in(shipped) & {"ottermark", "solutions"}):
        yield cell.error(
            f"only the checks may use {package}. Import it in a cell whose first line is "
            "'## Ignore ##'."
        )
