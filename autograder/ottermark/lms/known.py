"""The LMSs that Ottermark knows."""

from ottermark.lms import blackboard, brightspace, canvas, gradescope, moodle
from ottermark.lms.interface import Lms
from ottermark.lms.plain import PlainFolder

# A grade file belongs to the first that recognises it, so the least distinctive come last.
KNOWN: tuple[Lms, ...] = (
    gradescope.Gradescope(),
    brightspace.Brightspace(),
    blackboard.Blackboard(),
    moodle.Moodle(),
    canvas.Canvas(),
)


def lms_called(key: str) -> Lms:
    """The LMS of a ``Student.lms``."""
    return next((lms for lms in KNOWN if lms.key == key), PlainFolder())
