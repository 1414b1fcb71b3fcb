"""Keeping who wrote an answer out of the address, the order and the messages.

This spares a marker from bias. It is no secret from them: one key shows the names.
"""

import hashlib
import re
from collections.abc import Iterable

from ottermark.gradebook import QueueItem
from ottermark.records.student import Student

# Submissions are numbered roughly by name. Multiplying by an odd number scrambles them reversibly.
_MODULUS = 2**24
_FACTOR = 0x9E3779
_FILE_NAME = re.compile(r"[^\s\"'“”`(]+(?=\.(?:ipynb|py|zip|pdf|html?|docx?|txt)\b)", re.IGNORECASE)


def handle_of(submission: int) -> str:
    return f"{submission * _FACTOR % _MODULUS:06x}"


def submission_of(handle: str) -> int:
    return int(handle, 16) * pow(_FACTOR, -1, _MODULUS) % _MODULUS


def shuffled(queue: Iterable[QueueItem], question: str) -> list[QueueItem]:
    """A fixed order for each question, and another for the next, so nobody is always last."""
    return sorted(
        queue, key=lambda item: hashlib.blake2s(f"{question} {item.submission}".encode()).digest()
    )


def masked(message: str, team: Iterable[Student]) -> str:
    """A message without file names, which students name after themselves, or their own names."""
    words = {
        word
        for student in team
        for word in (*student.name.replace(",", " ").split(), student.key, student.email)
        if len(word) > 2
    }
    message = _FILE_NAME.sub("…", message)
    for word in sorted(words, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", "…", message, flags=re.I)
    return message
