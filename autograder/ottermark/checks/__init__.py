"""The ``expect`` vocabulary.

This package is copied into handouts and bundles, so it imports nothing else of Ottermark's and
needs only NumPy.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .expectation import expect

__all__ = ["expect"]


def __getattr__(name: str) -> Any:
    # The worker imports this package only to answer, and has no use for the comparisons.
    if name == "expect":
        from .expectation import expect

        return expect
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
