"""The id in a student's variant cell, and the ids that its saved outputs show."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from ottermark.checks.variants.ids import HANDOUT_IMPORT, MOST_IDS, STANDARD, announced_in
from ottermark.intake.alignment import Alignment
from ottermark.intake.document import SentCell
from ottermark.intake.notebooks import as_text
from ottermark.intake.text import words
from ottermark.loose_data import as_dict, as_list
from ottermark.records.submission import Submission

_CALL = "variant("
_LONGEST_LINE = 500
_NO_CELL = "The notebook lacks the cell for the id, so it was graded on the standard numbers."


def with_ids(submission: Submission, sent: Sequence[SentCell], variant_cell: str) -> Submission:
    """The submission with its saved ids, and with a line that cannot give an id mended.

    Such a line, as with an id outside the quotes, stops the whole cell. In the student's kernel the
    numbers of its last good run lived on, and so those are the ones that they had.
    """
    cells = list(submission.cells)
    if not any(_CALL in cell.source for cell in cells if cell.kind == "code"):
        return replace(submission, doubts=(*submission.doubts, _NO_CELL))
    saved = tuple(dict.fromkeys(_saved_ids(sent)))[:MOST_IDS]
    had, notes, above = next(iter(saved), STANDARD), submission.notes, ""
    for index, cell in enumerate(cells):
        line = _id_line(variant_cell).search(cell.source) if _CALL in cell.source else None
        if line and cell.kind == "code":
            before, after = cell.source[: line.start()], cell.source[line.end() :]
            if not _can_run(line[3], above + before):
                source = f"{before}{line[2]}{had!r}{after}"
                cells[index] = replace(cell, source=source)
                notes += (f"The id in {cell.label} cannot be read. Type it between the quotes.",)
            elif line[1]:
                cells[index] = replace(cell, source=cell.source.lstrip(" "))
            break
        above += f"{cell.source}\n" * (cell.kind == "code")
    return replace(submission, cells=tuple(cells), notes=notes, saved_ids=saved)


def holds_only_an_id(alignment: Alignment, index: int) -> bool:
    """Whether the cell is the variant cell, with no line changed but the one for the id.

    Such a cell answers no question, and would tell a marker whose work it is.
    """
    if _CALL not in alignment.cells[index].source:
        return False
    origins = [
        h for h in alignment.origins.get(index, ()) if HANDOUT_IMPORT in alignment.handout[h].source
    ]
    return any(len(set(alignment.sent[index]) - set(alignment.given[h])) <= 1 for h in origins)


def _saved_ids(cells: Sequence[SentCell]) -> Iterator[str]:
    for cell in cells:
        for output in as_list(cell.saved.get("outputs")) if _CALL in cell.source else ():
            shown = announced_in(as_text(as_dict(output).get("text")))
            # The first is the id of the cell's last run. Nearly everyone ran it blank before that.
            yield from [*shown[:1], *filter(None, shown[1:])]


@lru_cache(maxsize=1)
def _id_line(variant_cell: str) -> re.Pattern[str]:
    name = re.search(r"\bvariant\((\w+)\)", variant_cell)
    # Spaces before a cell's first line stop it in some versions of IPython, and not in others.
    pattern = rf"(?:\A( +)|^)({name[1]} *= *)(.*)$" if name else "(?!)"
    return re.compile(pattern, re.MULTILINE)


def _can_run(typed: str, above: str) -> bool:
    """Whether it is Python that uses only names from the code above, and needs no keyboard."""
    try:
        tree = ast.parse(typed[:_LONGEST_LINE].strip())
    except (SyntaxError, ValueError, RecursionError):
        # A bracket that is still open may be closed on a later line.
        return typed.partition("#")[0].rstrip().endswith(("(", "\\"))
    match tree.body:
        case [ast.Expr(ast.Tuple() | ast.List() | ast.Set())]:
            return False
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    if not names:
        return bool(tree.body)
    return "input" not in names and names <= words(above) | vars(builtins).keys()
