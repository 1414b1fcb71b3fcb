"""Ottermark: fair, fast and confined grading for Otter notebooks.

``expect`` and ``solutions`` are for a master's checks, and ``variant`` gives each student numbers
of their own. ``build``, ``audit`` and ``grade`` are the commands of the same names, and raise
``OttermarkError`` for a problem that the user can mend.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ottermark.errors import OttermarkError

if TYPE_CHECKING:
    from ottermark.auditing import audit
    from ottermark.building import build
    from ottermark.checks import expect, variant
    from ottermark.grading import grade

__all__ = ["OttermarkError", "audit", "build", "expect", "grade", "variant"]

_HOMES = {
    "audit": "auditing",
    "build": "building",
    "expect": "checks",
    "grade": "grading",
    "variant": "checks",
}


def __getattr__(name: str) -> Any:
    """Import each part on first use, since every process of ours starts by importing this."""
    if name == "solutions":
        return import_module("ottermark.course").import_solutions()
    if name not in _HOMES:
        raise AttributeError(f"module 'ottermark' has no attribute {name!r}")
    return getattr(import_module(f"ottermark.{_HOMES[name]}"), name)
