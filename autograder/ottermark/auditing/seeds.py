"""Changes the seeds that the solution chose for itself."""

import ast
import re

from msgspec.structs import replace

from ottermark.auditing.exercises import Exercise
from ottermark.auditing.syntax import literal_seeds, replace_node
from ottermark.records.manifest import Manifest
from ottermark.records.submission import Submission


def own_seeds(exercise: Exercise, manifest: Manifest) -> list[tuple[int, ast.Constant]]:
    """The seeds, each with its cell, that are on solution lines and that no prose hands out."""
    prose = "\n".join(
        cell.source if cell.kind == "markdown" else "\n".join(re.findall(r'#.*|""".*', cell.source))
        for cell in manifest.handout
    )
    return [
        (offset, seed)
        for offset, lines in exercise.written_lines.items()
        for seed in literal_seeds(exercise.cells[offset].source)
        if seed.lineno in lines
        and not re.search(rf"(?i)(seed|rng|random_?state)[^\d\n.]{{0,30}}{seed.value!r}\b", prose)
    ]


def reseeded(
    solution: Submission, exercises: list[Exercise], manifest: Manifest, shift: int
) -> Submission:
    cells = list(solution.cells)
    for exercise in exercises:
        for offset, seed in own_seeds(exercise, manifest):
            cell = cells[exercise.start + offset]
            other = ast.Constant((ast.literal_eval(seed) + shift) % 2**32)
            cells[exercise.start + offset] = replace(
                cell, source=replace_node(cell.source, seed, other)
            )
    return replace(solution, cells=tuple(cells))
