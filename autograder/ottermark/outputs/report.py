"""The instructor's page on the whole class."""

from pathlib import Path

from ottermark.gradebook import Gradebook
from ottermark.outputs.tallies import ClassTally
from ottermark.outputs.templating import environment


def write_report(gradebook: Gradebook, path: Path) -> None:
    """Write the report. Its links to students' feedback work from the gradebook's folder."""
    tally = ClassTally(gradebook.manifest)
    for grade in gradebook.grades():
        tally.add(grade)
    pieces = (
        environment()
        .get_template("report.html")
        .generate(
            assignment=gradebook.manifest.name,
            tally=tally,
            concerns=_commonest_first(tally.concerns),
            notes=_commonest_first(tally.notes),
            failures=_commonest_first(tally.failures),
            unplaced=gradebook.unplaced,
        )
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def _commonest_first(students: dict[str, list[str]]) -> list[tuple[str, list[str]]]:
    return sorted(students.items(), key=lambda item: -len(item[1]))
