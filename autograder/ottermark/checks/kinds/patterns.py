"""Compiled regular expressions, which arrive compiled."""

import re
from typing import Any

from .. import limits
from .kind import Decoder, Encoder, Kind, Malformed

_LONGEST = 20_000


class Patterns(Kind):
    tags = ("pattern",)

    def recognises(self, value: Any) -> bool:
        return isinstance(value, re.Pattern)

    def encode(self, value: Any, encoder: Encoder) -> Any:
        return ["pattern", encoder.encode(value.pattern), value.flags]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        _, text, flags = data
        if len(text := decoder.decode(text)) > _LONGEST:
            raise limits.TooLarge(f"a pattern of more than {_LONGEST:,} characters")
        decoder.allowance.items(10 * len(text))  # Compiling is slow for its size.
        try:
            return re.compile(text, flags & ~re.DEBUG)
        except (re.error, RecursionError) as error:
            raise Malformed("a pattern that does not compile") from error

    def translate(self, value: Any, other: Any) -> Any:
        return value.pattern if isinstance(other, str | bytes) else value


KIND = Patterns()
