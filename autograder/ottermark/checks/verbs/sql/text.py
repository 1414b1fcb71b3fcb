"""Reads the little of a query that SQLite does not report: whether it is blank, and its sorting."""

import re

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))"""
    r"""|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|\w+|\.\.\.|\S""",
    re.DOTALL,
)
LONGEST = 100_000


class Query:
    """``text`` is the query without the semicolons and comments at its end."""

    def __init__(self, text: str) -> None:
        tokens = [each for each in _TOKEN.finditer(text[:LONGEST]) if not each["comment"]]
        while tokens and tokens[-1][0] == ";":
            tokens.pop()
        words = [token[0].upper() for token in tokens]
        self.text = text[: tokens[-1].end()] if tokens and len(text) <= LONGEST else text
        self.is_blank = not words or "..." in words
        self.sorts_anywhere = "ORDER" in words
        depth, outermost = 0, {}
        for word, token in zip(words, tokens, strict=True):
            depth += (word == "(") - (word == ")")
            if not depth:
                outermost[word] = token.start()
        self.is_sorted, self.is_limited = "ORDER" in outermost, "LIMIT" in outermost
        self._end_of_sorting = outermost.get("LIMIT", len(self.text))

    def breaking_ties(self, columns: int, direction: str) -> str:
        """The query with every column added to its ORDER BY."""
        keys = ", ".join(f"{number + 1} {direction}" for number in range(columns))
        start, end = self.text[: self._end_of_sorting], self.text[self._end_of_sorting :]
        return f"{start}\n{',' if self.is_sorted else 'ORDER BY'} {keys} {end}"
