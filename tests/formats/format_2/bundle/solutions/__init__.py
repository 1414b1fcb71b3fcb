"""The reference answers. Checks take every expected value from here, and students never see it."""

# Name each new module here, so that a master can write `solutions.NAME`.
from . import averages

__all__ = ["averages"]
