"""A synthetic class for the starter course, made from its own handout and solution."""

import csv
from pathlib import Path

import nbformat

from ottermark.records.manifest import Manifest

_PLACEHOLDER = "_Type your answer here, replacing this text._"
# Each student's written answer, and what they typed in place of the solution's code.
_ATTEMPTS: dict[str, tuple[str, dict[str, str]]] = {
    "student-001": ("The median, because the one breakdown drags the mean up.", {}),
    "student-002": (
        "The mean, because it uses every value.",
        {"sum(waits) / len(waits)": "sorted(waits)[4]"},
    ),
    "student-003": ("The median.", {"(len(values) - 1)": "len(values)"}),
    "student-004": (
        "The median: most waits are shorter than the mean.",
        {"max(waits)": "max(wait)"},
    ),
}
_BLANK = "student-005"


def write_submissions(handout: Path, solution: nbformat.NotebookNode, folder: Path) -> None:
    folder.mkdir()
    solved = {cell.id: cell.source for cell in solution.cells}
    for student, (written, slips) in _ATTEMPTS.items():
        notebook = nbformat.read(handout, 4)
        for cell in notebook.cells:
            if cell.id.endswith("-answer"):
                cell.source = _as_typed(solved[cell.id], slips)
            cell.source = cell.source.replace(_PLACEHOLDER, written)
        nbformat.write(notebook, folder / f"{student}.ipynb")
    (folder / f"{_BLANK}.ipynb").write_bytes(handout.read_bytes())


def write_gradebook(manifest: Manifest, path: Path) -> None:
    """Laid out as Canvas exports its gradebook."""
    possible = manifest.possible + sum(question.points for question in manifest.written)
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Averages (101)"])
        rows.writerow(["    Points Possible", "", "", "", "", f"{possible:.2f}"])
        for number, student in enumerate([*_ATTEMPTS, _BLANK], 1):
            rows.writerow([f"{number:03}, Student", 1000 + number, "", student, "Synthetic", ""])


def _as_typed(solution: str, slips: dict[str, str]) -> str:
    lines = (line.removesuffix("  # SOLUTION") for line in solution.splitlines())
    code = "\n".join(line for line in lines if not line.endswith(" SOLUTION"))
    for right, wrong in slips.items():
        code = code.replace(right, wrong)
    return code
