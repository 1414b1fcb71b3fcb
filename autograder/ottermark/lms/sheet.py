"""A CSV file as an LMS exported it, or as a spreadsheet saved it again."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from ottermark.archives import MB
from ottermark.errors import OttermarkError

_LARGEST = 100 * MB
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20


class Row(NamedTuple):
    """``cells`` are trimmed and normalised, and ``written`` are the same cells as they stand."""

    line: int
    cells: list[str]
    written: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Sheet:
    """The header is the first row that ``is_header`` accepts. Rows below it that are empty go."""

    def __init__(self, path: Path, is_header: Callable[[list[str]], bool]) -> None:
        self.name = path.name
        data = _read(path)
        try:
            # Bytes that are not UTF-8, as Excel writes for accents, pass through unchanged.
            self._text = data.decode(json.detect_encoding(data), errors="surrogateescape")
        except UnicodeError as error:
            raise OttermarkError(f"{self.name} is not a CSV file.") from error
        csv.field_size_limit(_LARGEST)
        headers = [
            (row, delimiter)
            for delimiter in _DELIMITERS
            for row in islice(self._rows(delimiter), _ROWS_ABOVE_HEADER)
            if len(row.cells) > 1 and is_header(row.cells)
        ]
        if not headers:
            raise OttermarkError(
                f"{self.name} has no row of headings that identify students, such as ID, "
                "Identifier or Email address; give the CSV file that your LMS exported."
            )
        self.header, delimiter = min(headers, key=lambda h: (h[0].line, -len(h[0].cells)))
        self.rows = [
            row
            for row in self._rows(delimiter)
            if row.line > self.header.line and any(row.cells) and row.cells != self.header.cells
        ]
        self._require_even_rows()

    def _require_even_rows(self) -> None:
        """Refuse a file in which a grade could land in the wrong row or column."""
        if self.rows:
            last = self.rows[-1].line
            rest = islice(io.StringIO(self._text, newline=""), last - 1, None)
            if sum(line.count('"') for line in rest) % 2:
                raise OttermarkError(f"Line {last} of {self.name} has an unclosed quotation mark.")
        width = len(self.header.cells)
        # Some programs end every row with a delimiter.
        usual = max(width, min((len(row.cells) for row in self.rows), default=0))
        for row in self.rows:
            if len(row.cells) > usual or any(row.cells[width:]):
                raise OttermarkError(
                    f"Line {row.line} of {self.name} has more cells than there are headings, so "
                    "its columns are uncertain; export the file again."
                )

    def _rows(self, delimiter: str) -> Iterator[Row]:
        stream = io.StringIO(self._text, newline="")
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        line = 1
        for cells in reader:
            yield Row(line, [normalize("NFKC", cell).strip() for cell in cells], cells)
            line = reader.line_num + 1


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > _LARGEST:
            raise OttermarkError(f"{path} is larger than the limit of {_LARGEST // MB} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise OttermarkError(f"{path} cannot be read: {error.strerror}.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise OttermarkError(f"{path} is a workbook or a zip; save the sheet as CSV.")
    if not data.strip():
        raise OttermarkError(f"{path} is empty.")
    return data
