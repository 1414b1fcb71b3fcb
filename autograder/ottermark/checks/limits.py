"""Bounds on one message between the worker and the judge. Both ends enforce them."""

BYTES = 24_000_000
ITEMS = 200_000
NUMBERS = 2_100_000
DEPTH = 20
COLUMNS = 1_000
YIELDED = 10_000
CALLS_BACK = 50_000
MARKS = 5_000
INTEGER_BITS = 100_000

_BYTES_PER_ITEM = 32


class TooLarge(Exception):
    """A value passes a limit. The message completes "it has ..."."""


class Allowance:
    """What is left of the limits while one message is written or read."""

    def __init__(self) -> None:
        self._bytes = BYTES
        self._items = ITEMS
        self._numbers = NUMBERS

    def items(self, count: int) -> None:
        self._items -= count
        if self._items < 0:
            raise TooLarge(f"more than {ITEMS:,} separate items")
        self.bytes(_BYTES_PER_ITEM * count)

    def numbers(self, count: int) -> None:
        self._numbers -= count
        if self._numbers < 0:
            raise TooLarge(f"more than {NUMBERS:,} numbers")

    def columns(self, count: int) -> None:
        if count > COLUMNS:
            raise TooLarge(f"more than {COLUMNS:,} columns")
        # Building a table costs far more than its size suggests.
        self._items -= 100 + 20 * count

    def bytes(self, count: int) -> None:
        self._bytes -= count
        if self._bytes < 0:
            raise TooLarge(f"more than {BYTES // 1_000_000} MB of data")
