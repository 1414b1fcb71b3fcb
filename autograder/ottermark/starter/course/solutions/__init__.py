"""The reference answers. Checks take every expected value from here, and students never see it."""

from . import averages

__all__ = ["averages"]
