"""Looks through the handout for graded answers and for lines of the solution."""

import ast
import re
from collections.abc import Iterator, Mapping

from ottermark.auditing.equivalence import Readings
from ottermark.auditing.exercises import Exercise
from ottermark.auditing.report import Finding
from ottermark.libraries.imports import parse_cell

_NUMBER = re.compile(r"(?<![\w.])(\d+\.?\d*|\.\d+)(?:[eE]([-+]?\d+))?(?!\w|\.\d)")
_TELLS = r"""`?(?:\s*==?\s*|\ (?:is|equals|should\ be)\ |\)\.(?:close_to|equals|chooses)\(\s*
    |(?<=\w),\s*(?=[^\n]*\)))[`$]?"""
# A test such as abs(x - 0.32) < 0.02. Its number gives the answer away if it is a close one.
_NEAR = r"abs\(\s*{name}\s*(?P<sign>[-+])\s*(?P<at>{number})\s*\)\s*<=?\s*(?P<within>{number})"
_NEAR_ENOUGH = 0.05
# Fewer figures, or a shorter expression, would turn up by chance.
_LEAST_FIGURES = 3
_LEAST_LINE = 12
_LEAST_EXPRESSION = 24


def given_numbers(exercises: list[Exercise]) -> set[float]:
    """The numbers that solutions compute with, which the questions must have given."""
    return {
        node.value
        for exercise in exercises
        for statement in _statements(exercise)
        if not isinstance(getattr(statement, "value", None), ast.Constant | ast.UnaryOp)
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
    }


def find_leaks(
    exercise: Exercise, readings: Readings, handout: Mapping[str, str], given: set[float]
) -> list[Finding]:
    """``handout`` holds each text that students can read, by a phrase that says where it is."""
    answers = [
        Finding("leaked answer", f"{place} gives away `{name}`: {shown}")
        for place, text in handout.items()
        for name, shown in _answers_in(text, exercise, readings, given)
    ]
    squeezed = {place: _squeezed(text) for place, text in handout.items()}
    lines = [
        Finding("leaked solution", f"{place} holds this line of the solution: {line}")
        for line, forms in _telling_lines(exercise)
        for place, text in squeezed.items()
        if any(re.search(rf"{re.escape(form)}(?![\d.])", text) for form in forms)
    ]
    return list(dict.fromkeys(answers + lines))


def _answers_in(
    text: str, exercise: Exercise, readings: Readings, given: set[float]
) -> Iterator[tuple[str, str]]:
    """Each graded name whose value the text shows, with the value as it is written there."""
    for name in exercise.graded:
        if (reading := readings.get(name)) is None:
            continue
        numbers = reading.numbers
        # A whole array counts only if it is short, and all of it is there.
        if 0 < len(numbers) <= 4:
            shown = [_rounding_in(text, number) for number in numbers]
            if all(shown) and not given.issuperset(map(float, shown)):
                yield name, ", ".join(shown)
                continue
        for told in re.finditer(rf"(?<![\w.]){name}{_TELLS}", text, re.VERBOSE):
            if stated := _stated(text[told.end() :], reading.form, reading.numbers):
                yield name, stated
        pattern = _NEAR.format(name=name, number=r"\d*\.?\d+(?:e-?\d+)?")
        for near in re.finditer(pattern, text) if len(numbers) == 1 else ():
            gap = abs(numbers[0] + float(near["sign"] + near["at"]))
            if gap <= min(float(near["within"]), _NEAR_ENOUGH * abs(numbers[0])):
                yield name, near["at"]


def _rounding_in(text: str, value: float) -> str:
    """The first number in the text that is the value rounded to three figures or more."""
    for match in _NUMBER.finditer(text):
        digits, power = match[1].rstrip("."), int((match[2] or "0")[:4])
        figures = digits.replace(".", "").strip("0")
        step = float(f"1e{power - len(digits.partition('.')[2])}")
        if len(figures) >= _LEAST_FIGURES and abs(float(match[0]) - abs(value)) <= step / 2:
            return match[0]
    return ""


def _stated(text: str, form: str, numbers: list[float]) -> str:
    """The answer, if the text starts with it. Beside its name, even a short one is a leak."""
    if len(numbers) != 1:
        quoted = re.match(r"""(["'])(.*?)\1|True|False""", text)
        return quoted[0] if quoted and form in (quoted[0], repr(quoted[2])) else ""
    match = re.match(r"(-?\d+\.?\d*(?:e-?\d+)?)(?:\s*/\s*([1-9]\d*))?", text)
    if match is None:
        return ""
    value = float(match[1]) / int(match[2] or 1)
    return match[0].rstrip(".") if abs(value - numbers[0]) <= 0.005 * abs(numbers[0]) else ""


def _statements(exercise: Exercise) -> Iterator[ast.stmt]:
    """The assignments, returns and expressions that a student has to write."""
    for offset, lines in exercise.written_lines.items():
        for node in ast.walk(parse_cell(exercise.cells[offset].source)):
            if isinstance(node, ast.Assign | ast.Return | ast.Expr) and node.lineno in lines:
                yield node


def _telling_lines(exercise: Exercise) -> Iterator[tuple[str, list[str]]]:
    """The statements that give an answer, each with the spellings that would leak it."""
    for statement in _statements(exercise):
        match statement:
            case ast.Assign([ast.Name(name)], value) if name in exercise.graded:
                least = _LEAST_LINE
            case ast.Return(ast.expr() as value) if not isinstance(value, ast.Name | ast.Tuple):
                least = _LEAST_EXPRESSION - len("return")
            case _:
                continue
        line, expression = _squeezed(ast.unparse(statement)), _squeezed(ast.unparse(value))
        forms = [line] * (len(line) >= least) + [expression] * (
            len(expression) >= _LEAST_EXPRESSION
        )
        if not isinstance(value, ast.Constant):
            yield ast.unparse(statement), forms


def _squeezed(text: str) -> str:
    """The text without spaces and with one kind of quotation mark, for comparing code."""
    return "".join(text.split()).replace('"', "'")
