"""A CSV file in which single cells can be changed while every other byte stays."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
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
    """``cells`` are trimmed and normalised. ``start`` is the row's offset in the file's text."""

    line: int
    start: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Sheet:
    """The header is the first row that ``is_header`` accepts. Rows below it that are empty go."""

    def __init__(self, path: Path, is_header: Callable[[list[str]], bool]) -> None:
        self.name = path.name
        data = _read(path)
        self.encoding = json.detect_encoding(data)
        try:
            # Bytes that are not UTF-8, as Excel writes for accents, pass through unchanged.
            self._text = data.decode(self.encoding, errors="surrogateescape")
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
                "Identifier or Email address; give the CSV file that Canvas or Moodle exported."
            )
        self.header, self.delimiter = min(headers, key=lambda h: (h[0].line, -len(h[0].cells)))
        self.rows = [
            row
            for row in self._rows(self.delimiter)
            if row.line > self.header.line and any(row.cells) and row.cells != self.header.cells
        ]
        self._require_even_rows()

    def filled(self, column: int, values: Mapping[int, str]) -> bytes:
        """The file with new values in one column, by the ``line`` of their rows."""
        d = re.escape(self.delimiter)
        field = rf'(?: *"(?:[^"]++|"")*+"?)?+[^{d}\r\n]*+'
        reach = re.compile(rf"(?:{field}{d}){{0,{column}}}+({field})")
        parts, done = [], 0
        for row in self.rows:
            if row.line in values and (match := reach.match(self._text, row.start)):
                start, end = match.span(1)
                value = values[row.line]
                missing = max(column + 1 - len(row.cells), 0)
                if self.delimiter in value or (match[1].startswith('"') and not missing):
                    value = f'"{value}"'
                parts += [self._text[done : end if missing else start], self.delimiter * missing]
                parts.append(value)
                done = end
        return "".join([*parts, self._text[done:]]).encode(self.encoding, "surrogateescape")

    def _require_even_rows(self) -> None:
        """Refuse a file in which a grade could land in the wrong row or column."""
        if self.rows and self._text.count('"', (last := self.rows[-1]).start) % 2:
            raise OttermarkError(f"Line {last.line} of {self.name} has an unclosed quotation mark.")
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
        line, start = 1, 0
        for cells in reader:
            yield Row(line, start, [normalize("NFKC", cell).strip() for cell in cells])
            line, start = reader.line_num + 1, stream.tell()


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
