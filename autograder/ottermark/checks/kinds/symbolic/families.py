"""Compares general solutions, such as C1*sin(x) + C2*cos(x), whatever their constants are."""

import random
from typing import Any

import mpmath

from ...verdicts import CheckFault
from .points import NOTHING, Evaluator, Point, points, symbols_in


def is_same_family(
    formula: Any, wanted: Any, constants: tuple[str, ...], evaluator: Evaluator
) -> bool:
    """Whether the formula's members are members of the wanted family, and fill it.

    The formula's constants are its symbols that are no variable of the wanted one.
    """
    variables = {name: each for name, each in symbols_in(wanted).items() if name not in constants}
    zeros = dict.fromkeys(constants, mpmath.mpf(0))
    # Each row has the wanted value with no constants, and what each constant adds to it.
    rows: list[tuple[Point, Any, list[Any]]] = []
    for point in list(points(variables))[::2]:
        base, *others = (
            evaluator.at(wanted, point | zeros | one)
            for one in ({}, *({name: mpmath.mpf(1)} for name in constants))
        )
        if base is not None and None not in others and max(map(abs, point.values())) < 20:
            rows.append((point, base, [other - base for other in others]))

    def weights(member: Any, setting: Point) -> list[Any] | None:
        """The values of the wanted constants that give this member, if any do."""
        values = [evaluator.at(member, point | setting) for point, _, _ in rows]
        if None in values or len(rows) < len(constants) + 2:
            return None
        parts = mpmath.matrix([row[2] for row in rows])
        gaps = mpmath.matrix([value - row[1] for value, row in zip(values, rows, strict=True)])
        try:
            found = mpmath.lu_solve(parts.H * parts, parts.H * gaps)
        except (ZeroDivisionError, TypeError):
            return None
        fitted = (row[1] + each for row, each in zip(rows, parts * found, strict=True))
        return list(found) if all(map(evaluator.is_close, values, fitted)) else None

    def fills(member: Any) -> bool:
        names, draw = sorted(symbols_in(member).keys() - variables.keys()), random.Random(0)
        found = []
        for _ in range(len(constants) + 1):
            each = weights(member, {name: mpmath.mpf(draw.uniform(0.3, 2)) for name in names})
            if each is None:
                return False
            found.append([1, *each])
        return bool(abs(mpmath.det(mpmath.matrix(found))) > NOTHING**0.25)

    if not variables or not fills(wanted):
        raise CheckFault("constants needs an expected formula such as C1*f(x) + C2*g(x) + h(x).")
    return fills(formula)
