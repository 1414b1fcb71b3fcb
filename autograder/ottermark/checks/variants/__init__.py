"""Numbers of a student's own, which follow from their id. Importing this loads no library."""

from .draws import Draws
from .ids import announcement, canonical, entered

__all__ = ["variant"]


def variant(student_id: object) -> Draws:
    """The source of this student's numbers. An empty id gives the standard ones."""
    chosen = canonical(student_id)
    earlier = [each for each in entered if each != chosen]
    entered[:] = [*earlier, chosen]
    print(announcement(chosen, earlier))
    return Draws(chosen)
