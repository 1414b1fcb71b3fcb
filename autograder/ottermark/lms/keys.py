"""Turning what identifies a student into the name of their folder."""

import hashlib
import re
from collections import Counter

from msgspec.structs import replace

from ottermark.lms.entries import Entry

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f]|^[. ]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_LONGEST_BYTES = 120


def with_safe_keys(entries: list[Entry]) -> list[Entry]:
    """The entries, with keys that every disk accepts and tells apart.

    A key that must change gains a digest of itself, not a count, so that it stays the same when
    other students come and go.
    """
    keys = {student.key for entry in entries for student in entry.students}
    spellings = Counter(key.casefold() for key in keys)

    def safe(key: str) -> str:
        plain = _UNSAFE.sub("_", key).encode()[:_LONGEST_BYTES].decode(errors="ignore")
        if _WINDOWS_DEVICE.match(plain):
            plain = f"_{plain}"
        clashes = spellings[key.casefold()] > 1 and key != key.casefold()
        if key and plain == key and not clashes:
            return key
        return f"{plain}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"

    return [
        replace(entry, students=tuple(replace(one, key=safe(one.key)) for one in entry.students))
        for entry in entries
    ]
