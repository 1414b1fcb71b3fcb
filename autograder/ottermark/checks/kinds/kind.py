"""What a kind of value has to say for itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from ..limits import Allowance
from .tolerance import Tolerance
from .values import Array

NOT_RIGHT = "That is not the expected value."


class Malformed(Exception):
    """The data is nothing that the encoder writes."""


class Encoder(Protocol):
    """Lets a kind send the parts of a value, within the limits on one message."""

    allowance: Allowance
    # False where only data is wanted, so that a container's class and methods do not matter.
    keeps_objects: bool
    # True where a value is only to be compared, so that a dataclass is sent as its fields.
    opens_objects: bool
    # True for a check that asks about types or dtypes.
    keeps_types: bool

    def encode(self, value: Any) -> Any: ...

    def each(self, values: Iterable[Any]) -> list[Any]: ...

    def text(self, value: str) -> str: ...

    def as_object(self, value: Any, holds_data: bool = False) -> list[Any]:
        """A handle for a value that stays in this process."""


class Decoder(Protocol):
    """Lets a kind read the parts of a value, within the limits on one message."""

    allowance: Allowance

    def decode(self, data: Any) -> Any: ...

    def each(self, items: list[Any]) -> list[Any]: ...

    def column(self, data: Any) -> Array:
        """A part that must be an array of one dimension."""

    def resolve(self, data: list[Any]) -> Any:
        """The object that a handle stands for."""


@dataclass(frozen=True)
class Comparison:
    """Lets a kind compare the parts of a value, whatever kinds they are of."""

    tolerance: Tolerance
    difference: Callable[[Any, Any, Tolerance], str | None]
    show: Callable[[Any], str]

    def __call__(self, value: Any, expected: Any) -> str | None:
        return self.difference(value, expected, self.tolerance)


@dataclass(frozen=True)
class Style:
    """How many figures a number is shown with, and how to show the parts of a value."""

    figures: int
    part: Callable[[Any], str]


class Kind:
    """One kind of value. It needs ``recognises`` and ``encode``, and the rest have defaults."""

    # The first words of the lists that ``encode`` writes and ``decode`` reads.
    tags: tuple[str, ...] = ()

    def recognises(self, value: Any) -> bool:
        """Whether the value is of this kind, before it is sent or after it has arrived."""
        raise NotImplementedError

    def encode(self, value: Any, encoder: Encoder) -> Any:
        """The value as JSON: a list that starts with a tag, or what another kind makes of it."""
        raise NotImplementedError

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        """The value again. The data may come from a student's process, so none of it is trusted."""
        raise Malformed("an unknown kind of value")

    def translate(self, value: Any, other: Any) -> Any:
        """The value as one of another kind, if that is how it should be compared with ``other``."""
        return value

    def difference(self, value: Any, expected: Any, compare: Comparison) -> str | None:
        """None if the value matches an expected one of this kind.

        Otherwise a sentence for the student, which must not give the expected value away.
        """
        return None if type(value) is type(expected) and value == expected else NOT_RIGHT

    def show(self, value: Any, style: Style) -> str:
        """The value in a few words, for a message."""
        return repr(value)
