"""Writing a CSV file that spreadsheets read rightly."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

# Excel holds 32,767 characters in a cell, and spills the rest into the rows below.
_MAX_TEXT = 8_000


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    table = io.StringIO(newline="")
    writer = csv.writer(table)
    writer.writerow(header)
    writer.writerows(rows)
    text = table.getvalue()
    # Excel needs a byte-order mark to read anything but ASCII, and scripts are better off without.
    path.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def as_text(value: str) -> str:
    """One line that no spreadsheet takes for a formula."""
    return defused(" ".join(value[:_MAX_TEXT].replace("\0", "").splitlines()))


def defused(cell: str) -> str:
    """The cell, with a quotation mark before it if a spreadsheet would run it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
