"""Answers that are picked from a list."""

import re
from itertools import islice
from typing import Any

from ..kinds import show
from ..kinds.values import as_items

_MOST_OPTIONS = 1000
_SEPARATOR = re.compile(r"[,;&]|\band\b")
# The build refuses a question with such options if one of its checks is `chooses`.
ALIKE = "differ only in case, spaces or brackets, so `chooses` would take one for another"


def standard(option: Any) -> str:
    """An option without its case, spaces, brackets or closing stop."""
    text = option if isinstance(option, str) else show(option, 12)
    return "".join(text.casefold().split()).lstrip("(").rstrip(").")


def is_several(value: Any) -> bool:
    return isinstance(value, set | frozenset) or as_items(value) is not None


def picked(value: Any, known: set[str], several: bool) -> set[str]:
    """The options in an answer. Where several are wanted, "a, c" and "ac" are read as two."""
    if is_several(value):
        return {standard(item) for item in islice(as_items(value) or value, _MOST_OPTIONS)}
    if not several or not isinstance(value, str) or standard(value) in known:
        return {standard(value)}
    parts = {standard(part) for part in _SEPARATOR.split(value.casefold(), _MOST_OPTIONS)} - {""}
    if all(len(option) == 1 for option in known):
        return set("".join(parts)) - set("().")
    return parts
