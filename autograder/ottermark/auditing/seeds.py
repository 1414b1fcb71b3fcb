"""Changes the seeds that the solution chose for itself."""

import ast
import re

from msgspec.structs import replace

from ottermark.auditing.exercises import Exercise
from ottermark.auditing.syntax import literal_seeds, replace_node
from ottermark.records.manifest import Manifest
from ottermark.records.submission import Submission

_HANDS_OUT = r"(?i)(seed|rng|random_?state)[^\d\n.]{0,30}"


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
        if seed.lineno in lines and not re.search(rf"{_HANDS_OUT}{seed.value!r}\b", prose)
    ]


def is_seeded_by_handout(exercise: Exercise, manifest: Manifest) -> bool:
    """Whether a seed that students are given comes before the question's check."""
    handed_out = manifest.handout[: exercise.question.place]
    return manifest.otter.seed is not None or any(
        literal_seeds(cell.source)
        if cell.kind == "code"
        else re.search(_HANDS_OUT + r"\d", cell.source)
        for cell in handed_out
    )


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
