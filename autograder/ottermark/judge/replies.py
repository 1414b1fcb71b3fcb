"""What a worker may say. Student code can write anything here, so all of it is checked."""

import json
from typing import Any

import msgspec

from ottermark.records.job import Output
from ottermark.wording import encodable

MAX_BYTES = 40 << 20
# Each list, mapping and item costs some 100 bytes once decoded, however few it took to send.
MAX_ITEMS = 3_000_000


class Garbled(Exception):
    """The worker sent something that is not a reply."""


class Reply(msgspec.Struct, frozen=True, tag_field="kind", tag=str.lower):
    pass


class CellError(msgspec.Struct, frozen=True):
    message: str
    trail: list[tuple[str, int]]
    # Whether the code was working with a `...` that is still to be filled in.
    unfinished: bool = False


class Done(Reply, frozen=True):
    outputs: list[Output] = []
    error: CellError | None = None
    # Each path that was missing, with the file of the working folder that was read instead.
    read_instead: dict[str, str] = {}


class CheckCalled(Reply, frozen=True):
    """The running cell has called ``grader.check``."""

    question: str


class Answer(Reply, frozen=True):
    answer: dict[str, Any]


class Raised(msgspec.Struct, frozen=True):
    """An exception in a plain test. ``summary`` is the line that a doctest compares."""

    summary: str
    explanation: str
    own: bool  # It passed through the student's code.
    line: int
    placeholder: bool = False  # The code was working with a `...`.


class Run(msgspec.Struct, frozen=True):
    """What one doctest example, or one test function, printed or raised."""

    printed: str
    raised: Raised | None = None


class Seen(msgspec.Struct, frozen=True):
    """How one claim of a plain test came out, and the value at each of its sites."""

    claim: int
    outcome: Any
    values: list[tuple[int, Any]]
    agrees: bool = False  # It also held with its constants changed.
    replaced: bool = False  # It called the notebook's own version of a standard function.
    imported: dict[str, str] = {}  # The modules whose functions it called in place of Python's.


class Tested(Reply, frozen=True):
    runs: list[Run]
    seen: list[Seen] = []
    unfinished: list[int] = []  # The claims that raised an error.


class OutOfMemory(Reply, frozen=True):
    pass


class Interrupted(Reply, frozen=True):
    pass


REPLIES = Done | CheckCalled | Answer | Tested | OutOfMemory | Interrupted


def decode(message: bytes, kinds: Any) -> Reply:
    """``kinds`` is the union of the replies that may come."""
    if len(message) > MAX_ITEMS and sum(map(message.count, (b",", b"[", b"{"))) > MAX_ITEMS:
        raise Garbled
    try:
        reply: Reply = msgspec.convert(json.loads(message), kinds)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Garbled from error
    return reply


def tidy(text: str, limit: int = 4000) -> str:
    """Text from a worker, cut to length and fit to be stored as UTF-8."""
    return encodable(text if len(text) <= limit else text[:limit] + "…")
