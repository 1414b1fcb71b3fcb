"""The reference answers and hidden data of the example assignments."""

from . import library, seeds

__all__ = ["library", "seeds"]
