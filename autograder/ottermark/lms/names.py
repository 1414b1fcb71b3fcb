"""Comparing people's names, in any script."""

import re
from unicodedata import category, normalize

# The accents of Latin, Greek and Cyrillic letters, which one system keeps and the next drops.
_ACCENT = re.compile("[\u0300-\u036f]")
# What a letter becomes in a file that was not saved as UTF-8.
_LOST = re.compile("[\udc80-\udcff\ufffd]")


def words(name: str) -> list[str]:
    """The words of a name, without case, accents or punctuation."""
    bare = _ACCENT.sub("", normalize("NFKD", name)).casefold()
    return "".join(c if category(c)[0] in "LMN" else " " for c in bare).split()


def spellings(name: str) -> set[str]:
    """The name with no spaces, as it is written and with the family name at the other end."""
    parts = words(name)
    return {"".join(parts[first:] + parts[:first]) for first in range(len(parts))}


def agree(first: str, second: str, share: float = 0.5) -> bool:
    """Whether more than this share of the shorter name's words are in the other, in any order.

    A name that is not given at all contradicts nothing.
    """
    if not (first.strip() and second.strip()) or spellings(first) & spellings(second):
        return True
    if _LOST.search(first + second):
        first, second = (
            normalize("NFC", name).encode("ascii", "ignore").decode() for name in (first, second)
        )
    ours, theirs = set(words(first)), set(words(second))
    return len(ours & theirs) > share * min(len(ours), len(theirs))
