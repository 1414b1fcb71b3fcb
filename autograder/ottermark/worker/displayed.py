"""What a cell prints and displays. It is thrown away unless a page or a notebook will show it."""

import io
import os
from typing import Any

MAX_TEXT = 50_000
MAX_DISPLAYED = 4_000_000


class Displayed:
    """One cell's outputs in the notebook format, within the limits above."""

    def __init__(self, wanted: bool = False) -> None:
        self.wanted = wanted
        self.items: list[dict[str, Any]] = []
        self._text_left = MAX_TEXT
        self._displayed_left = MAX_DISPLAYED

    def write(self, stream: str, text: str) -> None:
        if not self.wanted or self._text_left <= 0:
            return
        if len(text) >= self._text_left:
            text = text[: self._text_left] + "\n[The rest of the output is left out.]\n"
        self._text_left -= len(text)
        if self.items and self.items[-1].get("name") == stream:
            self.items[-1]["text"] += text
        else:
            self.items.append({"output_type": "stream", "name": stream, "text": text})

    def display(self, kind: str, data: dict[str, Any]) -> None:
        # A widget is dead without its kernel, so only its text is kept.
        data = {mime: value for mime, value in data.items() if isinstance(value, str)}
        self._displayed_left -= sum(map(len, data.values())) + 1000
        if self.wanted and data and self._displayed_left >= 0:
            self.items.append({"output_type": kind, "data": data, "metadata": {}})


class Stream(io.TextIOBase):
    """``sys.stdout`` or ``sys.stderr``. As in a kernel, closing it does nothing."""

    encoding = "utf-8"

    def __init__(self, name: str, shell: Any) -> None:
        self.name = name
        self._shell = shell
        self.buffer = open(os.devnull, "wb", buffering=0)  # noqa: SIM115

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        self._shell.outputs.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.buffer.fileno()

    def close(self) -> None:
        pass
