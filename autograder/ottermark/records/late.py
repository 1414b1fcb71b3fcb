"""A course's rule for late work."""

from msgspec import Struct


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The ``late`` table of the course's settings. The default charges nothing."""
