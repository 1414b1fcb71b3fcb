"""The ``expect`` vocabulary.

This package is copied into handouts and bundles, so it imports nothing else of Ottermark's and
needs only NumPy.
"""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .variants import variant
    from .verbs import expect

__all__ = ["expect", "variant"]


def __getattr__(name: str) -> Any:
    if name == "variant":
        from .variants import variant

        return variant
    # The worker imports this package only to answer, and has no use for the verbs.
    if name != "expect":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .running.in_notebook import watch_cells
    from .verbs import expect

    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()) is not None:
        watch_cells(shell)
    return expect
