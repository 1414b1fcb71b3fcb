"""A small master with variants, and submissions that type their answers as numbers."""

import math

from masters import PREAMBLE, build_course, config, edited, markdown, question
from ottermark.checks.variants.draws import Draws
from starter_course import blocks

# The master's first question is the example in the docs.
CELL, CHECK, _ = blocks("docs/variants.md", "python")
SOLUTIONS = """
import functools, math, types

G = 9.81

@functools.cache
def flight(speed, angle):
    return 2 * speed * math.sin(math.radians(angle)) / G

def distance(speed, angle):
    return flight(speed, angle) * speed * math.cos(math.radians(angle))

def total(trees):
    trees["height"] *= 2
    return trees.height.sum() / 2

throw = types.SimpleNamespace(distance=distance)
"""
ANSWERS = {
    "distance": "speed**2 * np.sin(np.radians(2 * angle)) / 9.81",
    "t": "2 * speed * np.sin(np.radians(angle)) / 9.81",
    "peak": "9.81 * t**2 / 8 + speed",
    "total": "trees.height.sum()",
}


def build(folder, **settings):
    def solution(name):
        return f"{name} = {ANSWERS[name]} # SOLUTION"

    heights = "\n".join(f"{10 + n * 0.37:.2f}" for n in range(60))
    return build_course(
        folder,
        config(files=["trees.csv"], **settings),
        PREAMBLE,
        "import numpy as np\nimport pandas as pd",
        CELL.replace("print(", 'trees = draw.sample(pd.read_csv("trees.csv"), 9)\nprint('),
        question("far", solution("distance"), CHECK),
        question(
            "time",
            solution("t"),
            'expect(t).avoids({f"Not all {speed} m/s is upwards.": 2 * speed / solutions.G})',
            """
            # HIDDEN
            half = solutions.flight(speed, angle) / 2
            mistakes = {f"{half:.3f} s is half.": expect.partly(half, 0.5)}
            expect(t).close_to(2 * half, mistakes=mistakes)
            """,
        ),
        question(
            "peak",
            solution("peak"),
            """
            # HIDDEN
            rule = lambda t: solutions.G * t**2 / 8 + speed
            expect(peak).close_to(rule(solutions.flight(speed, angle)), follows_from=[t], by=rule)
            """,
        ),
        question(
            "trees",
            solution("total"),
            "# HIDDEN\nexpect(total).close_to(solutions.total(trees))",
            "# HIDDEN\nexpect(total).close_to(trees.height.sum())",
        ),
        question("why", markdown("Gravity."), manual=True),
        solutions=SOLUTIONS,
        files={"trees.csv": f"height\n{heights}"},
    )


def numbers(plain):
    draw = Draws(plain)
    return draw.number(12, 30, step=0.5, standard=20), draw.integer(20, 40, standard=30)


def typed(plain, *, half=False):
    """The first three answers for an id, worked by hand."""
    speed, angle = numbers(plain)
    t = speed * math.sin(math.radians(angle)) / 9.81 * (1 if half else 2)
    distance = speed**2 * math.sin(math.radians(2 * angle)) / 9.81
    return {"distance": distance, "t": t, "peak": 9.81 * t**2 / 8 + speed}


def work(built, path, student_id, *, saved="", **answers):
    """The solution with this id and these answers. Bytes are typed without quotes.

    ``saved`` is the variant cell's output.
    """

    def with_output(cells):
        (cell,) = (cell for cell in cells if "variant(student_id)" in cell["source"])
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": saved}]
        return cells

    changes = {f"{name} = {ANSWERS[name]}": f"{name} = {value}" for name, value in answers.items()}
    typing = student_id.decode() if isinstance(student_id, bytes) else repr(student_id)
    changes['student_id = ""'] = f"student_id = {typing}"
    return edited(built.solution, path, changes, edit=with_output)
