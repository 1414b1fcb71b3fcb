"""When two ids are the same, and how a notebook tells which ones it has had."""

import re
import unicodedata
from collections.abc import Sequence
from numbers import Integral

STANDARD = ""
MOST_IDS = 5
# Students have no Ottermark, so their variant cell imports from the handout's copy of the checks.
HANDOUT_IMPORT = "from ottermark_checks import variant"
# A check asks for the ids under this name, beside the student's variables. No variable can have it.
NAME = "<ids>"
# The ids that `variant` has been given in this process, the latest last.
entered: list[str] = []

_LONGEST = 100
_AROUND = "\"'`‘’“”„«»<>()[].,;:"
_NO_ID = (
    "You have not typed an id, so these are the standard numbers. Type your id between the quotes, "
    "and run this cell again."
)
_SAID = re.compile(
    r"^(?:These are the numbers of|Earlier you had the numbers of) the id “(\S+)”\."
    r"|^(?:You have not typed an id, so these are|Earlier you had) the standard numbers\.",
    re.MULTILINE,
)


def canonical(typed: object) -> str:
    """The one spelling of an id. These rules decide students' numbers, so they can never change."""
    if typed is None or typed is ...:
        return STANDARD
    if isinstance(typed, Integral) or (isinstance(typed, float) and typed.is_integer()):
        typed = str(int(typed))
    if not isinstance(typed, str):
        raise TypeError('Type your id between quotes, as in "ab123".')
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", typed).casefold())
    # Pasted text may bring characters that show as nothing, such as a zero-width space.
    text = "".join(
        str(unicodedata.decimal(each, each))
        for each in text
        if not each.isspace() and unicodedata.category(each) not in ("Cc", "Cf", "Cs")
    )
    text = text.partition("@")[0]
    # A mail program copies an address as `Name <address>`.
    text = text.rpartition("<")[2].strip(_AROUND)[:_LONGEST].rstrip(_AROUND)
    return str(int(text)) if text.isdecimal() else text


def announcement(chosen: str, earlier: Sequence[str]) -> str:
    """What the student reads. The saved notebook keeps it, and ``announced_in`` reads it back."""
    lines = [f"These are {_numbers_of(chosen)}." if chosen else _NO_ID]
    lines += [f"Earlier you had {_numbers_of(each)}." for each in earlier[-MOST_IDS:]]
    if earlier:
        lines.append("If you worked out any answer from those, work it out again.")
    return "\n".join(lines)


def announced_in(output: str) -> list[str]:
    return [canonical(found) for found in _SAID.findall(output)]


def as_text() -> str:
    """The ids that were entered, in the form in which they go to a check."""
    return "".join(f"{each}\n" for each in entered[-MOST_IDS:])


def from_text(text: object) -> list[str]:
    """The reverse, for text that a student's process sent. With no id, the standard one holds."""
    lines = text.split("\n")[-MOST_IDS - 1 : -1] if isinstance(text, str) else []
    return [canonical(line) for line in lines] or [STANDARD]


def _numbers_of(chosen: str) -> str:
    return f"the numbers of the id “{chosen}”" if chosen else "the standard numbers"
