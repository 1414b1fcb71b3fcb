"""What the judge's end and the student's end of the wire have in common.

Each end keeps the objects that it does not send as data, and gives the other a handle for them.
An entry in a reply is an encoded value, or ["absent", outcome, reason, classes, text] where there
is none. The last two describe the exception that was raised, if there was one.
"""

import builtins
import functools
from collections.abc import Sequence
from typing import Any

from ..kinds.kind import Malformed
from ..kinds.values import Absent, Fields
from ..limits import TooLarge
from ..verdicts import CheckFailed, StudentsError
from .codec import Decoder, Encoder, encodable

UNREADABLE = Absent("error", "could not be read: the notebook sent back something else.")
_LONGEST = 500


class End:
    def __init__(self) -> None:
        self._kept: list[Any] = []
        self._handles: dict[int, int] = {}

    def keep(self, value: Any) -> int:
        """Hold on to an object, and return the handle by which the other end may ask for it."""
        if (handle := self._handles.setdefault(id(value), len(self._kept))) == len(self._kept):
            self._kept.append(value)
        return handle

    def kept(self, handle: int) -> Any:
        return self._kept[handle]

    def refer(self, value: Any, holds_data: bool) -> list[Any]:
        """The entry for a value that stays in this process, or that came from the other."""
        raise NotImplementedError

    def resolve(self, data: list[Any], label: str, keeps_objects: bool) -> Any:
        """The value that such an entry stands for."""
        raise NotImplementedError

    def encode_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        for argument in (*args, *kwargs.values()):
            if isinstance(argument, Absent):
                raise CheckFailed(f"An earlier answer {argument.reason}", argument.outcome)
        # A named tuple that came from the other end goes back as the original, with its methods.
        args = tuple(
            arg._whole if type(arg) is Fields and arg._whole is not None else arg for arg in args
        )
        encoder = Encoder(self.refer, keeps_objects=False)
        encoder.opens_objects = False
        return encoder.each((args, kwargs))

    def decode_call(self, call: list[Any]) -> list[Any]:
        return Decoder(lambda data: self.resolve(data, "argument", False)).each(call)

    def read(self, message: Any, labels: Sequence[str], keeps_objects: bool = True) -> list[Any]:
        """One value for each label. One that cannot be had is an ``Absent``."""
        entries = message.get("values") if isinstance(message, dict) else None
        values: list[Any] = []
        decoder = Decoder(lambda data: self.resolve(data, labels[len(values)], keeps_objects))
        for entry in entries[: len(labels)] if isinstance(entries, list) else ():
            values.append(_read(entry, decoder))
        return values + [UNREADABLE] * (len(labels) - len(values))


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def class_names(error: BaseException) -> list[str]:
    if isinstance(error, StudentsError):
        return list(error.lineage)
    return [cls.__name__ for cls in type(error).__mro__]


def error_entry(error: BaseException, explanation: str) -> list[Any]:
    return [
        "absent",
        "error",
        f"failed: {_short_text(explanation)}",
        class_names(error),
        _short_text(error),
    ]


def present(value: Any, label: str) -> Any:
    """The value itself. If it is absent, this raises what the other end raised."""
    if not isinstance(value, Absent):
        return value
    if not value.lineage:
        raise value.failure(label)
    error = _error_class(value.lineage)(f"`{label}` {value.reason}", value.outcome)
    error.lineage, error.text = value.lineage, value.text
    raise error


@functools.lru_cache(maxsize=64)
def _error_class(lineage: tuple[str, ...]) -> type[StudentsError]:
    """A ``StudentsError`` that is also of the first built-in class in the lineage."""
    # A StopIteration would end one of the check's own loops early, and in silence.
    for name in (name for name in lineage if "Stop" not in name and "Group" not in name):
        base = vars(builtins).get(name)
        if isinstance(base, type) and issubclass(base, Exception):
            bases = (StudentsError,) if issubclass(StudentsError, base) else (StudentsError, base)
            return type(lineage[0], bases, {})
    return StudentsError


def _read(entry: Any, decoder: Decoder) -> Any:
    match entry:
        case ["absent", "blank" | "error" as outcome, str(reason)]:
            return Absent(outcome, _short_text(reason, 600))
        case ["absent", "error", str(reason), list(names), str(text)]:
            lineage = tuple(name for name in map(str, names[:20]) if name.isidentifier())
            return Absent("error", _short_text(reason, 600), lineage, _short_text(text))
    try:
        return decoder.decode(entry)
    except TooLarge as excess:
        return Absent("error", f"is too large to check: it has {excess}.")
    except Malformed:
        return UNREADABLE


def _short_text(value: object, longest: int = _LONGEST) -> str:
    """The start of a value's text, fit to be sent."""
    try:
        return encodable(str(value)[:longest])
    except Exception:  # An exception of the student's may have a broken __str__.
        return ""
