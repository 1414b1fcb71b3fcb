"""Points as markers type them."""

import re
import unicodedata

from ottermark.errors import OttermarkError

_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)"
_TYPED = re.compile(
    rf"""
    \+? (?: (?P<whole>\d*) \s* (?P<fraction>[¼½¾⅓⅔]) | (?P<number>[-−]?{_NUMBER}) )
    (?: \s* (?:/|(?:out\s+)?of) \s* (?P<out_of>{_NUMBER}) )?
    (?: \s* (?:pts?\.?|points?|marks?) )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST = 30


class BadPoints(OttermarkError):
    """What was typed is no mark for this question."""

    def __init__(self, message: str, field: str = "points") -> None:
        super().__init__(message)
        self.field = field


def read_points(typed: str, possible: float) -> float | None:
    """The points, or None for a blank: an empty field is no mark, never a zero."""
    if not (typed := typed.strip()):
        return None
    if len(typed) > _LONGEST or not (match := _TYPED.fullmatch(typed)):
        raise BadPoints(f"“{typed[:_LONGEST]}” is not a number: type one from 0 to {possible:g}.")
    if match["fraction"]:
        points = int(match["whole"] or 0) + unicodedata.numeric(match["fraction"])
    else:
        points = _number(match["number"])
    if match["out_of"]:
        # On a question worth 2 points, "1/2" may be one point or half of one.
        like_a_fraction = "/" in typed and points in (1, 2, 3) and points < possible <= 4
        if like_a_fraction or _number(match["out_of"]) != possible:
            raise BadPoints(f"“{typed}” can be read in two ways: type the points as a decimal.")
    if not 0 <= round(points, 5) <= possible:
        raise BadPoints(f"{typed} is out of range: the points must be from 0 to {possible:g}.")
    return abs(round(points, 5))


def read_signed(typed: str, possible: float, field: str, *, needs_sign: bool) -> float:
    """Points to add or to take away. A blank is 0. Ask for the sign where either may be meant."""
    typed = typed.strip()
    takes = typed.startswith(("-", "−", "–"))
    try:
        points = read_points(typed[1:] if takes else typed, possible)
    except BadPoints:
        points = None
    if points is None and typed:
        raise BadPoints(
            f"“{typed[:_LONGEST]}” is not a number from -{possible:g} to +{possible:g}.", field
        )
    if needs_sign and points and not (takes or typed.startswith("+")):
        raise BadPoints(f"Type -{points:g} to take points away, or +{points:g} to add them.", field)
    return -points if takes and points else points or 0


def read_percentage(typed: str) -> float:
    if (percent := read_points(typed.strip().removesuffix("%"), 100)) is None:
        raise BadPoints("Type the share of the points to give, from 0 to 100.", "percent")
    return percent


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))
